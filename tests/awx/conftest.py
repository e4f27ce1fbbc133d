from tests.integration.conftest import cloud, project, sandbox  # noqa: F401
