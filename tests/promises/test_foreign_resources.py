"""The collection modifies only the resources that it owns."""

import pytest

from tests.integration.harness import Cluster, create_network, index_by_name, list_resource_ids, wait_until
from tests.integration.resources import delete_server, wait_for_balancer
from tests.promises.resource_snapshot import list_server_statuses


def boot_server(cloud, name, network_id, **attributes):
    flavor, image = (
        cloud.compute.find_flavor("m1.medium", ignore_missing=False),
        cloud.image.find_image("ubuntu-24.04", ignore_missing=False),
    )
    server = cloud.compute.create_server(
        name=name, flavor_id=flavor.id, image_id=image.id, networks=[{"uuid": network_id}], **attributes
    )
    wait_until(lambda: cloud.compute.get_server(server.id).status == "ACTIVE")
    return server


def attach_volume(cloud, server_id, name, **attachment):
    volume = cloud.block_storage.create_volume(name=name, size=1, metadata={"KubernetesCluster": "prod"})
    wait_until(lambda: cloud.block_storage.get_volume(volume.id).status == "available")
    body = {"volumeAttachment": {"volumeId": volume.id, **attachment}}
    cloud.compute.post(f"/servers/{server_id}/os-volume_attachments", json=body, microversion="2.79").raise_for_status()
    wait_until(lambda: cloud.block_storage.get_volume(volume.id).status == "in-use")
    return volume


@pytest.mark.campaign
def test_foreign_resources_with_matching_names_and_attached_volumes_are_preserved(
    cloud, network, cluster, record_metric
):
    tags = ["KubernetesCluster=prod", "InstanceGroup=k8s-node", "PortName=1"]
    kops_port = cloud.network.create_port(name="prod-k8s-node-1", network_id=network.id)
    cloud.network.set_tags(kops_port, tags)
    unmanaged_ip = cloud.network.create_ip(
        floating_network_id=cloud.network.find_network("public", ignore_missing=False).id
    )
    cloud.network.create_security_group(name="prod-k8s")
    cloud.network.create_router(name="prod-router")
    cluster.set_variables(number_of_k8s_nodes=1)
    foreign_ids = list_resource_ids(cloud)
    revisions = cloud.network.get_port(kops_port.id).revision_number, unmanaged_ip.revision_number

    cluster.run_provision()
    (node,) = list_resource_ids(cloud)["servers"]
    claim_volumes = [
        attach_volume(cloud, node, "pvc-1"),
        attach_volume(cloud, node, "pvc-2", delete_on_termination=True),
    ]
    foreign_server = boot_server(
        cloud, "prod-k8s-node-1", network.id, metadata={"KubernetesCluster": "prod"}, tags=["kubenodes.cluster=prod"]
    )
    assert cluster.run_provision().writes == []

    cluster.run_destroy()
    foreign_ids["ports"] = sorted(
        [kops_port.id, *(port.id for port in cloud.network.ports(device_id=foreign_server.id))]
    )
    assert list_resource_ids(cloud) == foreign_ids | {
        "servers": [foreign_server.id],
        "volumes": sorted(claim.id for claim in claim_volumes),
    }
    assert list_server_statuses(cloud) == [("prod-k8s-node-1", "ACTIVE")]
    assert {volume.status for volume in cloud.block_storage.volumes()} == {"available"}
    assert (
        cloud.network.get_port(kops_port.id).revision_number,
        cloud.network.get_ip(unmanaged_ip.id).revision_number,
    ) == revisions
    record_metric("foreign resources checked", sum(map(len, list_resource_ids(cloud).values())))


@pytest.mark.campaign
def test_destroy_reports_blocking_resources_and_deletes_the_rest(cloud, cluster, record_metric):
    cluster.set_variables(number_of_k8s_nodes=1).run_provision()
    (node,), (root,), (subnet,), (network,) = (
        list_resource_ids(cloud)[k] for k in ("servers", "volumes", "subnets", "networks")
    )
    group = cloud.network.find_security_group("prod-k8s-worker", ignore_missing=False)
    snapshot = cloud.block_storage.create_snapshot(name="backup", volume_id=root, is_forced=True)
    share_port = cloud.network.create_port(name="share", network_id=network, security_group_ids=[group.id])
    attached_port = cloud.network.create_port(name="multus", network_id=network)
    cloud.compute.create_server_interface(node, port_id=attached_port.id)
    ingress = cloud.load_balancer.create_load_balancer(name="ingress", vip_subnet_id=subnet)
    wait_until(lambda: cloud.load_balancer.get_load_balancer(ingress.id).provisioning_status == "ACTIVE")
    wait_until(lambda: cloud.block_storage.get_snapshot(snapshot.id).status == "available")

    output = cluster.run_destroy(fails=True).text
    for name in ("snapshots: backup", "port share", "port multus", "load balancer ingress"):
        assert name in output
    remaining_ids = list_resource_ids(cloud)
    assert set(remaining_ids) == {"volumes", "networks", "subnets", "routers", "ports", "security_groups", "balancers"}
    assert {share_port.id, attached_port.id} < set(remaining_ids["ports"])
    assert {name for name in index_by_name(cloud.network.security_groups()) if name.startswith("prod")} == {group.name}
    assert cloud.block_storage.get_snapshot(snapshot.id).status == "available"
    assert cloud.load_balancer.get_load_balancer(ingress.id).provisioning_status == "ACTIVE"
    record_metric("foreign resources checked", 4)

    cloud.load_balancer.delete_load_balancer(ingress, cascade=True)
    cloud.block_storage.delete_snapshot(snapshot)
    for port in (share_port, attached_port):
        cloud.network.delete_port(port)
    wait_until(lambda: "balancers" not in list_resource_ids(cloud) and not list(cloud.block_storage.snapshots()))
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}


@pytest.mark.campaign
def test_destroy_preserves_network_and_floating_ip_used_by_another_cluster(project, cloud, cluster, tmp_path):
    cluster.set_variables(number_of_k8s_nodes=1).run_provision()
    existing_network_variables = {
        "network_name": "prod-network",
        "use_existing_network": True,
        "number_of_k8s_nodes_no_floating_ip": 1,
    }
    other_cluster = Cluster(project, tmp_path / "prod2", openstack_cluster_name="prod2", **existing_network_variables)
    other_cluster.run_provision()
    (address,), port = cloud.network.ips(), cloud.network.find_port("prod2-k8s-node-nf-1", ignore_missing=False)
    cloud.network.update_ip(address, port_id=port.id)

    output = cluster.run_destroy(fails=True).text
    assert f"Cannot delete network prod-network ({port.network_id}): in use by port prod2-k8s-node-nf-1" in output
    assert f"Cannot release floating IP {address.floating_ip_address}" in output
    assert list_server_statuses(cloud) == [("prod2-k8s-node-nf-1", "ACTIVE")]
    assert cloud.network.get_ip(address.id).port_id == port.id
    assert other_cluster.run_provision().writes == []
    other_cluster.run_destroy()
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}


@pytest.mark.campaign
def test_destroy_preserves_restored_volume_and_group_referenced_by_a_foreign_rule(cloud, cluster):
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1).run_provision()
    (root,) = cloud.block_storage.volumes()
    # The sandbox has no backup service, so this is the metadata that a restore leaves.
    restored_volume = cloud.block_storage.create_volume(
        name=root.name, size=1, metadata=root.metadata | {"src_backup_id": "b"}
    )
    database, managed_group = (
        cloud.network.create_security_group(name="database"),
        cloud.network.find_security_group("prod-k8s", ignore_missing=False),
    )
    cloud.network.create_security_group_rule(
        security_group_id=database.id, direction="ingress", remote_group_id=managed_group.id
    )
    assert "in use by a rule of security group database" in cluster.run_destroy(fails=True).text
    assert list_resource_ids(cloud) == {
        "volumes": [restored_volume.id],
        "security_groups": sorted([database.id, managed_group.id]),
    }


def test_foreign_router_member_and_listener_are_reported_and_preserved(cloud, cluster):
    cluster.set_variables(number_of_k8s_masters_no_floating_ip=1, k8s_master_loadbalancer_enabled=True).run_provision()
    octavia, (network_id,) = cloud.load_balancer, list_resource_ids(cloud)["networks"]
    (balancer,), (pool,) = octavia.load_balancers(), octavia.pools()
    (own_member,) = octavia.members(pool)
    member = octavia.create_member(pool, name="metrics", address=own_member.address, protocol_port=7443)
    wait_for_balancer(cloud, balancer.id)
    listener = octavia.create_listener(load_balancer_id=balancer.id, protocol="TCP", protocol_port=22)
    wait_for_balancer(cloud, balancer.id)
    router, port = cloud.network.create_router(name="vpn"), cloud.network.create_port(network_id=network_id)
    cloud.network.add_interface_to_router(router, port=port.id)
    assert cluster.run_provision().writes == []

    text = cluster.run_destroy(fails=True).text
    for name in (f"member metrics ({member.id})", f"listener {listener.id}", f"router vpn ({router.id})"):
        assert name in text
    assert (octavia.get_member(member, pool).id, octavia.get_listener(listener).id) == (member.id, listener.id)
    assert (cloud.network.get_port(port.id).device_id, "servers" in list_resource_ids(cloud)) == (router.id, False)

    cloud.network.remove_interface_from_router(router, port=port.id)
    octavia.delete_member(member, pool)
    wait_for_balancer(cloud, balancer.id)
    octavia.delete_listener(listener)
    wait_for_balancer(cloud, balancer.id)
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {"routers": [router.id]}


def test_destroy_detaches_from_the_router_that_router_id_named(cloud, cluster):
    gateway = {"network_id": cloud.network.find_network("public", ignore_missing=False).id}
    router = cloud.network.create_router(name="shared", external_gateway_info=gateway)
    expected = list_resource_ids(cloud)
    cluster.set_variables(router_id=router.id, openstack_create_security_groups=False).run_provision()
    assert "of router shared" in cluster.set_variables(router_id=None).run_destroy().text
    assert list_resource_ids(cloud) == expected


def test_provision_keeps_the_address_of_a_deleted_server_when_its_network_changes(cloud, cluster):
    first, second = (create_network(cloud, name, f"10.{index}.0.0/24", routed=True) for index, name in enumerate("ab"))
    cluster.set_variables(network_name=first.name, use_existing_network=True, openstack_create_security_groups=False)
    cluster.set_variables(number_of_k8s_nodes=1, flavor_k8s_node="m1.medium").run_provision()
    (expected,) = cloud.network.ips()
    delete_server(cloud, *list_resource_ids(cloud)["servers"])
    cluster.set_variables(network_name=second.name).run_provision()
    (actual,) = cloud.network.ips()
    assert (actual.id, cloud.network.get_port(actual.port_id).network_id) == (expected.id, second.id)
    assert cluster.run_provision().writes == []
