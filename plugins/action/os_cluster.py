# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs on the controller, in the task's own process: progress shows live, and no secret is written to a payload."""

from __future__ import annotations

import os
import time
from typing import Any

from ansible.utils.display import Display

from ..module_utils._errors import KubenodesError
from ..module_utils._fields import Fields
from ..module_utils._module import Result
from ..module_utils._options import CONNECTION, Options
from ..module_utils._secrets import defer_auth_masking
from ..plugin_utils._ansible.action import ControllerAction, set_environment
from ..plugin_utils._ansible.compat import IS_ANSIBLE_2_18
from ..plugin_utils._ansible.plain import strip_ansible_types
from ..plugin_utils._awx.survey import check_survey_names, rewrite_error_for_awx
from ..plugin_utils._cluster.provision import SCOPES
from ..plugin_utils._commands.dispatch import Command, run_command
from ..plugin_utils._commands.invocation import Invocation
from ..plugin_utils._inventory_update import loaded_source_digests, select_hosts_to_add

OPTIONS: Options = CONNECTION | {
    "command": {"type": "str", "choices": [command.value for command in Command], "default": "provision"},
    "scope": {"type": "str", "choices": list(SCOPES), "default": "cluster"},
}
MIN_PROGRESS_INTERVAL_SECONDS = 3
PROGRESS_REPEAT_INTERVAL_SECONDS = 60
display = Display()


class ProgressReporter:
    """Displays rate-limited progress lines, and aborts the run if the parent process has exited."""

    def __init__(self) -> None:
        self.parent_pid = os.getppid()
        self.last_line, self.displayed_at = "", time.monotonic()

    def __call__(self, line: str) -> None:
        if os.getppid() != self.parent_pid:
            raise KubenodesError(f"Aborted: the parent ansible-playbook process (PID {self.parent_pid}) has exited.")
        interval = PROGRESS_REPEAT_INTERVAL_SECONDS if line == self.last_line else MIN_PROGRESS_INTERVAL_SECONDS
        if line and time.monotonic() - self.displayed_at > interval:
            display.display(f"  {line}")
            self.last_line, self.displayed_at = line, time.monotonic()


class ActionModule(ControllerAction):
    def run_task(self, task_vars: dict[str, Any]) -> Result:
        arguments = self.validate_argument_spec(defer_auth_masking(OPTIONS))[1]
        options = {name: strip_ansible_types(arguments[name]) for name in self.explicit_arguments}
        return self.run_invocation(Command(arguments["command"]), self.create_invocation(options, task_vars), task_vars)

    def create_invocation(self, options: dict[str, Any], task_vars: dict[str, Any]) -> Invocation:
        variables, inventory, warnings = self.gather_variables(task_vars)
        variables.validation_errors.extend(check_survey_names(task_vars))
        _display_warnings(warnings)
        return Invocation(
            variables=variables,
            inventory=inventory,
            options=Fields.from_mapping(options, variables.validation_errors),
            check_mode=self.is_check_mode,
            export_context=lambda: self.export_context(task_vars),
            show=display.display,
            progress=ProgressReporter(),
            limit=self.read_limit(task_vars),
            earlier_role_settings=_collect_role_settings(task_vars),
            check_identities=lambda slot_by_machine: self.check_identities(task_vars, slot_by_machine),
        )

    def run_invocation(self, command: Command, invocation: Invocation, task_vars: dict[str, Any]) -> Result:
        try:
            with set_environment(self.get_task_environment()):
                result = run_command(command, invocation)
                is_read_by_plugin = invocation.compute_source_digest() in loaded_source_digests
        except KubenodesError as error:
            return report_failure(rewrite_error_for_awx(str(error), task_vars), changed=False)
        _display_warnings(result.pop("warnings"))
        if self.is_diff_mode and result["diff"] and (result["failure"] or not result["changed"]):
            display.display(result["diff"]["prepared"])  # Ansible shows a diff only for a change that succeeded
        if failure := result.pop("failure"):
            display.display(result["table"])
            return report_failure(rewrite_error_for_awx(failure, task_vars), result["changed"])
        shared = result.pop("shared", {})
        has_written = result["changed"] and not invocation.check_mode
        hosts = select_hosts_to_add(result["hosts"], shared, has_written, task_vars)
        update_task = "refresh_inventory" if is_read_by_plugin else "add_host"
        return strip_ansible_types(result | {"hosts": hosts, "inventory_update": update_task if hosts else None})  # type: ignore[no-any-return]


def _collect_role_settings(task_vars: dict[str, Any]) -> dict[str, Any]:
    """Each role registers its result as SCOPE_result."""
    results = {scope: task_vars.get(f"{scope}_result") for scope in SCOPES if scope != "cluster"}
    return {
        scope: strip_ansible_types(result["shared_settings"])
        for scope, result in results.items()
        if isinstance(result, dict) and "shared_settings" in result
    }


def _display_warnings(warnings: list[str]) -> None:
    for warning in dict.fromkeys(warnings):
        display.warning(warning)


def report_failure(message: str, changed: bool) -> Result:
    if IS_ANSIBLE_2_18:  # it shows a message only as one line of JSON
        display.display(message, color="red")
    return {"failed": True, "changed": changed, "msg": message}
