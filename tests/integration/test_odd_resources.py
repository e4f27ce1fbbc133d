"""A resource that was changed outside the collection is repaired or named, and stops nothing else."""

import pytest

from tests.integration.harness import list_resource_ids, wait_until
from tests.integration.resources import (
    delete_server,
    detach_volume,
    get_attached_server_name,
    wait_for_balancer,
    wait_for_volume_status,
)
from tests.integration.test_inventory import configure_inventory, read_inventory

NODE = "prod-k8s-node-nf-1"
DATA = {"name": "data", "size": 1, "mount": "/data"}


@pytest.fixture
def node(cluster, network):
    cluster.set_variables(network_name="internal", use_existing_network=True, openstack_create_security_groups=False)
    return cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1, flavor_k8s_node="m1.medium", node_volumes=[DATA])


def get_only_ids(cloud):
    ids = list_resource_ids(cloud)
    (server_id,), (port_id,), (volume_id,) = ids["servers"], ids["ports"], ids["volumes"]
    return server_id, port_id, volume_id


def delete_server_without_release(cloud):
    """Leave the port and the volume as Nova does when Neutron and Cinder are down during a delete."""
    server_id, port_id, volume_id = get_only_ids(cloud)
    detach_volume(cloud, server_id, volume_id)
    delete_server(cloud, server_id)
    cloud.network.update_port(port_id, device_id=server_id, device_owner="compute:az1")
    action = {"os-attach": {"instance_uuid": server_id, "mountpoint": "/dev/vdb"}}
    cloud.block_storage.post(f"/volumes/{volume_id}/action", json=action).raise_for_status()
    wait_for_volume_status(cloud, volume_id, "in-use")


def test_port_and_volume_that_name_a_deleted_server(cloud, node):
    initial_ids = list_resource_ids(cloud)
    configure_inventory(node).run_provision()
    _, *expected_ids = get_only_ids(cloud)
    delete_server_without_release(cloud)
    assert read_inventory(node)[1] == {}
    node.run_provision()
    server_id, port_id, volume_id = get_only_ids(cloud)
    assert ([port_id, volume_id], cloud.network.get_port(port_id).device_id) == (expected_ids, server_id)
    assert get_attached_server_name(cloud, volume_id).startswith(NODE)

    delete_server_without_release(cloud)
    node.run_destroy(openstack_delete_kept_volumes=True)
    assert list_resource_ids(cloud) == initial_ids


def test_detached_volume_and_port_are_attached_again(cloud, node):
    node.run_provision()
    server_id, port_id, volume_id = get_only_ids(cloud)
    detach_volume(cloud, server_id, volume_id)
    cloud.compute.delete_server_interface(port_id, server_id)
    wait_until(lambda: not cloud.network.get_port(port_id).device_id)
    assert "0 drifted" in node.set_variables(node_volumes=[DATA | {"size": 2}]).run_provision().text
    (attachment,) = cloud.compute.get_server(server_id).attached_volumes
    assert (attachment.id, attachment.delete_on_termination) == (volume_id, True)
    assert (cloud.network.get_port(port_id).device_id, cloud.block_storage.get_volume(volume_id).size) == (server_id, 2)
    assert node.run_provision().writes == []

    detach_volume(cloud, server_id, volume_id)
    cloud.block_storage.delete_volume(wait_for_volume_status(cloud, volume_id))
    wait_until(lambda: "volumes" not in list_resource_ids(cloud))
    assert "drift: data.volume" in node.run_provision().text


def test_overwritten_descriptions_are_named_and_nothing_is_created_again(cloud, cluster):
    cluster.set_variables(number_of_k8s_masters=1, flavor_k8s_master="m1.medium", k8s_master_loadbalancer_enabled=True)
    cluster.run_provision()
    neutron, ids = cloud.network, list_resource_ids(cloud)
    (balancer,), port = cloud.load_balancer.load_balancers(), neutron.find_port("prod-k8s-master-1", False)

    def update_balancer(balancer_id, **attributes):
        cloud.load_balancer.update_load_balancer(balancer_id, **attributes)
        wait_for_balancer(cloud, balancer_id)

    for resource, update_resource, is_refused in (
        (neutron.get_network(*ids["networks"]), neutron.update_network, True),
        (neutron.get_subnet(*ids["subnets"]), neutron.update_subnet, True),
        (neutron.find_security_group("prod-k8s", False), neutron.update_security_group, True),
        (balancer, update_balancer, True),
        (neutron.get_router(*ids["routers"]), neutron.update_router, False),
    ):
        update_resource(resource.id, description="do not touch")
        expected = f"set the description to '{resource.description}'"
        run = cluster.run_provision(fails=is_refused)
        assert (run.writes, resource.id in run.text, expected in run.text) == ([], True, True), run.output
        if resource is balancer:
            preview = cluster.run_destroy("--check", "--diff", fails=True).text
            assert (expected in preview, f"[{balancer.vip_port_id}]" in preview) == (True, False)
        update_resource(resource.id, description=resource.description)

    neutron.update_port(port.id, description="")
    assert f"The port {port.name} ({port.id}) is attached to" in cluster.run_provision("--check").text
    neutron.update_port(port.id, description=port.description)

    (address,) = neutron.ips(port_id=port.id)
    neutron.update_ip(address, description="in the allow list")
    assert cluster.run_provision().writes == []
    assert f"Floating IP {address.floating_ip_address} ({address.id})" in cluster.run_destroy().text
    assert list_resource_ids(cloud) == {"floating_ips": [address.id]}
