import os

import pytest

from tests.integration.harness import ROOT, Cluster, ModuleRunner, create_network
from tests.kubernetes.fixtures import control_plane, kubernetes  # noqa: F401
from tests.packaging.shipping import create_venv
from tests.sandbox import Project, install_python, up


@pytest.fixture(scope="session", autouse=True)
def sandbox():
    up()


@pytest.fixture
def project():
    return Project.create()


@pytest.fixture
def cloud(project):
    """An openstacksdk connection that reads results independently of the collection."""
    return project.connect()


@pytest.fixture
def network(cloud):
    return create_network(cloud)


@pytest.fixture
def modules(project):
    return ModuleRunner(project)


@pytest.fixture
def cluster(project, tmp_path):
    return Cluster(project, tmp_path)


@pytest.fixture
def workers(cluster, network):
    """The variables of one worker with a local root disk, on a network that the cluster does not own."""
    cluster.set_variables(network_name=network.name, use_existing_network=True, openstack_create_security_groups=False)
    return cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1, flavor_k8s_node="m1.medium")


@pytest.fixture(scope="session")
def old_ansible_directory(tmp_path_factory):
    requirements = ("ansible-core~=2.18.0", "-r", ROOT / "requirements.txt")
    return create_venv(tmp_path_factory.mktemp("ansible") / "venv", install_python("3.11"), *requirements)


@pytest.fixture(params=["latest", "2.18"])
def ansible_release(request, cluster):
    """Each release stores templates, unsafe strings and vault values in its own way."""
    if request.param == "2.18":
        cluster.env["PATH"] = f"{request.getfixturevalue('old_ansible_directory')}{os.pathsep}{os.defpath}"
