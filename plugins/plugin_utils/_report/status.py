"""Formats the result of status as text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._inventory import MASTER, NODE
from .._kubernetes.nodes import NodeStates
from .attention import Attention
from .text import format_table, list_addresses

HEADINGS = ("NAME", "ZONE", "FLAVOR", "IMAGE", "STATE", "NODE", "VERSION", "ADDRESSES", "DRIFT")


def describe_node(machine: Mapping[str, Any], nodes: NodeStates | None) -> dict[str, str | None]:
    """Return the keys `node_status` and `node_version`. Both are None without a kubeconfig, or for a bastion."""
    if nodes is None or machine["role"] not in (MASTER, NODE):
        return {"node_status": None, "node_version": None}
    status = nodes.scheduling_obstacles.get(machine["name"], "not registered") or "Ready"
    return {"node_status": status, "node_version": nodes.versions.get(machine["name"])}


def format_status(
    cluster: str, target: str, machines: Sequence[Mapping[str, Any]], attention: Sequence[Attention]
) -> str:
    rows = [
        (
            machine["name"],
            machine["availability_zone"],
            machine["flavor"],
            machine["image"],
            ", ".join(filter(None, (machine["status"], machine["stage"], machine["surplus"] and "surplus"))),
            machine["node_status"] or "",
            machine["node_version"] or "",
            " ".join(list_addresses(machine)),
            ", ".join(each["field"] for each in machine["drift"]),
        )
        for machine in machines
    ]
    filled_columns = [column for column in zip(HEADINGS, *rows, strict=True) if any(column[1:])]
    lines = [f"Status of {cluster}: {len(machines)} machines", f"  In {target}"]
    lines += format_table(list(zip(*filled_columns, strict=True)))
    lines.append("Needs attention:" if attention else "Nothing needs attention.")
    lines += [f"  {each.machine or cluster}: {each.problem.rstrip('.')}. Next: {each.command}" for each in attention]
    return "\n".join(lines)
