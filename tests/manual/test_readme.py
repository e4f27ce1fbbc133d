"""Follow the README from a clone to `kubectl get nodes`. A recorder stands in for kubespray, and joins the machines."""

import os
import re
import shlex
import sys
from pathlib import Path

import yaml

from tests.integration.harness import PUBLIC_KEY, ROOT
from tests.kubernetes.programs import get_program_path
from tests.manual.pages import list_blocks
from tests.packaging.shipping import commit_working_tree, create_venv, run_command

README = ROOT / "README.md"


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def create_home(home, project, kubernetes):
    """Create what the README expects its reader to have: a cloud, an SSH key and kubespray."""
    (connection,) = yaml.safe_load(project.clouds_file.read_text())["clouds"].values()
    write_file(home / ".config/openstack/clouds.yaml", yaml.safe_dump({"clouds": {"mycloud": connection}}))
    write_file(home / ".ssh/id_ed25519.pub", PUBLIC_KEY)
    variables = kubernetes.build_kubespray_variables()
    kubespray = Path(variables["openstack_kubespray_path"]).rename(home / "kubespray")
    script = f'#!/bin/sh\nexec {shlex.join(variables["openstack_kubespray_command"])} "$@"\n'
    write_file(kubespray / ".venv/bin/ansible-playbook", script).chmod(0o755)


def normalize_plan(text):
    """Remove what differs by project and user, and the table's padding."""
    text = re.sub(r"project .*|kubenodes1_\S+", "", text)
    return [line.split() for line in text.splitlines()]


def test_readme_leads_from_a_clone_to_ready_nodes(project, cloud, kubernetes, tmp_path):
    make_commands, install_commands, cluster_commands = list_blocks(README, "sh")
    # CI itself runs these.
    assert re.findall(r"(?m)^make \w+", make_commands) == ["make demo", "make test"]

    clone, home = commit_working_tree(tmp_path / "clone"), tmp_path / "home"
    bin_directory = create_venv(tmp_path / "venv", sys.executable, "pip", "ansible-core")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("OS_", "ANSIBLE_", "PYTHONPATH"))}
    env["PATH"] = os.pathsep.join([str(bin_directory), str(Path(get_program_path("kubectl")).parent), os.defpath])
    env["ANSIBLE_HOME"], env["ANSIBLE_SSH_EXECUTABLE"] = str(home / ".ansible"), "false"
    run_command("bash", "-ec", install_commands, cwd=clone, env=env)

    create_home(home, project, kubernetes)
    for block in list_blocks(README, "yaml"):
        if match := re.match(r"# (inventory/\S+)", block):
            write_file(home / match[1], block)
    # The default check connects to the machines, whose addresses are only rows in a database.
    health_hook = {"openstack_etcd_health_hook": kubernetes.hooks.build_command("etcd_health")}
    write_file(home / "inventory/prod/group_vars/all/sandbox.yml", yaml.safe_dump(health_hook))
    kubernetes.poll_thread.start()
    preview, _, nodes = (
        run_command("bash", "-ec", line, cwd=home, env=env, HOME=home) for line in cluster_commands.splitlines()
    )

    (expected_plan,) = list_blocks(README, "text")
    actual_plan = re.search(r"(?m)^Plan for .*(\n  .*)*", preview)[0]
    assert normalize_plan(actual_plan) == normalize_plan(expected_plan), actual_plan
    server_names = sorted(server.name for server in cloud.compute.servers())
    assert (re.findall(r"(?m)^(\S+) +Ready", nodes), len(server_names)) == (server_names, 8)
