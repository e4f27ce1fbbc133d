"""The playbooks, kubespray's and the collection's own, that install a cluster and add and remove its machines.

docs/hooks.md says why each one runs.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...module_utils._errors import raise_if_errors
from ...module_utils._inventory import BASTION, Host
from ...module_utils._machines import Stage
from .._lifecycle.settings import LifecycleSettings
from .ansible_context import Json
from .hook_context import HookContext, is_control_plane, join_names
from .hook_runner import PLAYBOOKS, HookCommand, HookRunner

# A join needs none of these, and two need the cloud's credential. Not `apps`, which also creates directories.
SKIP_APPLICATIONS = (
    "--skip-tags=external-cloud-controller,csi-driver,ingress-controller,external-provisioner,policy-controller"
)
# kubespray's own connection timeout is 300 s.
CHECK_TIMEOUT_ARGUMENT = "--timeout=60"
NETWORK_PLUGIN_VARIABLES = ("kube_network_plugin", "calico_datastore", "cilium_deploy_additionally")
ETCD_PEER_PORT = 2380


@dataclass
class Kubespray:
    settings: LifecycleSettings
    runner: HookRunner
    # The hosts whose facts are in this run's cache. kubespray needs those of the hosts outside a --limit.
    _cached_names: set[str] = field(default_factory=set)
    # The masters and etcd members for which this run has last configured the cluster.
    _configured_names: set[str] = field(default_factory=set)

    def check_settings(
        self, context: HookContext, running_versions: Collection[str], changes_control_plane: bool
    ) -> None:
        """Check kubespray's Ansible and variables, without connecting to a machine."""
        variables = {
            "kubenodes_running_versions": sorted(running_versions),
            "kubenodes_changes_control_plane": changes_control_plane,
        }
        playbooks = ["playbooks/ansible_version.yml", str(PLAYBOOKS / "check_settings.yml")]
        command = self._create_command("kubespray check", [*playbooks, "-e", json.dumps(variables)])
        self.runner.run_hook(replace(command, edit_inventory=_ensure_master), _select_established(context))

    def check_hosts(self, context: HookContext, changes_control_plane: bool) -> None:
        """Check that the established hosts answer, and that etcd has no member that a removal would miss."""
        established = _select_established(context)
        self._gather_facts(established)
        if changes_control_plane:
            addresses = [host.access_address for host in context.hosts if host.etcd]
            self._run_own_playbook("check_etcd_members", established, kubenodes_etcd_addresses=addresses)

    def install_cluster(self, context: HookContext) -> None:
        self._run_own_playbook("prepare_machines", context)
        self._run_playbook(context, "cluster.yml")

    def fetch_kubeconfig(self, context: HookContext) -> str:
        """Return the administrator's kubeconfig of the first master that has one, or an empty string."""
        directory = self.runner.temp_directory / "kubeconfigs"
        self._run_own_playbook("fetch_kubeconfig", context, kubenodes_output_directory=str(directory))
        paths = (directory / host.name for host in context.visible_hosts)
        return next((path.read_text(encoding="utf-8") for path in paths if path.exists()), "")

    def join_hosts(self, context: HookContext) -> None:
        # etcd accepts one learner at a time.
        for host in filter(is_control_plane, context.target_hosts):
            self._join_control_plane_host(replace(context, target_hosts=[host]))
            context = replace(context, pending=set(context.pending) - {host.name})
        if workers := [host for host in context.target_hosts if not is_control_plane(host)]:
            self._join_workers(replace(context, target_hosts=workers))

    def remove_hosts(self, context: HookContext) -> None:
        """Never connects to the targets, and resets nothing: their disks are deleted, or kept with their data."""
        if not any(map(is_control_plane, context.target_hosts)):
            return
        remaining = _select_established(context).hide_hosts(context.target_hosts)
        self.reconfigure_cluster(remaining)
        if addresses := [address for host in context.target_hosts if host.etcd for address in _list_addresses(host)]:
            peer_urls = [f"https://{f'[{each}]' if ':' in each else each}:{ETCD_PEER_PORT}" for each in addresses]
            self._run_own_playbook("remove_etcd_member", remaining, kubenodes_peer_urls=peer_urls)

    def reconfigure_cluster(self, context: HookContext) -> None:
        """Make the masters and the workers' API proxies use exactly the established masters and etcd members."""
        context = _select_established(context)
        names = {host.name for host in context.visible_hosts if is_control_plane(host)}
        if names == self._configured_names:
            return
        self._gather_facts(context)
        self._run_own_playbook("reconfigure_masters", context)
        self._run_own_playbook("update_api_proxies", context, "--tags=nginx,haproxy")
        self._configured_names = names

    def _join_workers(self, context: HookContext) -> None:
        established, context = _select_established(context), _select_established(context, context.target_hosts)
        self._run_own_playbook("prepare_machines", context)
        self._gather_facts(established)
        # Only the first etcd member can issue a client certificate, and only from within the limit.
        issuers = [host for host in established.visible_hosts if host.etcd][:1] if self._do_nodes_use_etcd() else []
        self._run_playbook(context, "scale.yml", f"--limit={join_names([*issuers, *context.target_hosts])}")
        self._cached_names.update(host.name for host in context.target_hosts)

    def _join_control_plane_host(self, context: HookContext) -> None:
        (host,) = context.target_hosts
        established, context = _select_established(context), _select_established(context, [host])
        self._run_own_playbook("prepare_control_plane_host", context)
        self._gather_facts(established)
        # It also puts the new master's floating IP among the names of the certificate that the join issues.
        self._run_own_playbook("reconfigure_masters", established)
        # Unlike cluster.yml, it only issues and distributes certificates, which etcd reloads without a restart.
        limit = [] if self._do_nodes_use_etcd() else ["--limit=etcd,kube_control_plane"]
        self._run_playbook(context, "scale.yml", "--tags=etcd", *limit)
        self._cached_names.add(host.name)
        if host.etcd:
            self._run_own_playbook("add_etcd_learner", context)
        self._run_playbook(context, "cluster.yml", f"--limit={host.name}", SKIP_APPLICATIONS)
        if host.etcd:
            self._run_own_playbook("promote_etcd_learner", context)

    def _gather_facts(self, context: HookContext) -> None:
        if hosts := [h for h in context.visible_hosts if h.role != BASTION and h.name not in self._cached_names]:
            arguments = (f"--limit={join_names(hosts)}", "--skip-tags=bootstrap_os", CHECK_TIMEOUT_ARGUMENT)
            self._run_playbook(replace(context, target_hosts=hosts), "playbooks/facts.yml", *arguments)
            self._cached_names.update(host.name for host in hosts)

    def _do_nodes_use_etcd(self) -> bool:
        variables = self.runner.ansible.read_master_variables(NETWORK_PLUGIN_VARIABLES)
        plugin = variables.get_text("kube_network_plugin", "calico")
        is_calico_on_etcd = plugin == "calico" and variables.get_text("calico_datastore") == "etcd"
        has_cilium = variables.get_bool("cilium_deploy_additionally")
        raise_if_errors(variables.validation_errors)
        return plugin in ("flannel", "cilium") or is_calico_on_etcd or has_cilium

    def _run_playbook(self, context: HookContext, playbook: str, *arguments: str) -> None:
        tags = [argument.removeprefix("--") for argument in arguments if argument.startswith("--tags=")]
        name = " ".join(["kubespray", Path(playbook).name, *tags])
        # kubespray refuses an even number of etcd members, which every replacement passes through.
        if sum(host.etcd for host in context.visible_hosts) % 2 == 0:
            arguments += ("-e", json.dumps({"ignore_assert_errors": True}))
        self.runner.run_hook(self._create_command(name, [playbook, *arguments]), context)

    def _run_own_playbook(self, name: str, context: HookContext, *options: str, **variables: Any) -> None:
        variables["kubenodes_timeout"] = self.settings.ready_timeout
        arguments = [str(PLAYBOOKS / f"{name}.yml"), *options, "-e", json.dumps(variables), CHECK_TIMEOUT_ARGUMENT]
        self.runner.run_hook(self._create_command(name.replace("_", " "), arguments), context)

    def _create_command(self, name: str, arguments: Sequence[str]) -> HookCommand:
        path = Path(self.settings.kubespray_path)
        # The operator's values of these would outrank kubespray's ansible.cfg. AWX always sets some.
        environment = {
            "ANSIBLE_CONFIG": str(path / "ansible.cfg"),
            "ANSIBLE_ROLES_PATH": str(path / "roles"),
            "ANSIBLE_LIBRARY": str(path / "library"),
            "ANSIBLE_STDOUT_CALLBACK": "default",
            # kubespray's own cache, in /tmp, can hold the facts of an earlier machine with the same name.
            "ANSIBLE_CACHE_PLUGIN": "jsonfile",
            "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(self.runner.temp_directory / "facts"),
            "ANSIBLE_CACHE_PLUGIN_TIMEOUT": "0",
        }
        return HookCommand(name, self.settings.kubespray_command, arguments, environment, str(path))


def _select_established(context: HookContext, joining_hosts: Sequence[Host] = ()) -> HookContext:
    """Hide the hosts that have not joined yet or are leaving, apart from `joining_hosts`, which go last."""
    joining_names = {host.name for host in joining_hosts}
    others = [host for host in context.hosts if host.name not in joining_names]
    unsettled = [
        host
        for host in others
        if host.name in context.pending
        or host.machine.stage not in (Stage.NONE, Stage.JOINED)
        or host.name in context.dead
    ]
    return replace(context, hosts=[*others, *joining_hosts]).hide_hosts(unsettled)


def _list_addresses(host: Host) -> list[str]:
    return list(filter(None, (host.get_fixed_ip(4), host.get_fixed_ip(6), host.access_address)))


def _ensure_master(inventory: Json) -> Json:
    """Before the first machine exists, a placeholder host stands for the masters."""
    groups = inventory["all"]["children"]
    if not groups.get("kube_control_plane", {}).get("hosts"):
        for group in ("kube_control_plane", "k8s_cluster", "etcd"):
            groups.setdefault(group, {})["hosts"] = {"future-master": {}}
    return inventory
