"""The contenders: the tools under comparison. Each builds the command for a phase."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from tests.integration.harness import Cluster, build_environment
from tests.terraform import Terraform

from .measure import BENCHMARK_DIRECTORY, Command
from .peer_venv import install_peer_venv
from .workload import CLUSTER, FLAVOR, IMAGE, KEY, KUBELET_GIB, NETWORK, ROOT_GIB, VOLUME_TYPE, Workload

BIN_DIRECTORY = Path(sys.executable).parent
PLUGIN_CONFIG = {"plugin": "kubenodes.openstack.kubespray"}
VARIABLES = {
    "openstack_cluster_name": CLUSTER,
    "image": IMAGE,
    "flavor_k8s_node": FLAVOR,
    "node_root_volume_size_in_gb": ROOT_GIB,
    "node_volume_type": VOLUME_TYPE,
    "node_kubelet_volume": {"size": KUBELET_GIB, "type": VOLUME_TYPE},
    "network_name": NETWORK,
    "use_existing_network": True,
    "key_name": KEY,
    "openstack_create_security_groups": False,
}


class Contender(Protocol):
    def build_command(self, phase: str) -> Command: ...


class BaselineContender:
    def __init__(self, workload: Workload) -> None:
        self.workload_json = json.dumps(workload.parameters | {"auth": workload.project.auth})
        self.working_directory = workload.create_directory()

    def build_command(self, phase: str, *arguments: str) -> Command:
        return Command(
            [sys.executable, "-IS", BENCHMARK_DIRECTORY / "baseline.py", phase, self.workload_json, *arguments],
            {},
            self.working_directory,
        )


class CollectionContender:
    def __init__(self, workload: Workload, with_plugin: bool = False) -> None:
        self.working_directory = workload.create_directory()
        self.cluster = Cluster(workload.project, self.working_directory, **VARIABLES)
        self.cluster.set_variables(
            number_of_k8s_nodes_no_floating_ip=workload.machine_count, public_key=None, floatingip_pool=None
        )
        if with_plugin:
            (self.cluster.inventory / "kubenodes.yml").write_text(json.dumps(PLUGIN_CONFIG))

    def build_playbook_command(self, name: str, *arguments: str, **extra_vars: object) -> Command:
        return Command(
            self.cluster.build_command(name, *arguments, **extra_vars), self.cluster.env, self.working_directory
        )

    def build_command(self, phase: str) -> Command:
        if phase == "inventory":
            plugin = PLUGIN_CONFIG | {"cluster": CLUSTER}
            return _build_inventory_command(
                BIN_DIRECTORY, self.working_directory / "kubenodes.yml", plugin, self.cluster.env
            )
        if phase == "destroy":
            return self.build_playbook_command("destroy", openstack_confirm=CLUSTER)
        if phase == "check":
            return self.build_playbook_command("provision", "--check")
        return self.build_playbook_command("provision")


class TerraformContender:
    def __init__(self, workload: Workload, parallelism: int) -> None:
        self.workload, self.parallelism = workload, parallelism
        self.working_directory = workload.create_directory()
        self.terraform = Terraform(workload.project, self.working_directory, BENCHMARK_DIRECTORY / "terraform")
        self.terraform.set_variables({"workload": workload.parameters})

    def build_command(self, phase: str) -> Command:
        action = "destroy" if phase == "destroy" else "apply"
        argv = self.terraform.build_command(action, f"-parallelism={self.parallelism}")
        return Command(argv, self.terraform.env, self.working_directory)

    def import_state(self) -> None:
        """Write a state file for machines that another contender created, so that Terraform refreshes them."""
        ports = {port["name"]: port["id"] for port in self.workload.list_ports()}
        servers = {server["name"]: server["id"] for server in self.workload.list_servers()}
        block_devices = [{"source_type": "image", "destination_type": "volume"}]
        attributes_by_type = {
            "openstack_networking_port_v2": [{"id": ports[name]} for name in self.workload.machine_names],
            "openstack_compute_instance_v2": [
                {"id": servers[name], "network": [{"port": ports[name]}], "block_device": block_devices}
                for name in self.workload.machine_names
            ],
        }
        resources = [
            {
                "mode": "managed",
                "type": kind,
                "name": "node",
                "provider": 'provider["hashicorp/openstack"]',
                "instances": [
                    {"index_key": index, "attributes": attributes} for index, attributes in enumerate(instances)
                ],
            }
            for kind, instances in attributes_by_type.items()
        ]
        (self.working_directory / "terraform.tfstate").write_text(
            json.dumps({"version": 4, "serial": 1, "resources": resources})
        )
        overrides = {kind: {"node": {"lifecycle": {"ignore_changes": "all"}}} for kind in attributes_by_type}
        (self.working_directory / "override.tf.json").write_text(json.dumps({"resource": overrides}))
        self.terraform.apply_configuration()


class ModuleContender:
    """Runs a playbook of module calls. The inventory has one host, and the run one fork, per machine."""

    def __init__(self, workload: Workload, bin_directory: Path, playbook: str) -> None:
        self.workload, self.bin_directory, self.playbook = workload, bin_directory, playbook
        self.working_directory = workload.create_directory()
        self.env = build_environment(workload.project, ANSIBLE_PIPELINING="1")
        group_vars = {
            "workload": workload.parameters,
            "port_items": [{"name": name} for name in workload.machine_names],
            "server_items": [{"name": name, "ports": [name]} for name in workload.machine_names],
            "ansible_connection": "local",
            "ansible_python_interpreter": f"{bin_directory}/python",
        }
        hosts = {"machines": {"hosts": dict.fromkeys(workload.machine_names), "vars": group_vars}}
        (self.working_directory / "hosts.json").write_text(json.dumps(hosts))

    def build_command(self, phase: str) -> Command:
        if phase == "inventory":
            plugin = {"plugin": "openstack.cloud.openstack", "only_clouds": [self.workload.project.name]}
            return _build_inventory_command(
                self.bin_directory, self.working_directory / "openstack.yml", plugin, self.env
            )
        state = "absent" if phase == "destroy" else "present"
        options = ["-i", "hosts.json", "--forks", str(self.workload.machine_count), "-e", f"state={state}"]
        argv: list[str | Path] = [
            self.bin_directory / "ansible-playbook",
            *options,
            BENCHMARK_DIRECTORY / "playbooks" / self.playbook,
        ]
        return Command(argv, self.env, self.working_directory)


def _build_inventory_command(bin_directory: Path, source: Path, settings: object, env: dict[str, str]) -> Command:
    source.write_text(json.dumps(settings))
    return Command([bin_directory / "ansible-inventory", "-i", source, "--list"], env, source.parent)


CONTENDERS: dict[str, Callable[[Workload], Contender]] = {
    "floor": BaselineContender,
    "ours": CollectionContender,
    "ours-plugin": lambda workload: CollectionContender(workload, with_plugin=True),
    "terraform": lambda workload: TerraformContender(workload, 10),
    "terraform-n": lambda workload: TerraformContender(workload, max(10, workload.machine_count)),
    "openstack.cloud": lambda workload: ModuleContender(workload, install_peer_venv(), "openstack_cloud.yml"),
    "modules": lambda workload: ModuleContender(workload, BIN_DIRECTORY, "modules.yml"),
}
