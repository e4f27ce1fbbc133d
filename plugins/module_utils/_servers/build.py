"""Plans a new server: its volumes, its block device mapping and its boot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._cloud import servers
from .._cloud.catalog import Flavor, Image
from .._cloud.client import NOVA
from .._cloud.references import find_matches, list_usable_images, resolve_image, resolve_name, resolve_ref
from .._cloud.server_groups import HARD_POLICIES, ServerGroup
from .._cloud.servers import BlockDevice, Nic, ServerCreateRequest
from .._cloud.view import View
from .._cloud.volumes import Volume
from .._deletion import CONVERGING, Verdict, decide_deletion
from .._duplicates import list_conflicts, list_unused_volume_duplicates
from .._engine.plan import Change, Plan, create_call, list_attributes
from .._errors import format_names
from .._guest.user_data import FILESYSTEMS
from .._kinds import Kind, Operation
from .._machines import Machine
from .attachments import plan_stale_attachment_removal
from .hints import compute_hints_digest
from .record import Disk, Record, build_server_metadata, compute_guest_digest
from .removal import plan_server_removal, plan_volume_removal
from .spec import ServerSpec
from .usage import add_server_usage
from .volume_spec import LOCAL, NONE, ROOT, VOLUME, VolumeSpec
from .volumes import (
    ReadyVolume,
    plan_encryption_check,
    plan_keep_marks,
    plan_kept_volume,
    plan_new_volume,
    plan_supplied_volume,
    plan_usage_marks,
)


@dataclass(frozen=True)
class ServerDependencies:
    """The resources that a new server references. An ID may be the pending result of a step."""

    nics: tuple[Nic, ...] = ()
    # The existing ports that the module's `ports` names, for the record.
    listed_port_ids: tuple[str, ...] = ()
    key_name: str = ""
    server_group: ServerGroup | None = None
    wait: bool = True
    # Kept volumes of the previous machine in this slot, by purpose.
    inherited_volumes: Mapping[str, Volume] = field(default_factory=dict)
    # Steps that must succeed before the server or any of its volumes is created.
    needs: tuple[str, ...] = ()


def build_block_devices(
    disks: Sequence[Disk], ready_volumes: Mapping[str, ReadyVolume], image_id: str
) -> tuple[BlockDevice, ...]:
    def build_device(disk: Disk) -> BlockDevice:
        boot_index = 0 if disk.name == ROOT else -1
        if disk.storage == VOLUME:
            volume = ready_volumes[disk.name]
            return BlockDevice("volume", "volume", boot_index, volume.delete_on_termination, volume.id)
        if disk.name == ROOT:
            return BlockDevice("image", "local", boot_index, True, image_id)
        return BlockDevice("blank", "local", boot_index, True)  # without a size: the whole ephemeral disk

    return tuple(build_device(disk) for disk in disks if disk.storage == LOCAL or disk.name in ready_volumes)


def plan_build(plan: Plan, view: View, spec: ServerSpec, machine: Machine, dependencies: ServerDependencies) -> str:
    """Plan the creation of the server and its volumes. Return the boot step, or "" if `machine` has conflicts."""
    if foreign_server := view.foreign_servers_by_name.get(spec.name):
        plan.validation_errors.append(
            f"The name {spec.name} is taken by server {foreign_server.id}, which this cluster does not own."
            " Rename one of them. If kubespray's Terraform built it, run the playbook adopt."
        )
    if conflicts := list_conflicts(view, machine):
        plan.deferred_errors += conflicts
        return ""
    flavor = _resolve_flavor(plan, view, spec)
    images = list_usable_images(spec.image, view.images, spec.image_newest) if spec.image else []
    spec = _apply_storage_defaults(spec, flavor, any(each.root_snapshot_id for each in images))
    zone = resolve_name(plan.validation_errors, "compute zone", spec.zone, view.compute_zones)
    retained = {**dependencies.inherited_volumes, **_find_retained_volumes(view, machine)}
    _check_retained_volumes(plan, view, spec, retained)
    needs_image = spec.root.storage == LOCAL or not (spec.root.volume or spec.root.snapshot or ROOT in retained)
    image = _resolve_image(plan, view, spec) if needs_image else None
    if flavor:
        _check_flavor(plan, view, spec, flavor, image)
    prerequisites = (*dependencies.needs, *_plan_cleanup(plan, view, spec, machine, retained))
    ready_volumes = _plan_volumes(plan, view, spec, machine, image, retained, prerequisites)
    encryption_steps = plan_encryption_check(plan, spec, ready_volumes)
    keep_mark_steps = plan_keep_marks(plan, spec, ready_volumes, encryption_steps)
    disks = tuple(_build_disk(volume, ready_volumes) for volume in spec.volumes if volume.storage != NONE)
    image_id = ready_volumes[ROOT].image_id if ROOT in ready_volumes else ""
    if image:
        image_id = image.id
    record = Record(
        image_id,
        compute_guest_digest(spec),
        disks,
        port_ids=dependencies.listed_port_ids,
        config_drive=spec.config_drive,
        hints=compute_hints_digest(spec.scheduler_hints),
    )
    request = ServerCreateRequest(
        name=spec.name,
        mark=spec.mark,
        flavor_id=flavor.id if flavor else "",
        zone=zone,
        nics=dependencies.nics,
        devices=build_block_devices(disks, ready_volumes, image_id),
        guest=spec.build_guest({name: volume.id for name, volume in ready_volumes.items()}),
        metadata=build_server_metadata(view.cluster, spec, record.apply_spec(spec)),
        tags=(view.mark.get_server_tag(), *(spec.tags or ())),
        key_name=dependencies.key_name,
        server_group_id=dependencies.server_group.id if dependencies.server_group else "",
        config_drive=spec.config_drive,
        scheduler_hints=spec.scheduler_hints or {},
    )
    add_server_usage(plan, 1, flavor.vcpus if flavor else 0, flavor.ram if flavor else 0)
    plan.record_quota_peak(NOVA.title, "metadata_items", len(request.metadata))
    local_disk_names = [disk.name for disk in disks if disk.storage == LOCAL]
    attributes = list_attributes(
        zone=zone,
        flavor=flavor and flavor.name,
        image=image and image.name,
        local=local_disk_names,
        scheduler_hints=spec.scheduler_hints,
    )
    queue_name = _plan_group_membership(plan, dependencies.server_group, machine) if dependencies.server_group else ""
    step = plan.add_step(
        Change(Operation.CREATE, Kind.SERVER, spec.name, attributes, machine=spec.name),
        create_call(servers.create_server, request),
        condition=servers.ACTIVE if dependencies.wait else None,
        needs=(*prerequisites, *encryption_steps, *keep_mark_steps),
        after=plan.get_queue_predecessors(queue_name, 1) if queue_name else (),
    )
    plan.append_to_queue(queue_name, step)
    plan_usage_marks(plan, spec, ready_volumes, step)
    plan.server_requests[spec.name] = request
    return step


def _build_disk(spec: VolumeSpec, ready_volumes: Mapping[str, ReadyVolume]) -> Disk:
    filesystem = (spec.filesystem or FILESYSTEMS[0]) if spec.mount else ""
    return Disk(spec.name, spec.storage, spec.mount, filesystem, ready_volumes[spec.name].id if spec.volume else "")


def _plan_group_membership(plan: Plan, group: ServerGroup, machine: Machine) -> str:
    """Count the server towards the group's quota, and return the name of the queue that its boot waits in, if any."""
    if not machine.server:
        plan.new_member_counts[group.id] += 1
    plan.record_quota_peak(NOVA.title, "server_group_members", len(group.members) + plan.new_member_counts[group.id])
    # Nova's scheduler can put concurrently created servers on one host, so a hard policy serializes the boots.
    return group.id if group.policy in HARD_POLICIES else ""


def _find_retained_volumes(view: View, machine: Machine) -> dict[str, Volume]:
    """Return, by purpose, the volumes of `machine` that are kept or may hold data."""
    server_ids = {server.id for server in machine.servers}
    decisions = ((volume, decide_deletion(volume, view, CONVERGING, server_ids)) for volume in machine.volumes)
    return {volume.purpose: volume for volume, decision in decisions if decision.verdict is Verdict.RETAIN}


def _check_retained_volumes(plan: Plan, view: View, spec: ServerSpec, retained: Mapping[str, Volume]) -> None:
    """Report the `retained` volumes that `spec` does not attach, and reject a root volume with a different source."""
    attached_purposes = {each.name for each in spec.volumes if each.storage == VOLUME and not each.volume}
    for purpose, volume in retained.items():
        if purpose not in attached_purposes:
            note = f"{volume.id} is not attached, because the variables have no volume named {purpose}"
            plan.findings.append(Change(Operation.KEPT, Kind.VOLUME, volume.name, note=note, machine=spec.name))
    root = retained.get(ROOT) if ROOT in attached_purposes else None
    if root is None:
        return
    if spec.root.snapshot:
        source = spec.root.snapshot
        is_match = root.snapshot_id in {each.id for each in find_matches(source, view.snapshots)}
    elif spec.image:
        source = spec.image
        images = list_usable_images(source, view.images, spec.image_newest)
        is_match = root.image_id in {source.value, *(image.id for image in images)}
    else:
        return
    if not is_match:
        plan.validation_errors.append(
            f"{source} cannot take effect on {spec.name}: its kept root volume {root.name} ({root.id}) holds image"
            f" {root.image_id or 'unknown'}. Set that image, or delete the volume, or remove its kubenodes.* metadata."
        )


def _resolve_flavor(plan: Plan, view: View, spec: ServerSpec) -> Flavor | None:
    if spec.flavor is None:
        flavor_names = format_names(flavor.name for flavor in view.flavors)
        plan.validation_errors.append(
            f"{spec.flavor_origin} is not set, and is required to create a server. Available flavors: {flavor_names}."
        )
    return resolve_ref(plan.validation_errors, "flavor", spec.flavor, view.flavors)


def _resolve_image(plan: Plan, view: View, spec: ServerSpec) -> Image | None:
    if spec.image is None:
        plan.validation_errors.append(f"{spec.image_origin} is not set, and is required to create a server.")
        return None
    image = resolve_image(plan.validation_errors, spec.image, view.images, spec.image_newest)
    if image and image.root_snapshot_id and spec.root.storage == LOCAL:
        plan.validation_errors.append(
            f"{spec.root.origin} requires a local root disk, but {spec.image} is a snapshot of a volume-backed server."
            " Use storage: volume, or another image."
        )
    elif image and image.root_snapshot_id and all(each.id != image.root_snapshot_id for each in view.snapshots):
        plan.validation_errors.append(
            f"{spec.image} has its data in volume snapshot {image.root_snapshot_id}, which was deleted or belongs to"
            " another project. Use another image."
        )
    elif image and image.has_volume_mappings and not image.root_snapshot_id:
        plan.validation_errors.append(
            f"{spec.image} has a block_device_mapping, from which Nova would create volumes without a mark."
            " Remove that property, and declare the volumes in the variables."
        )
    return image


def _apply_storage_defaults(spec: ServerSpec, flavor: Flavor | None, is_snapshot_image: bool) -> ServerSpec:
    can_boot_locally = flavor and flavor.disk and not is_snapshot_image
    default_root_storage = LOCAL if spec.uses_kubespray_root_default and can_boot_locally else VOLUME
    return replace(
        spec,
        root=replace(spec.root, storage=spec.root.storage or default_root_storage),
        data=tuple(replace(each, storage=each.storage or VOLUME) for each in spec.data),
    )


def _check_flavor(plan: Plan, view: View, spec: ServerSpec, flavor: Flavor, image: Image | None) -> None:
    min_disk = image.min_disk if image else 1
    if spec.root.storage == LOCAL and flavor.disk < min_disk:
        disk_description = f"a {flavor.disk} GiB disk, and the image needs {min_disk} GiB" if flavor.disk else "no disk"
        alternatives = format_names(each.name for each in view.flavors if each.disk >= min_disk)
        plan.validation_errors.append(
            f"{spec.root.origin} requires a local root disk, but {spec.flavor} has {disk_description}."
            f" Use storage: volume, or one of: {alternatives}."
        )
    for volume in spec.data:
        if volume.storage == LOCAL and not flavor.ephemeral:
            alternatives = format_names(each.name for each in view.flavors if each.ephemeral)
            plan.validation_errors.append(
                f"{volume.origin} is local, but {spec.flavor} has no ephemeral disk."
                f" Use storage: volume, or one of: {alternatives}."
            )
    if image and image.min_ram > flavor.ram:
        plan.validation_errors.append(
            f"{spec.flavor} has {flavor.ram} MiB of RAM, and {spec.image} requires {image.min_ram} MiB."
            " Use a larger flavor."
        )


def _plan_cleanup(
    plan: Plan, view: View, spec: ServerSpec, machine: Machine, retained: Mapping[str, Volume]
) -> list[str]:
    """Plan the deletion of a server that failed to launch, or else of unused duplicate and obsolete volumes."""
    if machine.server:
        supplied_ids = Record.from_server(machine.server).supplied_volume_ids
        if machine.server.launched or not any(machine.server.attached.get(volume_id) for volume_id in supplied_ids):
            return plan_server_removal(plan, view, machine, CONVERGING) or []
        plan.validation_errors.append(
            f"Cannot recreate failed server {spec.name} ({machine.server.id}): deleting it would delete a supplied"
            f" volume with delete_on_termination=true. Supplied volumes: {format_names(supplied_ids)}."
            " Copy any data that you need, then delete the server."
        )
        return []
    desired_purposes = {each.name for each in spec.volumes if each.storage == VOLUME and not each.volume}
    duplicates = list_unused_volume_duplicates(view, machine)
    own_retained = _find_retained_volumes(view, machine)
    obsolete = [
        volume
        for volume in machine.volumes
        if (volume.purpose not in desired_purposes or volume.purpose in retained or volume in duplicates)
        and volume is not own_retained.get(volume.purpose)
    ]
    return [step for volume in obsolete for step in plan_volume_removal(plan, view, volume, CONVERGING)]


def _plan_volumes(
    plan: Plan,
    view: View,
    server: ServerSpec,
    machine: Machine,
    image: Image | None,
    retained: Mapping[str, Volume],
    prerequisites: Sequence[str],
) -> dict[str, ReadyVolume]:
    ready_volumes = {}
    for spec in server.volumes:
        orphaned_volume = None if machine.server else machine.find_volume(spec.name)
        if spec.storage != VOLUME:
            continue
        if spec.volume:
            ready_volumes[spec.name] = plan_supplied_volume(
                plan, view, spec, spec.volume, machine.server.id if machine.server else ""
            )
        elif spec.name in retained:
            needs = [*prerequisites, *plan_stale_attachment_removal(plan, view, retained[spec.name])]
            ready_volumes[spec.name] = plan_kept_volume(plan, server, spec, retained[spec.name], needs)
        elif orphaned_volume and set(orphaned_volume.server_ids) - view.deleted_server_ids:
            plan.validation_errors.append(
                f"Cannot create server {server.name}: its volume {orphaned_volume.name} ({orphaned_volume.id}) is"
                f" attached to server {orphaned_volume.server_ids[0]}. Detach the volume."
            )
        else:
            ready_volumes[spec.name] = plan_new_volume(
                plan, view, server, spec, image if spec.name == ROOT else None, orphaned_volume, prerequisites
            )
    return ready_volumes
