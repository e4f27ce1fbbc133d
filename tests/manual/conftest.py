from tests.integration.conftest import cloud, cluster, control_plane, kubernetes, project, sandbox  # noqa: F401
