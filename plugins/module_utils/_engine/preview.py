"""Formats and serializes the changes of a plan."""

from __future__ import annotations

import re
from typing import Any

from .._kinds import Operation
from .plan import Change, Difference, Plan

DIFF_SYMBOLS = {
    Operation.CREATE: "+",
    Operation.DELETE: "-",
    Operation.UPDATE: "~",
    Operation.REPLACE: "~",
    Operation.RESIZE: "~",
    Operation.ADOPT: "~",
}
OPERATION_NOTES = {Operation.UPDATE: "in place", Operation.DRIFT: "needs replacement"}
PENDING_ID = re.compile(r"\(new \d+\)")


def format_value(value: object) -> str:
    if isinstance(value, dict):
        return format_value([f"{key}={item}" for key, item in value.items()])
    if isinstance(value, list | tuple):
        return f"[{' '.join(map(format_value, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "none" if value in (None, "") else PENDING_ID.sub("(to be created)", str(value))


def format_difference(change: Change, difference: Difference) -> str:
    if difference.field == "rule":
        return f"allow {difference.new}" if difference.new else f"no longer allow {difference.old}"
    if change.action == Operation.CREATE:
        return f"{difference.field} {format_value(difference.new)}"
    return f"{difference.field} {format_value(difference.old)} -> {format_value(difference.new)}"


def format_details(change: Change) -> str:
    differences = ", ".join(format_difference(change, difference) for difference in change.differences)
    notes = ", ".join(filter(None, (OPERATION_NOTES.get(change.action), change.note)))
    return f"{differences} ({notes})" if differences and notes else differences or notes


def format_change(change: Change) -> str:
    text = f"{change.action} {change.kind} {change.name}: {format_details(change)}".removesuffix(": ")
    return f"{text} [{change.resource_id}]" if change.resource_id not in ("", change.name) else text


def build_diff(plan: Plan) -> dict[str, str]:
    """Return the `diff` result in the `prepared` format, which Ansible prints verbatim."""
    lines = [
        f"{DIFF_SYMBOLS.get(change.action, '!')} {format_change(change)}\n"
        for change in (*plan.changes, *plan.findings)
    ]
    return {"prepared": "".join(lines)} if lines else {}


def serialize_difference(difference: Difference) -> dict[str, Any]:
    return {"field": difference.field, "old": difference.old, "new": difference.new}


def serialize_change(change: Change) -> dict[str, Any]:
    return {
        "action": change.action.value,
        "kind": change.kind.value,
        "name": change.name,
        "differences": [serialize_difference(difference) for difference in change.differences],
        "note": change.note,
        "machine": change.machine,
    }
