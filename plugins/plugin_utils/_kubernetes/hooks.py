"""Chooses the operator's hook or kubespray to join machines, remove them, and check the health of etcd."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from .._lifecycle.settings import Command, LifecycleSettings
from .hook_context import HookContext
from .hook_runner import PLAYBOOKS, HookCommand, HookError, HookRunner
from .kubespray import Kubespray


@dataclass(frozen=True)
class Hooks:
    settings: LifecycleSettings
    runner: HookRunner
    # Runs only with openstack_kubespray_path.
    kubespray: Kubespray

    def check_prerequisites(
        self, context: HookContext, running_versions: Collection[str], joins: bool, changes_control_plane: bool
    ) -> None:
        """Raise HookError if a run will use kubespray, and kubespray would fail or change the cluster's version."""
        joins_by_kubespray = joins and not self.settings.join_hook
        changes_control_plane &= joins_by_kubespray or not self.settings.leave_hook
        if self.settings.kubespray_path and (joins_by_kubespray or changes_control_plane):
            self.kubespray.check_settings(context, running_versions, changes_control_plane)
            self.kubespray.check_hosts(context, changes_control_plane)

    def join_hosts(self, context: HookContext) -> None:
        if self.settings.join_hook:
            self._run_hook("join", self.settings.join_hook, context)
        elif self.settings.kubespray_path:
            self.kubespray.join_hosts(context)

    def remove_hosts(self, context: HookContext) -> None:
        if self.settings.leave_hook:
            self._run_hook("leave", self.settings.leave_hook, context)
        elif self.settings.kubespray_path:
            self.kubespray.remove_hosts(context)

    def reconfigure_control_plane(self, context: HookContext) -> None:
        if self.settings.kubespray_path and not self.settings.leave_hook:
            self.kubespray.reconfigure_cluster(context)

    def check_etcd_health(self, context: HookContext) -> str:
        """Return the health error of the one etcd member in `context.target_hosts`, or an empty string."""
        try:
            hook = self.settings.health_hook or (str(PLAYBOOKS / "check_etcd_health.yml"),)
            self._run_hook("etcd health", hook, context)
        except HookError as error:
            return error.one_line
        return ""

    def _run_hook(self, name: str, hook: Command, context: HookContext) -> None:
        is_playbook = hook[0].endswith((".yml", ".yaml"))
        command = HookCommand(name, ["ansible-playbook"], hook) if is_playbook else HookCommand(name, hook)
        self.runner.run_hook(command, context)
