"""Any run can be killed."""

import pytest

from tests.integration.harness import Cluster, list_resource_ids, wait_until
from tests.promises.killing import has_ended, kill_playbook_at, list_descendants
from tests.promises.resource_snapshot import (
    ONE_MASTER,
    UNMANAGED_COUNTS,
    WITH_BALANCER,
    count_resources,
    get_normalized_resources,
    list_server_statuses,
    remove_locks,
)
from tests.sandbox import Project

MAX_WRITES = 60
SHARD_COUNT = 3
API_ADDRESS_VARIABLES = {
    "balancer": WITH_BALANCER | {"k8s_master_loadbalancer_extra_listener_ports": [9345]},
    "reserved address": ONE_MASTER | {"openstack_api_vip": True},
}


def kill_after_every_write(cluster, cloud, playbook):
    """Kill each run after one write, so that a rerun starts from every intermediate state. Return the kill count."""
    for kill_count in range(MAX_WRITES):
        if not kill_playbook_at(cluster, playbook):
            return kill_count
        remove_locks(cloud)
    pytest.fail(f"{playbook} did not finish within MAX_WRITES={MAX_WRITES} runs.")


@pytest.mark.campaign
@pytest.mark.parametrize("variables", API_ADDRESS_VARIABLES.values(), ids=API_ADDRESS_VARIABLES)
def test_rerun_converges_after_a_kill_at_every_write(cloud, cluster, tmp_path, variables, record_metric):
    reference_cluster = Cluster(Project.create(), tmp_path / "reference", **variables)
    writes = [write for write in reference_cluster.run_provision().writes if "subnetpools" not in write]
    kill_count = kill_after_every_write(cluster.set_variables(**variables), cloud, "provision")
    assert kill_count == len(writes)
    assert get_normalized_resources(cloud) == get_normalized_resources(reference_cluster.project.connect())
    record_metric("kill points, provision then provision", kill_count)
    record_metric("kill points, destroy then destroy", kill_after_every_write(cluster, cloud, "destroy"))
    assert list_resource_ids(cloud) == {}


@pytest.mark.campaign
@pytest.mark.parametrize("shard_index", range(SHARD_COUNT))
def test_destroy_cleans_up_after_a_kill_at_any_write(cloud, cluster, shard_index, record_metric):
    cluster.set_variables(**ONE_MASTER)
    for skip in range(shard_index, MAX_WRITES, SHARD_COUNT):
        # The delays make destroy run while a volume is downloading its image and a server is building.
        image_copy_seconds = 4 if skip < 4 else 0
        killed_at = kill_playbook_at(cluster, "provision", skip=skip, image_copy_s=image_copy_seconds, spawn_s=4)
        remove_locks(cloud)
        cluster.run_destroy()
        assert list_resource_ids(cloud) == {}, killed_at
        if not killed_at:
            break
        record_metric("kill points, provision then destroy")


@pytest.mark.campaign
@pytest.mark.parametrize("kind", ["loadbalancers", "members"])
def test_destroy_cleans_up_after_a_kill_during_a_balancer_update(cloud, cluster, kind, record_metric):
    assert kill_playbook_at(
        cluster.set_variables(**WITH_BALANCER), "provision", f"POST octavia .*/{kind}$", concurrency=8
    )
    remove_locks(cloud)
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}
    record_metric("kill points, provision then destroy")


def test_rerun_converges_after_kills_during_concurrent_writes(cloud, cluster, record_metric):
    cluster.set_variables(**ONE_MASTER)
    for playbook, request in [
        ("provision", "POST neutron .*/ports$"),
        ("provision", "POST nova .*/servers$"),
        ("provision", None),
        ("destroy", "DELETE nova .*/servers/"),
    ]:
        if request:
            assert kill_playbook_at(cluster, playbook, request, concurrency=8)
            remove_locks(cloud)
            record_metric("kill points, with writes side by side")
        else:
            cluster.run_provision()
            resource_counts = count_resources(cloud)
    assert resource_counts == dict.fromkeys(resource_counts, 1) | {"volumes": 2, "ports": 2, "security_groups": 3}
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}


@pytest.mark.campaign
@pytest.mark.usefixtures("unmanaged_network")
def test_lock_of_a_killed_run_expires_and_is_deleted(cloud, cluster, record_metric):
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1, flavor_k8s_node="m1.medium", openstack_lock_timeout=30)
    assert kill_playbook_at(cluster, "provision", "POST neutron .*/subnetpools$")
    cluster.run_provision()
    assert "locks" not in list_resource_ids(cloud)

    # After a kill at the last deletion, only the lock remains for the next destroy.
    assert kill_playbook_at(cluster, "destroy", "DELETE neutron .*/ports/")
    assert count_resources(cloud) == UNMANAGED_COUNTS | {"locks": 1}
    cluster.run_destroy()
    assert count_resources(cloud) == UNMANAGED_COUNTS
    record_metric("kill points, with the lock left to expire", 2)


@pytest.mark.campaign
@pytest.mark.usefixtures("unmanaged_network")
def test_worker_exits_when_only_ansible_playbook_is_killed(project, cloud, cluster, record_metric):
    project.knobs(faults=[{"match": "POST cinder .*/volumes$", "status": "hang"}])
    process = cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1).start_playbook("provision")
    project.wait_held()
    workers = list_descendants(process.pid)
    process.kill()
    process.wait()
    project.knobs()
    wait_until(lambda: "locks" not in list_resource_ids(cloud))
    assert "servers" not in list_resource_ids(cloud)
    cluster.run_provision(openstack_lock_timeout=0)
    assert (list_server_statuses(cloud), count_resources(cloud)["volumes"]) == ([("prod-k8s-node-nf-1", "ACTIVE")], 1)
    assert workers
    assert all(map(has_ended, workers))
    record_metric("kill points, of the parent process alone")
