"""Images that are not plain, listed disk images."""

import pytest

from tests.integration.harness import index_by_name, list_resource_ids, wait_until
from tests.integration.resources import create_snapshot
from tests.promises.test_external_changes import upload_image
from tests.sandbox import Project


@pytest.fixture
def node(cluster, network):
    cluster.set_variables(network_name="internal", use_existing_network=True, openstack_create_security_groups=False)
    return cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1)


def test_snapshot_of_a_volume_backed_server(cloud, node, modules):
    modules.run_server_module(
        name="source", flavor="diskless.small", image="ubuntu-24.04", network="internal", root_volume={"size": 60}
    )
    (server_id,) = list_resource_ids(cloud)["servers"]
    cloud.compute.post(f"/servers/{server_id}/action", json={"createImage": {"name": "golden"}}).raise_for_status()
    wait_until(lambda: [snapshot.status for snapshot in cloud.block_storage.snapshots()] == ["available"])
    (snapshot,), initial_ids = cloud.block_storage.snapshots(), list_resource_ids(cloud)

    node.set_variables(image="golden", openstack_pools={"disk": {"count": 1, "flavor": "m1.medium"}})
    for size, expected in ((0, "is a snapshot of a volume-backed server"), (10, "needs 60 GiB")):
        refused = node.run_provision(fails=True, node_root_volume_size_in_gb=size)
        assert (refused.writes, expected in refused.text) == ([], True)
    node.run_provision()
    volumes = index_by_name(cloud.block_storage.volumes())
    assert {name: (volume.size, volume.snapshot_id) for name, volume in volumes.items()} == {
        "source-root": (60, None),
        "prod-disk-1-root": (60, snapshot.id),
        "prod-k8s-node-nf-1-root": (60, snapshot.id),
    }
    rerun = node.run_provision()
    assert (rerun.writes, "0 drifted" in rerun.text) == ([], True)
    node.run_destroy()
    assert list_resource_ids(cloud) == initial_ids

    cloud.block_storage.delete_snapshot(snapshot)
    wait_until(lambda: not list(cloud.block_storage.snapshots()))
    assert f"volume snapshot {snapshot.id}, which was deleted" in node.run_provision(fails=True).text


def test_community_image_is_named_and_used_only_by_its_id(project, cloud, node):
    publisher = Project.create().connect()
    image_id = upload_image(publisher, project.name)
    publisher.image.update_image(image_id, visibility="community")
    by_id = {"by-id": {"count": 1, "image": image_id}}
    for pools in ({}, by_id):
        refused = node.run_provision(fails=True, image=project.name, openstack_pools=pools)
        assert (refused.writes, f"{image_id} is a community image" in refused.text) == ([], True)
    node.run_provision(image=image_id, flavor_k8s_node="m1.medium")
    assert [server.image.id for server in cloud.compute.servers()] == [image_id]


def test_changed_snapshot_of_a_volume_is_drift(cloud, node):
    source = cloud.block_storage.wait_for_status(cloud.block_storage.create_volume(size=1), interval=0.2)
    for name in ("monday", "tuesday"):
        create_snapshot(cloud, source.id, name)
    node.set_variables(
        flavor_k8s_node="m1.medium", node_volumes=[{"name": "data", "snapshot": "monday"}]
    ).run_provision()
    assert "0 drifted" in node.run_provision().text
    changed = node.run_provision(node_volumes=[{"name": "data", "snapshot": "tuesday"}])
    assert (changed.writes, "1 drifted" in changed.text, "data.snapshot" in changed.text) == ([], True, True)
