"""Compares an existing server's disks with their specs. Nothing here detaches or deletes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from .._cloud import attachments, servers, volumes
from .._cloud.client import CINDER
from .._cloud.conditions import WaitCondition
from .._cloud.references import find_matches, resolve_ref
from .._cloud.servers import Server
from .._cloud.view import View
from .._cloud.volumes import CHANGING_STATUSES, EXTEND_FAILED, KEEP, REFUSED_TYPE, REQUESTED_SIZE_KEY, Volume
from .._deletion import CONVERGING, is_kept
from .._engine.plan import Call, Change, Difference, Plan, create_call, list_differences
from .._kinds import Kind, Operation
from .._machines import Machine
from .record import Record
from .spec import ServerSpec
from .usage import add_volume_usage
from .volume_spec import NONE, ROOT, VOLUME, VolumeSpec
from .volumes import get_desired_zone

MAX_PARALLEL_MACHINES = 3


@dataclass
class VolumeChangeQueue:
    """One machine's volume changes. They run sequentially, after those of the machine's predecessors in the queue."""

    plan: Plan
    machine: str
    etcd: bool
    steps: list[str] = field(default_factory=list)

    @property
    def queue_name(self) -> str:
        return "etcd volumes" if self.etcd else "volumes"

    def add_change(
        self,
        volume: Volume,
        differences: tuple[Difference, ...],
        call: Call,
        condition: WaitCondition | None,
        note: str = "",
        needs_predecessors: bool = False,
    ) -> None:
        predecessors = self.plan.get_queue_predecessors(self.queue_name, 1 if self.etcd else MAX_PARALLEL_MACHINES)
        change = Change(Operation.UPDATE, Kind.VOLUME, volume.name, differences, note, self.machine)
        # A failure on one etcd member skips the changes of the remaining members.
        needs = [*self.steps[-1:], *(predecessors if self.etcd or needs_predecessors else ())]
        self.steps.append(
            self.plan.add_step(
                change, call, condition=condition, needs=needs, after=predecessors, quiet=not differences
            )
        )


def plan_volume_changes(
    plan: Plan, view: View, spec: ServerSpec, machine: Machine, server: Server, record: Record
) -> list[Difference]:
    """Add the in-place changes to `plan`, and return the differences that require replacing the machine."""
    queue = VolumeChangeQueue(plan, spec.name, spec.etcd)
    drift: list[Difference] = []
    for desired in spec.volumes:
        disk = record.find_disk(desired.name)
        volume = next((v for v in machine.volumes if v.purpose == desired.name and v.id in server.attached), None)
        storage = disk.storage if disk else NONE
        default_storage = disk.storage if disk else VOLUME
        if storage != (desired.storage or default_storage):
            drift.append(Difference(f"{desired.name}.storage", storage, desired.storage or VOLUME))
        if disk is None or storage != (desired.storage or storage):
            continue
        drift_differences = list_differences(mount=(disk.mount, desired.mount or disk.mount))
        # These would persist after a replacement if the volume is kept.
        persistent_differences = list_differences(
            filesystem=(disk.filesystem, disk.filesystem and (desired.filesystem or disk.filesystem))
        )
        is_missing = volume is None and storage == VOLUME and not (desired.volume or disk.volume_id)
        if is_missing and (detached := machine.find_volume(desired.name)):
            volume = _queue_attachment(queue, desired, detached, server)
        elif is_missing:
            drift_differences += (Difference("volume", "deleted", "attached"),)
        if desired.volume:
            supplied_ids = [each.id for each in find_matches(desired.volume, view.volumes)]
            drift_differences += list_differences(
                volume=(disk.volume_id, disk.volume_id if disk.volume_id in supplied_ids else desired.volume.value)
            )
        elif volume:
            persistent_differences += tuple(_reconcile_volume(queue, view, spec, desired, volume, server))
            persistent_differences += _compare_snapshot(view, desired, volume)
            drift_differences += tuple(_reconcile_delete_on_termination(queue, view, desired, volume, server))
        if (
            persistent_differences
            and volume
            and desired.name != ROOT
            and (is_kept(volume, view, CONVERGING) or desired.is_kept)
        ):
            note = "a kept volume moves to the next machine as it is"
            plan.findings.append(
                Change(Operation.ATTENTION, Kind.VOLUME, volume.name, persistent_differences, note, spec.name)
            )
            persistent_differences = ()
        drift += [prefix_difference(desired.name, each) for each in (*drift_differences, *persistent_differences)]
    if queue.steps:
        plan.append_to_queue(queue.queue_name, queue.steps[-1])
    return drift


def prefix_difference(disk_name: str, difference: Difference) -> Difference:
    return replace(difference, field=f"{disk_name}.{difference.field}")


def _compare_snapshot(view: View, desired: VolumeSpec, volume: Volume) -> tuple[Difference, ...]:
    """A snapshot that no longer exists is no drift: nothing could be built from it."""
    ids = [each.id for each in find_matches(desired.snapshot, view.snapshots)] if desired.snapshot else []
    return (
        (Difference("snapshot", volume.snapshot_id or None, ids[0]),) if ids and volume.snapshot_id not in ids else ()
    )


def _should_delete_with_server(desired: VolumeSpec, volume: Volume) -> bool:
    return not volume.kept if desired.delete_on_termination is None else desired.delete_on_termination


def _queue_attachment(queue: VolumeChangeQueue, desired: VolumeSpec, volume: Volume, server: Server) -> Volume | None:
    """Queue the attachment of a detached volume, and return it as it is afterwards. Return None if it cannot be."""
    if volume.status != "available" or not server.can_attach:
        holders = "".join(f" on server {server_id}" for server_id in volume.server_ids)
        note = (
            f"is detached, and cannot be attached while it is {volume.status}{holders} and its server {server.status}"
        )
        queue.plan.findings.append(Change(Operation.ATTENTION, Kind.VOLUME, volume.name, (), note, queue.machine))
        return None
    queue.add_change(
        volume,
        (Difference("status", "detached", "attached"),),
        create_call(attachments.attach_volume, server.id, volume.id, _should_delete_with_server(desired, volume)),
        attachments.ATTACHED,
        "then restart kubenodes-disks in the guest" if desired.mount else "",
    )
    return replace(volume, status="in-use")


def get_requested_size(volume: Volume) -> int:
    """Return the size in GiB that was last requested for `volume`, or its actual size if none is recorded."""
    stored_size = volume.metadata.get(REQUESTED_SIZE_KEY, "")
    return int(stored_size) if stored_size.isdigit() else volume.size


def _reconcile_volume(
    queue: VolumeChangeQueue, view: View, spec: ServerSpec, desired: VolumeSpec, volume: Volume, server: Server
) -> Iterator[Difference]:
    """Queue the size and type changes of `volume`, and yield the differences that cannot be changed in place."""
    if volume.status in CHANGING_STATUSES:
        queue.steps.append(queue.plan.add_wait(Kind.VOLUME, volume.name, volume.id, volumes.CHANGED, queue.steps[-1:]))
    elif volume.status != "in-use":
        queue.plan.findings.append(
            Change(Operation.ATTENTION, Kind.VOLUME, volume.name, note=f"is {volume.status}", machine=spec.name)
        )
        if volume.status == EXTEND_FAILED and desired.size > volume.size:
            yield from _reconcile_size(queue, view, desired, volume)
        return
    zone = get_desired_zone(desired, server.zone)
    if zone and volume.zone:
        yield from list_differences(zone=(volume.zone, zone.value))
    yield from list_differences(encrypted=(volume.encrypted, desired.encrypted or volume.encrypted))
    yield from _reconcile_size(queue, view, desired, volume)
    if desired.type and volume.type not in ("", desired.type.value):
        yield from _reconcile_type(queue, view, spec, desired, volume)


def _reconcile_size(queue: VolumeChangeQueue, view: View, desired: VolumeSpec, volume: Volume) -> Iterator[Difference]:
    """Queue an extension. An externally extended volume is not drift: only a size below the previous request is."""
    size, previous_request = desired.size, get_requested_size(volume)
    if size > volume.size:
        # Only an administrator can reset that status, so no other volume of the type is put at risk.
        if any((each.status, each.type) == (EXTEND_FAILED, volume.type) for each in view.filter_owned(view.volumes)):
            yield Difference("size", volume.size, f"{size} (Cinder failed to extend an attached volume of this type)")
            return
        add_volume_usage(queue.plan, volume.type, 0, size - volume.size)
        queue.add_change(
            volume,
            list_differences(size=(volume.size, size)),
            create_call(volumes.extend_volume, volume.id, size),
            volumes.CHANGED,
            needs_predecessors=True,
        )
    if size > previous_request:
        queue.add_change(
            volume, (), create_call(volumes.set_metadata, volume.id, {REQUESTED_SIZE_KEY: str(size)}), None
        )
    elif 0 < size < previous_request and size < volume.size:
        yield Difference("size", volume.size, size)


def _reconcile_type(
    queue: VolumeChangeQueue, view: View, spec: ServerSpec, desired: VolumeSpec, volume: Volume
) -> Iterator[Difference]:
    new_type = resolve_ref(queue.plan.validation_errors, "volume type", desired.type, view.volume_types)
    if new_type is None or new_type.name == volume.type:
        return
    # Only a migration can change encryption, so forbid migration for a volume that must stay encrypted.
    policy = "on-demand" if spec.allow_migration and not desired.encrypted else "never"
    request = f"{new_type.id} {policy}"
    if volume.metadata.get(REFUSED_TYPE) == request:
        hint = "" if spec.allow_migration or desired.encrypted else f"; {spec.allow_migration_origin} may help"
        yield Difference("type", volume.type, f"{new_type.name} (Cinder refused to retype it{hint})")
        return
    size = max(volume.size, desired.size)
    queue.plan.add_quota_usage(CINDER.title, **{f"volumes_{new_type.name}": 1, f"gigabytes_{new_type.name}": size})
    retype = create_call(volumes.retype_volume, volume.id, new_type.name, policy)
    queue.add_change(
        volume, list_differences(type=(volume.type, new_type.name)), retype, volumes.CHANGED, "if Cinder agrees"
    )
    queue.add_change(volume, (), create_call(volumes.record_refused_retype, volume.id, new_type.name, request), None)


def _reconcile_delete_on_termination(
    queue: VolumeChangeQueue, view: View, desired: VolumeSpec, volume: Volume, server: Server
) -> Iterator[Difference]:
    """Set Nova's flag and the volume's mark from `delete_on_termination`. On conflict the volume is kept."""
    should_delete = desired.delete_on_termination
    if should_delete is None:
        return
    differences = list_differences(delete_on_termination=(not should_delete, should_delete))
    flag_differs = server.attached.get(volume.id, should_delete) != should_delete

    def report_attention(note: str) -> None:
        queue.plan.findings.append(
            Change(Operation.ATTENTION, Kind.VOLUME, volume.name, differences, note, queue.machine)
        )

    if flag_differs and should_delete and not volume.kept:
        report_attention("it was set to false in Nova, so the volume is kept")
        return
    if flag_differs and should_delete and not view.can_change_delete_flag:
        report_attention("Nova before 2.85 cannot change it, so the volume is kept")
        return
    is_changing_flag = flag_differs and view.can_change_delete_flag
    if is_changing_flag:
        queue.add_change(
            volume, differences, create_call(servers.set_delete_flag, server.id, volume.id, should_delete), None
        )
    elif flag_differs and desired.name == ROOT:
        report_attention("Nova before 2.85 cannot change it, so the server cannot be deleted without this volume")
    elif flag_differs:
        yield from differences
    if volume.kept == should_delete:
        set_keep_mark = create_call(volumes.set_metadata, volume.id, {KEEP: str(not should_delete).lower()})
        queue.add_change(volume, () if is_changing_flag else differences, set_keep_mark, None)
