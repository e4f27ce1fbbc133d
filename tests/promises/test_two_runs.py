"""Concurrent runs on one cluster or project."""

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.client import Cloud
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine.lock import Lock
from ansible_collections.kubenodes.openstack.plugins.module_utils._errors import KubenodesError

from tests.integration.harness import create_network, list_resource_ids, wait_until
from tests.promises.resource_snapshot import count_resources, list_server_statuses, remove_locks

HANG_SERVER_CREATE = [{"match": "POST nova .*/servers$", "status": "hang", "after": False}]


def wait_for_output(process, fails=False):
    output = process.communicate()[0]
    assert bool(process.returncode) == fails, output
    return " ".join(output.split())


@pytest.mark.campaign
def test_three_concurrent_runs_build_one_cluster(project, cloud, cluster):
    project.set_quotas(instances=2, volumes=2, floatingip=2)
    cluster.set_variables(number_of_k8s_nodes=2)
    outputs = [wait_for_output(process) for process in [cluster.start_playbook("provision") for _ in range(3)]]
    assert sum("changed=1" in output for output in outputs) == 1
    resource_counts = count_resources(cloud)
    assert resource_counts == dict.fromkeys(resource_counts, 1) | {
        "servers": 2,
        "volumes": 2,
        "floating_ips": 2,
        "ports": 3,
    } | {"security_groups": 3}


@pytest.mark.usefixtures("unmanaged_network")
def test_second_run_waits_for_the_lock_or_reports_the_timeout(project, cloud, cluster):
    project.knobs(faults=HANG_SERVER_CREATE)
    first = cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1).start_playbook("provision")
    project.wait_held()
    output = cluster.run_destroy(fails=True, openstack_lock_timeout=0).text
    assert "holds the lock of cluster prod. Timed out after 0 s (openstack_lock_timeout) and changed nothing" in output
    assert all("subnetpools" in write for write in project.writes() if not write.endswith("/servers"))

    project.forget_requests()
    second = cluster.start_playbook("provision")
    wait_until(
        lambda: any(write.startswith("DELETE") for write in project.writes())
    )  # it deleted its lock and is waiting
    project.knobs()
    assert ("changed=1" in wait_for_output(first), "changed=0" in wait_for_output(second)) == (True, True)
    assert list_server_statuses(cloud) == [("prod-k8s-node-nf-1", "ACTIVE")]
    assert cluster.run_provision().writes == [], "a run with nothing to write takes no lock"


@pytest.mark.campaign
def test_quota_used_by_a_concurrent_run_does_not_fail_validation(project, cloud, network, modules):
    project.set_quotas(port=1)
    arguments = {"cluster": "prod", "name": "a", "network": "internal"}
    delayed_quota_read = {"match": "/quotas/", "status": "hang", "after": False, "times": 1, "seconds": 600}
    project.knobs(faults=[delayed_quota_read, {"match": "/tags$", "status": "hang"}])
    second = modules.start_module("os_port_tagged", **arguments)
    project.wait_held()
    first = modules.start_module("os_port_tagged", **arguments)
    wait_until(lambda: len(project.held()) == 2)
    project.knobs(faults=[{"match": "DELETE .*/subnetpools/", "status": "hang", "after": False, "seconds": 3}])
    assert modules.read_result(first)["port"]["id"] == modules.read_result(second)["port"]["id"]


@pytest.mark.campaign
def test_run_that_loses_its_lock_stops(project, cloud, network, modules):
    project.knobs(image_copy_s=40)
    server = {"name": "a", "flavor": "diskless.small", "image": "ubuntu-24.04", "network": "internal"}
    process = modules.start_module("os_boot_volume_server", **server)
    wait_until(lambda: any(write.endswith("/volumes") for write in project.writes()))
    remove_locks(cloud)
    assert "lost its lock" in modules.read_result(process, fails=True)["msg"]
    assert "servers" not in list_resource_ids(cloud)


def test_two_clusters_never_use_the_same_unassociated_floating_ip(cloud, modules):
    create_network(cloud, routed=True)
    unassociated_ip = cloud.network.create_ip(
        floating_network_id=cloud.network.find_network("public", ignore_missing=False).id
    )
    port = {"name": "a", "network": "internal", "floating_ip": True}
    processes = [modules.start_module("os_port_tagged", cluster=name, **port) for name in ("prod", "prod2")]
    addresses = {modules.read_result(process)["port"]["floating_ip"] for process in processes}
    assert len(addresses - {unassociated_ip.floating_ip_address, None}) == 2
    assert cloud.network.get_ip(unassociated_ip.id).revision_number == unassociated_ip.revision_number


def test_lock_renewed_just_before_takeover_is_not_deleted(project, monkeypatch):
    connection = Cloud({"auth": project.auth}, "prod")
    with Lock(connection, "", 0, print, True) as first_lock:
        second_lock = Lock(connection, "", 0, print, True)
        monkeypatch.setattr(second_lock, "_is_expired", lambda _: first_lock._renew_lease() or True)
        with pytest.raises(KubenodesError, match="Another run"), second_lock:
            pass
