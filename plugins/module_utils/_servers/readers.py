"""Selects the resource readers that a set of server specs requires."""

from __future__ import annotations

from collections.abc import Collection

from .._cloud import catalog, servers, volumes
from .._cloud.client import NOVA, Cloud
from .._cloud.view import Reader, View, select_reader
from .._duplicates import group_duplicates
from .._machines import index_machines
from .spec import ServerSpec
from .volume_spec import LOCAL, NONE


def select_comparison_readers(specs: Collection[ServerSpec]) -> dict[str, Reader | None]:
    """Return the readers needed to compare existing servers with `specs`."""
    images = {spec.image.value for spec in specs if spec.image}
    return {
        "flavors": select_reader(specs, catalog.list_flavors),
        "images": select_reader(images, lambda cloud: catalog.list_images(cloud, images)),
        "volume_types": select_reader(
            any(each.type for spec in specs for each in spec.volumes), catalog.list_volume_types
        ),
        "snapshots": select_reader(
            any(each.snapshot for spec in specs for each in spec.volumes), volumes.list_snapshots
        ),
        "can_change_delete_flag": can_change_delete_flag,
    }


def select_build_readers(view: View, specs: Collection[ServerSpec], has_zones: bool) -> dict[str, Reader | None]:
    """Return the readers needed to create `specs`. Snapshots are also read if the plan may delete a volume."""
    may_delete = any(
        machine.volumes and (not machine.is_built or group_duplicates(machine.volumes))
        for machine in index_machines(view).values()
    )
    cinder_volumes = [each for spec in specs for each in spec.volumes if each.storage not in (LOCAL, NONE)]
    has_snapshot_image = any(spec.image for spec in specs) and any(image.root_snapshot_id for image in view.images)
    uses_snapshot = has_snapshot_image or any(each.snapshot for each in cinder_volumes)
    return {
        "compute_zones": select_reader(has_zones, catalog.list_compute_zones),
        "volume_zones": select_reader(
            any(each.zone or each.use_machine_az or each.az_map for each in cinder_volumes), catalog.list_volume_zones
        ),
        "default_volume_type": select_reader(
            any(not each.type for each in cinder_volumes), catalog.get_default_volume_type
        ),
        "snapshots": select_reader(may_delete or uses_snapshot, volumes.list_snapshots),
    }


def can_change_delete_flag(cloud: Cloud) -> bool:
    return cloud.get_max_microversion(NOVA) >= servers.DELETE_FLAG_MICROVERSION
