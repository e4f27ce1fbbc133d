"""A cluster whose machines are guests, and the operator's view of it: kubectl and SSH."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from tests.integration.harness import Cluster, wait_until
from tests.sandbox import Project

from . import kubespray
from .downloads import install_kubernetes
from .hypervisor import run_hypervisor
from .image import SSH_USER
from .network import SUBNET


class GuestCluster(Cluster):
    def __init__(self, project, work_directory, **variables):
        self.key_file, self.kubeconfig = work_directory / "key", work_directory / "kubeconfig"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key_file], check=True)
        known_hosts_option = f"-o UserKnownHostsFile={work_directory}/known_hosts"
        defaults = {
            "public_key": self.key_file.with_suffix(".pub").read_text(),
            "ssh_user": SSH_USER,
            "ansible_ssh_extra_args": known_hosts_option,
            "openstack_jump_ssh_args": known_hosts_option,
            "ansible_python_interpreter": "/usr/bin/python3",
            "subnet_cidr": SUBNET,
            "k8s_allowed_remote_ips": ["0.0.0.0/0"],
            "master_allowed_remote_ips": ["0.0.0.0/0"],
            "openstack_kubespray_path": os.environ["KUBESPRAY"],
            "openstack_kubeconfig": str(self.kubeconfig),
            "openstack_log_directory": str(work_directory / "logs"),
        }
        super().__init__(project, work_directory, **defaults | variables)
        (self.inventory / "kubenodes.yml").write_text("plugin: kubenodes.openstack.kubespray\n")
        (self.inventory / "group_vars/k8s_cluster.json").write_text(json.dumps(kubespray.build_variables()))
        self.set_mitogen(True)

    def set_mitogen(self, is_enabled):
        command = kubespray.build_command(Path(os.environ["KUBESPRAY"]), is_enabled)
        return self.set_variables(openstack_kubespray_command=command)

    def build_command(self, playbook, *arguments, **extra_vars):
        return super().build_command(playbook, "--private-key", str(self.key_file), *arguments, **extra_vars)

    def run_playbook(self, playbook, *arguments, **options):
        start = time.monotonic()
        result = super().run_playbook(playbook, *arguments, **options)
        print(f"{result.output}\n{playbook} took {time.monotonic() - start:.0f} s", flush=True)
        return result

    def list_hook_logs(self):
        return sorted((self.work_directory / "logs").rglob("*.log"))

    def run_kubectl(self, *arguments, stdin=None):
        command = [install_kubernetes() / "kubectl", "--kubeconfig", self.kubeconfig, *arguments]
        return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout

    def read_nodes(self):
        """Return the STATUS column of `kubectl get nodes`, by name."""
        return dict(line.split()[:2] for line in self.run_kubectl("get", "nodes", "--no-headers").splitlines())

    def list_nodes(self, *name_parts):
        return [name for name in self.read_nodes() if any(part in name for part in name_parts)]

    def get_first_master(self):
        command = ["ansible-inventory", "-i", self.inventory, "--list"]
        inventory = json.loads(subprocess.check_output(command, env=self.env, stdin=subprocess.DEVNULL))
        return inventory["kube_control_plane"]["hosts"][0]

    def stop_server(self, name):
        """Stop the server, which ends its guest without a shutdown."""
        compute = self.project.connect().compute
        server = compute.find_server(name, ignore_missing=False)
        compute.stop_server(server)
        compute.wait_for_server(server, "SHUTOFF")

    def add_worker(self):
        old_names, count = set(self.read_nodes()), self.variables["number_of_k8s_nodes_no_floating_ip"]
        self.set_variables(number_of_k8s_nodes_no_floating_ip=count + 1).run_playbook("install")
        assert len(self.read_nodes().keys() - old_names) == 1
        wait_until(lambda: set(self.read_nodes().values()) == {"Ready"})

    def assert_control_plane_works(self, master_count):
        """Assert that kubectl works on each master, and that etcd's members are the masters, healthy and voting."""
        masters = self.list_nodes("-master-")
        assert len(masters) == master_count
        for name in masters:
            script = (
                "kubectl get nodes >&2 && etcdctl.sh endpoint health --cluster >&2 && etcdctl.sh member list -w json"
            )
            members, _ = json.JSONDecoder().raw_decode(self.run_on_host(name, script))
            voter_names = [member["name"] for member in members["members"] if not member.get("isLearner")]
            assert (sorted(voter_names), len(members["members"])) == (sorted(masters), master_count)

    def run_on_host(self, name, script):
        """Run `script` as root over SSH, with the connection settings of the inventory plugin."""
        command = ["ansible", name, "-i", self.inventory, "--become", "-m", "shell", "-a", script]
        command += ["--private-key", self.key_file]
        result = subprocess.run(command, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.partition(">>")[2].strip()


@contextmanager
def run_guest_cluster(directory, **variables):
    """Yield a cluster with `variables` in a new project, whose servers get guests."""
    project = Project.create()
    with run_hypervisor(project, directory / "guests"):
        yield GuestCluster(project, directory, **variables)
    for disk in directory.glob("guests/*.raw"):
        disk.unlink()
