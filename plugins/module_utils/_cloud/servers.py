"""Nova's servers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from .._errors import CloudError, KubenodesError
from .._guest.user_data import Guest, render_user_data
from .._kinds import Kind
from .._marks import Mark
from .client import NOVA, Cloud, Json, format_microversion, omit_empty
from .conditions import WaitCondition
from .retry import create_at_most_once, ignore_not_found

INCLUDE_DELETED_FILTER = {"changes-since": "2010-01-01T00:00:00Z"}
DELETE_FLAG_MICROVERSION = (2, 85)
SOFT_DELETED_HINT = (
    "is only soft-deleted, so the cloud still holds its ports and volumes. Run again once it is reclaimed,"
    " or set force_delete (openstack_force_delete for playbooks)."
)
CROSS_ZONE_HINT = (
    " This cloud does not attach volumes across zones (Nova's cross_az_attach is off). Set use_machine_az or az_map"
    " on the volumes (volume_use_machine_az or volume_az_map for roles) and run again."
)


@dataclass(frozen=True)
class Server:
    id: str
    name: str
    status: str
    mark: Mark | None
    zone: str
    flavor: str
    vcpus: int
    ram: int
    image_id: str
    metadata: Mapping[str, str]
    tags: frozenset[str]
    # Whether Nova deletes each attached volume with the server, by volume ID.
    attached: Mapping[str, bool]
    addresses: tuple[str, ...]
    launched: bool
    task: str
    fault: str
    updated: str
    locked: bool = False
    launched_at: str = ""
    key_name: str = ""
    # None if Nova does not report it.
    has_config_drive: bool | None = None
    # The flavor's root and ephemeral disk, in GiB.
    disk: int = 0
    ephemeral: int = 0

    @property
    def failed_to_launch(self) -> bool:
        return self.status == "ERROR" and not self.launched

    @property
    def is_deleting(self) -> bool:
        return self.task in ("deleting", "soft-deleting") or self.status == "DELETED"

    @property
    def can_update_metadata(self) -> bool:
        return self.status in ("ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED") and not self.task and not self.locked

    @property
    def can_attach(self) -> bool:
        return self.can_update_metadata and self.status != "SUSPENDED"


@dataclass(frozen=True)
class BlockDevice:
    """One entry of block_device_mapping_v2."""

    source_type: str
    destination_type: str
    boot_index: int
    delete_on_termination: bool
    uuid: str | None = None

    def to_json(self) -> Json:
        body = {
            "source_type": self.source_type,
            "destination_type": self.destination_type,
            "boot_index": self.boot_index,
            "delete_on_termination": self.delete_on_termination,
        }
        return body if self.uuid is None else body | {"uuid": self.uuid}


@dataclass(frozen=True)
class Nic:
    kind: str  # "port", or "uuid" for a network on which Nova creates the port
    id: str


@dataclass(frozen=True)
class ServerCreateRequest:
    name: str
    mark: Mark
    flavor_id: str
    zone: str
    nics: tuple[Nic, ...]
    devices: tuple[BlockDevice, ...]
    guest: Guest
    metadata: Mapping[str, str]
    tags: tuple[str, ...]
    key_name: str
    server_group_id: str
    config_drive: bool
    scheduler_hints: Mapping[str, Any] = field(default_factory=dict)


def _parse_server(raw: Json) -> Server:
    # A server in a cell that is down is returned as a partial record, with little more than its ID and status.
    flavor, metadata = raw.get("flavor", {}), raw.get("metadata", {})
    attached = raw.get("os-extended-volumes:volumes_attached", [])
    return Server(
        id=raw["id"],
        name=raw.get("name", ""),
        status=raw["status"],
        mark=Mark.from_metadata(metadata),
        zone=raw.get("OS-EXT-AZ:availability_zone") or "",
        flavor=flavor.get("original_name", ""),
        vcpus=flavor.get("vcpus", 0),
        ram=flavor.get("ram", 0),
        image_id=(raw.get("image") or {}).get("id", ""),
        metadata=metadata,
        tags=frozenset(raw.get("tags", ())),
        attached={volume["id"]: bool(volume["delete_on_termination"]) for volume in attached},
        addresses=tuple(entry["addr"] for entries in raw.get("addresses", {}).values() for entry in entries),
        launched=bool(raw.get("OS-SRV-USG:launched_at")),
        task=raw.get("OS-EXT-STS:task_state") or "",
        fault=raw.get("fault", {}).get("message", ""),
        updated=raw.get("updated", ""),
        key_name=raw.get("key_name") or "",
        has_config_drive=bool(raw["config_drive"]) if "config_drive" in raw else None,
        disk=flavor.get("disk", 0),
        ephemeral=flavor.get("ephemeral", 0),
        locked=bool(raw.get("locked")),
        launched_at=raw.get("OS-SRV-USG:launched_at") or "",
    )


def list_servers(cloud: Cloud, **filters: Any) -> tuple[Server, ...]:
    return tuple(map(_parse_server, cloud.list_items(NOVA, "/servers/detail", "servers", **filters)))


def list_tagged_servers(cloud: Cloud, **filters: Any) -> tuple[Server, ...]:
    return list_servers(cloud, tags=cloud.mark.get_server_tag(), **filters)


def list_deleted_servers(cloud: Cloud, since: str) -> tuple[Server, ...]:
    changed_servers = list_servers(cloud, name=f"^{re.escape(cloud.cluster)}-", **{"changes-since": since})
    return tuple(server for server in changed_servers if server.status == "DELETED")


def find_server(cloud: Cloud, server_id: str) -> Server | None:
    raw = cloud.find_json(NOVA, f"/servers/{quote(server_id, safe='')}", "server")
    return raw and _parse_server(raw)


def create_server(cloud: Cloud, request: ServerCreateRequest) -> str:
    has_local_root = request.devices[0].source_type == "image"
    optional_attributes = {
        "imageRef": has_local_root and request.devices[0].uuid,
        "availability_zone": request.zone,
        "key_name": request.key_name,
        "user_data": render_user_data(request.guest),
        "config_drive": request.config_drive,
    }
    server = {
        "name": request.name,
        "flavorRef": request.flavor_id,
        "networks": [{nic.kind: nic.id} for nic in request.nics],
        "block_device_mapping_v2": [device.to_json() for device in request.devices],
        "metadata": request.metadata,
        "tags": request.tags,
        **omit_empty(optional_attributes),
    }
    hints = omit_empty(
        {"os:scheduler_hints": omit_empty({**request.scheduler_hints, "group": request.server_group_id})}
    )

    def find_created_id() -> str | None:
        return next((server.id for server in list_tagged_servers(cloud) if server.mark == request.mark), None)

    try:
        body = {"server": server, **hints}
        return create_at_most_once(
            lambda: str(cloud.send_request(NOVA, "POST", "/servers", body)["server"]["id"]), find_created_id
        )
    except CloudError as error:
        if re.search(r"(not in the same|in different) availability.zone", str(error)):
            raise KubenodesError(f"{error}{CROSS_ZONE_HINT}") from None
        raise


def _set_metadata(cloud: Cloud, server_id: str, metadata: Mapping[str, str]) -> None:
    cloud.call_api(NOVA, "POST", f"/servers/{server_id}/metadata", {"metadata": metadata})


def rename_server(cloud: Cloud, server_id: str, name: str) -> None:
    cloud.call_api(NOVA, "PUT", f"/servers/{server_id}", {"server": {"name": name}})


def update_labels(
    cloud: Cloud,
    server_id: str,
    metadata: Mapping[str, str],
    remove_keys: Iterable[str],
    add_tags: Iterable[str],
    remove_tags: Iterable[str],
) -> None:
    """Update metadata and tags. `metadata` lists the managed ones, so write it after removals and before additions."""
    for subresource, names in (("metadata", remove_keys), ("tags", remove_tags)):
        for name in names:
            cloud.remove_entry(NOVA, f"/servers/{server_id}/{subresource}/{quote(name, safe='')}")
    if metadata:
        _set_metadata(cloud, server_id, metadata)
    for tag in add_tags:
        _add_tag(cloud, server_id, tag)


def set_marks(cloud: Cloud, server_id: str, metadata: Mapping[str, str]) -> None:
    """Add the cluster tag before `metadata`, so that tag-filtered lists include every marked server."""
    _add_tag(cloud, server_id, cloud.mark.get_server_tag())
    _set_metadata(cloud, server_id, metadata)


def _add_tag(cloud: Cloud, server_id: str, tag: str) -> None:
    cloud.call_api(NOVA, "PUT", f"/servers/{server_id}/tags/{quote(tag, safe='')}")


def set_delete_flag(cloud: Cloud, server_id: str, volume_id: str, delete: bool) -> None:
    body = {"volumeAttachment": {"volumeId": volume_id, "delete_on_termination": delete}}
    version = format_microversion(DELETE_FLAG_MICROVERSION)
    path = f"/servers/{server_id}/os-volume_attachments/{volume_id}"
    ignore_not_found(lambda: cloud.call_api(NOVA, "PUT", path, body, microversion=version))


def detach_volume(cloud: Cloud, server_id: str, volume_id: str) -> str:
    """Return the attachment, as the target of DETACHED."""
    cloud.remove_entry(NOVA, f"/servers/{server_id}/os-volume_attachments/{volume_id}")
    return f"{volume_id} of server {server_id}"


def _is_detached(cloud: Cloud, attachment: str) -> bool:
    """Cinder reports the volume as available before Nova forgets it, and until then Nova would still delete it."""
    volume_id, _, server_id = attachment.partition(" of server ")
    server = find_server(cloud, server_id)
    return server is None or volume_id not in server.attached


def delete_server(cloud: Cloud, server_id: str, force: bool, cascade_ids: tuple[str, ...]) -> str:
    """Delete the server. `cascade_ids` are the volumes that Nova deletes with the server."""
    cloud.deletion_guard.require_allowed([server_id, *cascade_ids])
    if force:
        ignore_not_found(lambda: cloud.call_api(NOVA, "POST", f"/servers/{server_id}/action", {"forceDelete": None}))
    else:
        cloud.delete_resource(NOVA, "/servers", server_id)
    return server_id


def _list_server_ids(cloud: Cloud, **filters: Any) -> set[str]:
    return {
        raw["id"] for raw in cloud.list_items(NOVA, "/servers", "servers", tags=cloud.mark.get_server_tag(), **filters)
    }


def _build_fault_error(server: Server) -> KubenodesError:
    """The message has no server ID, so that the report groups servers with the same fault in one line."""
    return KubenodesError(f"Nova reports status ERROR: {server.fault or 'no fault message'}")


def _is_active(cloud: Cloud, server_id: str) -> bool:
    server = find_server(cloud, server_id)
    if server is None:
        raise KubenodesError(f"Server {server_id} returned HTTP 404 while waiting for status ACTIVE.")
    if server.status == "ERROR":
        raise _build_fault_error(server)
    return server.status != "BUILD"


def _is_built(cloud: Cloud, server_id: str) -> bool:
    server = find_server(cloud, server_id)
    return server is None or server.status != "BUILD"


def _is_deleted(cloud: Cloud, server_id: str) -> bool:
    server = find_server(cloud, server_id)
    if server and server.status == "SOFT_DELETED":
        raise KubenodesError(f"The server {SOFT_DELETED_HINT}")
    if server and server.status == "ERROR" and not server.task:
        raise _build_fault_error(server)
    return server is None


def _is_purged(cloud: Cloud, server_id: str) -> bool:
    return find_server(cloud, server_id) is None


def _list_soft_deleted_ids(cloud: Cloud) -> set[str]:
    return _list_server_ids(cloud, status="SOFT_DELETED", **INCLUDE_DELETED_FILTER)


def _list_deleted_ids(cloud: Cloud, pending_ids: Set[str]) -> Set[str]:
    # Unfiltered, so that neither a missing tag nor a cell that is down makes a server appear deleted.
    unlisted_ids = pending_ids - {raw["id"] for raw in cloud.list_items(NOVA, "/servers", "servers")}
    return unlisted_ids and unlisted_ids - _list_soft_deleted_ids(cloud)


def _list_failed_ids(cloud: Cloud) -> set[str]:
    return _list_server_ids(cloud, status="ERROR")


ACTIVE = WaitCondition(
    Kind.SERVER,
    "become active",
    _is_active,
    lambda cloud, _: _list_server_ids(cloud, status="ACTIVE"),
    _list_failed_ids,
)
# Deleting a server in status BUILD can leave its volumes in status reserved permanently.
BUILT = WaitCondition(
    Kind.SERVER,
    "finish building",
    _is_built,
    lambda cloud, ids: ids - _list_server_ids(cloud, status="BUILD"),
    soft_timeout=60,
)
DELETED = WaitCondition(
    Kind.SERVER,
    "be deleted",
    _is_deleted,
    _list_deleted_ids,
    lambda cloud: _list_failed_ids(cloud) | _list_soft_deleted_ids(cloud),
)
PURGED = WaitCondition(Kind.SERVER, "be deleted", _is_purged, _list_deleted_ids)
DETACHED = WaitCondition(Kind.VOLUME, "be detached", _is_detached)
