"""The hooks of roll and scale_down. A recorder stands in for kubespray, which tests/cluster runs for real."""

import json
import os
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import yaml

from tests.integration.harness import ROOT, wait_until
from tests.kubernetes.checks import assert_cluster_converged, list_server_names
from tests.kubernetes.hooks import HookFailed
from tests.kubernetes.kubelets import KUBELET_VERSION
from tests.kubernetes.programs import get_program_path
from tests.promises.killing import has_ended, list_descendants

M1, M2, M3 = (f"prod-k8s-master-{slot}" for slot in (1, 2, 3))
NODE = "prod-k8s-node-nf-1"
APPLICATION_TAGS = "external-cloud-controller,csi-driver,ingress-controller,external-provisioner,policy-controller"
LOCAL_CONNECTION = {
    "ansible_connection": "local",
    "ansible_become": False,
    "ansible_python_interpreter": "{{ ansible_playbook_python }}",
}


def test_kubespray_replaces_a_dead_first_master_and_a_worker(cloud, cluster, kubernetes):
    cluster.set_variables(flavor_k8s_master="m1.medium", flavor_k8s_node="m1.medium", kube_network_plugin="flannel")
    kubernetes.install_cluster(
        number_of_k8s_masters=3, number_of_k8s_nodes_no_floating_ip=1, **kubernetes.build_kubespray_variables()
    )
    kubernetes.crash_node(M1)
    cluster.set_variables(openstack_roll_control_plane=True)
    refused = cluster.run_playbook("roll", fails=True, openstack_replace=M2)
    assert f"{M1} is not healthy" in refused.text

    cluster.run_playbook("roll", openstack_replace=NODE, openstack_dead=M1)
    master, _, _, node = list_server_names(cloud)
    calls, before, after = kubernetes.list_kubespray_calls(), [M2, M3], [M2, M3, master]
    assert [(call.summary, call.list_group("etcd")) for call in calls] == [
        ("check_settings.yml", before),
        (f"facts.yml --limit={M2},{M3},{NODE} --skip-tags=bootstrap_os", before),
        ("check_etcd_members.yml", before),
        ("reconfigure_masters.yml", before),
        ("update_api_proxies.yml --tags=nginx,haproxy", before),
        ("remove_etcd_member.yml", before),
        ("prepare_control_plane_host.yml", after),
        ("reconfigure_masters.yml", before),
        ("scale.yml --tags=etcd", after),
        ("add_etcd_learner.yml", after),
        (f"cluster.yml --limit={master} --skip-tags={APPLICATION_TAGS}", after),
        ("promote_etcd_learner.yml", after),
        ("reconfigure_masters.yml", after),
        ("update_api_proxies.yml --tags=nginx,haproxy", after),
        ("prepare_machines.yml", after),
        (f"scale.yml --limit={M2},{node}", after),
    ]
    assert calls[0].extra_vars["kubenodes_running_versions"] == [KUBELET_VERSION]
    first_hosts = calls[0].inventory["all"]["hosts"]
    assert first_hosts[M2]["ansible_host"] in first_hosts[NODE]["ansible_ssh_common_args"]
    assert kubernetes.watcher.quorum_preserved
    assert_cluster_converged(kubernetes)

    (cluster.inventory / "kubenodes.yml").write_text("plugin: kubenodes.openstack.kubespray\n")
    command, env = ["ansible-inventory", "-i", cluster.inventory, "--graph"], cluster.env | {"KUBENODES_HIDDEN": M3}
    graph = subprocess.check_output(command, env=env, stdin=subprocess.DEVNULL, text=True)
    assert (M2 in graph, M3 in graph) == (True, False)


@pytest.mark.campaign
def test_three_masters_and_six_workers_take_13_runs_of_kubespray(cluster, kubernetes):
    cluster.set_variables(flavor_k8s_master="m1.medium", flavor_k8s_node="m1.medium", openstack_roll_control_plane=True)
    kubernetes.install_cluster(
        number_of_k8s_masters=3, number_of_k8s_nodes_no_floating_ip=6, **kubernetes.build_kubespray_variables()
    )
    cluster.set_variables(image="rocky-9").run_playbook("roll")
    run_counts = Counter(call.playbook for call in kubernetes.list_kubespray_calls())
    own_names = {path.name for path in (ROOT / "playbooks/hooks").iterdir()}
    kubespray_counts = {name: count for name, count in run_counts.items() if name not in own_names}
    assert kubespray_counts == {"facts.yml": 1, "cluster.yml": 3, "scale.yml": 3 + 6}
    assert run_counts.total() - sum(kubespray_counts.values()) == 29
    assert_cluster_converged(kubernetes)


def test_single_master_is_replaced_by_joining_a_second_one(cloud, cluster, kubernetes):
    cluster.set_variables(number_of_k8s_masters=1, flavor_k8s_master="m1.medium", openstack_roll_control_plane=True)
    kubernetes.install_cluster()
    for member in list(kubernetes.etcd.members)[1:]:
        kubernetes.etcd.remove_member(member)
    deleting_first = {"openstack_max_surge": 0, "openstack_max_unavailable": 1}
    assert "lose etcd's quorum" in cluster.run_playbook("roll", fails=True, openstack_replace=M1, **deleting_first).text

    cluster.run_playbook("roll", openstack_replace=M1)
    (master,) = list_server_names(cloud)
    assert kubernetes.list_hook_calls() == [f"join {master}", f"leave {M1}"]
    assert_cluster_converged(kubernetes)


def test_failed_kubespray_check_stops_a_roll_before_it_builds_and_scale_down_needs_no_kubespray(
    cloud, workers, kubernetes
):
    def fail_hook(call):
        raise HookFailed("Ansible must be between 2.18.0 and 2.19.0")

    kubernetes.install_cluster(number_of_k8s_nodes_no_floating_ip=2, **kubernetes.build_kubespray_variables())
    kubernetes.before_hook = fail_hook
    for arguments in ([], ["--check"]):
        refused = workers.run_playbook("roll", *arguments, fails=True, openstack_replace=NODE)
        assert "Ansible must be between" in refused.text
        assert [write for write in refused.writes if "subnetpools" not in write] == []

    workers.set_variables(number_of_k8s_nodes_no_floating_ip=1).run_playbook("scale_down", openstack_confirm="prod")
    assert list_server_names(cloud) == [NODE]


@pytest.mark.usefixtures("ansible_release")
def test_playbook_hook_gets_the_operators_variables_and_only_current_hosts(cloud, workers, kubernetes, tmp_path):
    def encrypt_text(text):
        command = ["ansible-vault", "encrypt_string", "--vault-password-file", password_file, "--name", "value", text]
        return subprocess.check_output(command, env=workers.env, stdin=subprocess.DEVNULL, text=True)

    password_file, seen_file, key_file = tmp_path / "password", tmp_path / "seen.json", tmp_path / "key"
    password_file.write_text("vault password")
    names = "from_group from_inline from_extra from_vault from_extra_vault literal composed ansible_host".split()
    seen = {name: f"{{{{ {name} }}}}" for name in (*names, "groups", "ansible_user", "ansible_private_key_file")}
    tasks = [{"copy": {"content": "{{ seen | to_json }}", "dest": str(seen_file)}}, {"fail": {"msg": "No room"}}]
    play = {"hosts": "{{ kubenodes_machines }}", "gather_facts": False, "vars": {"seen": seen}, "tasks": tasks}
    (tmp_path / "join.yml").write_text(yaml.safe_dump([play]))
    kubernetes.install_cluster(openstack_join_hook="join.yml", ssh_user="debian")
    (workers.inventory / "kubenodes.yml").write_text(
        "{plugin: kubenodes.openstack.kubespray, compose: {composed: openstack.role}, groups: {built: 'true'}}"
    )
    (workers.inventory / "hosts.yml").write_text(
        "{all: {children: {kube_node: {hosts: {deleted-machine: {}}, vars: {from_inline: '{{ 1 + 1 }} inline'}}}}}"
    )
    group_variables = yaml.safe_dump(LOCAL_CONNECTION | {"from_group": "group"})
    vault_line = encrypt_text("secret").replace("value:", "from_vault:")
    (workers.inventory / "group_vars/kube_node.yml").write_text(group_variables + vault_line)
    extra_lines = "literal: !unsafe '{{ text }}'\n" + encrypt_text("other").replace("value:", "from_extra_vault:")
    (tmp_path / "extra.yml").write_text(extra_lines)

    arguments = ["--vault-password-file", "password", "--private-key", "key", "-e", "@extra.yml"]
    failed = workers.run_playbook("roll", *arguments, fails=True, openstack_replace=NODE, from_extra="extra")

    _, new_name = list_server_names(cloud)
    result = json.loads(seen_file.read_text())
    groups = result.pop("groups")
    assert groups["all"] == groups["kube_node"] == groups["built"] == [NODE, new_name]
    assert result == {
        "from_group": "group",
        "from_inline": "2 inline",
        "from_extra": "extra",
        "from_vault": "secret",
        "from_extra_vault": "other",
        "literal": "{{ text }}",
        "composed": "node",
        "ansible_host": cloud.network.find_port(new_name).fixed_ips[0]["ip_address"],
        "ansible_user": "debian",
        "ansible_private_key_file": str(key_file),
    }
    (log,) = (tmp_path / "logs/prod").glob("*/01-join.log")
    assert ("Task 'fail' failed" in failed.text, str(log) in failed.text, "No room" in log.read_text()) == (True,) * 3


def test_killed_run_leaves_no_hook_and_no_temporary_file(workers, kubernetes, tmp_path):
    marker = tmp_path / "inventory-path"
    script = f"import os, time; open({str(marker)!r}, 'w').write(os.environ['KUBENODES_INVENTORY']); time.sleep(600)"
    kubernetes.install_cluster(openstack_join_hook=[sys.executable, "-c", script])
    with workers.start_playbook("roll", openstack_replace=NODE) as process:
        inventory_path = Path(wait_until(lambda: marker.exists() and marker.read_text()))
        process_ids = list_descendants(process.pid)
        for process_id in (process.pid, *process_ids):
            if b"ansible-playbook" in Path(f"/proc/{process_id}/cmdline").read_bytes():
                os.kill(process_id, signal.SIGKILL)
    wait_until(lambda: all(map(has_ended, process_ids)))
    assert not inventory_path.parent.exists()


def test_health_hook_has_the_hook_timeout(cluster, kubernetes):
    cluster.set_variables(number_of_k8s_masters=1, flavor_k8s_master="m1.medium", openstack_roll_control_plane=True)
    kubernetes.install_cluster(openstack_etcd_health_hook="sleep 600", openstack_hook_timeout=1)
    refused = cluster.run_playbook("roll", "--check", fails=True, openstack_replace=M1)
    assert "timed out after 1 s (openstack_hook_timeout)" in refused.text


@pytest.mark.campaign
def test_default_health_hook_runs_etcdctl_on_each_member(cluster, kubernetes, tmp_path):
    # The machines' addresses are unreachable, so the playbook runs locally, with one etcdctl wrapper per member.
    kubernetes.install_cluster(
        number_of_k8s_masters=3,
        openstack_etcd_health_hook=None,
        **LOCAL_CONNECTION,
        bin_dir=f"{tmp_path}/{{{{ inventory_hostname }}}}",
    )
    for name, member in kubernetes.members.items():
        wrapper = tmp_path / name / "etcdctl.sh"
        wrapper.parent.mkdir()
        wrapper.write_text(f'#!/bin/sh\nexec {get_program_path("etcdctl")} --endpoints={member.url} "$@"\n')
        wrapper.chmod(0o755)
    kubernetes.crash_node(M3)
    refused = cluster.run_playbook("roll", fails=True, openstack_roll_control_plane=True, openstack_replace=M1)
    assert f"it needs 3 healthy members, and 2 would be there. {M3} is not healthy" in refused.text
