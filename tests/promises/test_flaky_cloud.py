"""Requests fail or hang, and tokens expire."""

import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud import (
    client,
    floating_ips,
    ports,
    retry,
    servers,
)
from ansible_collections.kubenodes.openstack.plugins.module_utils._errors import CloudError

from tests.integration.harness import list_resource_ids
from tests.promises.resource_snapshot import count_resources, list_server_statuses

SERVER = {"cluster": "prod", "name": "a", "flavor": "diskless.small", "image": "ubuntu-24.04", "network": "internal"}
# The first fault that triggers applies, so six faults with rate=0.037 fail 20 % of the requests.
FAILURES = [(429, False), (408, False), (502, True), (503, False), (504, True), ("drop", True)]
RANDOM_FAULTS = [
    {"match": "", "status": status, "after": after, "rate": 0.037, "seed": seed}
    for seed, (status, after) in enumerate(FAILURES)
]


@pytest.fixture
def connection(project):
    return client.Cloud({"auth": project.auth, "api_timeout": 60}, "prod")


@pytest.fixture
def sleep_durations(monkeypatch):
    """The client's retry delays in seconds. They are recorded without sleeping."""
    durations = []
    monkeypatch.setattr(retry, "time", SimpleNamespace(sleep=durations.append, monotonic=time.monotonic))
    return durations


@pytest.mark.parametrize("machine_count", [2, pytest.param(20, marks=pytest.mark.campaign)])
def test_provision_and_destroy_succeed_when_one_request_in_five_fails(
    project, cloud, cluster, machine_count, record_metric
):
    def record_faults():
        record_metric("requests to a flaky cloud", len(project.requests()))
        record_metric("requests to a flaky cloud that failed", len(project.faulted()))
        assert project.faulted()

    project.knobs(faults=RANDOM_FAULTS)
    cluster.set_variables(number_of_k8s_masters=1, number_of_k8s_nodes_no_floating_ip=machine_count - 1).run_provision()
    record_faults()
    assert [status for _, status in list_server_statuses(cloud)] == ["ACTIVE"] * machine_count
    resource_counts = count_resources(cloud)
    assert resource_counts == dict.fromkeys(resource_counts, 1) | {
        "servers": machine_count,
        "volumes": machine_count,
        "ports": machine_count + 1,
        "security_groups": 3,
    }

    project.knobs()
    rerun = cluster.run_provision()
    assert (rerun.writes, len(rerun.requests) <= 25) == ([], True)

    project.knobs(faults=RANDOM_FAULTS)
    cluster.run_destroy()
    record_faults()
    assert list_resource_ids(cloud) == {}


def test_retry_after_is_honoured_in_seconds_and_as_a_date(project, connection, sleep_durations):
    retry_date = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() + 200))
    project.knobs(
        faults=[
            {"match": "/ports", "status": 429, "retry_after": retry_after, "times": 1}
            for retry_after in (17, retry_date)
        ]
    )
    assert ports.list_ports(connection) == ()
    assert sleep_durations[0] == 17
    assert 17 < sleep_durations[1] <= 200


@pytest.mark.parametrize("status", [404, 408, 500, 503, "drop"])
def test_failed_read_is_not_treated_as_absent(project, connection, sleep_durations, status):
    """The 404 comes from a proxy, such as an ingress while the service restarts."""
    project.knobs(faults=[{"match": "/floatingips|/servers/", "status": status}])
    for read_resource in (
        floating_ips.list_floating_ips,
        lambda client_cloud: servers.find_server(client_cloud, "any"),
    ):
        sleep_durations.clear()
        with pytest.raises(CloudError):
            read_resource(connection)
        assert len(sleep_durations) == retry.MAX_ATTEMPTS - 1


def test_paginated_list_is_complete_or_raises(project, cloud, network, connection, sleep_durations):
    port_ids = sorted(port.id for port in cloud.network.create_ports([{"network_id": network.id}] * 5))
    project.knobs(page_size=2, faults=[{"match": "marker=", "status": "hang", "after": False}])
    with ThreadPoolExecutor() as pool:
        future = pool.submit(ports.list_ports, connection)
        marker = next(id_ for id_ in port_ids if id_ in project.wait_held())
        cloud.network.delete_port(marker)
        project.knobs(page_size=2)
    assert sorted(port.id for port in future.result()) == [id_ for id_ in port_ids if id_ != marker]

    project.knobs(page_size=2, faults=[{"match": "marker="}])
    with pytest.raises(CloudError):
        ports.list_ports(connection)


def test_hanging_request_times_out(project, cloud, network, modules):
    assert client.Cloud({"auth": project.auth}, "prod")._session.timeout == client.API_TIMEOUT
    project.knobs(faults=[{"match": "POST neutron .*/ports$", "status": "hang"}])
    port = modules.run_port_module(name="a", network="internal", api_timeout=5)["port"]
    assert (list_resource_ids(cloud)["ports"], len(project.faulted())) == ([port["id"]], 1)


@pytest.mark.usefixtures("network")
def test_token_that_expires_during_a_volume_wait_is_renewed(project, modules):
    project.knobs(faults=[{"match": "GET cinder .*/volumes/[0-9a-f-]{36}", "status": "hang", "after": False}])
    process = modules.start_module("os_boot_volume_server", **SERVER)
    project.wait_held()
    project.expire_tokens()
    project.knobs()
    assert modules.read_result(process)["server"]["status"] == "ACTIVE"
    assert sum(request.startswith("POST keystone") for request in project.requests()) >= 2


@pytest.mark.usefixtures("network")
def test_expired_fixed_token_is_explained(project, cloud, modules):
    token = project.connect().session.get_token()
    auth = {"auth_url": project.auth["auth_url"], "token": token, "project_id": project.id}
    project.knobs(faults=[{"match": "GET neutron .*/networks", "status": "hang", "after": False}])
    process = modules.start_module("os_port_tagged", name="a", network="internal", auth=auth, auth_type="token")
    project.wait_held()
    cloud.identity.delete("/auth/tokens", headers={"X-Subject-Token": token}).raise_for_status()
    project.expire_tokens()
    project.knobs()
    assert "A fixed token cannot be renewed" in modules.read_result(process, fails=True)["msg"]


def test_html_response_with_status_200_is_an_error(connection, sleep_durations, monkeypatch):
    page = SimpleNamespace(status_code=200, headers={"Content-Type": "text/html", "Date": "soon"}, content=b"Sorry")
    monkeypatch.setattr(connection, "_get_proxy", lambda _: (SimpleNamespace(request=lambda *_, **__: page), (0, 0)))
    with pytest.raises(CloudError, match="expected JSON from Neutron, got HTTP 200 with Content-Type text/html"):
        ports.create_ports(connection, [ports.PortSettings(mark=connection.mark)])
