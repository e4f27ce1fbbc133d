"""An action plugin that returns result.json in the working directory as the task's result."""

import json
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Any:
        return json.loads(Path("result.json").read_text()) | self._task.args
