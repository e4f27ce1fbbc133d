"""These tests run inside `python -m tests.cluster`, which `make cluster` starts."""

import pytest

from .harness import run_guest_cluster
from .mirror import start_mirror
from .network import create_bridge


@pytest.fixture(scope="session")
def start_cluster(tmp_path_factory):
    """Return a context manager that yields a cluster with these variables, whose servers get guests."""
    create_bridge()
    start_mirror()

    return lambda **variables: run_guest_cluster(tmp_path_factory.mktemp("cluster"), **variables)
