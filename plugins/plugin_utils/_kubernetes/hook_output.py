"""Finds the cause of a failure in a hook's output. Pure."""

from __future__ import annotations

import re

MAX_TAIL_LINES = 20
MAX_FAILURE_LENGTH = 2000
TASK_HEADING = re.compile(r"^(?:TASK|RUNNING HANDLER) \[(.*)\] \*+$", re.MULTILINE)
# One host's result, up to the next host's or the end of the task.
FAILED_RESULT = re.compile(
    r"^(?:fatal|failed): \[.*?(?=^(?:ok|changed|fatal|failed|skipping): \[|^\s*$|\Z)", re.MULTILINE | re.DOTALL
)


def describe_failure(output: str) -> str:
    """Return the last failed task of a playbook with its error, or else the last lines of `output`.

    kubespray ends its output with a table of timings, so the last lines never show its error.
    """
    parts = TASK_HEADING.split(output)
    for task_name, task_output in reversed(list(zip(parts[1::2], parts[2::2], strict=True))):
        if results := [each.strip() for each in FAILED_RESULT.findall(task_output) if "...ignoring" not in each]:
            return f"Task {task_name!r} failed.\n" + "\n".join(results)[:MAX_FAILURE_LENGTH]
    return "\n".join(output.splitlines()[-MAX_TAIL_LINES:])
