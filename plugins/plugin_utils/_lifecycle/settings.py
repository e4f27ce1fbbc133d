"""The variables of install, roll and scale_down."""

from __future__ import annotations

import math
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils._deletion import DeletionPolicy
from ...module_utils._fields import MAX_MACHINE_COUNT, Fields, parse_int, parse_text
from .._selection import compile_selector
from .._variables.registry import read_bool, read_int, read_text, read_variable
from .limit import Limit

NO_LEAVE_HOOK_ERROR = (
    "Cannot remove an etcd member without a leave hook. Set openstack_kubespray_path or openstack_leave_hook."
)
KUBESPRAY_FILES = ("cluster.yml", "scale.yml", "ansible.cfg", "playbooks/facts.yml", "playbooks/ansible_version.yml")
Command = tuple[str, ...]


@dataclass(frozen=True)
class IntOrPercent:
    """A number of machines, or a percentage of a pool."""

    amount: int
    percent: bool = False

    def resolve_count(self, count: int, rounding: Callable[[float], int] = math.floor) -> int:
        return rounding(count * self.amount / 100) if self.percent else self.amount


@dataclass(frozen=True)
class LifecycleSettings:
    surge: IntOrPercent
    unavailable: IntOrPercent
    control_plane: bool
    resizes_in_place: bool
    replace: tuple[str, ...]
    expression: str
    selector: Callable[[Mapping[str, Any]], bool] | None
    dead: tuple[str, ...]
    remove: tuple[str, ...]
    removal: DeletionPolicy
    kubernetes: bool
    kubeconfig: str
    confirm: str
    drain: bool
    drain_force: bool
    drain_timeout: int
    ready_timeout: int
    detach_timeout: int
    hook_timeout: int
    log_directory: str
    join_hook: Command
    leave_hook: Command
    health_hook: Command
    kubespray_path: str
    kubespray_command: Command
    limit: Limit = field(default_factory=Limit)
    # While the API is down, a roll can only finish the resize of the master that serves it.
    is_api_down: bool = False

    @property
    def joins_by_user_data(self) -> bool:
        return not (self.join_hook or self.kubespray_path)

    @property
    def lacks_leave_hook(self) -> bool:
        """Whether no hook can remove an etcd member. User data can join a node, but cannot remove a member."""
        return self.kubernetes and not (self.leave_hook or self.kubespray_path)

    def describe_membership_steps(self, joins: bool, leaves: bool) -> list[str]:
        """Return the plan's lines on how machines join, drain and leave. A hook's arguments may be secret."""
        if not self.kubernetes:
            return ["Machines are not joined or drained (openstack_kubernetes is false)"]
        eviction = "evict all pods" if self.drain_force else "evict pods"
        drain = (
            f"{eviction} within {self.drain_timeout} s" if self.drain else "evict nothing (openstack_drain is false)"
        )
        join_lines = [self.describe_join()] if joins else []
        leave_lines = [f"Leave: {self._describe_hook(self.leave_hook, 'delete the Node only')}"] if leaves else []
        return [*join_lines, f"Drain: cordon, {drain}", *leave_lines]

    def describe_join(self) -> str:
        return f"Join: {self._describe_hook(self.join_hook, 'by user data')}"

    def _describe_hook(self, hook: Command, default: str) -> str:
        if hook:
            return f"the hook {Path(hook[0]).name}"
        return f"kubespray in {self.kubespray_path}" if self.kubespray_path else default


def _parse_int_or_percent(value: Any) -> IntOrPercent:
    text = str(value).strip()
    percent = text.endswith("%")
    return IntOrPercent(parse_int(text.removesuffix("%"), 0, 100 if percent else MAX_MACHINE_COUNT), percent)


def _parse_command(value: Any) -> Command:
    return tuple(map(parse_text, value) if isinstance(value, list) else shlex.split(parse_text(value)))


def parse_settings(variables: Fields, removal: DeletionPolicy) -> LifecycleSettings:
    expression = variables.get_text("openstack_select")
    path = variables.get_text("openstack_kubespray_path")
    if path and (missing := [name for name in KUBESPRAY_FILES if not (Path(path).expanduser() / name).is_file()]):
        variables.add_error(
            "openstack_kubespray_path", f"{path!r} is not a kubespray directory: it has no {missing[0]}."
        )
    return LifecycleSettings(
        surge=read_variable(variables, "openstack_max_surge", _parse_int_or_percent),
        unavailable=read_variable(variables, "openstack_max_unavailable", _parse_int_or_percent),
        control_plane=read_bool(variables, "openstack_roll_control_plane"),
        resizes_in_place=read_bool(variables, "openstack_resize_in_place"),
        replace=variables.get_texts("openstack_replace"),
        expression=expression,
        selector=compile_selector("openstack_select", expression, variables.validation_errors),
        dead=variables.get_texts("openstack_dead"),
        remove=variables.get_texts("openstack_remove"),
        removal=removal,
        kubernetes=read_bool(variables, "openstack_kubernetes"),
        kubeconfig=variables.get_text("openstack_kubeconfig"),
        drain=read_bool(variables, "openstack_drain"),
        confirm=variables.get_text("openstack_confirm"),
        drain_force=read_bool(variables, "openstack_drain_force"),
        drain_timeout=read_int(variables, "openstack_drain_timeout"),
        ready_timeout=read_int(variables, "openstack_ready_timeout"),
        detach_timeout=read_int(variables, "openstack_detach_timeout"),
        hook_timeout=read_int(variables, "openstack_hook_timeout"),
        log_directory=read_text(variables, "openstack_log_directory"),
        join_hook=variables.read_value("openstack_join_hook", _parse_command, ()),
        leave_hook=variables.read_value("openstack_leave_hook", _parse_command, ()),
        health_hook=variables.read_value("openstack_etcd_health_hook", _parse_command, ()),
        kubespray_path=path and str(Path(path).expanduser().resolve()),
        kubespray_command=read_variable(variables, "openstack_kubespray_command", _parse_command),
    )
