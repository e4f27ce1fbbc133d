"""Users' Molecule scenarios. No guest boots here, so none of them may wait for SSH."""

import re
import sys

import pytest

from tests.integration.harness import Cluster, index_by_name, list_resource_ids
from tests.integration.sshd import derive_public_key
from tests.molecule.runner import MoleculeUser, copy_example

LOCAL_CONNECTION = {
    "ansible_connection": "local",
    "ansible_python_interpreter": sys.executable,
    "openstack_ssh_timeout": 30,
}


@pytest.mark.campaign
@pytest.mark.parametrize("example", ["platforms", "native"])
def test_example_converges_and_is_destroyed(project, cloud, tmp_path, example):
    # `platforms` disables the wait for SSH. `native` waits, but with a local connection.
    ssh_variables = {"openstack_wait_for_ssh": False} if example == "platforms" else LOCAL_CONNECTION
    molecule = copy_example(example, project, tmp_path, **ssh_variables)
    output = molecule.run_command("converge")
    (server,), (root,), (address,) = cloud.compute.servers(), cloud.block_storage.volumes(), cloud.network.ips()
    assert re.fullmatch(f"molecule-{example}-[a-z2-7]{{8}}-web-1", server.name)
    assert (root.size, root.volume_type, root.attachments[0]["server_id"]) == (20, "ceph_ssd", server.id)
    assert f"web is ubuntu@{address.floating_ip_address}" in output
    assert re.findall(r"Wait for SSH.*\n(\w+)", output) == ([] if example == "platforms" else ["ok"])
    molecule.run_command("destroy")
    assert list_resource_ids(cloud) == {}


@pytest.mark.campaign
def test_two_users_run_one_scenario_in_one_project(project, cloud, tmp_path):
    platforms = [{"name": "Ubuntu_24.04", "flavor": "m1.medium", "groups": ["web"]}]
    # The group_vars of a real cluster, of which only the image applies.
    first_user, second_user = (
        MoleculeUser(Cluster(project, tmp_path / name, number_of_k8s_masters=3), platforms) for name in ("one", "other")
    )
    first_user.run_step("create")
    first_user_ids = list_resource_ids(cloud)
    assert (len(first_user_ids["servers"]), len(first_user_ids["volumes"])) == (1, 1)
    key = first_user.ephemeral_directory / "kubenodes_key"
    (keypair,) = cloud.compute.keypairs()
    assert derive_public_key(key).split() == keypair.public_key.split()

    second_user.run_step("create")
    assert len(index_by_name(cloud.compute.servers())) == 2
    second_user.run_step("destroy")
    assert list_resource_ids(cloud) == first_user_ids
    assert second_user.run_step("destroy").writes == []
    assert first_user.run_step("create").writes == []


def test_invalid_input_is_rejected_before_any_request(project, tmp_path):
    user = MoleculeUser(Cluster(project, tmp_path), [{"name": "web", "flavour": "m1.medium"}])
    user.cluster.set_variables(openstack_wait_for_ssh=None)
    result = user.run_step("create", "-e", "ansible_connection=local", fails=True)
    assert result.requests == []
    assert "platforms.web.flavour: unknown key. Did you mean flavor?" in result.text
    assert "k8s_allowed_remote_ips: not set, so SSH is blocked" in result.text
