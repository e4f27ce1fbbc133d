"""The roles network, master and node compose, also when each has variables that the others lack."""

import pytest

SOURCE, DESTINATION = "203.0.113.0/24", "198.51.100.0/24"
MASTER_VARIABLES = {
    "k8s_allowed_remote_ips": [SOURCE],
    "master_allowed_remote_ips": [SOURCE],
    "k8s_allowed_egress_ips": [DESTINATION],
    "network_name": "named-by-master",
}


def run_roles(cluster, fails=False, **variables_by_role):
    tasks = [
        {"include_role": {"name": f"kubenodes.openstack.{role}"}, "vars": variables}
        for role, variables in variables_by_role.items()
    ]
    return cluster.run_plays({"tasks": tasks}, fails=fails)


def read_rules(cloud):
    """Return the IPv4 egress destinations, and the ports that are open to SOURCE."""
    groups = (group for group in cloud.network.security_groups() if group.name.startswith("prod-"))
    rules = [rule for group in groups for rule in group.security_group_rules if rule["ethertype"] == "IPv4"]
    destinations = {rule["remote_ip_prefix"] or "any" for rule in rules if rule["direction"] == "egress"}
    return destinations, sorted(rule["port_range_min"] for rule in rules if rule["remote_ip_prefix"] == SOURCE)


@pytest.mark.parametrize("roles", [("network", "master", "node"), ("node", "master")], ids="-".join)
def test_no_role_undoes_the_work_of_another(cloud, cluster, roles):
    cluster.set_variables(number_of_k8s_masters=1, number_of_k8s_nodes_no_floating_ip=1)
    cluster.set_variables(flavor_k8s_master="m1.medium", flavor_k8s_node="m1.medium")
    without_variables = {role: {} for role in roles}
    run_roles(cluster, **without_variables | {"master": MASTER_VARIABLES})
    assert read_rules(cloud) == ({DESTINATION}, [22, 6443])
    assert run_roles(cluster, **without_variables | {"master": MASTER_VARIABLES}).writes == []
    assert cloud.network.find_network("named-by-master")

    refused = run_roles(cluster, fails=True, master=MASTER_VARIABLES, node={"network_name": "other"})
    assert (refused.writes, "but the role master had 'named-by-master'" in refused.text) == ([], True)

    run_roles(cluster, **without_variables)
    assert read_rules(cloud) == ({"any"}, [])
