"""One master with a floating IP, and two workers without. Each test runs alone, or continues with the same cluster."""

import stat

import pytest

from tests.integration.harness import wait_until

from .service import deploy_service, get_master_address, probe_continuously, send_probe

KEPT = {"delete_on_termination": False}
VARIABLES = {
    "number_of_k8s_masters": 1,
    "number_of_k8s_nodes_no_floating_ip": 1,
    "node_kubelet_volume": {"size": 2},
    "openstack_pools": {
        "data": {"count": 1, "kubelet_volume": KEPT, "volumes": [{"name": "data", "size": 1, "mount": "/data", **KEPT}]}
    },
}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    with start_cluster(**VARIABLES) as cluster:
        cluster.run_playbook("install")
        yield cluster


def test_1_install_leaves_three_ready_nodes_and_a_kubeconfig(cluster):
    assert cluster.read_nodes() == dict.fromkeys(["prod-data-1", "prod-k8s-master-1", "prod-k8s-node-nf-1"], "Ready")
    assert stat.S_IMODE(cluster.kubeconfig.stat().st_mode) == 0o600
    volume = cluster.project.connect().block_storage.find_volume("prod-k8s-node-nf-1-kubelet", ignore_missing=False)
    script = "cat /sys/block/$(basename $(findmnt -no SOURCE -T /var/lib/kubelet/config.yaml))/serial"
    assert cluster.run_on_host("prod-k8s-node-nf-1", script) == volume.id[:20]

    logs = cluster.list_hook_logs()
    second_run = cluster.run_playbook("install")
    assert (second_run.changed, second_run.writes, cluster.list_hook_logs()) == (False, [], logs)


def test_2_workers_roll_while_the_service_answers_and_kept_data_survives(cluster):
    deploy_service(cluster)
    address, old_workers = get_master_address(cluster), cluster.list_nodes("-data-", "-node-")
    wait_until(lambda: not send_probe(address))
    cluster.run_on_host("pool_data", "echo kept >/data/file && sync")

    with probe_continuously(lambda: send_probe(address)) as probes:
        cluster.set_mitogen(False).run_playbook("roll", openstack_replace="k8s-node-nf")
        cluster.set_mitogen(True).run_playbook("roll", openstack_replace="data", openstack_max_unavailable=1)

    assert (probes.errors, probes.success_count > 100) == ([], True)
    assert list(cluster.read_nodes().values()) == ["Ready"] * 3
    assert not cluster.read_nodes().keys() & old_workers
    assert cluster.run_on_host("pool_data", "cat /data/file") == "kept"


def test_4_single_master_is_replaced(cluster):
    deploy_service(cluster)
    read_uid = ("get", "deployment/web", "--output=jsonpath={.metadata.uid}")
    uid, (old_master,) = cluster.run_kubectl(*read_uid), cluster.list_nodes("-master-")

    cluster.run_playbook("roll", openstack_replace=old_master, openstack_roll_control_plane=True)

    assert cluster.run_kubectl(*read_uid) == uid
    assert old_master not in cluster.read_nodes()
    cluster.assert_control_plane_works(master_count=1)
    cluster.add_worker()
    assert list(cluster.read_nodes().values()) == ["Ready"] * 4


def test_3_scale_down_removes_a_dead_and_a_living_worker(cluster):
    deploy_service(cluster)
    # No worker may be left for the evicted pods.
    cluster.run_kubectl("delete", "poddisruptionbudget/web")
    old_names, dead, (living,) = (
        set(cluster.read_nodes()),
        cluster.list_nodes("-node-")[0],
        cluster.list_nodes("-data-"),
    )
    cluster.stop_server(dead)

    count = cluster.variables["number_of_k8s_nodes_no_floating_ip"] - 1
    pools = {"data": VARIABLES["openstack_pools"]["data"] | {"count": 0}}
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=count, openstack_pools=pools)
    cluster.run_playbook("scale_down", openstack_confirm="prod", openstack_remove=[dead, living])

    assert {server.name for server in cluster.project.connect().compute.servers()} == old_names - {dead, living}
    assert cluster.read_nodes() == dict.fromkeys(old_names - {dead, living}, "Ready")
