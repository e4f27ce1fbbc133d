"""Test roll against the sandbox, a real kube-apiserver and a real etcd."""

import base64
import re

import pytest

from tests.integration.harness import index_by_name, list_resource_ids, wait_until
from tests.kubernetes.checks import (
    assert_cluster_converged,
    count_resources,
    index_floating_addresses,
    list_server_names,
)
from tests.kubernetes.hooks import HookFailed

NODE, MASTER = "prod-k8s-node-1", "prod-k8s-master-1"
MASTERS = {"number_of_k8s_masters": 3, "openstack_roll_control_plane": True}
DELETE_FIRST = {"openstack_max_surge": 0, "openstack_max_unavailable": 1}


def get_replacement_name(cloud, name):
    pattern = f"{name}-[a-z2-7]{{5}}"
    (replacement,) = (candidate for candidate in list_server_names(cloud) if re.fullmatch(pattern, candidate))
    return replacement


def list_deletions(run):
    return [write for write in run.writes if write.startswith("DELETE") and "subnetpools" not in write]


def list_non_lock_writes(run):
    return [write for write in run.writes if "subnetpools" not in write]


def list_root_images(cloud):
    volumes = cloud.block_storage.volumes()
    return {volume.volume_image_metadata["image_name"] for volume in volumes if volume.is_bootable}


def fail_joins(call):
    if call.kind == "join":
        raise HookFailed("kubeadm refused")


@pytest.mark.campaign
def test_three_masters_and_six_nodes_roll_to_a_new_image(cloud, cluster, kubernetes):
    kubernetes.install_cluster(**MASTERS, number_of_k8s_nodes=6, az_list=["az1", "az2", "az3"])
    old_names, addresses, before = list_server_names(cloud), index_floating_addresses(cloud), count_resources(cloud)
    zones = sorted(server.availability_zone for server in cloud.compute.servers())
    for name in old_names:
        kubernetes.run_pod(f"on-{name}", name)

    cluster.set_variables(image="rocky-9").run_playbook("roll")

    watcher = kubernetes.watcher
    assert (watcher.min_ready_workers, watcher.max_servers, watcher.max_members, watcher.quorum_preserved) == (
        6,
        10,
        4,
        True,
    )
    order = [*old_names[1:3], MASTER, *old_names[3:]]
    assert kubernetes.list_hook_calls() == [
        event for name in order for event in (f"join {get_replacement_name(cloud, name)}", f"leave {name}")
    ]
    assert (index_floating_addresses(cloud), len(addresses), count_resources(cloud)) == (addresses, 9, before)
    assert sorted(server.availability_zone for server in cloud.compute.servers()) == zones
    assert (list_root_images(cloud), kubernetes.list_pods()) == ({"rocky-9"}, set())
    assert_cluster_converged(kubernetes)
    assert cluster.run_playbook("roll").writes == cluster.run_provision().writes == []


def test_disruption_budget_stops_the_roll_and_a_rerun_completes_it(cloud, cluster, kubernetes):
    kubernetes.install_cluster(number_of_k8s_nodes=1)
    daemon_set = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "uid": "1", "controller": True}
    kubernetes.run_pod("agent", NODE, ownerReferences=[daemon_set])
    kubernetes.run_pod("database", NODE)
    kubernetes.protect_pod("database")
    addresses, before = index_floating_addresses(cloud), count_resources(cloud)

    preview = cluster.set_variables(image="rocky-9").run_playbook("roll", "--check")
    assert (preview.writes, kubernetes.calls) == ([], [])
    failed_run = cluster.run_playbook("roll", "-vvvv", fails=True, openstack_drain_timeout=2)
    new_name = get_replacement_name(cloud, NODE)
    assert f"step 1 {NODE} -> {new_name} drift in image; surge" in preview.text
    assert "default/database (held by a PodDisruptionBudget)" in failed_run.text
    assert (list_deletions(failed_run), kubernetes.list_cordoned_nodes(), kubernetes.list_pods()) == (
        [],
        set(),
        {"agent", "database"},
    )
    assert index_floating_addresses(cloud) == addresses
    assert kubernetes.api.token not in failed_run.output
    assert base64.b64encode(kubernetes.api.certificate.read_bytes()).decode()[40:80] not in failed_run.output

    provision_run = cluster.run_provision()
    assert (provision_run.writes, "is part of a roll" in provision_run.text) == ([], True)

    kubernetes.unprotect_pod("database")
    cluster.run_playbook("roll")
    assert (list_server_names(cloud), kubernetes.list_pods()) == ([new_name], {"agent"})
    assert kubernetes.list_hook_calls() == [f"join {new_name}", f"leave {NODE}"]
    assert (index_floating_addresses(cloud), count_resources(cloud), list_root_images(cloud)) == (
        addresses,
        before,
        {"rocky-9"},
    )
    assert (kubernetes.watcher.min_ready_workers, kubernetes.watcher.max_servers) == (1, 2)
    assert_cluster_converged(kubernetes)


def test_delete_first_reuses_port_and_kept_volume_and_inherits_volume_settings(cloud, cluster, kubernetes):
    kubernetes.install_cluster(
        number_of_k8s_nodes=1,
        node_root_volume={"size": 6, "type": "ceph_ssd"},
        node_kubelet_volume={"size": 2, "type": "luks"},
        node_volumes=[{"name": "data", "size": 1, "delete_on_termination": False}],
    )
    before, kept_volume_id = (
        list_resource_ids(cloud),
        cloud.block_storage.find_volume(f"{NODE}-data", ignore_missing=False).id,
    )
    cluster.set_variables(image="rocky-9", node_root_volume=None, node_kubelet_volume=None)
    refused = cluster.run_playbook("roll", fails=True)
    assert (refused.writes, "because its kept volume has to move" in refused.text) == ([], True)

    cluster.run_playbook("roll", openstack_max_unavailable="100%")
    new_name, after, volumes = (
        get_replacement_name(cloud, NODE),
        list_resource_ids(cloud),
        index_by_name(cloud.block_storage.volumes()),
    )
    assert [after[kind] for kind in ("ports", "floating_ips")] == [before["ports"], before["floating_ips"]]
    assert (volumes[f"{new_name}-data"].id, volumes[f"{new_name}-data"].status, len(volumes)) == (
        kept_volume_id,
        "in-use",
        3,
    )
    root, kubelet = volumes[f"{new_name}-root"], volumes[f"{new_name}-kubelet"]
    assert (root.size, root.volume_type) == (10, "ceph_ssd"), "the image's minimum size overrides the inherited size"
    assert (kubelet.size, kubelet.is_encrypted) == (2, True)
    assert (kubernetes.list_hook_calls(), kubernetes.watcher.max_servers) == ([f"leave {NODE}", f"join {new_name}"], 1)
    assert_cluster_converged(kubernetes)


def test_dead_first_master_blocks_the_others_and_leaves_etcd_before_its_replacement_joins(cloud, cluster, kubernetes):
    kubernetes.install_cluster(**MASTERS)
    addresses, before = index_floating_addresses(cloud), count_resources(cloud)
    kubernetes.run_pod("stuck", MASTER)
    kubernetes.crash_node(MASTER)

    for arguments in (["--check"], []):
        refused = cluster.run_playbook("roll", *arguments, fails=True, openstack_replace="prod-k8s-master-2")
        assert "would lose etcd's quorum" in refused.text
        assert f"{MASTER} is not healthy: etcdctl got no answer" in refused.text
        assert (list_non_lock_writes(refused), kubernetes.list_hook_calls(), "locks" in list_resource_ids(cloud)) == (
            [],
            [],
            False,
        )

    cluster.run_playbook("roll", openstack_dead=MASTER)
    new_name = get_replacement_name(cloud, MASTER)
    leave, join = (call for call in kubernetes.calls if call.kind != "etcd_health")
    assert (leave.cluster, leave.machines, leave.dead, join.machines) == ("prod", [MASTER], [MASTER], [new_name])
    for call, last in ((leave, MASTER), (join, new_name)):
        for group in ("kube_control_plane", "etcd"):
            names = list(call.inventory["all"]["children"][group]["hosts"])
            assert (names[0], names[-1]) == ("prod-k8s-master-2", last)
    assert "deletionTimestamp" not in kubernetes.api.list_items("/api/v1/pods")["stuck"]["metadata"]
    assert (kubernetes.watcher.quorum_preserved, kubernetes.watcher.max_members) == (True, 3)
    assert (index_floating_addresses(cloud), count_resources(cloud)) == (addresses, before)
    assert_cluster_converged(kubernetes)


@pytest.mark.campaign
def test_failed_build_or_join_leaves_the_old_machine_in_service(project, cloud, cluster, kubernetes):
    kubernetes.install_cluster(number_of_k8s_nodes=1)
    addresses, before = index_floating_addresses(cloud), count_resources(cloud)
    project.knobs(fail_spawn=f"{NODE}-")
    assert "Could not create server" in cluster.set_variables(image="rocky-9").run_playbook("roll", fails=True).text
    project.knobs()
    kubernetes.before_hook = fail_joins
    assert "exited with status 1. kubeadm refused" in cluster.run_playbook("roll", fails=True).text
    assert (list(kubernetes.list_nodes()), kubernetes.list_cordoned_nodes(), index_floating_addresses(cloud)) == (
        [NODE],
        set(),
        addresses,
    )

    kubernetes.before_hook = lambda call: None
    cluster.set_variables(image="ubuntu-26.04").run_playbook("roll")
    assert (list_root_images(cloud), count_resources(cloud)) == ({"ubuntu-26.04"}, before)
    assert (kubernetes.watcher.min_ready_workers, kubernetes.watcher.max_servers) == (1, 2)
    assert_cluster_converged(kubernetes)


def test_validation_errors_are_reported_before_any_write(project, cluster, kubernetes):
    kubernetes.install_cluster(number_of_k8s_masters=1, number_of_k8s_nodes_no_floating_ip=2)
    project.set_quotas(instances=4)
    refused = cluster.set_variables(image="rocky-9").run_playbook(
        "roll", fails=True, openstack_max_surge="51%", openstack_replace=["k8s-node-nf", MASTER, "nobody"]
    )
    assert refused.writes == []
    for expected_error in (
        "Nova quota instances: the plan requires 2, and 1 of 4 are free. Raise the quota by 1.",
        f"{MASTER} is not rolled without openstack_roll_control_plane: true",
        "openstack_replace: 'nobody' is not in this cluster",
    ):
        assert expected_error in refused.text
    run_without_kubeconfig = cluster.run_playbook("roll", fails=True, openstack_kubeconfig="")
    assert (run_without_kubeconfig.writes, "openstack_kubeconfig: is needed" in run_without_kubeconfig.text) == (
        [],
        True,
    )


@pytest.mark.campaign
def test_invalid_kubeconfig_or_one_for_another_cluster_is_rejected(cluster, kubernetes, tmp_path):
    kubernetes.install_cluster(number_of_k8s_nodes_no_floating_ip=1)
    invalid_kubeconfig = tmp_path / "broken"
    invalid_kubeconfig.write_text("users: [token: hunter2")
    run = cluster.set_variables(image="rocky-9").run_playbook(
        "roll", "-vvvv", fails=True, openstack_kubeconfig=str(invalid_kubeconfig)
    )
    assert (run.writes, "is no usable kubeconfig" in run.text, "hunter2" in run.output) == ([], True, False)
    kubernetes.api.call_api("DELETE", "/api/v1/nodes")
    kubernetes.kubelets.register_node("elsewhere")
    run = cluster.run_playbook("roll", fails=True)
    assert (run.writes, "leads to another cluster" in run.text) == ([], True)


@pytest.mark.campaign
def test_replacement_that_failed_after_joining_blocks_the_roll_until_listed_in_openstack_dead(
    cloud, cluster, kubernetes
):
    kubernetes.install_cluster(number_of_k8s_nodes=1)
    volume = cloud.block_storage.wait_for_status(cloud.block_storage.create_volume(name="pvc", size=1), interval=0.3)
    server = cloud.compute.find_server(NODE, ignore_missing=False)
    cloud.compute.create_volume_attachment(server, volume=volume)
    wait_until(lambda: cloud.block_storage.get_volume(volume.id).status == "in-use")

    failed_run = cluster.set_variables(image="rocky-9").run_playbook("roll", fails=True, openstack_detach_timeout=1)
    assert f"unmanaged volumes to detach: pvc on {NODE}" in failed_run.text
    assert (list_deletions(failed_run), kubernetes.list_cordoned_nodes()) == ([], set())

    new_name = get_replacement_name(cloud, NODE)
    kubernetes.crash_node(new_name)
    failed_run = cluster.run_playbook("roll", fails=True, openstack_ready_timeout=1)
    assert (f"for a Ready Node: {new_name}" in failed_run.text, list_deletions(failed_run)) == (True, [])

    with cluster.start_playbook("roll", openstack_dead=new_name) as process:
        wait_until(lambda: process.poll() is not None or NODE in kubernetes.list_cordoned_nodes())
        cloud.compute.delete_volume_attachment(server, volume)
        output = process.communicate()[0]
    assert (process.returncode, list_server_names(cloud)) == (0, [new_name]), output
    assert cloud.block_storage.get_volume(volume.id).status == "available"
    assert kubernetes.watcher.min_ready_workers == 1
    assert_cluster_converged(kubernetes)


@pytest.mark.campaign
def test_user_data_joins_the_selected_machines_two_at_a_time(cloud, cluster, kubernetes):
    kubernetes.install_cluster(
        number_of_k8s_nodes=3,
        az_list=["az1", "az2"],
        subnet_cidr_ipv6="fd00:1::/64",
        openstack_join_hook=None,
        openstack_leave_hook=None,
    )
    addresses = index_floating_addresses(cloud)
    kubernetes.run_pod("database", NODE)
    kubernetes.user_data_joins = True
    cluster.run_playbook(
        "roll", openstack_select="availability_zone == 'az1'", openstack_max_surge=2, openstack_drain=False
    )
    assert list_server_names(cloud) == [
        get_replacement_name(cloud, NODE),
        "prod-k8s-node-2",
        get_replacement_name(cloud, "prod-k8s-node-3"),
    ]
    assert (kubernetes.watcher.min_ready_workers, kubernetes.watcher.max_servers) == (3, 5)
    assert (kubernetes.list_pods(), index_floating_addresses(cloud)) == ({"database"}, addresses)
    assert_cluster_converged(kubernetes)


@pytest.mark.campaign
def test_delete_first_counts_not_ready_nodes_as_unavailable(cloud, cluster, kubernetes):
    kubernetes.install_cluster(number_of_k8s_nodes=2, **DELETE_FIRST)
    kubernetes.crash_node("prod-k8s-node-2")
    refused = cluster.run_playbook("roll", fails=True, openstack_replace=NODE)
    assert (list_non_lock_writes(refused), "prod-k8s-node-2 is not Ready" in refused.text) == ([], True)
    cluster.run_playbook("roll", openstack_replace=NODE, openstack_dead="prod-k8s-node-2")
    assert [event for event in kubernetes.list_hook_calls() if "leave" in event] == [
        "leave prod-k8s-node-2",
        f"leave {NODE}",
    ]
    assert kubernetes.watcher.min_ready_workers == 1
    assert_cluster_converged(kubernetes)


@pytest.mark.campaign
def test_surge_without_a_free_host_fails_and_delete_first_completes_the_roll(cloud, cluster, kubernetes):
    kubernetes.install_cluster(**MASTERS, master_server_group_policy="anti-affinity", openstack_replace=[MASTER])
    before = list_resource_ids(cloud)
    failed_run = cluster.run_playbook("roll", fails=True)
    assert "a surge needs a spare host" in failed_run.text
    assert (list_deletions(failed_run), kubernetes.list_hook_calls(), kubernetes.list_cordoned_nodes()) == (
        [],
        [],
        set(),
    )

    cluster.run_playbook("roll", **DELETE_FIRST)
    after = list_resource_ids(cloud)
    assert kubernetes.list_hook_calls() == [f"leave {MASTER}", f"join {get_replacement_name(cloud, MASTER)}"]
    assert (after["ports"], len(after["volumes"]), kubernetes.watcher.quorum_preserved) == (before["ports"], 3, True)
    assert [len(group.member_ids) for group in cloud.compute.server_groups()] == [3]
    assert_cluster_converged(kubernetes)


def test_new_master_is_in_the_balancer_before_the_old_one_leaves_it(cloud, cluster, kubernetes):
    def list_pool_members():
        (pool,) = cloud.load_balancer.pools()
        return {member.name: member.address for member in cloud.load_balancer.members(pool)}

    kubernetes.install_cluster(**MASTERS, k8s_master_loadbalancer_enabled=True)
    before, members_at_leave = count_resources(cloud), []
    kubernetes.before_hook = lambda call: call.kind == "leave" and members_at_leave.append(list_pool_members())
    run = cluster.run_playbook("roll", openstack_replace=MASTER)
    ports = {port.name: port.fixed_ips[0]["ip_address"] for port in cloud.network.ports() if "-master-" in port.name}
    assert ([list_pool_members()], list_pool_members(), count_resources(cloud)) == (members_at_leave, ports, before)
    assert [write.split()[0] for write in run.writes if "/members" in write] == ["POST", "DELETE"]
    assert (kubernetes.watcher.quorum_preserved, kubernetes.watcher.max_members) == (True, 4)
    assert_cluster_converged(kubernetes)
