import pytest

from .control_plane import run_control_plane
from .installation import Installation


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    with run_control_plane(tmp_path_factory.mktemp("kubernetes")) as instance:
        yield instance


@pytest.fixture
def kubernetes(control_plane, cluster, cloud):
    control_plane.reset_state()
    installation = Installation(control_plane, cluster, cloud)
    yield installation
    installation.stop_services()
