"""Plans the volumes of a server that is about to be built."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .._cloud import volumes
from .._cloud.catalog import Image, VolumeType
from .._cloud.client import CINDER, Cloud
from .._cloud.references import resolve_name, resolve_ref
from .._cloud.view import View
from .._cloud.volumes import (
    CREATING_STATUSES,
    KEEP,
    MACHINE_ZONE,
    REQUESTED_SIZE_KEY,
    Snapshot,
    Volume,
    VolumeCreateRequest,
)
from .._deletion import CONVERGING
from .._engine.plan import Change, Plan, create_call, list_attributes
from .._errors import KubenodesError, format_names
from .._fields import Ref
from .._kinds import Kind, Operation
from .._marks import PREFIX
from .record import build_cluster_metadata
from .removal import plan_volume_removal
from .spec import ServerSpec
from .usage import add_volume_usage
from .volume_spec import DEFAULT_SIZE, ROOT, VolumeSpec


@dataclass(frozen=True)
class ReadyVolume:
    """A volume for the block device mapping. `id` may be the pending result of a step."""

    id: str
    delete_on_termination: bool
    image_id: str = ""
    # False for a volume that was supplied or kept, and so may hold data.
    disposable: bool = False
    # True if this plan creates it.
    is_new: bool = False


def get_desired_zone(spec: VolumeSpec, machine_zone: str) -> Ref | None:
    if spec.zone or machine_zone in spec.az_map:
        return spec.zone or spec.az_map[machine_zone]
    return Ref(machine_zone, spec.use_machine_az) if spec.use_machine_az and machine_zone else None


def build_volume_metadata(cluster: str, server: ServerSpec, purpose: str, size: int) -> dict[str, str]:
    zone = {MACHINE_ZONE: server.zone.value} if server.zone else {}
    mark = replace(server.mark, purpose=purpose)
    return {**build_cluster_metadata(cluster), **mark.to_metadata(), REQUESTED_SIZE_KEY: str(size), **zone}


def plan_supplied_volume(plan: Plan, view: View, spec: VolumeSpec, ref: Ref, replaced_server_id: str) -> ReadyVolume:
    volume = resolve_ref(plan.validation_errors, "volume", ref, view.volumes)
    if volume is None:
        return ReadyVolume("", False)
    if volume.status != "available" and not replaced_server_id:
        plan.validation_errors.append(
            f"{ref} ({volume.id}) cannot be attached: status is {volume.status}, expected available."
        )
    if spec.name == ROOT and not volume.bootable:
        plan.validation_errors.append(f"{ref} ({volume.id}) is not bootable, so it cannot be the root volume.")
    if spec.encrypted and not volume.encrypted:
        plan.validation_errors.append(f"{ref} ({volume.id}) is not encrypted, but {spec.origin} requires encryption.")
    return ReadyVolume(volume.id, bool(spec.delete_on_termination), volume.image_id)


def plan_kept_volume(
    plan: Plan, server: ServerSpec, spec: VolumeSpec, volume: Volume, needs: Sequence[str]
) -> ReadyVolume:
    """Plan the reuse of `volume` by the new server. It holds data, so it is not resized or retyped."""
    if spec.encrypted and not volume.encrypted:
        plan.validation_errors.append(
            f"Kept volume {volume.name} ({volume.id}) is not encrypted, but {spec.origin} requires encryption."
        )
    if volume.status.startswith("error") or (volume.server_ids and not needs):
        plan.validation_errors.append(
            f"Cannot attach kept volume {volume.name} ({volume.id}): status is {volume.status}, expected available."
        )
    volume_id: str = plan.add_wait(Kind.VOLUME, volume.name, volume.id, volumes.AVAILABLE, needs)
    is_reassigned = volume.mark is not None and volume.mark.machine != server.mark.machine
    note = f"{volume.id} is reused by {server.name} with its data"
    if is_reassigned or not volume.kept:
        # With delete_on_termination=true, Nova would delete it if the build failed.
        change = Change(Operation.UPDATE, Kind.VOLUME, volume.name, note=f"{note}, and kept", machine=server.name)
        metadata = {PREFIX + "machine": server.mark.machine, KEEP: "true"}
        name = f"{server.name}-{spec.name}" if is_reassigned else ""
        volume_id = plan.add_step(change, create_call(volumes.set_metadata, volume_id, metadata, name))
    else:
        plan.findings.append(Change(Operation.KEPT, Kind.VOLUME, volume.name, note=note, machine=server.name))
    return ReadyVolume(volume_id, False, volume.image_id)


def plan_new_volume(
    plan: Plan,
    view: View,
    server: ServerSpec,
    spec: VolumeSpec,
    image: Image | None,
    orphaned_volume: Volume | None,
    needs: Sequence[str],
) -> ReadyVolume:
    """Plan a new volume, or reuse `orphaned_volume`, which an earlier run created for a server that it never booted."""
    volume_type = resolve_ref(plan.validation_errors, "volume type", spec.type, view.volume_types)
    snapshot = resolve_ref(plan.validation_errors, "snapshot", spec.snapshot, view.snapshots)
    if image and image.root_snapshot_id:
        snapshot = next((each for each in view.snapshots if each.id == image.root_snapshot_id), None)
    min_size = _get_min_size(snapshot, image, spec.encrypted)
    defaults_to_min_size = snapshot or (spec.name == ROOT and not server.uses_kubespray_root_default)
    size = spec.size or max(min_size, spec.inherited_size or (1 if defaults_to_min_size else DEFAULT_SIZE))
    if size < min_size:
        image_name = image.name if image else ""
        source = f"snapshot {snapshot.name}" if snapshot else f"image {image_name}"
        plan.validation_errors.append(
            f"{spec.size_origin}: {size} GiB is too small. The {source} needs {min_size} GiB."
        )
    request = VolumeCreateRequest(
        name=f"{server.name[:224]}-{spec.name}",
        size=size,
        type_id=volume_type.id if volume_type else "",
        zone=_resolve_volume_zone(plan, view, server, spec, volume_type),
        image_id=image.id if image else "",
        snapshot_id=snapshot.id if snapshot else "",
        metadata=build_volume_metadata(view.cluster, server, spec.name, size),
    )
    is_reusable = orphaned_volume is not None and _is_volume_reusable(
        orphaned_volume, request, volume_type, spec.encrypted
    )
    if orphaned_volume and is_reusable and orphaned_volume.status == "available":
        volume_id = orphaned_volume.id
    elif orphaned_volume and is_reusable:
        volume_id = plan.add_wait(Kind.VOLUME, request.name, orphaned_volume.id, volumes.AVAILABLE)
    else:
        if orphaned_volume:
            needs = [*needs, *plan_volume_removal(plan, view, orphaned_volume, CONVERGING)]
        effective_type = volume_type if spec.type else view.default_volume_type
        add_volume_usage(plan, effective_type.name if effective_type else "", 1, size)
        plan.record_quota_peak(CINDER.title, "per_volume_gigabytes", size)
        attributes = list_attributes(
            size=size, type=volume_type and volume_type.name, zone=request.zone, image=image and image.name
        )
        change = Change(Operation.CREATE, Kind.VOLUME, request.name, attributes, machine=server.name)
        volume_id = plan.add_step(
            change,
            create_call(volumes.create_volume, request),
            condition=volumes.AVAILABLE,
            needs=needs,
            slow=bool(image),
        )
    return ReadyVolume(volume_id, spec.delete_on_termination is not False, request.image_id, True, not is_reusable)


def _get_min_size(snapshot: Snapshot | None, image: Image | None, encrypted: bool) -> int:
    """Return the smallest size in GiB that holds the volume's source."""
    if snapshot:
        return snapshot.size
    if image is None:
        return 1
    # The encryption header takes part of the volume.
    return image.min_disk + 1 if encrypted else image.min_disk


def _is_volume_reusable(
    volume: Volume, request: VolumeCreateRequest, volume_type: VolumeType | None, encrypted: bool
) -> bool:
    return (
        (volume.encrypted or not encrypted)
        and volume.status in ("available", *CREATING_STATUSES)
        and (volume.size, volume.snapshot_id) == (request.size, request.snapshot_id)
        and (volume_type is None or volume.type == volume_type.name)
        and request.zone in ("", volume.zone)
        and (volume.image_id == request.image_id or bool(request.snapshot_id))
    )


def _resolve_volume_zone(
    plan: Plan, view: View, server: ServerSpec, spec: VolumeSpec, volume_type: VolumeType | None
) -> str:
    machine_zone = server.zone.value if server.zone else ""
    for mapped_zone in spec.az_map.values():
        resolve_name(plan.validation_errors, "volume zone", mapped_zone, view.volume_zones)
    ref = get_desired_zone(spec, machine_zone)
    if ref is None and (spec.use_machine_az or spec.az_map):
        origin = spec.use_machine_az or next(iter(spec.az_map.values())).origin.rpartition(".")[0]
        plan.validation_errors.append(
            f"{origin} has no entry for the compute zone {machine_zone!r}."
            if machine_zone
            else f"{origin} requires a compute zone. Set availability_zone (az_list or zones for roles)."
        )
    zone = resolve_name(plan.validation_errors, "volume zone", ref, view.volume_zones)
    if volume_type and volume_type.zones and zone and zone not in volume_type.zones:
        plan.validation_errors.append(
            f"{ref} does not offer volume type {volume_type.name}, which is in {format_names(volume_type.zones)}."
        )
    return zone


def plan_encryption_check(plan: Plan, server: ServerSpec, ready_volumes: dict[str, ReadyVolume]) -> list[str]:
    """Plan a check of the created volumes, because a project member cannot read a volume type's encryption spec."""
    disposable_ids = {name: volume.id for name, volume in ready_volumes.items() if volume.disposable}
    ids_by_origin = {
        spec.origin: disposable_ids[spec.name]
        for spec in server.volumes
        if spec.encrypted and spec.name in disposable_ids
    }
    if not ids_by_origin:
        return []
    change = Change(Operation.CREATE, Kind.SERVER, server.name)
    new_ids = tuple(volume.id for volume in ready_volumes.values() if volume.is_new)
    return [plan.add_step(change, create_call(_verify_encryption, ids_by_origin, new_ids), quiet=True)]


def _verify_encryption(cloud: Cloud, ids_by_origin: dict[str, str], new_ids: Iterable[str]) -> None:
    for origin, volume_id in ids_by_origin.items():
        volume = volumes.get_volume(cloud, volume_id)
        if not volume.encrypted:
            volumes.delete_volumes_and_wait(cloud, new_ids)
            raise KubenodesError(
                f"{origin} requires encryption, but Cinder does not encrypt volumes of type {volume.type}."
                " The new volumes were deleted. Use an encrypted volume type."
            )


def plan_keep_marks(
    plan: Plan, server: ServerSpec, ready_volumes: dict[str, ReadyVolume], needs: Sequence[str]
) -> list[str]:
    """Mark volumes as kept immediately before the boot. Until then they hold no data, and a rerun may replace them."""
    kept_ids = [
        volume.id for volume in ready_volumes.values() if volume.disposable and not volume.delete_on_termination
    ]
    change = Change(Operation.UPDATE, Kind.VOLUME, f"of {server.name}")
    return [
        plan.add_step(change, create_call(volumes.mark_volume_used, volume_id, True), needs=needs, quiet=True)
        for volume_id in kept_ids
    ]


def plan_usage_marks(plan: Plan, server: ServerSpec, ready_volumes: dict[str, ReadyVolume], boot_step: str) -> None:
    """Mark the other new volumes as used after the boot, so that a failed build leaves them replaceable."""
    for name, volume in ready_volumes.items():
        if volume.disposable and volume.delete_on_termination:
            change = Change(Operation.UPDATE, Kind.VOLUME, f"{server.name}-{name}")
            plan.add_step(change, create_call(volumes.mark_volume_used, volume.id), needs=[boot_step], quiet=True)
