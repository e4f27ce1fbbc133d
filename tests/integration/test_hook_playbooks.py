"""The playbooks in playbooks/hooks, on a local connection. Small roles and scripts stand in for kubespray's."""

import json
import os
import subprocess

import pytest
import yaml

from tests.integration.harness import ROOT


@pytest.fixture
def run_hook(tmp_path):
    def run_playbook(name, *arguments, **extra_vars):
        variables = {"ansible_connection": "local", "ansible_become": False, "bin_dir": str(tmp_path)}
        variables["ansible_python_interpreter"] = "{{ ansible_playbook_python }}"
        inventory = {group: {"hosts": {"master": variables}} for group in ("etcd", "k8s_cluster")}
        (tmp_path / "hosts.json").write_text(json.dumps(inventory))
        command = ["ansible-playbook", "-i", tmp_path / "hosts.json", ROOT / f"playbooks/hooks/{name}.yml", *arguments]
        command += ["-e", json.dumps({"kubenodes_machines": "master", **extra_vars})]
        env = os.environ | {"ANSIBLE_ROLES_PATH": str(tmp_path / "roles")}
        result = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    return run_playbook


def write_role_file(directory, name, content):
    path = directory / "roles" / name / "main.yml"
    path.parent.mkdir(parents=True)
    path.write_text(yaml.safe_dump(content))


def test_bootstrap_os_runs_with_the_environment_from_kubesprays_defaults(run_hook, tmp_path):
    write_role_file(tmp_path, "kubespray_defaults/defaults", {"proxy_disable_env": {"NO_PROXY": "default"}})
    write_role_file(tmp_path, "bootstrap_os/tasks", [{"shell": f"echo $NO_PROXY >{tmp_path}/output"}])
    # The earlier tasks would rename this host's kubelet files.
    run_hook("prepare_control_plane_host", "--start-at-task", "Load kubespray's defaults")
    assert (tmp_path / "output").read_text() == "default\n"


def test_proxy_update_runs_only_the_tagged_tasks(run_hook, tmp_path):
    tasks = [{"shell": f"echo {tag} {{{{ port }}}} >>{tmp_path}/output", "tags": tag} for tag in ("kubelet", "nginx")]
    write_role_file(tmp_path, "kubespray_defaults/defaults", {"port": 6443})
    write_role_file(tmp_path, "kubernetes/node/tasks", tasks)
    run_hook("update_api_proxies", "--tags=nginx,haproxy")
    assert (tmp_path / "output").read_text() == "nginx 6443\n"


def test_member_list_is_retried_after_a_timeout(run_hook, tmp_path):
    members, calls = json.dumps({"members": [{"peerURLs": ["https://10.0.0.1:2380"]}]}), tmp_path / "calls"
    script = f"#!/bin/sh\necho $ETCDCTL_COMMAND_TIMEOUT >>{calls}\n[ $(wc -l <{calls}) = 2 ] && echo '{members}'\n"
    (tmp_path / "etcdctl.sh").write_text(script)
    (tmp_path / "etcdctl.sh").chmod(0o755)
    run_hook("check_etcd_members", kubenodes_etcd_addresses=["10.0.0.1"])
    assert calls.read_text().split() == ["20s", "20s"]
