"""The playbook status."""

import re

from tests.integration.harness import PLUGIN, index_by_name, wait_until
from tests.kubernetes.control_plane import NODES
from tests.kubernetes.kubelets import KUBELET_VERSION

NAMES = [f"prod-k8s-node-nf-{number}" for number in range(1, 6)]


def list_next_commands(run):
    return sorted(re.findall(r"(?m)^  (\S+): .*\. Next: (.*)$", run.output))


def test_status_shows_machines_and_names_the_next_command(cloud, cluster, workers, kubernetes):
    kubernetes.install_cluster(number_of_k8s_nodes_no_floating_ip=4)
    cluster.write_files({"kubenodes.yml": PLUGIN}).set_variables(openstack_fail_on_drift=True)
    run = cluster.run_playbook("status")
    assert re.search(rf"{NAMES[0]} az\d m1.medium ubuntu-24.04 ACTIVE Ready {KUBELET_VERSION} 10\.1\.", run.text)
    assert ("Nothing needs attention." in run.text, run.writes, run.changed) == (True, [], False)

    stopped = index_by_name(cloud.compute.servers())[NAMES[1]]
    cloud.compute.stop_server(stopped)
    wait_until(lambda: cloud.compute.get_server(stopped.id).status == "SHUTOFF")
    kubernetes.crash_node(NAMES[2])
    kubernetes.api.call_api("PATCH", f"{NODES}/{NAMES[3]}", {"spec": {"unschedulable": True}})
    for name in ("prod-k8s-node-nf-9", "bare-metal-1"):
        kubernetes.kubelets.register_node(name)
    cluster.write_files({f"host_vars/{NAMES[0]}.yml": {"image": "rocky-9"}})
    report = cluster.work_directory / "report.html"
    run = cluster.set_variables(number_of_k8s_nodes_no_floating_ip=5).run_playbook(
        "status", openstack_report=str(report), fails=True
    )
    expected = [
        ("prod", "kubectl delete node prod-k8s-node-nf-9"),
        (NAMES[0], "roll"),
        (NAMES[1], f"openstack server start {stopped.id}"),
        (NAMES[2], f"kubectl describe node {NAMES[2]}"),
        (NAMES[3], f"kubectl uncordon {NAMES[3]}"),
        (NAMES[4], "provision"),
    ]
    assert (list_next_commands(run), run.writes) == (expected, [])
    assert re.search(rf"{NAMES[0]} az\d m1.medium ubuntu-24.04 ACTIVE Ready \S+ \S+ image", run.text)
    page = report.read_text()
    assert re.findall(r"<code>(.*)</code>", page) == [command for _, command in expected]
    assert (page.count("<p>ubuntu-24.04</p>"), f"Node: not Ready {KUBELET_VERSION}" in page) == (4, True)

    run = cluster.run_playbook("status", "--limit", NAMES[0], openstack_fail_on_drift=False)
    assert (list_next_commands(run), NAMES[1] in run.text) == ([(NAMES[0], "roll")], False)
    run = cluster.run_playbook("status", "--limit", f"{NAMES[0]},nowhere", fails=True)
    assert "--limit: 'nowhere' matches no host, group or slot" in run.text


def test_status_of_changes_in_place_surplus_and_an_unreadable_kubeconfig(cluster, workers):
    assert list_next_commands(cluster.run_playbook("status"))[-1] == (NAMES[0], "provision")
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2).run_provision()
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1, openstack_port_tags=["blue"])
    run = cluster.run_playbook("status", openstack_kubeconfig="missing")
    expected = [("prod", "install"), (NAMES[0], "provision"), (NAMES[1], "scale_down -e openstack_confirm=prod")]
    assert (list_next_commands(run), run.writes) == (expected, [])
