"""The desired state of a server, and the validation that needs no API request."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._fields import Fields, Ref, format_input_value, has_astral_character
from .._guest import user_data
from .._guest.user_data import FILESYSTEMS, Guest, Mount, Partition
from .._marks import CLUSTER_KEY, PREFIX, Mark
from .hints import Hints, parse_hints
from .volume_spec import KUBELET, LOCAL, NONE, ROOT, VolumeSpec, index_named_volumes, parse_volume

BYTE_ORDER_MARK = "\ufeff"
PLACEHOLDER_ID = "01234567-89ab-4def-8123-456789abcdef"
MAX_NAME_LENGTH = 255
MAX_METADATA_VALUE_LENGTH = 255
# Nova allows 50, and one is the cluster's tag.
MAX_TAG_COUNT = 49


@dataclass(frozen=True)
class ServerSpec:
    name: str
    mark: Mark
    flavor: Ref | None = None
    image: Ref | None = None
    # The variable names for the error message when `flavor` or `image` is unset.
    flavor_origin: str = "flavor"
    image_origin: str = "image"
    image_newest: bool = False
    zone: Ref | None = None
    root: VolumeSpec = field(default_factory=lambda: VolumeSpec(ROOT, "root_volume"))
    data: tuple[VolumeSpec, ...] = ()
    # Roles follow kubespray: if `root.storage` is unset, a flavor that has a disk boots from it.
    uses_kubespray_root_default: bool = False
    allow_migration: bool = False
    allow_migration_origin: str = "volume_allow_migration"
    # None disables the comparison with an existing server.
    user_data: str | None = None
    partitions: tuple[Partition, ...] = ()
    critical_dhcp_interface: str = ""
    metadata: Mapping[str, str] | None = None
    tags: tuple[str, ...] | None = None
    config_drive: bool = False
    scheduler_hints: Hints | None = None
    # The machine's inventory attributes, stored in `Record.host`.
    host: Mapping[str, Any] | None = None
    etcd: bool = False

    @property
    def volumes(self) -> tuple[VolumeSpec, ...]:
        return (self.root, *self.data)

    @property
    def kept_purposes(self) -> frozenset[str]:
        return frozenset(each.name for each in self.volumes if each.is_kept)

    def build_guest(self, volume_ids: Mapping[str, str]) -> Guest:
        """Return the guest configuration. A volume that is not in `volume_ids` gets `PLACEHOLDER_ID`."""
        mounts = tuple(
            Mount(
                volume.name,
                volume.mount,
                volume.filesystem or FILESYSTEMS[0],
                None if volume.storage == LOCAL else volume_ids.get(volume.name, PLACEHOLDER_ID),
            )
            for volume in self.data
            if volume.mount and volume.storage != NONE
        )
        return Guest(self.user_data or "", mounts, self.partitions, self.critical_dhcp_interface)


def parse_server(fields: Fields) -> ServerSpec:
    name, cluster = fields.get_text("name"), fields.get_text("cluster")
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        fields.add_error("name", f"a server name must have 1 to {MAX_NAME_LENGTH} characters, got {len(name)}.")
    data = {KUBELET: fields.get_section("kubelet_volume")} if "kubelet_volume" in fields else {}
    return ServerSpec(
        name=name,
        mark=Mark.from_names(cluster, fields.get_text("instance_group"), machine=name),
        flavor=fields.get_ref("flavor"),
        image=fields.get_ref("image"),
        image_newest=fields.get_bool("image_newest"),
        zone=fields.get_ref("availability_zone"),
        root=parse_volume(ROOT, fields.get_section("root_volume")),
        data=tuple(parse_volume(*each) for each in (data | index_named_volumes(fields, "volumes")).items()),
        allow_migration=fields.get_bool("allow_migration"),
        allow_migration_origin="allow_migration",
        user_data=fields.read_value("user_data", parse_user_data, None),
        metadata=parse_metadata(fields, "metadata") if "metadata" in fields else None,
        tags=_parse_tags(fields) if "tags" in fields else None,
        config_drive=fields.get_bool("config_drive"),
        scheduler_hints=parse_hints(fields),
    )


def parse_user_data(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(
            f"{format_input_value(value)} is not a string. Use a YAML block that starts with #cloud-config or #!."
        )
    return value.removeprefix(BYTE_ORDER_MARK)


def validate_disks(spec: ServerSpec, origin: str) -> list[str]:
    local_origins = [each.origin for each in spec.data if each.storage == LOCAL]
    if len(local_origins) > 1:
        return [f"{' and '.join(local_origins)} are both local, and a flavor has one ephemeral disk."]
    return [f"{origin}: {error}" for error in user_data.validate_guest(spec.build_guest({}))]


def parse_metadata(fields: Fields, key: str) -> dict[str, str]:
    metadata = fields.get_text_mapping(key)
    for name, value in metadata.items():
        if not re.fullmatch(r"[A-Za-z0-9_:. -]{1,255}", name):
            fields.add_error(key, f"invalid key {name!r}. Nova allows letters, digits, spaces and -_:. only.")
        elif name.startswith(PREFIX) or name == CLUSTER_KEY:
            fields.add_error(key, f"the key {name!r} is reserved for ownership marks. Use another key.")
        elif has_astral_character(value):
            fields.add_error(key, f"the value of {name!r} has a character that Nova cannot store, such as an emoji.")
        elif len(value) > MAX_METADATA_VALUE_LENGTH:
            fields.add_error(
                key, f"the value of {name!r} exceeds Nova's limit of {MAX_METADATA_VALUE_LENGTH} characters."
            )
    return metadata


def _parse_tags(fields: Fields) -> tuple[str, ...]:
    tags = fields.get_texts("tags")
    for tag in tags:
        if not re.fullmatch(r"[^,/]{1,60}", tag) or has_astral_character(tag):
            fields.add_error(
                "tags", f"invalid tag {tag!r}. Nova allows 1 to 60 characters, with no comma, slash or emoji."
            )
    if len(tags) > MAX_TAG_COUNT:
        fields.add_error(
            "tags",
            f"{len(tags)} tags exceed the limit of {MAX_TAG_COUNT}. The cluster's tag takes the last of Nova's 50.",
        )
    return tags
