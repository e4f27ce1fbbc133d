"""Implements the scale_down command of os_cluster."""

from __future__ import annotations

from ...module_utils._module import Result
from .._lifecycle.scale_down import schedule_scale_down
from .invocation import Invocation
from .lifecycle import run_lifecycle_command


def run_scale_down(invocation: Invocation) -> Result:
    invocation.check_confirmation(invocation.variables.get_text("openstack_cluster_name"))
    return run_lifecycle_command(invocation, schedule_scale_down, will_build=False)
