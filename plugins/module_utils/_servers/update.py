"""Compares an existing server with its spec: changes what can change in place, and reports the rest as drift."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from .._cloud import servers, volumes
from .._cloud.references import find_matches, list_usable_images
from .._cloud.servers import Server
from .._cloud.view import View
from .._deletion import CONVERGING
from .._duplicates import list_conflicts, list_unused_volume_duplicates
from .._engine.plan import Call, Change, Difference, Plan, create_call, list_differences
from .._kinds import Kind, Operation
from .._machines import Machine
from .hints import compute_hints_digest
from .record import RECORD_KEY_PREFIX, Record, build_server_metadata, compute_guest_digest
from .removal import plan_volume_removal
from .spec import BYTE_ORDER_MARK, ServerSpec
from .volume_changes import plan_volume_changes


def plan_update(plan: Plan, view: View, spec: ServerSpec, machine: Machine, server: Server, wait: bool) -> None:
    if conflicts := list_conflicts(view, machine):
        plan.deferred_errors += conflicts
        return
    for duplicate in machine.servers[1:]:
        note = f"{duplicate.id} is a duplicate that never started. Delete it"
        plan.findings.append(Change(Operation.ATTENTION, Kind.SERVER, spec.name, note=note, machine=spec.name))
    for volume in list_unused_volume_duplicates(view, machine):
        plan_volume_removal(plan, view, volume, CONVERGING)
    is_building = server.status == "BUILD"
    boot_steps = [plan.add_wait(Kind.SERVER, spec.name, server.id, servers.ACTIVE)] if is_building and wait else []
    for volume in machine.volumes:
        if volume.is_marked_unused and volume.id in server.attached:
            change = Change(Operation.UPDATE, Kind.VOLUME, volume.name, note="mark it as used", machine=spec.name)
            plan.add_step(change, create_call(volumes.mark_volume_used, volume.id), needs=boot_steps)
    if is_building:
        return
    if server.locked:
        note = "is locked, so its metadata and tags are not updated"
        plan.findings.append(Change(Operation.ATTENTION, Kind.SERVER, spec.name, note=note, machine=spec.name))
    if server.status != "ACTIVE":
        note = f"is {server.status}: {server.fault}" if server.fault else f"is {server.status}"
        plan.findings.append(Change(Operation.ATTENTION, Kind.SERVER, spec.name, note=note, machine=spec.name))
    record = Record.from_server(server)
    drift = (
        *_detect_drift(plan, view, spec, server, record),
        *plan_volume_changes(plan, view, spec, machine, server, record),
    )
    if drift:
        plan.findings.append(Change(Operation.DRIFT, Kind.SERVER, spec.name, drift, machine=spec.name))
    _plan_label_update(plan, view, spec, server, record)


def _detect_drift(plan: Plan, view: View, spec: ServerSpec, server: Server, record: Record) -> Iterator[Difference]:
    if spec.flavor and server.flavor not in ("", spec.flavor.value):
        if flavors := find_matches(spec.flavor, view.flavors):
            yield from list_differences(flavor=(server.flavor, flavors[0].name))
        else:
            plan.warnings.append(f"{spec.flavor} matches no flavor in this cloud. Existing machines do not need it.")
    if spec.image and spec.image.value != record.image_id and not (spec.root.volume or spec.root.snapshot):
        images = list_usable_images(spec.image, view.images, spec.image_newest)
        if not images:
            plan.warnings.append(
                f"{spec.image} matches no active image in this cloud. Existing machines do not need it."
            )
        elif record.image_id not in {image.id for image in images}:
            yield Difference("image", record.image_id, f"{images[0].name} ({images[0].id})")
    if spec.zone and server.zone:
        yield from list_differences(zone=(server.zone, spec.zone.value))
    if spec.user_data is not None and not _has_same_user_data(spec, record):
        yield Difference("user_data", "as built", "changed")
    if spec.scheduler_hints is not None and compute_hints_digest(spec.scheduler_hints) != record.hints:
        yield Difference("scheduler_hints", "as built", "changed")
    # A cloud can force a config drive on every server, so having one is never drift.
    if spec.config_drive and server.has_config_drive is False:
        yield Difference("config_drive", False, True)


def _has_same_user_data(spec: ServerSpec, record: Record) -> bool:
    """The digests that release 0.2 stored include a byte order mark."""
    with_mark = replace(spec, user_data=f"{BYTE_ORDER_MARK}{spec.user_data}")
    return record.guest == compute_guest_digest(spec) or record.guest == compute_guest_digest(with_mark)


def _plan_label_update(plan: Plan, view: View, spec: ServerSpec, server: Server, current_record: Record) -> None:
    desired_record = current_record.apply_spec(spec)
    desired_metadata = build_server_metadata(view.cluster, spec, desired_record)
    metadata = {key: value for key, value in desired_metadata.items() if server.metadata.get(key) != value}
    removed_keys = tuple(
        key
        for key in current_record.metadata_keys
        if key not in desired_record.metadata_keys and key in server.metadata
    )
    added_tags = tuple(tag for tag in (view.mark.get_server_tag(), *desired_record.tags) if tag not in server.tags)
    removed_tags = tuple(tag for tag in current_record.tags if tag not in desired_record.tags and tag in server.tags)
    if not (metadata or removed_keys or added_tags or removed_tags):
        return
    reported_keys = [key for key in (*metadata, *removed_keys) if not key.startswith(RECORD_KEY_PREFIX)]
    differences = list_differences(
        tags=(sorted(server.tags), sorted(server.tags.union(added_tags).difference(removed_tags))),
        **{f"metadata.{key}": (server.metadata.get(key), desired_metadata.get(key)) for key in reported_keys},
        **{
            key: (current_record.host.get(key), desired_record.host.get(key))
            for key in sorted({*current_record.host, *desired_record.host})
        },
    )
    call = create_call(servers.update_labels, server.id, metadata, removed_keys, added_tags, removed_tags)
    plan_server_change(plan, spec.name, server, differences, call)


def plan_server_change(plan: Plan, name: str, server: Server, differences: tuple[Difference, ...], call: Call) -> None:
    """Add the step `call`, or only report `differences` while Nova would reject it."""
    if server.can_update_metadata:
        plan.add_step(Change(Operation.UPDATE, Kind.SERVER, name, differences, machine=name), call)
    elif differences:
        note = f"not applied while it is {'locked' if server.locked else server.task or server.status}"
        plan.findings.append(Change(Operation.ATTENTION, Kind.SERVER, name, differences, note, name))
