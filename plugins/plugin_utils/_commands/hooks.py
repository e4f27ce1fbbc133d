"""Sets up the hooks of one install, roll or scale_down."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...module_utils._engine.converge import Run
from .._install.cloud_variables import build_cloud_variables, build_credential_templates
from .._kubernetes.hook_runner import HookRunner
from .._kubernetes.hooks import Hooks
from .._kubernetes.kubespray import Kubespray
from .._lifecycle.settings import LifecycleSettings
from .._variables.access import parse_access
from .invocation import Invocation


@contextmanager
def open_hooks(invocation: Invocation, run: Run, settings: LifecycleSettings) -> Iterator[Hooks]:
    with tempfile.TemporaryDirectory() as temp_directory:
        runner = HookRunner(
            parse_access(invocation.variables),
            invocation.export_context,
            lambda view: (build_cloud_variables(view, run.cloud), build_credential_templates(view)),
            Path(temp_directory),
            Path(settings.log_directory).expanduser().absolute() / run.cloud.cluster,
            settings.hook_timeout,
            run.report_progress,
        )
        yield Hooks(settings, runner, Kubespray(settings, runner))
