"""A roll creates the volumes of its next steps early. A stopped roll neither leaks nor doubles them."""

import pytest

from tests.integration.harness import index_by_name, list_resource_ids
from tests.integration.resources import delete_server
from tests.kubernetes.checks import list_server_names

DATA = {"name": "data", "size": 1, "delete_on_termination": False}


@pytest.fixture
def workers(workers):
    workers.set_variables(number_of_k8s_nodes_no_floating_ip=2, node_root_volume_size_in_gb=10)
    return workers.set_variables(openstack_kubernetes=False, openstack_confirm="prod")


def stop_roll_at_first_boot(project, cloud, workers):
    """Return the volume of the second slot's replacement."""
    workers.run_provision()
    project.knobs(fail_spawn="nf-1-")
    workers.set_variables(image="rocky-9").run_playbook("roll", fails=True)
    project.knobs()
    (volume,) = (each for each in cloud.block_storage.volumes() if each.status == "available" and "nf-2-" in each.name)
    return volume


def assert_one_root_volume_each(cloud):
    assert sorted(index_by_name(cloud.block_storage.volumes())) == [f"{name}-root" for name in list_server_names(cloud)]


def test_next_roll_uses_the_volumes_of_a_stopped_one(project, cloud, workers):
    volume = stop_roll_at_first_boot(project, cloud, workers)
    provision = workers.run_provision()
    assert (provision.writes, "0 surplus" in provision.text, "created early" in provision.text) == ([], True, True)
    workers.run_playbook("roll")
    assert cloud.block_storage.get_volume(volume.id).status == "in-use"
    assert_one_root_volume_each(cloud)


def test_roll_that_is_called_off_names_and_deletes_them(project, cloud, workers):
    volume = stop_roll_at_first_boot(project, cloud, workers)
    assert volume.id in workers.set_variables(image="ubuntu-24.04").run_playbook("roll", "--diff").text
    assert list_server_names(cloud) == ["prod-k8s-node-nf-1", "prod-k8s-node-nf-2"]
    assert_one_root_volume_each(cloud)


def test_scale_down_deletes_them_with_their_slot(project, cloud, workers):
    volume = stop_roll_at_first_boot(project, cloud, workers)
    (failed_server,) = cloud.compute.servers(status="ERROR")
    delete_server(cloud, failed_server.id)
    cloud.network.delete_port(cloud.network.find_port(failed_server.name, ignore_missing=False))
    workers.set_variables(number_of_k8s_nodes_no_floating_ip=1).run_playbook("scale_down")
    assert (list_server_names(cloud), volume.id in list_resource_ids(cloud)["volumes"]) == (
        ["prod-k8s-node-nf-1"],
        False,
    )


def test_quota_without_room_and_kept_volumes_get_none(project, cloud, workers):
    workers.set_variables(node_volumes=[DATA], openstack_max_unavailable=1).run_provision()
    project.set_quotas(volumes=4)
    assert "up to 0 steps ahead" in workers.set_variables(image="rocky-9").run_playbook("roll", "--check").text
    project.set_quotas(volumes=5)
    result = workers.run_playbook("roll")
    volume_creations = [write for write in result.writes if write.startswith("POST") and write.endswith("/volumes")]
    assert ("up to 1 steps ahead" in result.text, len(volume_creations)) == (True, 2)
