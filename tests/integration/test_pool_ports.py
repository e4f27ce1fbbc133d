"""A pool's port and server settings, and the network's MTU and host routes."""

import pytest

from tests.integration.harness import create_network, index_by_name, list_resource_ids
from tests.integration.resources import create_qos_policy
from tests.kubernetes.checks import kill_playbook_at

ROUTES = [{"destination": "192.0.2.0/24", "nexthop": "10.0.0.254"}]
DELETE_FIRST = {"openstack_max_unavailable": 1}


def describe_ports(cloud):
    """Return the settings of the pool `edge` that a roll has to keep, by slot and port."""
    groups = {group.id: group.name for group in cloud.network.security_groups()}
    trunk_names = {trunk.port_id: trunk.name for trunk in cloud.network.trunks()}
    slots = {server.id: server.metadata["kubenodes.slot"] for server in cloud.compute.servers()}
    return {
        (slots[port.device_id], 2 if port.name.endswith("-port2") else 1): {
            "addresses": [entry["ip_address"] for entry in port.fixed_ips],
            "groups": sorted(groups[group_id] for group_id in port.security_group_ids),
            "pairs": [pair["ip_address"] for pair in port.allowed_address_pairs],
            "vnic_type": port.binding_vnic_type,
            "qos_policy": port.qos_policy_id,
            "has_trunk": trunk_names.get(port.id) == port.name,
            "tags": sorted(tag for tag in port.tags if tag.islower()),
        }
        for port in cloud.network.ports(tags="InstanceGroup=edge")
    }


def test_pool_settings_through_provision_roll_and_destroy(project, cloud, cluster):
    storage, policy = create_network(cloud, "storage"), create_qos_policy(project, "gold")
    cloud.network.create_subnet(name="fast", network_id=storage.id, cidr="10.2.0.0/24", ip_version=4)
    cloud.network.create_security_group(name="theirs")
    before = list_resource_ids(cloud)
    further_port = {"subnet": "fast", "fixed_ips": ["10.2.0.11", "10.2.0.12"], "vnic_type": "smart-nic"}
    further_port |= {"security_group_rules": [{"port_range_min": 3260}], "trunk": True, "tags": ["storage"]}
    pool = {"count": 2, "flavor": "m1.medium", "fixed_ips": ["10.0.0.11", "10.0.0.12"], "networks": [further_port]}
    pool |= {"security_groups": ["theirs"], "security_group_rules": [{"port_range_min": 443}], "qos_policy": "gold"}
    pool |= {"allowed_address_pairs": ["10.9.0.0/24"], "trunk": True, "tags": {"team": "edge"}}
    pool |= {"metadata": {"team": "edge"}}
    cluster.set_variables(openstack_port_tags={"team": "all"}, openstack_metadata={"team": "all", "site": "a"})
    cluster.set_variables(openstack_network_mtu=1400, openstack_subnet_host_routes=ROUTES, openstack_kubernetes=False)
    cluster.set_variables(openstack_pools={"edge": pool}).run_provision()

    role_groups = ["prod-k8s", "prod-k8s-worker"]
    first = {"groups": [*role_groups, "prod-pool-edge", "theirs"], "pairs": ["10.9.0.0/24"], "vnic_type": "normal"}
    first |= {"qos_policy": policy.id, "has_trunk": True, "tags": ["team=edge"]}
    second = {"groups": [*role_groups, "prod-pool-edge-port2"], "pairs": [], "vnic_type": "smart-nic"}
    second |= {"qos_policy": None, "has_trunk": True, "tags": ["storage", "team=all"]}
    expected = {(slot, 1): first | {"addresses": [f"10.0.0.1{slot}"]} for slot in "12"}
    expected |= {(slot, 2): second | {"addresses": [f"10.2.0.1{slot}"]} for slot in "12"}
    assert describe_ports(cloud) == expected
    rules = cloud.network.find_security_group("prod-pool-edge").security_group_rules
    assert [rule["port_range_min"] for rule in rules if rule["direction"] == "ingress"] == [443]
    assert {(each.metadata["team"], each.metadata["site"]) for each in cloud.compute.servers()} == {("edge", "a")}
    assert cloud.network.find_network("prod-network").mtu == 1400
    assert cloud.network.find_subnet("prod-internal-network").host_routes == ROUTES
    assert cluster.run_provision().writes == []

    old_names = set(index_by_name(cloud.compute.servers()))
    run = cluster.set_variables(image="rocky-9").run_playbook("roll", fails=True)
    assert ("because its fixed address has to move" in run.text, run.writes) == (True, [])
    cluster.set_variables(openstack_pools={"edge": pool | {"fixed_ips": ["10.0.0.11", "10.0.0.22"]}})
    # The new address needs a new port, which also gets what others added to the old one.
    cloud.network.add_tag(cloud.network.find_port("prod-edge-2"), "billing")
    cluster.run_playbook("roll", **DELETE_FIRST)
    expected["2", 1] |= {"addresses": ["10.0.0.22"], "tags": ["billing", "team=edge"]}
    assert (describe_ports(cloud), len(list(cloud.network.trunks()))) == (expected, 4)
    assert old_names.isdisjoint(index_by_name(cloud.compute.servers()))
    assert cluster.run_provision().writes == []

    cluster.run_provision(openstack_network_mtu=1300, openstack_subnet_host_routes=[])
    assert cloud.network.find_network("prod-network").mtu == 1300
    assert cloud.network.find_subnet("prod-internal-network").host_routes == []
    cluster.run_destroy()
    assert list_resource_ids(cloud) == before


def test_scheduler_hints_place_new_and_replaced_machines(cloud, cluster, workers):
    cluster.set_variables(openstack_kubernetes=False, az_list_node=["az2"]).run_provision()
    (anchor,) = cloud.compute.servers()
    hints = {"rack": "r1", "different_host": [anchor.id]}
    pool = {"count": 1, "zones": ["az1"], "scheduler_hints": hints}
    cluster.set_variables(openstack_pools={"p": pool}).run_provision()
    assert cluster.run_provision().writes == []

    def read_hints():
        (server,) = cloud.compute.servers(name="^prod-p-")
        return cloud.compute.get(f"/servers/{server.id}", microversion="2.100").json()["server"]["scheduler_hints"]

    assert read_hints() == {"rack": ["r1"], "different_host": [anchor.id]}
    run = cluster.set_variables(openstack_pools={"p": pool | {"scheduler_hints": {"rack": "r2"}}}).run_playbook("roll")
    assert ("drift in scheduler_hints; surge" in run.text, read_hints()) == (True, {"rack": ["r2"]})
    cluster.run_destroy()
    assert set(list_resource_ids(cloud)) <= {"networks", "subnets"}


def test_surge_names_the_old_trunk_and_leaves_its_subports(cloud, cluster, workers, network):
    pool = {"count": 1, "trunk": True}
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=0, openstack_kubernetes=False)
    cluster.set_variables(openstack_pools={"p": pool}).run_provision()
    (trunk,), subport = cloud.network.trunks(), cloud.network.create_port(name="pod", network_id=network.id)
    cloud.network.add_trunk_subports(
        trunk, [{"port_id": subport.id, "segmentation_type": "vlan", "segmentation_id": 7}]
    )

    cloud.network.update_trunk(trunk, description="theirs")
    run = cluster.run_playbook("roll", openstack_replace="p", fails=True)
    assert (f"does not own its trunk {trunk.id}" in run.text, run.writes) == (True, [])

    cloud.network.update_trunk(trunk.id, description="kubenodes/1 cluster=prod purpose=trunk")
    run = cluster.run_playbook("roll", "--diff", openstack_replace="p")
    assert f"- delete trunk prod-p-1: its 1 subports stay, unbound [{trunk.id}]" in run.text
    (new_trunk,), (server,) = cloud.network.trunks(), cloud.compute.servers()
    assert cloud.network.get_port(new_trunk.port_id).device_id == server.id
    assert cloud.network.get_port(subport.id).name == "pod"


@pytest.mark.campaign
def test_killed_roll_keeps_the_fixed_address_and_one_trunk(cloud, cluster, workers, kubernetes):
    pool = {"count": 1, "fixed_ips": ["10.1.0.11"]}
    kubernetes.install_cluster(openstack_pools={"edge": pool}, **DELETE_FIRST)
    cluster.set_variables(openstack_pools={"edge": pool | {"fixed_ips": ["10.1.0.12"], "trunk": True}})
    for point in ("DELETE nova", "POST neutron .*/ports$", "POST neutron .*/trunks$", "POST nova .*/servers$"):
        kill_playbook_at(kubernetes, point, "roll")
    cluster.run_playbook("roll")
    (settings,) = describe_ports(cloud).values()
    assert (settings["addresses"], settings["has_trunk"], len(list(cloud.network.trunks()))) == (["10.1.0.12"], True, 1)
    assert cluster.run_provision().writes == []


def test_missing_extensions_are_named_before_any_write(project, cluster):
    project.knobs(hidden_extensions=["trunk", "qos", "net-mtu-writable"])
    pools = {"p": {"count": 1, "qos_policy": "gold", "networks": [{"network": "public", "trunk": True}]}}
    run = cluster.set_variables(openstack_pools=pools, openstack_network_mtu=1400).run_provision(fails=True)
    for origin, alias in [
        ("openstack_pools.p.qos_policy", "qos"),
        ("openstack_pools.p.networks[0].trunk", "trunk"),
        ("openstack_network_mtu", "net-mtu-writable"),
    ]:
        assert f"{origin}: this cloud lacks Neutron's extension {alias}." in run.text
    assert run.writes == []


def test_address_of_two_pools_is_refused(cluster):
    pools = {name: {"count": 1, "fixed_ips": ["10.0.0.11"]} for name in "ab"}
    run = cluster.set_variables(openstack_pools=pools).run_provision(fails=True)
    assert ("10.0.0.11 is set for both prod-a-1 and prod-b-1" in run.text, run.writes) == (True, [])


def test_fixed_addresses_are_created_before_neutron_chooses_others(cloud, modules):
    """The subnet has exactly one address for each port, and the dynamic ones come first in the input."""
    create_network(cloud, cidr="10.1.0.0/28")
    fixed_ports = [{"name": f"fixed-{number}", "fixed_ips": [f"10.1.0.{number}"]} for number in (3, 7, 11)]
    dynamic_ports = [{"name": f"dynamic-{number}"} for number in range(10)]
    result = modules.run_port_module(network="internal", ports=dynamic_ports + fixed_ports)
    assert len({port["fixed_ips"][0]["ip_address"] for port in result["ports"]}) == 13
