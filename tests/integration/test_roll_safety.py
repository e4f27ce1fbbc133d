"""Operations that roll and scale_down reject, skip or roll back to prevent data loss."""

import os
import signal
import sys
from pathlib import Path

import pytest

from tests.integration.harness import create_network, list_resource_ids, wait_until
from tests.integration.resources import create_snapshot
from tests.kubernetes.checks import assert_cluster_converged, index_floating_addresses, list_server_names
from tests.promises.killing import has_ended, kill_process_tree, list_descendants
from tests.promises.resource_snapshot import get_normalized_resources, remove_locks

NODE, NODE_2, NODE_3 = (f"prod-k8s-node-nf-{slot}" for slot in (1, 2, 3))
DATA = {"name": "data", "size": 1}


def test_shelved_server_has_no_zone_and_no_drift(cloud, workers):
    workers.set_variables(az_list=["az1"], node_volumes=[DATA], openstack_kubernetes=False).run_provision()
    (server,) = cloud.compute.servers()
    cloud.compute.shelve_server(server)
    wait_until(lambda: cloud.compute.get_server(server.id).status == "SHELVED_OFFLOADED")
    run = workers.run_playbook("roll")
    assert (run.writes, "0 drifted" in run.text) == ([], True)


def test_renamed_map_entries_are_not_scaled_down(workers):
    entry = {"floating_ip": False}
    workers.set_variables(number_of_k8s_nodes_no_floating_ip=0, k8s_nodes={"a": entry, "b": entry}).run_provision()
    workers.set_variables(k8s_nodes={"worker-a": entry, "worker-b": entry}, openstack_kubernetes=False)
    refused = workers.run_playbook("scale_down", fails=True, openstack_confirm="prod")
    assert (refused.writes, "of the same role has no server, as after a rename" in refused.text) == ([], True)


def test_undeletable_machines_are_reported_first_and_the_others_are_replaced(cloud, workers):
    workers.set_variables(number_of_k8s_nodes_no_floating_ip=3, node_kubelet_volume={"size": 1}).run_provision()
    cloud.compute.lock_server(cloud.compute.find_server(NODE, ignore_missing=False))
    create_snapshot(cloud, cloud.block_storage.find_volume(f"{NODE_2}-kubelet", ignore_missing=False).id, "nightly")
    workers.set_variables(image="rocky-9", openstack_kubernetes=False)
    assert workers.run_playbook("roll", "--check", fails=True).writes == []
    plan = workers.run_playbook("roll", fails=True).text.partition("Step 1 of 1")[0]
    for reason in (f"{NODE} is not replaced", "it is locked", f"{NODE_2} is not replaced", "it has snapshots: nightly"):
        assert reason in plan
    first, second, third = list_server_names(cloud)
    assert (first, second, third.startswith(f"{NODE_3}-")) == (NODE, NODE_2, True)
    assert workers.run_playbook("roll", fails=True).writes == []


def test_roll_does_not_modify_shared_resources(cloud, cluster):
    def read_shared_state():
        (subnet,) = cloud.network.subnets(project_id=cloud.current_project_id)
        return (
            get_normalized_resources(cloud)["rules"],
            cloud.network.get_network(subnet.network_id).name,
            subnet.dns_nameservers,
        )

    firewall = {"k8s_allowed_remote_ips": ["203.0.113.0/24"], "k8s_allowed_egress_ips": ["198.51.100.0/24"]}
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1, flavor_k8s_node="m1.medium", **firewall)
    cluster.set_variables(
        network_name="custom", dns_nameservers=["192.0.2.53"], openstack_kubernetes=False
    ).run_provision()
    expected = read_shared_state()
    cluster.set_variables(
        **dict.fromkeys([*firewall, "network_name", "dns_nameservers"]), image="rocky-9"
    ).run_playbook("roll")
    assert (read_shared_state(), list_server_names(cloud) != [NODE]) == (expected, True)


def test_scale_down_removes_the_node_that_is_not_ready(cloud, workers, kubernetes):
    kubernetes.install_cluster(number_of_k8s_nodes_no_floating_ip=2)
    kubernetes.crash_node(NODE)
    workers.set_variables(number_of_k8s_nodes_no_floating_ip=1).run_playbook("scale_down", openstack_confirm="prod")
    assert list_server_names(cloud) == [NODE_2]
    assert_cluster_converged(kubernetes)


def test_pod_without_a_controller_stops_the_run_before_any_write(workers, kubernetes):
    kubernetes.install_cluster(number_of_k8s_nodes_no_floating_ip=2, openstack_confirm="prod")
    kubernetes.run_pod("debug", NODE_2, ownerReferences=[])
    message = f"No controller will recreate pod default/debug on {NODE_2}."
    for arguments in (["--check"], []):
        refused = workers.run_playbook("roll", *arguments, fails=True, openstack_replace=NODE_2)
        assert (refused.writes, message in refused.text) == ([], True)
    refused = workers.set_variables(number_of_k8s_nodes_no_floating_ip=1).run_playbook("scale_down", fails=True)
    assert (refused.writes, message in refused.text, kubernetes.list_cordoned_nodes()) == ([], True, set())
    run = workers.run_playbook("scale_down", openstack_drain_force=True)
    assert (kubernetes.list_pods(), "Drain: cordon, evict all pods within 600 s" in run.text) == (set(), True)


@pytest.fixture
def blocked_drain(workers, kubernetes, tmp_path_factory):
    """A scale_down process whose drain is blocked by a pod finalizer."""
    kubeconfig = str(kubernetes.api.certificate_kubeconfig)
    kubernetes.install_cluster(
        number_of_k8s_nodes_no_floating_ip=2, openstack_confirm="prod", openstack_kubeconfig=kubeconfig
    )
    kubernetes.run_pod("slow", NODE_2, finalizers=["example.org/slow"])
    # Short, because Ansible creates a Unix socket in it.
    workers.env["TMPDIR"] = str(tmp_path_factory.mktemp("temp"))
    with workers.set_variables(number_of_k8s_nodes_no_floating_ip=1).start_playbook("scale_down") as process:
        wait_until(lambda: process.poll() is not None or kubernetes.list_cordoned_nodes())
        assert process.poll() is None, process.stdout.read()
        yield process
        if process.poll() is None:
            kill_process_tree(process)
    kubernetes.api.call_api("PATCH", "/api/v1/namespaces/default/pods/slow", {"metadata": {"finalizers": None}})


def test_interrupted_drain_uncordons_and_releases_the_lock(cloud, kubernetes, blocked_drain):
    process_ids = list_descendants(blocked_drain.pid)
    os.killpg(blocked_drain.pid, signal.SIGINT)
    blocked_drain.communicate()
    wait_until(lambda: all(map(has_ended, process_ids)), timeout=30)
    assert (kubernetes.list_cordoned_nodes(), "locks" in list_resource_ids(cloud)) == (set(), False)


def test_killed_drain_leaves_no_key_and_the_next_run_uncordons(cloud, workers, kubernetes, blocked_drain):
    kill_process_tree(blocked_drain)
    remove_locks(cloud)
    files = [path for path in Path(workers.env["TMPDIR"]).rglob("*") if path.is_file()]
    assert [path for path in files if b"PRIVATE KEY" in path.read_bytes()] == []
    run = workers.set_variables(number_of_k8s_nodes_no_floating_ip=2).run_playbook("roll")
    assert (f"update Node {NODE_2} in place, uncordon" in run.text, run.changed, kubernetes.list_cordoned_nodes()) == (
        True,
        True,
        set(),
    )


def test_drain_stops_when_the_lock_is_lost(cloud, kubernetes, blocked_drain):
    remove_locks(cloud)
    output = blocked_drain.communicate(timeout=90)[0]
    assert ("lost its lock" in output, '"changed": true' in output, kubernetes.list_cordoned_nodes()) == (
        True,
        True,
        set(),
    )


def test_hook_timeout_kills_the_hook_and_its_child_processes(workers, kubernetes, tmp_path):
    pid_file = tmp_path / "child.pid"
    script = "import subprocess, sys; c = subprocess.Popen(['sleep', '600']); open(sys.argv[1], 'w').write(str(c.pid))"
    kubernetes.install_cluster(openstack_join_hook=[sys.executable, "-c", f"{script}; c.wait()", str(pid_file)])
    run = workers.set_variables(image="rocky-9").run_playbook("roll", fails=True, openstack_hook_timeout=2)
    assert ("openstack_hook_timeout" in run.text, has_ended(int(pid_file.read_text()))) == (True, True)


def test_restoring_the_variables_rolls_back_a_failed_build(project, cloud, workers, kubernetes):
    kubernetes.install_cluster(node_volumes=[DATA], openstack_confirm="prod")
    expected = list_resource_ids(cloud)
    project.knobs(fail_spawn=f"{NODE}-")
    workers.set_variables(image="rocky-9").run_playbook("roll", fails=True)
    project.knobs()
    run = workers.set_variables(image="ubuntu-24.04", openstack_confirm=None).run_playbook("roll")
    assert (list_resource_ids(cloud), "the old machine matches the variables; roll back" in run.text) == (
        expected,
        True,
    )
    assert (kubernetes.watcher.min_ready_workers, workers.run_playbook("roll").writes) == (1, [])
    assert_cluster_converged(kubernetes)


def test_restoring_the_network_unblocks_a_roll_that_cannot_move_the_floating_ip(cloud, cluster, kubernetes):
    create_network(cloud, "unrouted", "10.9.0.0/24")
    pool = {"count": 1, "floating_ip": True, "flavor": "m1.medium"}
    kubernetes.install_cluster(openstack_pools={"a": pool})
    expected = list_resource_ids(cloud), index_floating_addresses(cloud)
    failed = cluster.set_variables(openstack_pools={"a": pool | {"network": "unrouted"}}).run_playbook(
        "roll", fails=True
    )
    assert ("Could not update floating IP" in failed.text, kubernetes.list_cordoned_nodes()) == (True, {"prod-a-1"})
    cluster.set_variables(openstack_pools={"a": pool}).run_playbook("roll")
    assert (list_resource_ids(cloud), index_floating_addresses(cloud)) == expected
    assert_cluster_converged(kubernetes)
