"""The base class of the action plugins, which wraps the private attributes of ActionBase."""

from __future__ import annotations

import atexit
import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ansible.plugins.action import ActionBase

from ...module_utils._fields import Fields
from ...module_utils._module import Result
from .._lifecycle.limit import Limit
from .._variables.layers import InventoryVariables
from .limit import read_limit
from .plain import strip_ansible_types
from .variables import OVERRIDES_VARIABLE, VariableCollector
from .vars_files import VarsFiles, list_source_directories

if TYPE_CHECKING:
    from .._kubernetes.ansible_context import AnsibleContext

# Garbage collection over the SDK's objects would delay the exit of ansible-playbook by 0.1 s.
atexit.register(gc.freeze)


class ControllerAction(ActionBase):  # type: ignore[misc]
    """An action that runs on the controller, in the task's worker process."""

    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        # The worker exits after the task. Garbage collection over the SDK's objects would cost it 0.1 s.
        gc.freeze()
        return self.run_task(task_vars or {})

    def run_task(self, task_vars: dict[str, Any]) -> Result:
        raise NotImplementedError

    @property
    def is_check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def is_diff_mode(self) -> bool:
        return bool(self._task.diff)

    @property
    def explicit_arguments(self) -> dict[str, Any]:
        """The task's arguments, without defaults."""
        return dict(strip_ansible_types(self._task.args))

    @property
    def _inventory(self) -> Any:
        return self._task.get_variable_manager()._inventory

    def _get_task_variables(self, host: Any) -> dict[str, Any]:
        return dict(self._task.get_variable_manager().get_vars(play=self._task.get_play(), host=host, task=self._task))

    def _open_vars_files(self, task_vars: Mapping[str, Any]) -> VarsFiles:
        sources = [*self._inventory._sources, task_vars["playbook_dir"]]
        return VarsFiles(self._loader, list_source_directories(sources))

    def gather_variables(self, task_vars: Mapping[str, Any]) -> tuple[Fields, InventoryVariables, list[str]]:
        # With --limit, a play runs on the first host that it selects, whose own variables are not the cluster's.
        if task_vars.get("ansible_limit") and self._task.run_once and task_vars["inventory_hostname"] != "localhost":
            overridden_names = task_vars.get(OVERRIDES_VARIABLE, [])
            overrides = {name: task_vars[name] for name in overridden_names} | {OVERRIDES_VARIABLE: overridden_names}
            task_vars = self._get_task_variables(self._inventory.localhost) | overrides
        files = self._open_vars_files(task_vars)
        collector = VariableCollector(self._inventory, files, task_vars, self._get_task_variables)
        return collector.collect_variables()

    def read_limit(self, task_vars: Mapping[str, Any]) -> Limit:
        return read_limit(self._inventory, strip_ansible_types(task_vars.get("ansible_limit") or ""))

    def check_identities(self, task_vars: Mapping[str, Any], slot_by_machine: Mapping[str, str]) -> list[str]:
        from .slot_check import check_slot_identities  # Imported lazily: only a roll needs it.

        return check_slot_identities(self._inventory, self._open_vars_files(task_vars), slot_by_machine)

    def export_context(self, task_vars: Mapping[str, Any]) -> AnsibleContext:
        from .export import export_context  # Imported lazily: most runs have no hook.

        files = self._open_vars_files(task_vars)
        return export_context(self._task.get_variable_manager(), files, self._play_context)

    def get_task_environment(self) -> dict[str, str]:
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        return {strip_ansible_types(name): strip_ansible_types(str(value)) for name, value in environment.items()}


@contextmanager
def set_environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set `variables` temporarily. The items of a loop share one process, and none may inherit another's cloud."""
    original = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(original)
