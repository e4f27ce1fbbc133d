"""Implements the roll command of os_cluster."""

from __future__ import annotations

from ...module_utils._module import Result
from .._lifecycle.roll import schedule_roll
from .invocation import Invocation
from .lifecycle import run_lifecycle_command


def run_roll(invocation: Invocation) -> Result:
    # Only a roll that deletes data needs openstack_confirm, but another cluster's name is always an error.
    if "openstack_confirm" in invocation.variables:
        invocation.check_confirmation(invocation.variables.get_text("openstack_cluster_name"))
    return run_lifecycle_command(invocation, schedule_roll, will_build=True)
