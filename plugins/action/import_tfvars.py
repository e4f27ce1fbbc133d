# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs on the controller, which has the files and the variable parser that validates the result."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..module_utils._errors import KubenodesError
from ..plugin_utils._ansible.action import ControllerAction
from ..plugin_utils._tfvars.files import import_file

OPTIONS = {
    "tfvars_file": {"type": "path", "required": True},
    "tfvars_dest": {"type": "path", "required": True},
    "tfvars_overwrite": {"type": "bool", "default": False},
}


class ActionModule(ControllerAction):
    def run_task(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        arguments = self.validate_argument_spec(OPTIONS)[1]
        source, destination = Path(arguments["tfvars_file"]), Path(arguments["tfvars_dest"])
        try:
            result = import_file(source, destination, arguments["tfvars_overwrite"], self.is_check_mode)
        except KubenodesError as error:
            return {"failed": True, "changed": False, "msg": str(error)}
        for note in result["notes"]:
            Display().warning(note)
        if not self.is_diff_mode:  # the old file may hold secrets
            result.pop("diff", None)
        return result
