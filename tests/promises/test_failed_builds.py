"""Servers and volumes enter status ERROR, time out, or exceed the quota."""

import pytest

from tests.integration.harness import index_by_name, list_resource_ids, wait_until
from tests.promises.resource_snapshot import UNMANAGED_COUNTS, count_resources, list_server_statuses
from tests.sandbox import admin

SERVER = {"cluster": "prod", "flavor": "diskless.small", "image": "ubuntu-24.04", "network": "internal"}
QUOTA_READ_FAULTS = [{"match": "/limits|/os-quota-sets|/quotas/", "status": 403}]


@pytest.mark.parametrize("retries", [1, pytest.param(5, marks=pytest.mark.campaign)])
@pytest.mark.usefixtures("unmanaged_network")
def test_one_failure_does_not_affect_other_machines_and_retries_leak_nothing(
    project, cloud, cluster, retries, record_metric
):
    project.knobs(fail_spawn="-1$", fail_volume="-2-root$")
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=3)
    resource_counts = []
    for _ in range(1 + retries):
        output = cluster.run_provision(fails=True).text
        assert "server prod-k8s-node-nf-1. Nova reports status ERROR: " in output
        assert "the hypervisor refused" in output
        assert "volume prod-k8s-node-nf-2-root. Cinder reports status error: " in output
        assert "no user message is available" not in output
        assert list_server_statuses(cloud) == [("prod-k8s-node-nf-1", "ERROR"), ("prod-k8s-node-nf-3", "ACTIVE")]
        # Nova deletes the volumes of a build that it aborts.
        wait_until(lambda: count_resources(cloud)["volumes"] == 2)
        resource_counts.append(count_resources(cloud))
        record_metric("failed builds", 2)
    assert resource_counts == [resource_counts[0]] * len(resource_counts)

    project.knobs()
    active_server_id = cloud.compute.find_server("prod-k8s-node-nf-3", ignore_missing=False).id
    cluster.run_provision()
    assert list_server_statuses(cloud) == [(f"prod-k8s-node-nf-{slot}", "ACTIVE") for slot in (1, 2, 3)]
    assert active_server_id in list_resource_ids(cloud)["servers"]
    assert count_resources(cloud) == resource_counts[0] | {"servers": 3, "volumes": 3}


@pytest.mark.campaign
@pytest.mark.usefixtures("unmanaged_network")
def test_inactive_server_that_has_launched_is_only_reported(project, cloud, cluster):
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=3).run_provision()
    errored, stopped, shelved = sorted(cloud.compute.servers(), key=lambda server: server.name)
    admin().compute.reset_server_state(errored, "error")
    cloud.compute.stop_server(stopped)
    cloud.compute.shelve_server(shelved)
    wait_until(
        lambda: [status for _, status in list_server_statuses(cloud)] == ["ERROR", "SHUTOFF", "SHELVED_OFFLOADED"]
    )
    run = cluster.set_variables(image="rocky-9").run_provision("--diff")
    assert run.writes == []
    for server, status in ((errored, "ERROR"), (stopped, "SHUTOFF"), (shelved, "SHELVED_OFFLOADED")):
        assert f"attention server {server.name}: is {status}" in run.text
    cluster.run_destroy()
    assert count_resources(cloud) == UNMANAGED_COUNTS


@pytest.mark.campaign
@pytest.mark.usefixtures("network")
def test_server_that_exceeds_anti_affinity_capacity_fails_without_leaks(project, cloud, modules, record_metric):
    """An anti-affinity group fits three servers in the sandbox, a limit that only the scheduler can detect."""
    cloud.compute.create_server_group(name="spread", policy="anti-affinity")
    arguments = SERVER | {"server_group": "spread", "servers": [{"name": name} for name in "abcd"]}
    resource_counts = []
    for _ in range(5):
        assert "Nova reports status ERROR: No valid host" in modules.run_server_module(**arguments, fails=True)["msg"]
        resource_counts.append(count_resources(cloud))
        record_metric("failed builds")
    assert resource_counts == [resource_counts[0]] * 5
    assert [status for _, status in list_server_statuses(cloud)] == ["ACTIVE", "ACTIVE", "ACTIVE", "ERROR"]
    modules.run_server_module(**arguments, state="absent")
    assert set(list_resource_ids(cloud)) == {"networks", "subnets", "server_groups"}


@pytest.mark.usefixtures("network")
def test_unreadable_quotas_warn_and_cinders_413_is_not_retried(project, cloud, modules):
    project.set_quotas(volumes=1)
    project.knobs(faults=QUOTA_READ_FAULTS)
    result = modules.run_server_module(**SERVER, servers=[{"name": "a"}, {"name": "b"}], concurrency=1, fails=True)
    assert "quota was not checked" in str(result["warnings"])
    assert "Cinder returned HTTP 413: VolumeLimitExceeded" in result["msg"]
    assert sum(write.endswith("/volumes") for write in project.writes()) == 2
    assert list_server_statuses(cloud) == [("a", "ACTIVE")]


@pytest.mark.campaign
@pytest.mark.usefixtures("network")
def test_rerun_reuses_a_timed_out_volume_unless_its_image_differs(project, cloud, modules):
    project.knobs(image_copy_s=20)
    arguments = SERVER | {"root_volume": {"size": 10}, "servers": [{"name": "same"}, {"name": "other"}]}
    assert (
        "Timed out after 1 s (volume_timeout) waiting for volume"
        in modules.run_server_module(**arguments, volume_timeout=1, fails=True)["msg"]
    )
    before = index_by_name(cloud.block_storage.volumes())
    project.knobs()
    modules.run_server_module(**arguments | {"servers": [{"name": "same"}, {"name": "other", "image": "rocky-9"}]})
    after = index_by_name(cloud.block_storage.volumes())
    assert after["same-root"].id == before["same-root"].id
    assert after["other-root"].volume_image_metadata["image_name"] == "rocky-9"
    assert list_server_statuses(cloud) == [("other", "ACTIVE"), ("same", "ACTIVE")]
