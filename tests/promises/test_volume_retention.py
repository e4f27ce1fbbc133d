"""A volume that is kept, that has been used, or that is a copy, is never deleted or replaced without notice."""

import pytest

from tests.integration.harness import index_by_name, list_resource_ids
from tests.integration.resources import (
    create_snapshot,
    create_volume,
    delete_server,
    detach_volume,
    get_attached_server_name,
    preserve_volume_in_nova,
)

pytestmark = pytest.mark.usefixtures("unmanaged_network")
NODE = "prod-k8s-node-nf-1"
DATA = {"name": "data", "size": 1, "mount": "/data"}
KEPT_DATA = DATA | {"delete_on_termination": False}
SERVER = {"cluster": "prod", "name": "a", "flavor": "m1.medium", "image": "ubuntu-24.04", "network": "internal"}
SERVER |= {"root_volume": {"storage": "local"}}


@pytest.fixture
def node(cluster):
    """The variables of one worker with a local root disk and a data volume."""
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1, flavor_k8s_node="m1.medium", node_volumes=[DATA])
    return cluster.set_variables(openstack_kubernetes=False, openstack_max_unavailable=1)


def get_only_id(cloud, kind):
    (resource_id,) = list_resource_ids(cloud)[kind]
    return resource_id


@pytest.mark.parametrize("is_train", [False, True])
def test_roll_moves_a_volume_that_only_the_variables_keep(project, cloud, node, is_train):
    project.knobs(train=is_train)
    node.run_provision()
    volume_id = get_only_id(cloud, "volumes")
    node.set_variables(node_volumes=[KEPT_DATA], image="ubuntu-24.04" if is_train else "rocky-9").run_playbook("roll")
    (server,) = cloud.compute.servers()
    assert (get_attached_server_name(cloud, volume_id), server.name != NODE) == (server.name, True)
    assert [volume.delete_on_termination for volume in server.attached_volumes] == [False]
    assert node.run_playbook("roll").writes == []


@pytest.mark.parametrize("playbook", ["destroy", "scale_down"])
def test_deletion_retains_a_volume_that_only_the_variables_keep(cloud, node, playbook):
    # The entry of k8s_nodes is removed, so only its role's variables still describe the volume.
    node.set_variables(number_of_k8s_nodes_no_floating_ip=0, k8s_nodes={"a": {"floating_ip": False}}).run_provision()
    volume_id = get_only_id(cloud, "volumes")
    node.set_variables(k8s_nodes=None, node_volumes=[KEPT_DATA], openstack_remove="k8s-nodes")
    assert "kept volume prod-k8s-node-a-data" in node.run_playbook(playbook, openstack_confirm="prod").text
    assert ("servers" in list_resource_ids(cloud), list_resource_ids(cloud)["volumes"]) == (False, [volume_id])


def test_module_retains_a_volume_that_only_its_options_keep(cloud, modules):
    modules.run_server_module(**SERVER, volumes=[DATA])
    volume_id = get_only_id(cloud, "volumes")
    modules.run_server_module(**SERVER, volumes=[KEPT_DATA], state="absent")
    assert ("servers" in list_resource_ids(cloud), list_resource_ids(cloud)["volumes"]) == (False, [volume_id])


def test_destroy_refuses_a_keep_flag_without_its_space(cloud, node):
    node.run_provision()
    node.set_variables(node_volumes=[DATA | {"delete_on_termination:false": None}])
    refused = node.run_destroy(fails=True)
    assert (refused.writes, "the space after 'delete_on_termination:' is missing" in refused.text) == ([], True)


@pytest.mark.parametrize("retention_method", ["detach", "nova_flag"])
def test_provision_reuses_a_used_volume_whose_server_was_deleted(cloud, node, retention_method):
    node.run_provision()
    server_id, port_id, volume_id = (get_only_id(cloud, kind) for kind in ("servers", "ports", "volumes"))
    (detach_volume if retention_method == "detach" else preserve_volume_in_nova)(cloud, server_id, volume_id)
    delete_server(cloud, server_id)
    if retention_method == "detach":
        cloud.network.delete_port(port_id)
    run = node.set_variables(node_volumes=[DATA | {"size": 2}]).run_provision("--diff")
    assert f"{volume_id} is reused" in run.text
    assert get_attached_server_name(cloud, volume_id).startswith(NODE)
    node.run_provision()
    assert [(volume.id, volume.size) for volume in cloud.block_storage.volumes()] == [(volume_id, 2)]


def test_module_reuses_a_used_volume_and_a_failed_build_does_not_delete_it(project, cloud, modules):
    modules.run_server_module(**SERVER, volumes=[DATA])
    server_id, volume_id = get_only_id(cloud, "servers"), get_only_id(cloud, "volumes")
    detach_volume(cloud, server_id, volume_id)
    delete_server(cloud, server_id)
    project.knobs(fail_spawn="a")
    modules.run_server_module(**SERVER, volumes=[DATA | {"size": 2}], fails=True)
    project.knobs()
    modules.run_server_module(**SERVER, volumes=[DATA | {"size": 2}])
    assert (list_resource_ids(cloud)["volumes"], get_attached_server_name(cloud, volume_id)) == ([volume_id], "a")


def test_flag_set_in_nova_overrides_the_variables(cloud, node):
    node.set_variables(node_volumes=[DATA | {"delete_on_termination": True}]).run_provision()
    volume_id = get_only_id(cloud, "volumes")
    preserve_volume_in_nova(cloud, get_only_id(cloud, "servers"), volume_id)
    assert node.run_provision().writes == []
    node.run_destroy()
    assert list_resource_ids(cloud)["volumes"] == [volume_id]


@pytest.mark.parametrize("data", [DATA, KEPT_DATA], ids=["deleted", "kept"])
def test_copies_with_the_same_metadata_are_neither_deleted_nor_attached(cloud, node, data):
    node.set_variables(node_volumes=[data]).run_provision()
    (original,) = cloud.block_storage.volumes()
    copy_attributes = {"size": 1, "metadata": original.metadata}
    clone = create_volume(cloud, name="backup", source_volume_id=original.id, **copy_attributes)
    snapshot = create_snapshot(cloud, clone.id, "nightly")
    restored = create_volume(cloud, name="restored", snapshot_id=snapshot.id, **copy_attributes)
    node.set_variables(image="rocky-9").run_playbook("roll", openstack_confirm="prod")
    volumes = index_by_name(cloud.block_storage.volumes())
    assert (volumes.pop("backup").status, volumes.pop("restored").status) == ("available", "available")
    assert [volume.id == original.id for volume in volumes.values()] == [data is KEPT_DATA]
    node.run_destroy(openstack_delete_kept_volumes=True)
    assert list_resource_ids(cloud)["volumes"] == sorted([clone.id, restored.id])


def test_two_volumes_with_the_same_mark_block_changes_to_that_machine(cloud, node):
    node.set_variables(number_of_k8s_nodes_no_floating_ip=2).run_provision()
    original = cloud.block_storage.find_volume(f"{NODE}-data", ignore_missing=False)
    # Volumes of release 0.2 have no kubenodes.used key, which distinguishes a copy from its original.
    metadata = {key: value for key, value in original.metadata.items() if key != "kubenodes.used"}
    duplicate = create_volume(cloud, name="copy", size=1, metadata=metadata)
    node.set_variables(image="rocky-9", openstack_confirm="prod")
    for playbook in ("provision", "roll", "destroy"):
        text = node.run_playbook(playbook, fails=True).text
        assert (original.id in text, duplicate.id in text) == (True, True)
    assert [server.name for server in cloud.compute.servers()] == [NODE]
    assert list_resource_ids(cloud)["volumes"] == sorted([original.id, duplicate.id])


def test_kept_root_volume_boots_again_only_with_its_own_image(cloud, cluster):
    cluster.set_variables(
        number_of_k8s_nodes_no_floating_ip=1, node_root_volume={"size": 10, "delete_on_termination": False}
    )
    cluster.run_provision()
    cluster.run_destroy()
    volume_id = get_only_id(cloud, "volumes")
    refused = cluster.set_variables(image="rocky-9").run_provision(fails=True)
    assert (refused.writes, f"its kept root volume {NODE}-root ({volume_id}) holds" in refused.text) == ([], True)
    assert f"{volume_id} is reused" in cluster.set_variables(image="ubuntu-24.04").run_provision("--diff").text
    assert get_attached_server_name(cloud, volume_id) == NODE


def test_roll_deletes_data_only_when_confirmed(cloud, node):
    runtime = {"name": "runtime", "size": 1, "mount": "/var/lib/containerd"}
    node.set_variables(node_volumes=[DATA, runtime], node_kubelet_volume={"size": 1}).run_provision()
    node.set_variables(image="rocky-9")
    for arguments in (["--check"], []):
        refused = node.run_playbook("roll", *arguments, fails=True)
        assert (refused.writes, f"deletes the data in {NODE}-data (1 GiB at /data). To" in refused.text) == ([], True)
    text = node.run_playbook("roll", openstack_confirm="prod").text
    assert f"In cloud {node.project.name}, region RegionOne, project {node.project.name} ({node.project.id})" in text
    for name, mount in (("data", "/data"), ("runtime", "/var/lib/containerd"), ("kubelet", "/var/lib/kubelet")):
        assert f"delete volume {NODE}-{name} 1 GiB at {mount}" in text
    assert f"{NODE}-data" not in index_by_name(cloud.block_storage.volumes())


def test_roll_refuses_a_renamed_volume_on_the_same_mount(node):
    node.run_provision()
    refused = node.set_variables(node_volumes=[DATA | {"name": "store"}]).run_playbook(
        "roll", fails=True, openstack_confirm="prod"
    )
    assert (refused.writes, "would mount both store and data at /data" in refused.text) == ([], True)
