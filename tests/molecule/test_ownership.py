"""Which cluster a Molecule run converges on and destroys."""

import base64
import hashlib
import shutil
from dataclasses import replace

import pytest
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._molecule.key import generate_private_key

from tests.integration.harness import Cluster, list_resource_ids
from tests.integration.sshd import derive_public_key
from tests.molecule.runner import copy_example
from tests.sandbox import Project


@pytest.fixture
def create_checkout(project, tmp_path):
    return lambda name: copy_example("platforms", project, tmp_path / name, openstack_wait_for_ssh=False)


def test_destroy_fails_in_another_cloud_and_needs_no_ephemeral_directory(create_checkout, project, cloud):
    molecule = create_checkout("checkout")
    molecule.update_settings(scenario={"test_sequence": ["destroy", "create", "converge"]})
    molecule.run_command("test")
    assert "servers" in list_resource_ids(cloud)
    assert not (molecule.ephemeral_directory / "kubenodes_key").exists()

    output = replace(molecule, project=Project.create()).run_command("destroy", fails=True)
    assert f"is in cloud {project.name}" in output

    shutil.rmtree(molecule.home_directory / "ansible")
    molecule.run_command("destroy")
    assert (list_resource_ids(cloud), list(molecule.home_directory.glob("state/**/*.json"))) == ({}, [])


def test_checkouts_with_one_directory_name_share_no_cluster(create_checkout, project, cloud):
    first = create_checkout("first")
    second = replace(create_checkout("second"), home_directory=first.home_directory)
    first.run_command("create")
    (address,) = (each.floating_ip_address for each in cloud.network.ips())

    output = second.run_command("converge", fails=True)
    assert ("belongs to another checkout" in output, f"ubuntu@{address}" in output) == (True, False)
    output = second.run_command("destroy", fails=True)
    assert (f"of the checkout {first.working_directory}" in output, project.writes()) == (True, [])
    assert f"web is ubuntu@{address}" in first.run_command("converge")


@pytest.mark.campaign
def test_concurrent_runs_of_one_checkout_keep_their_clusters(create_checkout, cloud, tmp_path):
    first = create_checkout("checkout")
    first.run_command("create")
    first_ids = list_resource_ids(cloud)
    second = replace(first, env={"MOLECULE_EPHEMERAL_DIRECTORY": str(tmp_path / "second")})
    second.run_command("create")
    assert len(list_resource_ids(cloud)["servers"]) == 2
    second.run_command("destroy")
    # Another CI runner, with the same path.
    output = replace(first, home_directory=tmp_path / "other-home").run_command("destroy")
    assert ("Not destroying molecule-platforms-" in output, list_resource_ids(cloud)) == (True, first_ids)

    replace(first, project=Project.create()).run_command("destroy", fails=True)
    assert (first.ephemeral_directory / "kubenodes_key").exists()
    first.run_command("destroy")
    assert list_resource_ids(cloud) == {}


@pytest.mark.campaign
def test_job_id_names_the_cluster_on_any_runner(create_checkout, project, cloud):
    first, second = (replace(create_checkout(name), env={"KUBENODES_MOLECULE_ID": "job-1"}) for name in "ab")
    first.run_command("converge")
    resource_ids = list_resource_ids(cloud)
    assert ("has instances, but their key" in second.run_command("create", fails=True), project.writes()) == (True, [])
    replace(second, env={"KUBENODES_MOLECULE_ID": "job-2"}).run_command("destroy")
    assert list_resource_ids(cloud) == resource_ids
    second.run_command("destroy")
    assert list_resource_ids(cloud) == {}


@pytest.mark.campaign
def test_instance_of_release_0_2_0_is_destroyed_by_its_key(create_checkout, project, cloud, tmp_path):
    key_file = tmp_path / "ephemeral/kubenodes_key"
    key_file.parent.mkdir()
    key_file.touch(0o600)
    key_file.write_bytes(generate_private_key())
    public_key = derive_public_key(key_file).strip()
    digest = base64.b32encode(hashlib.sha256(public_key.encode()).digest()).decode().lower()[:8]
    Cluster(project, tmp_path, public_key=public_key).run_provision(
        openstack_cluster_name=f"molecule-platforms-{digest}",
        openstack_pools={"web": {"count": 1, "flavor": "m1.medium"}},
    )

    molecule = replace(create_checkout("checkout"), env={"MOLECULE_EPHEMERAL_DIRECTORY": str(key_file.parent)})
    assert "is not in cloud" in replace(molecule, project=Project.create()).run_command("destroy", fails=True)
    molecule.run_command("destroy")
    assert (list_resource_ids(cloud), key_file.exists()) == ({}, False)


@pytest.mark.campaign
def test_cloud_without_subnet_pools(project, cloud, tmp_path):
    project.set_quotas(subnetpool=0)
    molecule = copy_example("platforms", project, tmp_path, openstack_wait_for_ssh=False, openstack_require_lock=False)
    assert "Cannot create subnet pool kubenodes-molecule" in molecule.run_command("create")
    shutil.rmtree(molecule.ephemeral_directory)
    molecule.run_command("destroy")
    assert list_resource_ids(cloud) == {}
