"""Each installation method, into a clean environment, with the newest Ansible or with kubespray's."""

import json
import os
import re
import sys

import pytest

from tests.integration.harness import Cluster, index_by_name, list_resource_ids
from tests.packaging.shipping import commit_working_tree, create_venv, install_collection, run_command
from tests.sandbox import install_python


def create_cluster(bin_directory, collections, project, directory):
    cluster = Cluster(project, directory, number_of_k8s_nodes=1, node_volume_type="ceph_ssd")
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        cluster.env.pop(name, None)
    cluster.env |= {"PATH": f"{bin_directory}{os.pathsep}{os.defpath}", "ANSIBLE_COLLECTIONS_PATH": str(collections)}
    return cluster


def list_inventory_hosts(cluster):
    source = cluster.inventory / "kubenodes.yml"
    source.write_text("plugin: kubenodes.openstack.kubespray\n")
    inventory = json.loads(
        run_command("ansible-inventory", "--list", "-i", source, env=cluster.env, cwd=cluster.work_directory)
    )
    source.unlink()
    return inventory["kube_node"]["hosts"]


def run_cluster_lifecycle(cluster):
    cloud = cluster.project.connect()
    results = [cluster.run_provision()]
    (old_server,) = cloud.compute.servers()
    assert (old_server.status, [volume.volume_type for volume in cloud.block_storage.volumes()]) == (
        "ACTIVE",
        ["ceph_ssd"],
    )
    results.append(cluster.run_provision())
    assert (results[-1].changed, results[-1].writes) == (False, [])
    assert list_inventory_hosts(cluster) == [old_server.name]

    results.append(cluster.set_variables(image="rocky-9").run_playbook("roll", openstack_kubernetes=False))
    (new_server,) = cloud.compute.servers()
    (root,) = cloud.block_storage.volumes()
    assert (new_server.id != old_server.id, root.volume_image_metadata["image_name"]) == (True, "rocky-9")

    module_defaults = {"group/kubenodes.openstack.openstack": {"cloud": cluster.project.name}}
    del cluster.env["OS_CLOUD"]
    common_arguments = {"cluster": "prod", "name": "extra"}
    port = common_arguments | {"network": "prod-network", "tags": {"team": "db"}}
    server = common_arguments | {"ports": ["extra"], "flavor": "diskless.small", "image": "rocky-9"}
    tasks = [{"kubenodes.openstack.os_port_tagged": port}, {"kubenodes.openstack.os_boot_volume_server": server}]
    results.append(cluster.run_plays({"module_defaults": module_defaults, "tasks": tasks}))
    (created_port,) = cloud.network.ports(name="extra")
    assert (created_port.device_id, "team=db" in created_port.tags) == (
        index_by_name(cloud.compute.servers())["extra"].id,
        True,
    )

    results.append(cluster.run_destroy())
    assert list_resource_ids(cloud) == {}
    notices = [line for result in results for line in re.findall(r".*(?:DEPRECATION|skipping:).*", result.output)]
    # ansible-core 2.18.20 warns about the task that it generates itself for a role's argument spec.
    assert [line for line in notices if "Using a mapping for `action`" not in line] == []


@pytest.mark.parametrize("ansible_version", ["2.18", "2.19"])
def test_tarball_with_the_ansible_and_python_of_kubespray(project, tarball, tmp_path, ansible_version):
    bin_directory = create_venv(tmp_path / "venv", install_python("3.11"), f"ansible-core~={ansible_version}.0")
    collection_path = install_collection(tarball, tmp_path / "collections", bin_directory)
    cluster = create_cluster(bin_directory, tmp_path / "collections", project, tmp_path)
    assert "pip install 'openstacksdk>=4.27'" in cluster.run_provision(fails=True).text

    run_command("uv", "pip", "install", "--python", bin_directory.parent, "-r", collection_path / "requirements.txt")
    run_cluster_lifecycle(cluster)


@pytest.mark.campaign
def test_git_url_with_the_newest_ansible_and_sdk(project, tmp_path):
    repository = commit_working_tree(tmp_path / "repository")
    bin_directory = create_venv(
        tmp_path / "venv", sys.executable, "ansible-core", "-r", repository / "requirements.txt"
    )
    collection_path = install_collection(f"git+{repository.as_uri()},main", tmp_path / "collections", bin_directory)
    assert not (collection_path / "tests").exists()
    run_cluster_lifecycle(create_cluster(bin_directory, tmp_path / "collections", project, tmp_path))


@pytest.mark.campaign
def test_each_missing_package_is_named(project, collections, tmp_path):
    bin_directory = create_venv(tmp_path / "venv", sys.executable, "ansible-core")
    cluster = create_cluster(bin_directory, collections, project, tmp_path)
    task = {"kubenodes.openstack.os_port_tagged": {"name": "one", "network": "internal"}}
    assert "pip install 'openstacksdk>=4.27'" in cluster.run_plays({"tasks": [task]}, fails=True).text

    tfvars = tmp_path / "cluster.tfvars"
    tfvars.write_text('cluster_name = "prod"\n')
    import_result = cluster.run_playbook("import_tfvars", fails=True, tfvars_file=str(tfvars), tfvars_dest="all.yml")
    assert "pip install 'python-hcl2" in import_result.text

    source = cluster.inventory / "kubenodes.yml"
    source.write_text("plugin: kubenodes.openstack.kubespray\nselect: pool == 'gpu'\n")
    assert "pip install jmespath" in cluster.run_provision(fails=True).text
    source.unlink()

    run_command("uv", "pip", "install", "--python", bin_directory.parent, "openstacksdk")
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text("{}\n")
    cluster.run_provision()
    roll_result = cluster.set_variables(image="rocky-9").run_playbook(
        "roll", fails=True, openstack_kubeconfig=str(kubeconfig)
    )
    assert ("pip install kubernetes" in roll_result.text, roll_result.writes) == (True, [])
