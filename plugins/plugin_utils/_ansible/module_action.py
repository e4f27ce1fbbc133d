"""Runs a module's code in the task's worker process, when a separate process would behave identically."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any, ClassVar

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.errors import UnsupportedError

from ...module_utils._errors import ValidationError
from ...module_utils._fields import Fields
from ...module_utils._module import Result, build_module_result
from ...module_utils._options import Options
from ...module_utils._secrets import defer_auth_masking
from .._option_errors import list_option_errors
from .._option_hints import Hints
from .action import ControllerAction, set_environment
from .octal import check_octal_numbers
from .plain import strip_ansible_types


class ModuleAction(ControllerAction):
    """Avoids the cost of packaging, starting and importing a module, about 1 s per task."""

    _requires_connection = True
    _supports_async = True
    options: ClassVar[Options]
    option_hints: ClassVar[Hints] = {}
    module_function: ClassVar[Callable[[Fields, bool], Result]]

    def run_task(self, task_vars: dict[str, Any]) -> Result:
        arguments = self.explicit_arguments
        errors = check_octal_numbers(self._loader, [self._task.action])
        if errors := [*errors, *list_option_errors(arguments, self.options, self.option_hints)]:
            # Validation also makes Ansible mask the `no_log` values.
            self._validate_arguments(arguments)
            return _build_refusal(errors)
        environment = self.get_task_environment()
        # Other variables, such as PYTHONPATH, take effect only when a process starts.
        if not (self._can_run_in_process(task_vars) and all(name.startswith("OS_") for name in environment)):
            return self._run_as_module(task_vars)
        with set_environment(environment), chdir(self._loader.get_basedir()):
            parameters, errors = self._validate_arguments(arguments)
            if errors:
                return _build_refusal(errors)
            result = build_module_result(type(self).module_function, parameters, self.is_check_mode)
        return strip_ansible_types(result)  # type: ignore[no-any-return]

    def _validate_arguments(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
        validation = ArgumentSpecValidator(defer_auth_masking(self.options)).validate(arguments)
        # Only AnsibleModule adds the first half of this error's sentence.
        errors = [
            f"Unsupported parameters: {error.msg}" if isinstance(error, UnsupportedError) else error.msg
            for error in validation.errors.errors
        ]
        return validation.validated_parameters, errors

    def _can_run_in_process(self, task_vars: dict[str, Any]) -> bool:
        if self._connection.transport != "local" or self._connection.become or self._task.async_val:
            return False
        delegate = self._task.delegate_to
        host_vars = task_vars["ansible_delegated_vars"][delegate] if delegate else task_vars
        target_python = Path(self._templar.template(host_vars.get("ansible_python_interpreter", "")))
        controller_python = Path(sys.executable)
        # The parent directory distinguishes virtual environments that link to the same interpreter.
        return (
            target_python.parent == controller_python.parent and target_python.resolve() == controller_python.resolve()
        )

    def _run_as_module(self, task_vars: dict[str, Any]) -> Result:
        # Pass a copy: Ansible adds its `_ansible_*` keys, which a retry would report as unknown options.
        result: Result = self._execute_module(
            module_args=dict(self._task.args), task_vars=task_vars, wrap_async=self._task.async_val
        )
        if not self._task.async_val:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        return result


def _build_refusal(errors: list[str]) -> Result:
    return {"failed": True, "changed": False, "msg": str(ValidationError(errors))}
