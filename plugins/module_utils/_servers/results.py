"""Builds the results of os_boot_volume_server from the state after the writes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from .._cloud import volumes
from .._engine.converge import Outcome
from .._engine.plan import Change, Step, resolve_pending_ids
from .._engine.preview import format_change, serialize_difference
from .._kinds import Kind
from .._machines import Machine
from .describe import describe_server, list_current_devices
from .volume_changes import prefix_difference


def omit_deleted_servers(outcome: Outcome) -> Outcome:
    deleted_ids = {id_ for id_, step in outcome.plan.deletion_steps.items() if step in outcome.applied.ids}
    servers = tuple(server for server in outcome.view.servers if server.id not in deleted_ids)
    return replace(outcome, view=replace(outcome.view, servers=servers))


def apply_final_findings(outcome: Outcome, final_findings: Iterable[Change]) -> Outcome:
    """Return `outcome` with the differences that remain after the writes, and without the retypes that were refused."""
    remaining = {format_change(finding): finding for finding in final_findings if finding.differences}
    initial = {format_change(finding): finding for finding in outcome.plan.findings}
    findings = {text: each for text, each in initial.items() if text in remaining or not each.differences} | remaining
    refused_types = {v.id: v.type for v in outcome.view.volumes if volumes.REFUSED_TYPE in v.metadata}

    def has_changed_nothing(step: Step) -> bool:
        if step.call and step.call.function is volumes.retype_volume:
            volume_id, type_name, _ = step.call.arguments
            return bool(refused_types.get(volume_id, type_name) != type_name)
        return step.call is not None and step.call.function is volumes.record_refused_retype

    steps = [step for step in outcome.plan.steps if not has_changed_nothing(step)]
    plan = replace(outcome.plan, steps=steps, findings=list(findings.values()))
    return replace(outcome, plan=plan, changed=outcome.changed and plan.writes)


def build_server_result(outcome: Outcome, name: str, machine: Machine, findings: Sequence[Change]) -> dict[str, Any]:
    """`findings` are those of the server `name`."""
    request = outcome.plan.server_requests.get(name)
    devices = resolve_pending_ids(request.devices, outcome.applied.ids) if request else list_current_devices(machine)
    purposes = {volume.name: volume.purpose for volume in machine.volumes}
    drift = [
        prefix_difference(purposes.get(finding.name, finding.name), each) if finding.kind == Kind.VOLUME else each
        for finding in findings
        for each in finding.differences
    ]
    return describe_server(machine) | {
        "name": name,
        "block_device_mapping": [device.to_json() for device in devices],
        "drift": [serialize_difference(each) for each in drift],
    }
