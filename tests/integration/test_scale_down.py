"""Test scale_down against the sandbox, a real kube-apiserver and a real etcd. test_roll_order.py tests selection."""

import pytest

from tests.integration.harness import index_by_name, list_resource_ids, wait_until
from tests.kubernetes.checks import assert_cluster_converged, count_resources, kill_playbook_at, list_server_names

CONFIRM = {"openstack_confirm": "prod"}
M1, M2, M3 = (f"prod-k8s-master-{slot}" for slot in (1, 2, 3))


def test_named_worker_is_deleted_with_its_resources_and_others_are_unchanged(cloud, cluster, kubernetes):
    first, second = "prod-k8s-node-1", "prod-k8s-node-2"
    kept_volume = {"name": "data", "size": 1, "delete_on_termination": False}
    kubernetes.install_cluster(number_of_k8s_nodes=2, node_volumes=[kept_volume])
    kubernetes.run_pod("database", first)
    kubernetes.protect_pod("database")
    before = count_resources(cloud)

    refused = cluster.set_variables(number_of_k8s_nodes=1).run_playbook("scale_down", fails=True)
    assert (refused.writes, "-e openstack_confirm=prod" in refused.text) == ([], True)
    cluster.set_variables(openstack_remove=[first], **CONFIRM)
    assert "PodDisruptionBudget" in cluster.run_playbook("scale_down", fails=True, openstack_drain_timeout=1).text
    assert (count_resources(cloud), kubernetes.list_cordoned_nodes()) == (before, set())

    kubernetes.unprotect_pod("database")
    assert f"kept volume {first}-data" in cluster.run_playbook("scale_down").text
    assert (list_server_names(cloud), kubernetes.list_hook_calls(), kubernetes.list_pods()) == (
        [second],
        [f"leave {first}"],
        set(),
    )
    assert set(index_by_name(cloud.block_storage.volumes())) == {f"{first}-data", f"{second}-data", f"{second}-root"}
    assert count_resources(cloud) == before | {
        kind: before[kind] - 1 for kind in ("servers", "volumes", "ports", "floating_ips")
    }
    assert_cluster_converged(kubernetes)
    assert cluster.run_provision().writes == []


@pytest.mark.campaign
def test_masters_leave_one_at_a_time_and_never_below_the_quorum(cloud, cluster, kubernetes):
    kubernetes.install_cluster(number_of_k8s_masters=3, **CONFIRM)
    before = list_resource_ids(cloud)
    kubernetes.crash_node(M1)
    preview = cluster.set_variables(number_of_k8s_masters=1).run_playbook("scale_down", "--check", "--diff")
    assert (preview.writes, f"- delete server {M1}" in preview.text) == ([], True)
    assert "would lose etcd's quorum" in cluster.run_playbook("scale_down", fails=True, openstack_remove=[M2, M3]).text
    assert (list_resource_ids(cloud), kubernetes.list_hook_calls(), kubernetes.list_cordoned_nodes()) == (
        before,
        [],
        set(),
    )

    cluster.set_variables(openstack_dead=[M1])
    kill_playbook_at(kubernetes, "DELETE nova .*/servers/", "scale_down")
    cluster.run_playbook("scale_down")
    assert (list_server_names(cloud), kubernetes.list_hook_calls()) == ([M2], [f"leave {M1}", f"leave {M3}"])
    assert [count_resources(cloud)[kind] for kind in ("volumes", "floating_ips")] == [1, 1]
    assert kubernetes.watcher.quorum_preserved
    assert_cluster_converged(kubernetes)


@pytest.mark.campaign
@pytest.mark.parametrize(
    ("variable", "count", "removed_names"),
    [("number_of_k8s_nodes", 2, ["prod-k8s-node-2"]), ("number_of_k8s_masters", 3, [M2, M3])],
    ids=["worker", "masters"],
)
def test_scale_down_resumes_from_each_stage(cloud, cluster, kubernetes, variable, count, removed_names):
    kubernetes.install_cluster(**{variable: count}, **CONFIRM, k8s_master_loadbalancer_enabled=len(removed_names) > 1)
    before, names = count_resources(cloud), list_server_names(cloud)
    kubernetes.run_pod("slow", removed_names[0], finalizers=["example.org/slow"])
    cluster.set_variables(**{variable: 1})
    kill_playbook_at(kubernetes, "cordoned", "scale_down")
    kubernetes.api.call_api("PATCH", "/api/v1/namespaces/default/pods/slow", {"metadata": {"finalizers": None}})
    member_points = ["DELETE octavia .*/members/"] if len(removed_names) > 1 else []
    deletion_points = ["DELETE nova .*/servers/", "DELETE neutron .*/floatingips/", "DELETE neutron .*/ports/"]
    for point in (*member_points, "before leave", "after leave", *deletion_points):
        kill_playbook_at(kubernetes, point, "scale_down")
    cluster.run_playbook("scale_down")
    assert list_server_names(cloud) == [name for name in names if name not in removed_names]
    kinds = ("servers", "volumes", "ports", "floating_ips")
    assert count_resources(cloud) == before | {kind: before[kind] - len(removed_names) for kind in kinds}
    assert kubernetes.watcher.quorum_preserved
    assert_cluster_converged(kubernetes)


@pytest.mark.parametrize("has_kubernetes", [True, pytest.param(False, marks=pytest.mark.campaign)])
def test_one_attached_volume_stops_the_removal_of_three_workers(cloud, workers, kubernetes, has_kubernetes):
    names = [f"prod-k8s-node-nf-{slot}" for slot in (2, 3, 4)]
    kubernetes.install_cluster(number_of_k8s_nodes_no_floating_ip=4, openstack_kubernetes=has_kubernetes)
    volume = cloud.block_storage.wait_for_status(cloud.block_storage.create_volume(name="pvc", size=1), interval=0.3)
    cloud.compute.create_volume_attachment(cloud.compute.find_server(names[1]), volume=volume)
    wait_until(lambda: cloud.block_storage.get_volume(volume.id).status == "in-use")
    before = list_resource_ids(cloud)

    workers.set_variables(number_of_k8s_nodes_no_floating_ip=1, openstack_remove=names, openstack_detach_timeout=1)
    run = workers.run_playbook("scale_down", fails=True, **CONFIRM)
    assert (f"unmanaged volumes to detach: pvc on {names[1]}." in run.text, list_resource_ids(cloud)) == (True, before)
