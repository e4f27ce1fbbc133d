"""Runs a command of os_cluster. Each is imported on use, because Ansible compiles a collection on every run."""

from __future__ import annotations

from enum import StrEnum

from ...module_utils._module import Result
from .invocation import Invocation


class Command(StrEnum):
    PROVISION = "provision"
    INSTALL = "install"
    STATUS = "status"
    DESTROY = "destroy"
    ADOPT = "adopt"
    ROLL = "roll"
    SCALE_DOWN = "scale_down"


def run_command(command: Command, invocation: Invocation) -> Result:
    invocation.reject_limit(command)
    match command:
        case Command.PROVISION:
            from .provision import run_provision

            return run_provision(invocation)
        case Command.INSTALL:
            from .install import run_install

            return run_install(invocation)
        case Command.STATUS:
            from .status import run_status

            return run_status(invocation)
        case Command.DESTROY:
            from .destroy import run_destroy

            return run_destroy(invocation)
        case Command.ADOPT:
            from .adopt import run_adopt

            return run_adopt(invocation)
        case Command.ROLL:
            from .roll import run_roll

            return run_roll(invocation)
        case Command.SCALE_DOWN:
            from .scale_down import run_scale_down

            return run_scale_down(invocation)
