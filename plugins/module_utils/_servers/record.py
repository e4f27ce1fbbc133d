"""A server's build parameters, stored in its metadata because Nova does not return them to a project member."""

from __future__ import annotations

import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._cloud.client import Json, omit_empty
from .._cloud.servers import Server
from .._errors import KubenodesError
from .._marks import CLUSTER_KEY, PREFIX, compute_digest
from .spec import MAX_METADATA_VALUE_LENGTH, ServerSpec

RECORD_KEY_PREFIX = PREFIX + "record."
# Keys of `Record.host` that never change after the server is created.
IMMUTABLE_HOST_KEYS = ("generation", "etcd_member_name", "etcd", "role")


@dataclass(frozen=True)
class Disk:
    name: str
    storage: str
    mount: str = ""
    filesystem: str = ""
    # Set for a volume that the operator supplied, which carries no mark.
    volume_id: str = ""

    @classmethod
    def from_json(cls, stored: Json) -> Disk:
        return cls(
            name=stored["name"],
            storage=stored["storage"],
            mount=stored.get("mount", ""),
            filesystem=stored.get("filesystem", ""),
            volume_id=stored.get("volume_id", ""),
        )

    def to_json(self) -> Json:
        return omit_empty(
            {
                "name": self.name,
                "storage": self.storage,
                "mount": self.mount,
                "filesystem": self.filesystem,
                "volume_id": self.volume_id,
            }
        )


@dataclass(frozen=True)
class Record:
    image_id: str = ""
    guest: str = ""
    disks: tuple[Disk, ...] = ()
    host: Mapping[str, Any] = field(default_factory=dict)
    metadata_keys: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    # The module's `ports`, in NIC order. Empty for the roles, and in a record of release 0.2.
    port_ids: tuple[str, ...] = ()
    # Whether one was requested. A cloud or an image can also force it.
    config_drive: bool = False
    # The digest of the scheduler hints.
    hints: str = ""

    @classmethod
    def from_server(cls, server: Server) -> Record:
        parts = itertools.takewhile(
            bool, (server.metadata.get(f"{RECORD_KEY_PREFIX}{index}", "") for index in itertools.count())
        )
        try:
            # Overwriting a longer record leaves its trailing chunks, so ignore any text after the JSON value.
            stored = json.JSONDecoder().raw_decode("".join(parts))[0]
            return cls(
                stored.get("image_id", ""),
                stored.get("guest", ""),
                tuple(Disk.from_json(disk) for disk in stored.get("disks", ())),
                stored.get("host", {}),
                tuple(stored.get("metadata_keys", ())),
                tuple(stored.get("tags", ())),
                tuple(stored.get("port_ids", ())),
                stored.get("config_drive", False),
                stored.get("hints", ""),
            )
        except (ValueError, TypeError, AttributeError, KeyError):
            raise KubenodesError(
                f"Cannot parse metadata {RECORD_KEY_PREFIX}* of server {server.name} ({server.id}):"
                " it is missing or corrupt. Restore the original values."
            ) from None

    @property
    def is_adopted(self) -> bool:
        return self.host.get("generation") == 0

    @property
    def supplied_volume_ids(self) -> set[str]:
        return {disk.volume_id for disk in self.disks if disk.volume_id}

    def find_disk(self, name: str) -> Disk | None:
        return next((disk for disk in self.disks if disk.name == name), None)

    def to_metadata(self) -> dict[str, str]:
        stored = omit_empty(
            {
                "image_id": self.image_id,
                "guest": self.guest,
                "disks": [disk.to_json() for disk in self.disks],
                "host": self.host,
                "metadata_keys": self.metadata_keys,
                "tags": self.tags,
                "port_ids": self.port_ids,
                "config_drive": self.config_drive,
                "hints": self.hints,
            }
        )
        text = json.dumps(stored, separators=(",", ":"), sort_keys=True)
        offsets = range(0, len(text), MAX_METADATA_VALUE_LENGTH)
        return {
            f"{RECORD_KEY_PREFIX}{index}": text[offset : offset + MAX_METADATA_VALUE_LENGTH]
            for index, offset in enumerate(offsets)
        }

    def apply_spec(self, spec: ServerSpec) -> Record:
        """Return a copy with the mutable fields (`host`, `metadata_keys`, `tags`) taken from `spec`."""
        immutable = {key: self.host[key] for key in IMMUTABLE_HOST_KEYS if key in self.host}
        return replace(
            self,
            host=self.host if spec.host is None else {**spec.host, **immutable},
            metadata_keys=self.metadata_keys if spec.metadata is None else tuple(sorted(spec.metadata)),
            tags=self.tags if spec.tags is None else tuple(sorted(spec.tags)),
        )


def compute_guest_digest(spec: ServerSpec) -> str:
    """Hash only the operator's input, so that a change in generated parts is not drift. Ignore trailing whitespace."""
    lines = [line.rstrip() for line in (spec.user_data or "").strip().splitlines()]
    partitions = [
        [each.volume_path, each.partition_path, each.partition_start, each.partition_end, each.mount_path]
        for each in spec.partitions
    ]
    inputs = [lines, partitions, spec.critical_dhcp_interface]
    return compute_digest(json.dumps(inputs), 12) if any(inputs) else ""


def build_server_metadata(cluster: str, spec: ServerSpec, record: Record) -> dict[str, str]:
    return {
        **(spec.metadata or {}),
        **build_cluster_metadata(cluster),
        **spec.mark.to_metadata(),
        **record.to_metadata(),
    }


def build_cluster_metadata(cluster: str) -> dict[str, str]:
    return {CLUSTER_KEY: cluster[:MAX_METADATA_VALUE_LENGTH]} if cluster else {}
