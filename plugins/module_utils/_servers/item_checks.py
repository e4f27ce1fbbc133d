"""Refuses the options of os_boot_volume_server that could have no effect, and that are no drift either."""

from __future__ import annotations

from .._cloud.references import find_matches, resolve_image, resolve_ref
from .._cloud.servers import Server
from .._cloud.view import View
from .._machines import Machine
from .record import Record
from .spec import ServerSpec
from .volume_spec import NONE
from .volumes import get_desired_zone


def check_disk_options(validation_errors: list[str], view: View, spec: ServerSpec, record: Record) -> None:
    """`record` is empty for a new server."""
    mounted_names = {disk.name for disk in record.disks if disk.mount}
    validation_errors += [
        f"{each.origin}.filesystem: only a mounted disk is formatted. Set `mount`, or remove `filesystem`."
        for each in spec.data
        if each.filesystem and each.storage != NONE and not (each.mount or each.name in mounted_names)
    ]
    source = spec.root.volume or spec.root.snapshot
    if spec.image is None or source is None:
        return
    if spec.root.volume:
        volumes = find_matches(source, view.volumes)
    else:
        volume_ids = {snapshot.volume_id for snapshot in find_matches(source, view.snapshots)}
        volumes = [volume for volume in view.volumes if volume.id in volume_ids]
    held_ids = {volume.image_id for volume in volumes} - {""}
    desired_ids = {image.id for image in find_matches(spec.image, view.images)}
    if held_ids and desired_ids and held_ids.isdisjoint(desired_ids):
        validation_errors.append(
            f"{spec.image} cannot take effect: {source} holds image {min(held_ids)}. Set only one of them."
        )


def check_build_sources(
    validation_errors: list[str], view: View, spec: ServerSpec, machine: Machine, server: Server, record: Record
) -> None:
    """Refuse a flavor, image or snapshot that does not exist, unless it may be the deleted one that built `server`."""
    flavor, image = spec.flavor, spec.image
    if flavor and not find_matches(flavor, view.flavors) and server.flavor in (each.name for each in view.flavors):
        resolve_ref(validation_errors, "flavor", flavor, view.flavors)
    if image and not find_matches(image, view.images) and record.image_id in (each.id for each in view.images):
        resolve_image(validation_errors, image, view.images, spec.image_newest)
    for desired in spec.volumes:
        if (volume := machine.find_volume(desired.name)) is None:
            continue
        is_unknown = desired.snapshot and not find_matches(desired.snapshot, view.snapshots)
        if is_unknown and volume.snapshot_id in ("", *(each.id for each in view.snapshots)):
            resolve_ref(validation_errors, "snapshot", desired.snapshot, view.snapshots)
        if desired.az_map and server.zone and get_desired_zone(desired, server.zone) is None:
            validation_errors.append(f"{desired.origin}.az_map has no entry for the compute zone {server.zone!r}.")
