"""Addresses, address pairs and the load balancer's rules follow the subnets that the machines really use."""

import pytest

from tests.integration.harness import create_network
from tests.promises.killing import kill_playbook_at
from tests.promises.resource_snapshot import remove_locks

NODE = "prod-k8s-node-nf-1"
KILL_POINTS = ("POST neutron .*/ports$", "PUT neutron .*/floatingips/", "DELETE .*/ports/[^/]*$")
WORKER = {"number_of_k8s_nodes_no_floating_ip": 1, "flavor_k8s_node": "m1.medium", "openstack_kubernetes": False}
UNMANAGED = {"network_name": "internal", "use_existing_network": True}


@pytest.fixture
def second_subnet(cloud, network):
    return cloud.network.create_subnet(name="second", network_id=network.id, cidr="10.0.5.0/24", ip_version=4)


def get_node_port(cloud):
    (port,) = (port for port in cloud.network.ports() if port.name.startswith(NODE))
    return port


def list_subnet_ids(port):
    return [entry["subnet_id"] for entry in port.fixed_ips]


def list_api_sources(cloud):
    (listener,) = cloud.load_balancer.listeners()
    rules = cloud.network.security_group_rules(port_range_min=6443, project_id=cloud.current_project_id)
    group_id = cloud.network.find_security_group("prod-k8s-master", ignore_missing=False).id
    return {rule.remote_ip_prefix for rule in rules if rule.security_group_id == group_id}, set(listener.allowed_cidrs)


def test_two_subnets_of_one_ip_version_are_refused_unless_the_machines_have_both(cloud, cluster, second_subnet):
    both = ["internal-v4", "second"]
    refused = cluster.set_variables(**WORKER).run_provision(fails=True, openstack_subnets=both)
    assert (refused.writes, "second (10.0.5.0/24) are all IPv4" in refused.text) == ([], True)

    cluster.set_variables(openstack_subnets=["internal-v4"], openstack_allowed_address_pairs=True).run_provision()
    port = get_node_port(cloud)
    # The port as release 0.2 created it.
    cloud.network.update_port(port, fixed_ips=[*port.fixed_ips, {"subnet_id": second_subnet.id}])
    run = cluster.run_provision(openstack_subnets=both)
    assert (run.writes, "0 drifted" in run.text) == ([], True)
    assert list_subnet_ids(get_node_port(cloud))[0] == second_subnet.id
    assert "drift: fixed_ips" in cluster.run_provision().text


def test_subnet_cidr_selects_a_subnet_of_an_existing_network(cloud, cluster, second_subnet):
    refused = cluster.set_variables(**WORKER, **UNMANAGED).run_provision(fails=True, subnet_cidr="10.9.0.0/24")
    assert (refused.writes, "subnet_cidr: '10.9.0.0/24' matches none" in refused.text) == ([], True)
    cluster.run_provision(subnet_cidr="10.0.5.0/24")
    assert list_subnet_ids(get_node_port(cloud)) == [second_subnet.id]
    refused = cluster.run_provision(fails=True, subnet_cidr="10.1.0.0/22")
    assert (refused.writes, f"cannot take effect on {NODE}" in refused.text) == ([], True)


def test_unmanaged_dual_stack_network_gets_ipv6_address_pairs(cloud, cluster, network):
    cloud.network.create_subnet(network_id=network.id, cidr="fd00:1::/64", ip_version=6)
    cluster.set_variables(**WORKER, **UNMANAGED, openstack_allowed_address_pairs=True).run_provision()
    pairs = [pair["ip_address"] for pair in get_node_port(cloud).allowed_address_pairs]
    assert sorted(":" in pair for pair in pairs) == [False, False, True, True]
    assert cluster.run_provision().writes == []


@pytest.mark.parametrize("provisions_first", [True, False])
def test_balancer_rules_follow_the_masters_to_another_network(cloud, cluster, provisions_first):
    create_network(cloud, "old", "10.1.0.0/24", routed=True)
    create_network(cloud, "new", "10.2.0.0/24", routed=True)
    cluster.set_variables(number_of_k8s_masters_no_floating_ip=1, flavor_k8s_master="m1.medium")
    cluster.set_variables(k8s_master_loadbalancer_enabled=True, master_allowed_remote_ips=["203.0.113.0/24"])
    cluster.set_variables(openstack_subnets=["old-v4"]).run_provision()
    cluster.set_variables(openstack_subnets=["new-v4"])
    expected = {"203.0.113.0/24", "10.1.0.0/24", "10.2.0.0/24"}
    if provisions_first:
        cluster.run_provision()
        assert list_api_sources(cloud) == (expected, expected)
    cluster.run_playbook("roll", openstack_kubernetes=False, openstack_roll_control_plane=True)
    assert list_api_sources(cloud) == (expected, expected)
    cluster.run_provision()
    assert list_api_sources(cloud) == (expected - {"10.1.0.0/24"},) * 2


@pytest.mark.parametrize("kill_at", ["", *(pytest.param(point, marks=pytest.mark.campaign) for point in KILL_POINTS)])
def test_machine_with_a_kept_volume_moves_to_another_network(cloud, cluster, kill_at):
    create_network(cloud, "old", "10.1.0.0/24", routed=True)
    new_network = create_network(cloud, "new", "10.2.0.0/24", routed=True)
    cluster.set_variables(number_of_k8s_nodes=1, flavor_k8s_node="m1.medium", openstack_kubernetes=False)
    cluster.set_variables(node_volumes=[{"name": "data", "size": 1, "delete_on_termination": False}])
    cluster.set_variables(openstack_subnets=["old-v4"], openstack_create_security_groups=False).run_provision()
    (address,), (volume,) = cloud.network.ips(), cloud.block_storage.volumes()
    cluster.set_variables(openstack_subnets=["new-v4"], node_volumes=None, openstack_max_unavailable=1)
    if kill_at:
        assert kill_playbook_at(cluster, "roll", kill_at)
        remove_locks(cloud)
    cluster.run_playbook("roll")
    (server,), (port,) = cloud.compute.servers(), [p for p in cloud.network.ports() if p.name.startswith("prod-")]
    assert (port.network_id, port.device_id, len(port.tags)) == (new_network.id, server.id, 3)
    assert [(each.id, each.port_id) for each in cloud.network.ips()] == [(address.id, port.id)]
    assert [each.id for each in server.attached_volumes] == [volume.id]
    run = cluster.run_provision()
    assert (run.writes, "0 drifted, 0 surplus" in run.text) == ([], True)
