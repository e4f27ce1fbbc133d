"""Formats the plan and the table of machines as text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...module_utils._cloud.catalog import UUID
from ...module_utils._engine.plan import Change, Plan
from ...module_utils._engine.preview import format_details, serialize_difference
from ...module_utils._engine.quota import QuotaRequirement
from ...module_utils._inventory import Host, describe_host, get_slot_sort_key
from ...module_utils._kinds import Kind, Operation

CONVERGE_LABELS = {
    Operation.CREATE: "to create",
    Operation.UPDATE: "to change in place",
    Operation.DRIFT: "drifted",
    Operation.SURPLUS: "surplus",
}
STEP_OPERATIONS = (Operation.REPLACE, Operation.RESIZE)
MAX_GROUPED_ROWS = 40
MAX_MACHINE_ROWS = 60
MAX_DETAILS_LENGTH = 110
# Omitted from grouped rows, because they differ for each machine. `--diff` shows them.
PER_MACHINE_FIELDS = ("tags", "zone")


def format_table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def count_changes(plan: Plan) -> dict[str, int]:
    """Return the result's `summary`: the number of changes of each operation, and of machines with each finding."""
    changes = Counter(change.action for change in plan.changes)
    counts = {each.value: changes[each] for each in (Operation.CREATE, Operation.UPDATE, Operation.DELETE)}
    for operation in (Operation.DRIFT, Operation.SURPLUS):
        counts[operation.value] = len({finding.machine for finding in plan.findings if finding.action == operation})
    return counts | {each.value: changes[each] for each in (*STEP_OPERATIONS, Operation.ADOPT) if changes[each]}


def _format_heading(cluster: str, plan: Plan) -> str:
    """Format the counts of changes. Zero counts are shown unless the plan adopts, rolls or only deletes."""
    counts = Counter(count_changes(plan))
    only_deletes = counts[Operation.DELETE] and not (counts[Operation.CREATE] or counts[Operation.UPDATE])
    shows_zeros = not (only_deletes or any(counts[each] for each in (Operation.ADOPT, *STEP_OPERATIONS)))
    parts = [
        f"{counts[each]} to {each}" for each in (Operation.ADOPT, *STEP_OPERATIONS, Operation.DELETE) if counts[each]
    ]
    parts += [f"{counts[each]} {label}" for each, label in CONVERGE_LABELS.items() if counts[each] or shows_zeros]
    return f"Plan for {cluster}: {', '.join(parts)}"


def format_plan(cluster: str, target: str, plan: Plan, quota_requirements: Iterable[QuotaRequirement]) -> str:
    lines = [_format_heading(cluster, plan), f"  In {target}", *_format_quota_lines(quota_requirements)]
    lines += [f"  {note}" for note in plan.notes]
    groups: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    single_rows = []
    for change in (*plan.changes, *plan.findings):
        # A roll's steps and volume deletions are never grouped or truncated.
        if change.action in STEP_OPERATIONS or (change.action, change.kind) == (Operation.DELETE, Kind.VOLUME):
            single_rows.append((change.action, change.kind, change.name, change.note))
        else:
            groups[change.action, change.kind, _format_shared_details(change)].append(change.name)
    grouped_rows = [
        (
            action,
            f"{len(names)} {kind}s" if len(names) > 1 and kind != Kind.RULES else kind,
            _format_name_range(names),
            _truncate_details(details),
        )
        for (action, kind, details), names in groups.items()
    ]
    lines += format_table(
        [*sorted(single_rows, key=lambda row: row[0] not in STEP_OPERATIONS), *grouped_rows[:MAX_GROUPED_ROWS]]
    )
    if len(grouped_rows) > MAX_GROUPED_ROWS:
        lines.append(f"  ... and {len(grouped_rows) - MAX_GROUPED_ROWS} more rows, which --diff shows")
    return "\n".join([*lines, *(f"  Blocked: {error}" for error in dict.fromkeys(plan.deferred_errors))])


def _format_quota_lines(quota_requirements: Iterable[QuotaRequirement]) -> list[str]:
    by_service = defaultdict(list)
    for requirement in quota_requirements:
        if requirement.free is not None or not requirement.resource.startswith(("volumes_", "gigabytes_")):
            suffix = "" if requirement.free is None else f" of {requirement.free} free"
            by_service[requirement.service].append(f"{requirement.needed} {requirement.resource}{suffix}")
    return [f"  Needs of {service}: {', '.join(parts)}" for service, parts in by_service.items()]


def _format_shared_details(change: Change) -> str:
    details = tuple(
        each for each in change.differences if each.field not in PER_MACHINE_FIELDS or change.action == Operation.DRIFT
    )
    # Abbreviate each UUID to its first 8 characters.
    return UUID.sub(lambda match: match[0][:8], format_details(replace(change, differences=details)))


def _format_name_range(names: list[str]) -> str:
    first, last = names[0].split("-"), names[-1].split("-")
    common_prefix_length = next((index for index, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), 0)
    return names[0] if len(names) == 1 else f"{names[0]} ... {'-'.join(last[max(0, common_prefix_length - 1) :])}"


def _truncate_details(text: str) -> str:
    return text if len(text) <= MAX_DETAILS_LENGTH else text[: MAX_DETAILS_LENGTH - 3] + "..."


def build_machine_entries(hosts: Iterable[Host], findings: Iterable[Change]) -> list[dict[str, Any]]:
    drift: dict[str, list[dict[str, Any]]] = defaultdict(list)
    surplus = set()
    for finding in findings:
        if finding.action == Operation.DRIFT:
            drift[finding.machine] += [serialize_difference(each) for each in finding.differences]
        elif finding.action == Operation.SURPLUS:
            surplus.add(finding.machine)
    ordered = sorted(hosts, key=lambda host: get_slot_sort_key(host.machine.mark.group, host.machine.mark.slot))
    return [describe_host(host) | {"drift": drift[host.name], "surplus": host.name in surplus} for host in ordered]


def format_disk(disk: Mapping[str, Any]) -> str:
    if "size" not in disk:
        return f"{disk['name']} {disk['storage']}"
    suffix = " encrypted" if disk["encrypted"] else ""
    return f"{disk['name']} {disk['size']} GiB {disk['type']}{suffix}"


def list_addresses(machine: Mapping[str, Any]) -> list[str]:
    return [machine[key] for key in ("ip", "ip6", "floating_ip") if machine[key]]


def list_remarks(machine: Mapping[str, Any]) -> list[str]:
    drifted = [f"drift: {', '.join(each['field'] for each in machine['drift'])}"] if machine["drift"] else []
    status = machine["status"] if machine["status"] != "ACTIVE" else ""
    surplus = "surplus" if machine["surplus"] else ""
    return list(filter(None, (status, machine["stage"], surplus, *drifted)))


def format_machines(machines: Sequence[Mapping[str, Any]], exposure_lines: Sequence[str]) -> str:
    rows = [
        (
            machine["name"],
            machine["availability_zone"],
            " ".join(list_addresses(machine)),
            ", ".join(map(format_disk, machine["volumes"])),
            "; ".join(list_remarks(machine)),
        )
        for machine in machines[:MAX_MACHINE_ROWS]
    ]
    lines = format_table([("NAME", "ZONE", "ADDRESSES", "VOLUMES", ""), *rows])
    if len(machines) > len(rows):
        lines.append(f"  ... and {len(machines) - len(rows)} more. Set openstack_report for a page with all of them.")
    return "\n".join([*lines, *exposure_lines])
