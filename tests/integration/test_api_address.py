"""The API's address: a private balancer and its options, and an address that the masters hold."""

import json
import secrets

import pytest

from tests.integration.harness import PLUGIN, create_network, index_by_name, list_resource_ids
from tests.sandbox import admin

MASTER = {"flavor_k8s_master": "m1.medium", "openstack_kubernetes": False, "openstack_roll_control_plane": True}
BALANCER = MASTER | {"number_of_k8s_masters_no_floating_ip": 1, "k8s_master_loadbalancer_enabled": True}


def create_octavia_options():
    """Return a new flavor and a new availability zone. Only an administrator can create them."""
    octavia, name = admin().load_balancer, f"option-{secrets.token_hex(4)}"
    attributes = {"name": name, "provider_name": "amphora"}
    flavor_profile = octavia.create_flavor_profile(**attributes, flavor_data='{"loadbalancer_topology": "SINGLE"}')
    zone_profile = octavia.create_availability_zone_profile(**attributes, availability_zone_data="{}")
    return (
        octavia.create_flavor(name=name, flavor_profile_id=flavor_profile.id),
        octavia.create_availability_zone(name=name, availability_zone_profile_id=zone_profile.id),
    )


def index_members(cloud):
    """Return the names and ports of the members by listener port, and check that each pool has a monitor."""
    octavia = cloud.load_balancer
    assert all(pool.health_monitor_id for pool in octavia.pools())
    return {
        listener.protocol_port: [(each.name, each.protocol_port) for each in octavia.members(listener.default_pool_id)]
        for listener in octavia.listeners()
    }


def list_pairs(port):
    return [pair["ip_address"] for pair in port.allowed_address_pairs]


def test_private_balancer_with_options_through_provision_roll_and_destroy(cloud, cluster, network):
    flavor, zone = create_octavia_options()
    before = list_resource_ids(cloud)
    cluster.set_variables(**BALANCER, floatingip_pool=None, network_name=network.name, use_existing_network=True)
    cluster.set_variables(
        k8s_master_loadbalancer_vip_address="10.1.0.200",
        k8s_master_loadbalancer_flavor=flavor.name,
        k8s_master_loadbalancer_availability_zone=zone.name,
        k8s_master_loadbalancer_extra_listener_ports=[9345, 22623],
        master_allowed_remote_ips=["203.0.113.0/24"],
    ).run_provision()
    (balancer,), (server,) = cloud.load_balancer.load_balancers(), cloud.compute.servers()
    assert (balancer.vip_address, balancer.flavor_id, balancer.availability_zone) == (
        "10.1.0.200",
        flavor.id,
        zone.name,
    )
    assert list(cloud.network.ips()) == []
    assert index_members(cloud) == {port: [(server.name, port)] for port in (6443, 9345, 22623)}
    assert {tuple(sorted(each.allowed_cidrs)) for each in cloud.load_balancer.listeners()} == {
        ("10.1.0.0/22", "203.0.113.0/24")
    }
    rules = cloud.network.find_security_group("prod-k8s-master").security_group_rules
    assert (9345, "10.1.0.0/22") in {(rule["port_range_min"], rule["remote_ip_prefix"]) for rule in rules}
    assert cluster.run_provision().writes == []

    cluster.set_variables(image="rocky-9").run_playbook("roll")
    (new_server,) = cloud.compute.servers()
    assert new_server.name != server.name
    assert index_members(cloud) == {port: [(new_server.name, port)] for port in (6443, 9345, 22623)}

    (listener,) = cloud.load_balancer.listeners(protocol_port=22623)
    run = cluster.set_variables(k8s_master_loadbalancer_extra_listener_ports=[9345]).run_provision("--diff")
    assert f"- delete listener api-listener-22623 [{listener.id}]" in run.text
    assert (sorted(index_members(cloud)), len(list(cloud.load_balancer.pools()))) == ([6443, 9345], 2)
    cluster.run_destroy()
    assert list_resource_ids(cloud) == before


def test_further_listener_is_completed_after_each_failed_write(project, cloud, cluster):
    cluster.set_variables(**BALANCER, k8s_master_loadbalancer_floating_ip=False)
    cluster.set_variables(k8s_master_loadbalancer_extra_listener_ports=[9345])
    for kind in ("pools", "healthmonitors"):
        project.knobs(faults=[{"match": f"POST octavia .*/{kind}$", "status": 400}])
        cluster.run_provision(fails=True)
        assert project.faulted()
    project.knobs(faults=[{"match": "POST octavia .*/healthmonitors$", "status": "drop", "after": True, "times": 1}])
    cluster.run_provision()
    assert index_members(cloud) == {port: [("prod-k8s-master-nf-1", port)] for port in (6443, 9345)}
    assert list(cloud.network.ips()) == []


def test_reserved_address_through_provision_roll_and_destroy(project, cloud, cluster):
    project.knobs(octavia=False)
    cluster.set_variables(**MASTER, flavor_k8s_node="m1.medium", openstack_api_vip=True)
    cluster.set_variables(number_of_k8s_masters=1, number_of_k8s_nodes_no_floating_ip=1)
    cluster.write_files({"kubenodes.yml": PLUGIN}).run_provision()
    ports = index_by_name(cloud.network.ports(tags="KubernetesCluster=prod"))
    vip = ports["prod-api-vip"]
    address, (floating_ip,) = vip.fixed_ips[0]["ip_address"], cloud.network.ips(port_id=vip.id)
    assert (list_pairs(ports["prod-k8s-master-1"]), list_pairs(ports["prod-k8s-node-nf-1"])) == ([address], [])
    variables = json.loads(cluster.run_command("ansible-inventory", "-i", "inventory", "--host", "prod-k8s-master-1"))
    assert {address, floating_ip.floating_ip_address} < set(variables["supplementary_addresses_in_ssl_keys"])
    assert variables["openstack_api_fixed_address"] == address
    assert cluster.run_provision().writes == []

    for value in (False, "10.0.0.99"):
        run = cluster.run_provision(openstack_api_vip=value, fails=True)
        assert ("cannot take effect" in run.text, run.writes) == (True, [])

    cluster.run_playbook("roll", openstack_replace="k8s-master")
    (master_port,) = cloud.network.ports(tags="InstanceGroup=k8s-master")
    assert (master_port.id != ports["prod-k8s-master-1"].id, list_pairs(master_port)) == (True, [address])
    assert cloud.network.get_ip(floating_ip.id).port_id == vip.id
    assert cluster.set_variables(openstack_api_vip=None).run_provision().writes == []
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("10.9.0.5", "is outside the port's subnets: 10.1.0.0/22"),
        ("10.1.0.1", "is the gateway"),
        ("10.1.0.7", "is in use by port theirs"),
    ],
)
def test_unusable_address_is_refused(cloud, cluster, address, expected):
    network = create_network(cloud)
    cloud.network.create_port(name="theirs", network_id=network.id, fixed_ips=[{"ip_address": "10.1.0.7"}])
    cluster.set_variables(**MASTER, number_of_k8s_masters_no_floating_ip=1, openstack_subnets=["internal-v4"])
    run = cluster.run_provision(openstack_api_vip=address, fails=True)
    assert (f"openstack_api_vip: '{address}' {expected}" in run.text, run.writes) == (True, [])
