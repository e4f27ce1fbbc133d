"""Compares the volumes that the operator supplied for an existing server. Only their attachment is ours to change."""

from __future__ import annotations

from .._cloud import servers
from .._cloud.references import resolve_ref
from .._cloud.servers import Server
from .._cloud.view import View
from .._cloud.volumes import Volume
from .._engine.plan import Change, Difference, Plan, create_call, list_differences
from .._kinds import Kind, Operation
from .record import Record
from .spec import ServerSpec
from .volume_changes import prefix_difference
from .volume_spec import VolumeSpec
from .volumes import get_desired_zone


def plan_supplied_volume_changes(plan: Plan, view: View, spec: ServerSpec, server: Server, record: Record) -> None:
    for desired in spec.volumes:
        disk = record.find_disk(desired.name)
        volume = next((v for v in view.volumes if v.id == disk.volume_id), None) if disk and disk.volume_id else None
        if volume is None:
            continue
        differences = _compare_volume(plan, view, desired, volume, server)
        is_flagged = server.attached.get(volume.id)
        if is_flagged is None:
            differences += (Difference("volume", "detached", "attached"),)
        elif desired.delete_on_termination not in (None, is_flagged):
            flag_difference = Difference("delete_on_termination", is_flagged, not is_flagged)
            # On conflict the volume is kept, so the flag is only ever cleared.
            if is_flagged and view.can_change_delete_flag:
                change = Change(Operation.UPDATE, Kind.VOLUME, volume.name, (flag_difference,), machine=spec.name)
                plan.add_step(change, create_call(servers.set_delete_flag, server.id, volume.id, False))
            else:
                differences += (flag_difference,)
        if differences:
            prefixed = tuple(prefix_difference(desired.name, each) for each in differences)
            note = f"supplied volume {volume.id} is never changed"
            plan.findings.append(Change(Operation.ATTENTION, Kind.SERVER, spec.name, prefixed, note, spec.name))


def _compare_volume(
    plan: Plan, view: View, desired: VolumeSpec, volume: Volume, server: Server
) -> tuple[Difference, ...]:
    volume_type = resolve_ref(plan.validation_errors, "volume type", desired.type, view.volume_types)
    zone = get_desired_zone(desired, server.zone)
    return list_differences(
        size=(volume.size, desired.size or volume.size),
        type=(volume.type, volume_type.name if volume_type and volume.type else volume.type),
        zone=(volume.zone, zone.value if zone and volume.zone else volume.zone),
        encrypted=(volume.encrypted, desired.encrypted or volume.encrypted),
        snapshot=(None, desired.snapshot and desired.snapshot.value),
    )
