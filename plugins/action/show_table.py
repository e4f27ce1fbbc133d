# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ansible.utils.display import Display

from ..plugin_utils._ansible.action import ControllerAction

OPTIONS = {"table": {"type": "str", "required": True}}


class ActionModule(ControllerAction):
    def run_task(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        Display().display(self.validate_argument_spec(OPTIONS)[1]["table"] or "  The cluster has no machines yet.")
        return {"changed": False}
