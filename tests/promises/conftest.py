from collections import Counter

import pytest

from tests.integration.conftest import cloud, cluster, modules, network, project, sandbox  # noqa: F401


@pytest.fixture
def unmanaged_network(cluster, network):  # noqa: F811
    """Use an existing network and no security groups: routers and groups are a small cluster's slowest resources."""
    cluster.set_variables(network_name=network.name, use_existing_network=True, openstack_create_security_groups=False)


@pytest.fixture
def record_metric(record_property):
    """A function that adds to a metric in the terminal summary, such as `record_metric("kill points", 3)`."""
    return lambda metric, amount=1: record_property(f"metric {metric}", amount)


def pytest_terminal_summary(terminalreporter):
    totals = Counter()
    for report in terminalreporter.stats.get("passed", ()):
        for name, amount in report.user_properties:
            if name.startswith("metric "):
                totals[name.removeprefix("metric ")] += amount
    for metric, amount in sorted(totals.items()):
        terminalreporter.write_line(f"{metric}: {amount}")
