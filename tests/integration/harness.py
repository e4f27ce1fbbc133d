"""Run the collection's playbooks and modules as subprocesses in a sandbox project."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
COLLECTIONS = ROOT / ".build"
PUBLIC_KEY = yaml.safe_load((ROOT / "docs/examples/demo/group_vars/all.yml").read_text())["public_key"]
PLUGIN = {"plugin": "kubenodes.openstack.kubespray"}
# The minimum variables of a cluster. They define no machines.
BASE = {
    "openstack_cluster_name": "prod",
    "image": "ubuntu-24.04",
    "public_key": PUBLIC_KEY,
    "floatingip_pool": "public",
    "flavor_k8s_master": "diskless.small",
    "flavor_k8s_node": "diskless.small",
}


def build_environment(project, **extra_variables):
    """Return the environment of an Ansible process that authenticates to `project`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OS_", "ANSIBLE_"))}
    overrides = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
        "ANSIBLE_NOCOLOR": "1",
        "PYTHONWARNINGS": "ignore:DSA is deprecated",
    }
    return inherited | overrides | project.env | extra_variables


@dataclass
class PlaybookResult:
    status: int
    output: str
    writes: list[str]
    requests: list[str]

    @property
    def changed(self):
        return "changed=0" not in self.output.rpartition("PLAY RECAP")[2]

    @property
    def text(self):
        """`output` with each run of whitespace collapsed to one space, which removes line wrapping."""
        return " ".join(self.output.split())


class Cluster:
    """An inventory directory. `set_variables` writes its group vars, and the `run_*` methods run playbooks on it."""

    def __init__(self, project, work_directory, **variables):
        self.project, self.work_directory, self.env = project, Path(work_directory), build_environment(project)
        self.inventory = self.work_directory / "inventory"
        (self.inventory / "group_vars").mkdir(parents=True)
        (self.inventory / "hosts.yml").write_text("all: {}\n")
        self.variables = {}
        self.set_variables(**BASE | variables)

    def set_variables(self, **variables):
        """Merge `variables` into the group vars. A value of None removes the variable."""
        self.variables = {name: value for name, value in (self.variables | variables).items() if value is not None}
        (self.inventory / "group_vars/all.yml").write_text(yaml.safe_dump(self.variables))
        return self

    def write_files(self, contents_by_path):
        """Write files into the inventory directory. A content that is not text is written as YAML."""
        for name, content in contents_by_path.items():
            (self.inventory / name).parent.mkdir(parents=True, exist_ok=True)
            (self.inventory / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return self

    def run_command(self, *command):
        return subprocess.check_output(
            command, env=self.env, cwd=self.work_directory, stdin=subprocess.DEVNULL, text=True
        )

    def build_command(self, playbook, *arguments, **extra_vars):
        name = str(playbook) if str(playbook).endswith(".yml") else f"kubenodes.openstack.{playbook}"
        return ["ansible-playbook", "-i", str(self.inventory), name, "-e", json.dumps(extra_vars), *arguments]

    def start_playbook(self, playbook, *arguments, **extra_vars):
        """Start `playbook` in a new process group, with stderr redirected to the `stdout` pipe."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = self.build_command(playbook, *arguments, **extra_vars)
        return subprocess.Popen(
            command, env=self.env, cwd=self.work_directory, text=True, start_new_session=True, **streams
        )

    def run_playbook(self, playbook, *arguments, fails=False, **extra_vars):
        self.project.forget_requests()
        process = self.start_playbook(playbook, *arguments, **extra_vars)
        output = process.communicate()[0]
        assert "Traceback" not in output, output
        assert bool(process.returncode) == fails, output
        return PlaybookResult(process.returncode, output, self.project.writes(), self.project.requests())

    def run_plays(self, *plays, arguments=(), fails=False):
        """Write `plays` to a playbook and run it. `hosts` defaults to localhost."""
        path = self.work_directory / "playbook.yml"
        play_defaults = {"hosts": "localhost", "gather_facts": False}
        path.write_text(yaml.safe_dump([play if "import_playbook" in play else play_defaults | play for play in plays]))
        return self.run_playbook(path, *arguments, fails=fails)

    def run_provision(self, *arguments, **options):
        return self.run_playbook("provision", *arguments, **options)

    def run_destroy(self, *arguments, **options):
        return self.run_playbook(
            "destroy", *arguments, openstack_confirm=self.variables["openstack_cluster_name"], **options
        )


class ModuleRunner:
    """Runs a module as a subprocess, as Ansible does, without the 1 s startup time of ansible-playbook."""

    def __init__(self, project):
        self.project = project

    def start_module(self, name, /, check=False, **arguments):
        module = f"ansible_collections.kubenodes.openstack.plugins.modules.{name}"
        module_input = {"ANSIBLE_MODULE_ARGS": arguments | {"_ansible_check_mode": check}}
        env = build_environment(self.project, PYTHONPATH=str(COLLECTIONS))
        process = subprocess.Popen(
            [sys.executable, "-m", module], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, text=True
        )
        with process.stdin:
            json.dump(module_input, process.stdin)
        return process

    def read_result(self, process, fails=False):
        with process:
            result = json.loads(process.stdout.read())
        assert result.get("failed", False) == fails, result
        return result

    def run_module(self, name, /, fails=False, **arguments):
        self.project.forget_requests()
        return self.read_result(self.start_module(name, **arguments), fails)

    def run_port_module(self, **arguments):
        return self.run_module("os_port_tagged", **arguments)

    def run_server_module(self, **arguments):
        return self.run_module("os_boot_volume_server", **arguments)


def create_network(cloud, name="internal", cidr="10.1.0.0/22", routed=False, **attributes):
    network = cloud.network.create_network(name=name, **attributes)
    subnet = cloud.network.create_subnet(name=f"{name}-v4", network_id=network.id, cidr=cidr, ip_version=4)
    if routed:
        gateway = {"network_id": cloud.network.find_network("public", ignore_missing=False).id}
        router = cloud.network.create_router(name=f"{name}-router", external_gateway_info=gateway)
        cloud.network.add_interface_to_router(router, subnet.id)
    return network


def index_by_name(resources):
    resources = list(resources)
    resources_by_name = {resource.name: resource for resource in resources}
    assert len(resources_by_name) == len(resources), (
        f"duplicate names among {sorted(resource.name for resource in resources)}"
    )
    return resources_by_name


def list_resource_ids(cloud):
    """Return the project's resource IDs by kind, excluding the default security group, which Neutron creates."""
    project_filter = {"project_id": cloud.current_project_id}
    resources_by_kind = {
        "servers": cloud.compute.servers(details=False),
        "server_groups": cloud.compute.server_groups(),
        "keypairs": cloud.compute.keypairs(),
        "volumes": cloud.block_storage.volumes(details=False),
        "ports": cloud.network.ports(**project_filter),
        "floating_ips": cloud.network.ips(**project_filter),
        "networks": cloud.network.networks(**project_filter),
        "subnets": cloud.network.subnets(**project_filter),
        "routers": cloud.network.routers(**project_filter),
        "security_groups": (
            group for group in cloud.network.security_groups(**project_filter) if group.name != "default"
        ),
        "trunks": cloud.network.trunks(**project_filter),
        "locks": cloud.network.subnet_pools(**project_filter),
        "balancers": cloud.load_balancer.load_balancers(),
    }
    ids_by_kind = {kind: sorted(resource.id for resource in resources) for kind, resources in resources_by_kind.items()}
    return {kind: ids for kind, ids in ids_by_kind.items() if ids}


def wait_until(predicate, timeout=120):
    """Poll `predicate` for at most `timeout` seconds, and return its first truthy result."""
    deadline = time.monotonic() + timeout
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"{predicate!r} was still false after timeout={timeout} s."
        time.sleep(0.2)
    return result
