"""Joins machines to Kubernetes and etcd, and removes them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from ...module_utils._cloud.view import View
from ...module_utils._errors import KubenodesError, format_names
from ...module_utils._inventory import BASTION, MASTER, NODE, Host, list_hosts
from ...module_utils._machines import Stage
from ...module_utils._wait import wait_until
from .._lifecycle.settings import LifecycleSettings
from .api_address import ApiAddress
from .client import KubernetesClient
from .hook_context import HookContext
from .hooks import Hooks
from .nodes import Nodes

CONNECT_TIMEOUT = 3
STOPPED_STATUSES = ("SHUTOFF", "ERROR", "SHELVED", "SHELVED_OFFLOADED")


def is_dead(host: Host, dead_names: Collection[str]) -> bool:
    """Whether hooks must not expect to reach `host`."""
    return host.name in dead_names or host.server.status in STOPPED_STATUSES or host.machine.stage is Stage.JOINING


def list_serving_masters(view: View, dead_names: Collection[str]) -> list[Host]:
    masters = [host for host in list_hosts(view) if host.role == MASTER and not is_dead(host, dead_names)]
    return [host for host in masters if host.machine.stage in (Stage.NONE, Stage.JOINED)]


def connect_to_api(
    kubeconfig: str, view: View, dead_names: Collection[str], report_progress: Callable[[str], None]
) -> tuple[Nodes, ApiAddress]:
    """Sends no request, so it raises only if `kubeconfig` is unusable."""
    client = KubernetesClient(kubeconfig, report_progress)
    api_address = ApiAddress.from_client(client, kubeconfig, list_hosts(view))
    api_address.select_servers(list_serving_masters(view, dead_names))
    return Nodes(client, report_progress), api_address


def create_hook_context(
    view: View,
    names: Collection[str],
    dead_names: Collection[str],
    first_master: str,
    leaving_names: Iterable[str] = (),
) -> HookContext:
    """The hosts in `leaving_names` are listed last, because kubespray cannot remove its first master."""
    last_names = set(leaving_names)
    hosts = sorted(
        list_hosts(view),
        key=lambda host: (host.name in last_names, not host.is_named(first_master) or bool(host.machine.stage)),
    )
    targets = [host for host in hosts if host.name in names and host.role != BASTION]
    unreachable = [host.name for host in hosts if host.name in dead_names or host.server.status in STOPPED_STATUSES]
    hidden_names = [name for name in unreachable if name not in names]
    return HookContext(view, hosts, targets, hidden=hidden_names, unreachable=unreachable)


@dataclass
class Membership:
    settings: LifecycleSettings
    nodes: Nodes
    api_address: ApiAddress
    hooks: Hooks
    report_progress: Callable[[str], None]
    # Starts as openstack_dead.
    dead_names: set[str]
    _has_run_hook: bool = False
    # By member name, its health error or an empty string.
    _health_cache: dict[str, str] = field(default_factory=dict)

    @classmethod
    def connect(
        cls, settings: LifecycleSettings, hooks: Hooks, view: View, report_progress: Callable[[str], None]
    ) -> Membership:
        nodes, api_address = connect_to_api(settings.kubeconfig, view, settings.dead, report_progress)
        return cls(settings, nodes, api_address, hooks, report_progress, set(settings.dead))

    def select_api_servers(self, view: View) -> None:
        self.api_address.select_servers(list_serving_masters(view, self.dead_names))

    @property
    def has_changed(self) -> bool:
        return self._has_run_hook or self.nodes.has_written

    def get_etcd_health_errors(self, view: View, member_names: Collection[str]) -> dict[str, str]:
        """Return the error of each unhealthy member. A result is reused until `clear_health_cache`."""
        for host in list_hosts(view):
            if host.name in member_names and host.name not in self._health_cache:
                self._health_cache[host.name] = self._check_etcd_member(view, host)
        return {name: error for name in member_names if (error := self._health_cache.get(name))}

    def clear_health_cache(self) -> None:
        self._health_cache.clear()

    def _check_etcd_member(self, view: View, host: Host) -> str:
        if host.server.status in STOPPED_STATUSES:
            return f"its server is {host.server.status}"
        if host.name in self.dead_names:
            return "it is named as dead"
        return self.hooks.check_etcd_health(self._create_context(view, [host.name]))

    def check_hooks(
        self,
        view: View,
        running_versions: Collection[str],
        joins: bool,
        changes_control_plane: bool,
        pending_names: Collection[str] = (),
    ) -> None:
        context = replace(self._create_context(view, ()), pending=pending_names)
        self.hooks.check_prerequisites(context, running_versions, joins, changes_control_plane)

    def join_machines(self, view: View, names: Sequence[str]) -> None:
        if (context := self._create_context(view, names)).target_hosts:
            self._has_run_hook = True
            self.hooks.join_hosts(replace(context, pending=names))

    def wait_until_ready(self, view: View, names: Sequence[str]) -> None:
        """Wait until the machines' Nodes take pods and their etcd members healthy."""
        hosts = self._create_context(view, names).target_hosts

        def list_unready_nodes() -> list[str]:
            obstacles = self.nodes.read_states().scheduling_obstacles
            node_names = (host.name for host in hosts if host.role in (MASTER, NODE))
            return [f"{name} ({reason})" for name in node_names if (reason := obstacles.get(name, "not registered"))]

        def list_unhealthy_members() -> list[str]:
            return [f"{h.name} ({error})" for h in hosts if h.etcd and (error := self._check_etcd_member(view, h))]

        self._wait_until_empty(list_unready_nodes, "a Ready Node")
        self._wait_until_empty(list_unhealthy_members, "a healthy etcd member")

    def wait_for_restart(self, view: View, names: Sequence[str]) -> dict[str, str]:
        """Wait for the machines' Nodes and etcd members. Return, by name, what is missing after the timeout."""
        hosts = self._create_context(view, names).target_hosts

        def find_obstacles() -> dict[str, str]:
            try:
                states = self.nodes.read_states(retry_timeout=0)
            except KubenodesError as error:  # The machine may be the only master.
                return {host.name: str(error) for host in hosts}
            obstacles = {}
            for host in hosts:
                is_node = host.role in (MASTER, NODE)
                obstacle = states.describe_restart_obstacle(host.name, host.server.launched_at) if is_node else ""
                if obstacle := obstacle or (self._check_etcd_member(view, host) if host.etcd else ""):
                    obstacles[host.name] = obstacle
            return obstacles

        return wait_until(
            find_obstacles,
            operator.not_,
            self.settings.ready_timeout,
            lambda obstacles: self.report_progress(f"waiting for {format_names(obstacles)} to return"),
        )

    def _wait_until_empty(self, list_pending: Callable[[], list[str]], condition: str) -> None:
        def describe_wait(pending: list[str]) -> str:
            return f"waiting for {condition}: {format_names(pending)}"

        timeout = self.settings.ready_timeout
        if pending := wait_until(
            list_pending, operator.not_, timeout, lambda p: self.report_progress(describe_wait(p))
        ):
            raise KubenodesError(f"Timed out after {timeout} s (openstack_ready_timeout) {describe_wait(pending)}.")

    def drain_machines(self, names: Sequence[str]) -> None:
        self.nodes.cordon_nodes(names)
        if self.settings.drain:
            self.nodes.evict_pods(names, self.settings.drain_timeout, self.settings.drain_force)

    def remove_machines(self, view: View, names: Sequence[str]) -> None:
        """Run the leave hook, and delete the Nodes."""
        context = self._create_context(view, names, leaving_names=names)
        if context.target_hosts:
            self._has_run_hook = True
            dead_names = [host.name for host in context.target_hosts if is_dead(host, self.dead_names)]
            self.hooks.remove_hosts(replace(context, dead=dead_names))
            self.api_address.redirect_kubeconfig(context.target_hosts, list_serving_masters(view, self.dead_names))
        for name in names:
            self.nodes.delete_node(name)

    def reconfigure_control_plane(self, view: View) -> None:
        names = [host.name for host in list_hosts(view) if host.role == MASTER and host.name not in self.dead_names]
        self.hooks.reconfigure_control_plane(self._create_context(view, names))

    def _create_context(self, view: View, names: Sequence[str], leaving_names: Iterable[str] = ()) -> HookContext:
        return create_hook_context(view, names, self.dead_names, self.hooks.runner.access.first_master, leaving_names)
