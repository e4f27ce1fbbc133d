"""Cinder's volumes and snapshots."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from .._errors import CloudError, KubenodesError
from .._kinds import Kind
from .._marks import PREFIX, Mark
from .._wait import wait_until
from .client import CINDER, Cloud, Json, omit_empty
from .conditions import ReachedTarget, WaitCondition, read_targets
from .retry import create_at_most_once

KEEP = PREFIX + "keep"
REQUESTED_SIZE_KEY = PREFIX + "size"
# Cinder reports a volume's image only after the image is copied.
REQUESTED_IMAGE_KEY = PREFIX + "image"
REFUSED_TYPE = PREFIX + "refused_type"
MACHINE_ZONE = PREFIX + "zone"
# UNUSED until a server boots with the volume. Then the volume's ID, so that copied metadata is detectable.
USED = PREFIX + "used"
UNUSED = "false"
# Cinder sets this on a copy that it restores from a backup, along with the original's marks.
SOURCE_BACKUP_KEY = "src_backup_id"
CREATING_STATUSES = ("creating", "downloading")
CHANGING_STATUSES = ("extending", "retyping")
# The status after a backend has failed to extend a volume, as some do for every attached one.
EXTEND_FAILED = "error_extending"


@dataclass(frozen=True)
class Volume:
    id: str
    name: str
    status: str
    mark: Mark | None
    size: int
    type: str
    zone: str
    encrypted: bool
    bootable: bool
    image_id: str
    snapshot_id: str
    metadata: Mapping[str, str]
    server_ids: tuple[str, ...]
    # The device name of its first attachment.
    device: str = ""

    @property
    def kept(self) -> bool:
        return self.metadata.get(KEEP) == "true"

    @property
    def is_marked_unused(self) -> bool:
        return self.metadata.get(USED) == UNUSED or self.status in CREATING_STATUSES

    @property
    def purpose(self) -> str:
        return self.mark.purpose if self.mark else ""


@dataclass(frozen=True)
class Snapshot:
    id: str
    name: str
    status: str
    size: int
    volume_id: str


@dataclass(frozen=True)
class VolumeCreateRequest:
    name: str
    size: int
    type_id: str
    zone: str
    image_id: str
    snapshot_id: str
    metadata: Mapping[str, str]


def _is_copy(raw: Json) -> bool:
    """Whether the volume's metadata, and so any mark in it, came from another volume."""
    metadata = raw["metadata"]
    return (
        SOURCE_BACKUP_KEY in metadata
        or bool(raw.get("source_volid"))
        or metadata.get(USED, UNUSED) not in (UNUSED, raw["id"])
    )


def _get_image_id(raw: Json) -> str:
    """For a volume from a snapshot image, Cinder reports the image of the volume that the snapshot was taken of."""
    reported_id = raw.get("volume_image_metadata", {}).get("image_id", "")
    requested_id = raw["metadata"].get(REQUESTED_IMAGE_KEY, "")
    return str((requested_id or reported_id) if raw["snapshot_id"] else (reported_id or requested_id))


def _parse_volume(raw: Json) -> Volume:
    return Volume(
        id=raw["id"],
        name=raw["name"] or "",
        status=raw["status"],
        mark=None if _is_copy(raw) else Mark.from_metadata(raw["metadata"]),
        size=raw["size"],
        type=raw["volume_type"] or "",
        zone=raw["availability_zone"] or "",
        encrypted=bool(raw["encrypted"]),
        bootable=str(raw["bootable"]).lower() == "true",
        image_id=_get_image_id(raw),
        snapshot_id=raw["snapshot_id"] or "",
        metadata=raw["metadata"],
        server_ids=tuple(entry["server_id"] for entry in raw["attachments"] if entry["server_id"]),
        device=next((entry.get("device") or "" for entry in raw["attachments"]), ""),
    )


def _build_cluster_filter(cloud: Cloud) -> str:
    return json.dumps({PREFIX + "cluster": cloud.mark.cluster}, ensure_ascii=False)


def list_volumes(cloud: Cloud, **filters: Any) -> tuple[Volume, ...]:
    if not cloud.has_service(CINDER):
        return ()
    return tuple(map(_parse_volume, cloud.list_items(CINDER, "/volumes/detail", "volumes", **filters)))


def list_marked_volumes(cloud: Cloud, **filters: Any) -> tuple[Volume, ...]:
    return list_volumes(cloud, metadata=_build_cluster_filter(cloud), **filters)


def list_snapshots(cloud: Cloud) -> tuple[Snapshot, ...]:
    snapshots = cloud.list_items(CINDER, "/snapshots", "snapshots") if cloud.has_service(CINDER) else []
    return tuple(
        Snapshot(raw["id"], raw["name"] or "", raw["status"], raw["size"], raw["volume_id"]) for raw in snapshots
    )


def find_volume(cloud: Cloud, volume_id: str) -> Volume | None:
    raw = cloud.find_json(CINDER, f"/volumes/{volume_id}", "volume")
    return raw and _parse_volume(raw)


def get_volume(cloud: Cloud, volume_id: str) -> Volume:
    volume = find_volume(cloud, volume_id)
    if volume is None:
        raise KubenodesError(f"Volume {volume_id} returned HTTP 404: it was deleted during the run.")
    return volume


def create_volume(cloud: Cloud, request: VolumeCreateRequest) -> str:
    optional_attributes = {
        "volume_type": request.type_id,
        "availability_zone": request.zone,
        "imageRef": "" if request.snapshot_id else request.image_id,
        "snapshot_id": request.snapshot_id,
    }
    image_metadata = {REQUESTED_IMAGE_KEY: request.image_id} if request.image_id else {}
    volume = {
        "name": request.name,
        "size": request.size,
        "metadata": {**request.metadata, **image_metadata, USED: UNUSED},
    }
    body = {"volume": volume | omit_empty(optional_attributes)}

    def find_created_id() -> str | None:
        mark = Mark.from_metadata(request.metadata)
        for candidate in list_marked_volumes(cloud, name=request.name):
            if candidate.mark == mark and candidate.is_marked_unused:
                return candidate.id
        return None

    return create_at_most_once(
        lambda: str(cloud.send_request(CINDER, "POST", "/volumes", body)["volume"]["id"]), find_created_id
    )


def set_metadata(cloud: Cloud, volume_id: str, metadata: Mapping[str, str], name: str = "") -> str:
    if name:
        cloud.call_api(CINDER, "PUT", f"/volumes/{volume_id}", {"volume": {"name": name}})
    cloud.call_api(CINDER, "POST", f"/volumes/{volume_id}/metadata", {"metadata": metadata})
    return volume_id


def mark_volume_used(cloud: Cloud, volume_id: str, is_kept: bool = False) -> str:
    return set_metadata(cloud, volume_id, {USED: volume_id} | ({KEEP: "true"} if is_kept else {}))


def extend_volume(cloud: Cloud, volume_id: str, size: int) -> str:
    def find_applied_change() -> Json | None:
        volume = get_volume(cloud, volume_id)
        return {} if volume.status == "extending" or volume.size >= size else None

    body = {"os-extend": {"new_size": size}}
    create_at_most_once(
        lambda: cloud.send_request(CINDER, "POST", f"/volumes/{volume_id}/action", body), find_applied_change
    )
    return volume_id


def retype_volume(cloud: Cloud, volume_id: str, type_name: str, policy: str) -> str:
    def find_applied_change() -> Json | None:
        volume = get_volume(cloud, volume_id)
        return {} if volume.status == "retyping" or volume.type == type_name else None

    body = {"os-retype": {"new_type": type_name, "migration_policy": policy}}
    try:
        create_at_most_once(
            lambda: cloud.send_request(CINDER, "POST", f"/volumes/{volume_id}/action", body), find_applied_change
        )
    except CloudError as error:
        # Cinder refuses some retypes at once, such as across front-end QoS. The next step records that like any other.
        if error.status != 400 or get_volume(cloud, volume_id).status not in ("available", "in-use"):
            raise
    return volume_id


def record_refused_retype(cloud: Cloud, volume_id: str, type_name: str, request: str) -> None:
    """Store `request` in the metadata if the type is not `type_name`: Cinder reports no error for a failed retype."""
    if get_volume(cloud, volume_id).type != type_name:
        set_metadata(cloud, volume_id, {REFUSED_TYPE: request})


def delete_volume(cloud: Cloud, volume_id: str) -> str:
    try:
        cloud.delete_resource(CINDER, "/volumes", volume_id)
    except CloudError as error:
        volume = find_volume(cloud, volume_id)
        if error.status != 400 or (volume and volume.status != "deleting"):
            raise
    return volume_id


def delete_volumes(cloud: Cloud, volume_ids: Sequence[str]) -> list[str | KubenodesError]:
    """Delete `volume_ids`. Nova is already deleting most of them, so read the volumes first and skip those."""
    # Unfiltered, so that a missing mark does not make a volume appear deleted.
    remaining = {volume.id: volume for volume in read_targets(cloud, volume_ids, find_volume, list_volumes)}
    return [
        _delete_marked_volume(cloud, remaining[id_]) if id_ in remaining else ReachedTarget(id_) for id_ in volume_ids
    ]


def _delete_marked_volume(cloud: Cloud, volume: Volume) -> str | KubenodesError:
    if volume.status == "deleting":
        return volume.id
    if not cloud.mark.is_same_cluster(volume.mark):
        return KubenodesError(f"Volume {volume.id} lost this cluster's mark during the run, so it was not deleted.")
    try:
        return delete_volume(cloud, volume.id)
    except KubenodesError as error:
        return error


def delete_volumes_and_wait(cloud: Cloud, volume_ids: Iterable[str]) -> None:
    deleted_ids = [delete_volume(cloud, volume_id) for volume_id in volume_ids]
    wait_until(
        lambda: all(_is_deleted(cloud, volume_id) for volume_id in deleted_ids), bool, timeout=60, max_interval=0.5
    )


def _build_status_error(cloud: Cloud, volume: Volume) -> KubenodesError:
    """The message has no volume ID, so that the report groups volumes with the same error in one line."""
    messages = cloud.list_items(CINDER, "/messages", "messages", resource_uuid=volume.id)
    reason = messages[0]["user_message"] if messages else "no user message is available"
    return KubenodesError(f"Cinder reports status {volume.status}: {reason}")


def _list_volume_ids(cloud: Cloud, **filters: Any) -> set[str]:
    return {
        raw["id"]
        for raw in cloud.list_items(CINDER, "/volumes", "volumes", metadata=_build_cluster_filter(cloud), **filters)
    }


def has_status(cloud: Cloud, volume_id: str, *statuses: str) -> bool:
    volume = get_volume(cloud, volume_id)
    if volume.status.startswith("error"):
        raise _build_status_error(cloud, volume)
    return volume.status in statuses


def _is_created(cloud: Cloud, volume_id: str) -> bool:
    volume = find_volume(cloud, volume_id)
    return volume is None or volume.status not in CREATING_STATUSES


def _list_created_ids(cloud: Cloud, pending_ids: Set[str]) -> Set[str]:
    return pending_ids - {volume.id for volume in list_marked_volumes(cloud) if volume.status in CREATING_STATUSES}


def _is_deleted(cloud: Cloud, volume_id: str) -> bool:
    volume = find_volume(cloud, volume_id)
    if volume and volume.status == "error_deleting":
        raise _build_status_error(cloud, volume)
    return volume is None


AVAILABLE = WaitCondition(
    Kind.VOLUME,
    "become available",
    lambda cloud, volume_id: has_status(cloud, volume_id, "available"),
    lambda cloud, _: _list_volume_ids(cloud, status="available"),
    lambda cloud: _list_volume_ids(cloud, status="error"),
    poll_faster_after_first=True,
)
CREATED = WaitCondition(Kind.VOLUME, "be created", _is_created, _list_created_ids)
CHANGED = WaitCondition(
    Kind.VOLUME,
    "become available or in-use",
    lambda cloud, volume_id: has_status(cloud, volume_id, "available", "in-use"),
)
DELETED = WaitCondition(
    Kind.VOLUME,
    "be deleted",
    _is_deleted,
    lambda cloud, pending_ids: pending_ids - _list_volume_ids(cloud),
    lambda cloud: _list_volume_ids(cloud, status="error_deleting"),
)
