"""Plans the deletion of a machine's server and volumes."""

from __future__ import annotations

from collections.abc import Iterable

from .._cloud import servers, volumes
from .._cloud.servers import Server
from .._cloud.view import View
from .._cloud.volumes import CREATING_STATUSES, Volume
from .._deletion import DeletionPolicy, Verdict, decide_deletion
from .._duplicates import list_conflicts
from .._engine.plan import Change, Plan, create_batched_call, create_call
from .._errors import format_names
from .._kinds import Kind, Operation
from .._machines import Machine
from .attachments import plan_stale_attachment_removal
from .record import Record
from .usage import add_server_usage, add_volume_usage
from .volume_spec import LOCAL, ROOT

VOLUME_DELETE_BATCH_SIZE = 20


def plan_server_removal(
    plan: Plan, view: View, machine: Machine, policy: DeletionPolicy, needs: Iterable[str] = ()
) -> list[str] | None:
    """Return the steps that delete the servers and then the volumes, or None if a server cannot be deleted."""
    if errors := list_server_blockers(view, machine, policy):
        plan.deferred_errors += errors
        return None
    server_steps = [_plan_server_deletion(plan, view, machine, server, policy, needs) for server in machine.servers]
    mounts = {disk.name: disk.mount for server in machine.servers for disk in Record.from_server(server).disks}
    volume_steps = [
        step
        for volume in machine.volumes
        for step in plan_volume_removal(plan, view, volume, policy, server_steps, mounts.get(volume.purpose, ""))
    ]
    return [*server_steps, *volume_steps]


def list_server_blockers(view: View, machine: Machine, policy: DeletionPolicy) -> list[str]:
    """Return an error for each reason why the servers of `machine` cannot be deleted without data loss."""
    errors = list_conflicts(view, machine)
    for server in machine.servers:
        prefix = f"Cannot delete server {server.name} ({server.id}):"
        if not (decision := decide_deletion(server, view, policy)).is_allowed:
            errors.append(f"{prefix} {decision.reason}")
        elif not view.can_change_delete_flag:
            detachable_ids = {volume.id for volume in machine.volumes if volume.purpose != ROOT}
            if volume_ids := set(_list_volume_ids_to_protect(view, machine, server, policy)) - detachable_ids:
                errors.append(
                    f"{prefix} Nova would delete volume {format_names(volume_ids)} with it, which is kept or not owned"
                    " by this cluster. Before microversion 2.85 delete_on_termination cannot be changed, so detach it"
                    " first."
                )
    return errors


def _list_volume_ids_to_protect(view: View, machine: Machine, server: Server, policy: DeletionPolicy) -> list[str]:
    """Return the volumes that Nova would delete with `server`, although they have to be retained."""
    if server.is_deleting:  # It still lists the volumes that Cinder has deleted.
        return []
    flagged_ids = {volume_id for volume_id, is_flagged in server.attached.items() if is_flagged}
    retained_ids = {volume.id for volume in _list_retained_volumes(view, machine, server, policy)}
    # A failed build also leaves the IDs of deleted volumes.
    foreign_ids = flagged_ids - {volume.id for volume in machine.volumes} if server.launched else set()
    kept_names = () if policy.delete_kept else policy.kept_purposes.get(machine.name, ())
    deletable_ids = {disk.volume_id for disk in Record.from_server(server).disks if disk.name not in kept_names}
    return sorted((flagged_ids & retained_ids) | (foreign_ids - deletable_ids))


def _list_retained_volumes(view: View, machine: Machine, server: Server, policy: DeletionPolicy) -> list[Volume]:
    return [
        volume
        for volume in machine.volumes
        if decide_deletion(volume, view, policy, {server.id}).verdict is Verdict.RETAIN
    ]


def _plan_server_deletion(
    plan: Plan, view: View, machine: Machine, server: Server, policy: DeletionPolicy, needs: Iterable[str]
) -> str:
    prerequisites = list(needs)
    if server.status == "BUILD":
        prerequisites.append(plan.add_wait(Kind.SERVER, server.name, server.id, servers.BUILT))
    # Nova's delete_on_termination flag and the variables end with the server, so store retention in the volume's mark.
    for volume in _list_retained_volumes(view, machine, server, policy):
        if not volume.kept:
            change = Change(Operation.UPDATE, Kind.VOLUME, volume.name, note="mark it as kept", machine=machine.name)
            prerequisites.append(
                plan.add_step(change, create_call(volumes.set_metadata, volume.id, {volumes.KEEP: "true"}))
            )
    protected_ids = _list_volume_ids_to_protect(view, machine, server, policy)
    prerequisites += [_plan_volume_protection(plan, view, server, each, prerequisites) for each in protected_ids]
    record = Record.from_server(server)
    # Cinder refuses Nova's request to delete a blocked volume, such as one with snapshots.
    surviving_ids = {v.id for v in machine.volumes if not decide_deletion(v, view, policy, {server.id}).is_allowed}
    surviving_ids.update(protected_ids)
    cascade_ids = tuple(
        volume_id
        for volume_id, is_flagged in server.attached.items()
        if is_flagged and volume_id not in surviving_ids and server.launched and not server.is_deleting
    )
    notes = ["it never started"] if server.failed_to_launch else []
    notes += [
        f"with local disk {disk.name} at {disk.mount}" for disk in record.disks if disk.storage == LOCAL and disk.mount
    ]
    add_server_usage(plan, -1, server.vcpus, server.ram)
    step = plan.add_step(
        Change(
            Operation.DELETE,
            Kind.SERVER,
            server.name,
            note=", ".join(notes),
            machine=machine.name,
            resource_id=server.id,
        ),
        create_call(servers.delete_server, server.id, policy.force, cascade_ids),
        condition=servers.PURGED if policy.force else servers.DELETED,
        needs=prerequisites,
    )
    for disk in record.disks:
        if disk.volume_id in cascade_ids:
            note = "supplied with delete_on_termination=true"
            name = f"{disk.name} of {server.name}"
            plan.add_change(
                Change(Operation.DELETE, Kind.VOLUME, name, note=note, machine=machine.name, resource_id=disk.volume_id)
            )
    return step


def _plan_volume_protection(plan: Plan, view: View, server: Server, volume_id: str, needs: Iterable[str]) -> str:
    """Prevent Nova from deleting `volume_id` with `server`: clear delete_on_termination, or else detach it."""
    if view.can_change_delete_flag:
        change = Change(
            Operation.UPDATE, Kind.SERVER, server.name, note=f"preserve volume {volume_id}", machine=server.name
        )
        return plan.add_step(change, create_call(servers.set_delete_flag, server.id, volume_id, False), needs=needs)
    change = Change(
        Operation.UPDATE, Kind.SERVER, server.name, note=f"detach kept volume {volume_id}", machine=server.name
    )
    return plan.add_step(
        change, create_call(servers.detach_volume, server.id, volume_id), condition=servers.DETACHED, needs=needs
    )


def plan_volume_removal(
    plan: Plan, view: View, volume: Volume, policy: DeletionPolicy, needs: Iterable[str] = (), mount: str = ""
) -> list[str]:
    """Return the step that deletes `volume`. If the policy forbids that, report why and return no step."""
    machine_name = volume.mark.machine if volume.mark else ""
    decision = decide_deletion(volume, view, policy, plan.deleted_ids)
    if decision.verdict is Verdict.RETAIN:
        plan.findings.append(Change(Operation.KEPT, Kind.VOLUME, volume.name, note=volume.id, machine=machine_name))
    elif decision.verdict is Verdict.BLOCKED:
        plan.deferred_errors.append(f"Cannot delete volume {volume.name} ({volume.id}): {decision.reason}")
    if not decision.is_allowed:
        return []
    needs = [*needs, *plan_stale_attachment_removal(plan, view, volume)]
    if volume.status in CREATING_STATUSES:
        needs = [plan.add_wait(Kind.VOLUME, volume.name, volume.id, volumes.CREATED, needs)]
    add_volume_usage(plan, volume.type, -1, -volume.size)
    note = describe_disk(volume.size, "/" if volume.purpose == ROOT else mount)
    change = Change(Operation.DELETE, Kind.VOLUME, volume.name, note=note, machine=machine_name, resource_id=volume.id)
    return [
        plan.add_step(
            change,
            create_batched_call(volumes.delete_volumes, volume.id, VOLUME_DELETE_BATCH_SIZE),
            condition=volumes.DELETED,
            needs=needs,
        )
    ]


def describe_disk(size_gib: int, mount: str) -> str:
    return f"{size_gib} GiB at {mount}" if mount else f"{size_gib} GiB, no known mount"
