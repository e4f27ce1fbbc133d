import pytest

from tests.integration.harness import ROOT
from tests.packaging.shipping import install_collection, run_command
from tests.sandbox import Project, up


@pytest.fixture
def project():
    up()
    return Project.create()


@pytest.fixture(scope="session")
def tarball(tmp_path_factory):
    """Built in the checkout itself, which has the files that the build must exclude."""
    directory = tmp_path_factory.mktemp("tarball")
    run_command("ansible-galaxy", "collection", "build", "--output-path", directory, ROOT)
    (tarball_path,) = directory.iterdir()
    return tarball_path


@pytest.fixture(scope="session")
def collections(tarball, tmp_path_factory):
    """A collections path that holds the installed tarball."""
    directory = tmp_path_factory.mktemp("installed") / "collections"
    install_collection(tarball, directory)
    return directory
