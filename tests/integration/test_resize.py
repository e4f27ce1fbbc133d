"""roll with openstack_resize_in_place, against Nova, a real kube-apiserver and a real etcd."""

import re
import secrets

import pytest

from tests.integration.harness import PLUGIN, list_resource_ids, wait_until
from tests.kubernetes.checks import assert_cluster_converged, kill_playbook_at
from tests.sandbox import admin

NODE, MASTER = "prod-k8s-node-nf-1", "prod-k8s-master-1"
OLD, NEW = "m1.medium", "d1.large"
ACTION = "POST nova .*/action$"


def list_flavors(cloud):
    return sorted((server.flavor.original_name, server.status) for server in cloud.compute.servers())


def list_actions(cloud):
    (server,) = cloud.compute.servers()
    return [action.action for action in reversed(list(cloud.compute.server_actions(server)))]


@pytest.fixture
def installation(kubernetes):
    kubernetes.kubelets.sends_heartbeat = lambda name: True
    kubernetes.cluster.set_variables(openstack_resize_in_place=True, flavor_k8s_node=OLD, flavor_k8s_master=OLD)
    return kubernetes


def test_workers_are_drained_and_resized_one_at_a_time(cloud, cluster, workers, installation):
    installation.install_cluster(number_of_k8s_nodes_no_floating_ip=2)
    installation.run_pod("web", NODE)
    before = list_resource_ids(cloud)
    preview = cluster.set_variables(flavor_k8s_node=NEW).run_playbook("roll", "--check", "--diff")
    assert (preview.writes, "Plan for prod: 2 to resize" in preview.text) == ([], True)
    assert f"update server {NODE}: flavor {OLD} -> {NEW} (in place, it restarts)" in preview.text

    cluster.run_playbook("roll")
    assert (list_flavors(cloud), list_resource_ids(cloud)) == ([(NEW, "ACTIVE")] * 2, before)
    assert (installation.watcher.min_ready_workers, installation.list_pods()) == (1, set())
    assert installation.list_hook_calls() == []
    assert_cluster_converged(installation)
    assert cluster.run_playbook("roll").writes == []

    run = cluster.set_variables(flavor_k8s_node=OLD).run_playbook("roll", fails=True)
    assert ("Nova cannot shrink its ephemeral disk of 100 GiB to 0 GiB" in run.text, run.writes) == (True, [])
    run = cluster.set_variables(image="rocky-9").run_playbook("roll", "--check")
    assert "Plan for prod: 2 to replace" in run.text


def test_resize_is_reverted_if_the_node_does_not_return(cloud, cluster, workers, installation):
    """The Node stays Ready throughout, as a real one does at first. Only the old flavor's kubelet posts a status."""
    installation.install_cluster(openstack_ready_timeout=5)
    installation.kubelets.sends_heartbeat = lambda name: list_flavors(cloud) == [(OLD, "ACTIVE")]
    run = cluster.set_variables(flavor_k8s_node=NEW).run_playbook("roll", fails=True)
    assert f"{NODE}: it did not return within 5 s (openstack_ready_timeout): no status since its restart" in run.text
    assert (list_flavors(cloud), list_actions(cloud)) == ([(OLD, "ACTIVE")], ["create", "resize", "revertResize"])
    assert_cluster_converged(installation)


def test_machine_returns_to_service_if_no_host_has_room(project, cloud, cluster, workers, installation):
    installation.install_cluster()
    flavor = admin().compute.create_flavor(name=secrets.token_hex(4), vcpus=200_000, ram=1, disk=40, is_public=False)
    admin().compute.flavor_add_tenant_access(flavor, project.id)
    run = cluster.set_variables(flavor_k8s_node=flavor.name).run_playbook("roll", fails=True)
    assert f"Nova did not resize it to {flavor.name}" in run.text
    assert list_flavors(cloud) == [(OLD, "ACTIVE")]
    assert_cluster_converged(installation)

    project.set_quotas(cores=3)
    run = cluster.set_variables(flavor_k8s_node=NEW).run_playbook("roll", fails=True)
    assert ("quota cores: the plan requires 2, and 1 of 3 are free" in run.text, run.writes) == (True, [])


@pytest.mark.parametrize(
    ("final_flavor", "last_action"),
    [(NEW, "confirmResize"), pytest.param(OLD, "revertResize", marks=pytest.mark.campaign)],
)
def test_killed_resize_is_finished_or_called_off(cloud, cluster, workers, installation, final_flavor, last_action):
    installation.install_cluster()
    cluster.set_variables(flavor_k8s_node=NEW)
    for point in ("PUT neutron .*/ports/", ACTION):
        kill_playbook_at(installation, point, "roll")
    wait_until(lambda: list_flavors(cloud) == [(NEW, "VERIFY_RESIZE")])
    assert cluster.run_provision().writes == []
    cluster.set_variables(flavor_k8s_node=final_flavor).run_playbook("roll")
    assert (list_flavors(cloud), list_actions(cloud)) == ([(final_flavor, "ACTIVE")], ["create", "resize", last_action])
    assert_cluster_converged(installation)


@pytest.mark.campaign
def test_masters_are_resized_within_the_quorum(cloud, cluster, installation):
    masters = {"number_of_k8s_masters": 3, "k8s_master_loadbalancer_enabled": True}
    installation.install_cluster(**masters, openstack_roll_control_plane=True)
    cluster.write_files({"kubenodes.yml": PLUGIN})
    run = cluster.set_variables(flavor_k8s_master=NEW).run_playbook("roll", "--limit", MASTER)
    (pool,) = cloud.load_balancer.pools()
    assert list_flavors(cloud) == [(NEW, "ACTIVE"), (OLD, "ACTIVE"), (OLD, "ACTIVE")]
    assert (len(list(cloud.load_balancer.members(pool))), "Downtime" in run.text) == (3, False)
    assert_cluster_converged(installation)

    installation.crash_node(MASTER)
    run = cluster.run_playbook("roll", fails=True)
    assert "would lose etcd's quorum" in run.text
    assert (list_flavors(cloud).count((OLD, "ACTIVE")), installation.list_cordoned_nodes()) == (2, set())


@pytest.mark.campaign
def test_single_master_is_told_of_its_downtime_and_is_reverted_while_the_api_is_down(cloud, cluster, installation):
    cluster.set_variables(master_root_volume_size_in_gb=10)
    installation.install_cluster(number_of_k8s_masters=1, openstack_roll_control_plane=True)
    run = cluster.set_variables(flavor_k8s_master=NEW).run_playbook("roll", "--check")
    assert f"Downtime: {MASTER} is the only master, so the Kubernetes API is down while it restarts" in run.text
    kill_playbook_at(installation, ACTION, "roll")
    wait_until(lambda: list_flavors(cloud) == [(NEW, "VERIFY_RESIZE")])

    dead_kubeconfig = cluster.work_directory / "dead.yml"
    dead_kubeconfig.write_text(re.sub(r"(https://127.0.0.1):\d+", r"\1:1", installation.api.kubeconfig.read_text()))
    run = cluster.run_playbook("roll", openstack_kubeconfig=str(dead_kubeconfig), openstack_ready_timeout=1, fails=True)
    assert ("So this run only finishes the resize" in run.text, list_flavors(cloud)) == (True, [(OLD, "ACTIVE")])

    cluster.run_playbook("roll")
    assert (list_flavors(cloud), installation.list_cordoned_nodes()) == ([(NEW, "ACTIVE")], set())
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}


def test_running_etcd_member_on_a_local_disk_is_never_reverted(cloud, cluster, workers, installation):
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=0, number_of_k8s_masters_no_floating_ip=1)
    installation.install_cluster(openstack_roll_control_plane=True, openstack_ready_timeout=5)
    installation.kubelets.sends_heartbeat = lambda name: list_flavors(cloud) == [(NEW, "ACTIVE")]
    run = cluster.set_variables(flavor_k8s_master=NEW).run_playbook("roll", fails=True)
    assert "a revert would restore older data of its etcd member" in run.text
    assert (list_actions(cloud), installation.list_cordoned_nodes()) == (["create", "resize", "confirmResize"], set())
