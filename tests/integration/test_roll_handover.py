"""What the new machine has to have before the old one goes."""

import pytest

from tests.integration.harness import wait_until
from tests.kubernetes.checks import assert_cluster_converged, list_server_names
from tests.kubernetes.control_plane import NODES, PODS

NODE = "prod-k8s-node-nf-1"


def test_old_machine_stays_while_the_new_node_has_a_startup_taint(cloud, workers, kubernetes):
    kubernetes.install_cluster()
    key = "node.cloudprovider.kubernetes.io/uninitialized"
    pool_taint = {"key": "dedicated", "effect": "NoSchedule"}
    kubernetes.kubelets.startup_taints = [{"key": key, "effect": "NoSchedule"}, pool_taint]
    failed = workers.run_playbook("roll", fails=True, openstack_replace=NODE, openstack_ready_timeout=5)
    old_name, new_name = list_server_names(cloud)
    assert (old_name, f"{new_name} (tainted {key})" in failed.text) == (NODE, True)

    kubernetes.api.call_api("PATCH", f"{NODES}/{new_name}", {"spec": {"taints": [pool_taint]}})
    workers.run_playbook("roll", openstack_replace=NODE)
    assert_cluster_converged(kubernetes)


def test_drain_does_not_wait_for_a_pod_that_tolerates_the_cordon(cloud, workers, kubernetes):
    kubernetes.install_cluster(openstack_drain_timeout=60)
    kubernetes.run_pod("operator", NODE, finalizers=["test/hold"])
    with workers.start_playbook("roll", openstack_replace=NODE) as process:
        wait_until(lambda: "deletionTimestamp" in kubernetes.api.call_api("GET", f"{PODS}/operator")["metadata"])
        kubernetes.run_pod("recreated-operator", NODE)
        kubernetes.api.call_api("PATCH", f"{PODS}/operator", {"metadata": {"finalizers": None}})
        output = process.communicate()[0]
    assert (process.returncode, kubernetes.list_pods()) == (0, {"recreated-operator"}), output


def test_drain_ends_when_the_node_turns_out_to_be_dead(workers, kubernetes):
    kubernetes.install_cluster(openstack_drain_timeout=60)
    kubernetes.run_pod("app", NODE, finalizers=["test/hold"])
    with workers.start_playbook("roll", openstack_replace=NODE) as process:
        wait_until(lambda: "deletionTimestamp" in kubernetes.api.call_api("GET", f"{PODS}/app")["metadata"])
        kubernetes.crash_node(NODE)
        output = process.communicate()[0]
    kubernetes.api.call_api("PATCH", f"{PODS}/app", {"metadata": {"finalizers": None}})
    assert process.returncode == 0, output


def test_drain_waits_for_a_pod_whose_namespace_is_being_deleted(workers, kubernetes):
    kubernetes.install_cluster(openstack_drain_force=True)
    namespace, spec = "/api/v1/namespaces/terminating", {"nodeName": NODE, "containers": [{"name": "a", "image": "a"}]}
    kubernetes.api.call_api("POST", "/api/v1/namespaces", {"metadata": {"name": "terminating"}})
    kubernetes.api.call_api("POST", f"{namespace}/pods", {"metadata": {"name": "app"}, "spec": spec})
    kubernetes.api.call_api("DELETE", namespace)
    try:
        failed = workers.run_playbook("roll", fails=True, openstack_replace=NODE, openstack_drain_timeout=2)
    finally:
        kubernetes.api.call_api("DELETE", f"{namespace}/pods/app", {"gracePeriodSeconds": 0})
    assert "Remaining pods: terminating/app (its namespace is being deleted)" in failed.text


def test_surge_carries_over_what_others_added_to_the_port(cloud, cluster, kubernetes):
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1, flavor_k8s_node="m1.medium")
    kubernetes.install_cluster(openstack_port_tags=["ours=old"], openstack_allowed_address_pairs=["10.9.0.0/16"])
    old_port, group = cloud.network.find_port(NODE), cloud.network.create_security_group(name="monitoring")
    group_ids = [*old_port.security_group_ids, group.id]
    pairs = [*old_port.allowed_address_pairs, {"ip_address": "10.233.64.0/18"}]
    cloud.network.update_port(old_port, security_group_ids=group_ids, allowed_address_pairs=pairs)
    cloud.network.set_tags(old_port, [*old_port.tags, "billing=ops"])
    cluster.set_variables(openstack_port_tags=[], openstack_allowed_address_pairs=False, openstack_replace=NODE)
    assert "billing=ops" in cluster.run_playbook("roll", "--check", "--diff").text

    ports_at_join = []
    kubernetes.before_hook = lambda call: ports_at_join.append(cloud.network.find_port(call.machines[0]))
    cluster.run_playbook("roll")
    for port in (ports_at_join[0], cloud.network.get_port(ports_at_join[0].id)):
        assert set(port.security_group_ids) == set(group_ids)
        assert [pair["ip_address"] for pair in port.allowed_address_pairs] == ["10.233.64.0/18"]
        assert {"billing=ops", "ours=old"} & set(port.tags) == {"billing=ops"}
    writes = cluster.set_variables(openstack_replace=None).run_provision().writes
    assert [write for write in writes if "/ports" in write] == []


@pytest.mark.campaign
def test_use_access_ip_refuses_a_surge_and_joins_with_the_floating_ip_when_deleting_first(cloud, cluster, kubernetes):
    kubernetes.install_cluster(number_of_k8s_nodes=1, flavor_k8s_node="m1.medium", use_access_ip=1)
    refused = cluster.run_playbook("roll", fails=True, openstack_replace="k8s-node")
    assert (refused.writes, "use_access_ip: with 1" in refused.text) == ([], True)

    cluster.run_playbook("roll", openstack_replace="k8s-node", openstack_max_surge=0, openstack_max_unavailable=1)
    (address,), join = cloud.network.ips(), kubernetes.calls[-1]
    assert join.inventory["all"]["hosts"][join.machines[0]]["access_ip"] == address.floating_ip_address
