"""Parses the volume mapping that root, kubelet and additional volumes share."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._fields import Fields, Ref, parse_gibibytes
from .._guest.user_data import FILESYSTEMS

ROOT, KUBELET = "root", "kubelet"
VOLUME, LOCAL, NONE = "volume", "local", "none"
KUBELET_DIRECTORY = "/var/lib/kubelet"
DEFAULT_SIZE = 50
ZONE_KEYS = ("availability_zone", "use_machine_az", "az_map")
STORAGE_BY_AWS_TERM = {"ebs": VOLUME, "instance-store": LOCAL}


@dataclass(frozen=True)
class VolumeKey:
    """One key of a volume. The accepted keys, the module's argument spec and its documentation derive from these."""

    name: str
    # A type of Ansible's argument specs.
    type: str
    description: str
    choices: tuple[str, ...] = ()
    required: bool = False

    @property
    def argument_spec(self) -> dict[str, Any]:
        spec: dict[str, Any] = {"type": self.type}
        if self.choices:
            spec["choices"] = list(self.choices)
        if self.required:
            spec["required"] = True
        return spec


ROOT_STORAGE_KEY = VolumeKey(
    "storage",
    "str",
    "V(volume) is a Cinder volume, which any other key implies. V(local) is the flavor's disk.",
    (VOLUME, LOCAL),
)
DATA_STORAGE_KEY = VolumeKey(
    "storage",
    "str",
    "V(volume), the default, is a Cinder volume. V(local) is the flavor's ephemeral disk, and V(none) is no disk.",
    (VOLUME, LOCAL, NONE),
)
CINDER_KEYS = (
    VolumeKey(
        "size",
        "raw",
        "Whole GiB, such as V(40) or V(40GB). The default is the least that holds the snapshot or the root's image,"
        f" and otherwise {DEFAULT_SIZE}.",
    ),
    VolumeKey("type", "str", "The name or ID of a Cinder volume type."),
    VolumeKey("encrypted", "bool", "V(true) is verified on the real volume before the server boots."),
    VolumeKey(
        "delete_on_termination",
        "bool",
        "Delete the volume with the server. True by default, and false for an existing volume.",
    ),
    VolumeKey("volume", "str", "The name or ID of an existing volume to use."),
    VolumeKey("snapshot", "str", "The name or ID of a snapshot to create the volume from."),
    VolumeKey(
        "availability_zone", "str", "The Cinder zone. Without it, C(use_machine_az) or C(az_map), no zone is sent."
    ),
    VolumeKey("use_machine_az", "bool", "Use the Cinder zone that has the name of the server's compute zone."),
    VolumeKey("az_map", "dict", "The Cinder zone for each compute zone."),
)
MOUNT_KEYS = (
    VolumeKey("mount", "str", f"The mount point. The kubelet's disk defaults to C({KUBELET_DIRECTORY})."),
    VolumeKey(
        "filesystem", "str", f"The filesystem of a mounted disk. The default is V({FILESYSTEMS[0]}).", FILESYSTEMS
    ),
)
NAME_KEY = VolumeKey("name", "str", "Up to 30 lower-case letters, digits, C(-) and C(_).", required=True)
VOLUME_KEYS_BY_OPTION = {
    "root_volume": (ROOT_STORAGE_KEY, *CINDER_KEYS),
    "kubelet_volume": (DATA_STORAGE_KEY, *CINDER_KEYS, *MOUNT_KEYS),
    "volumes": (NAME_KEY, DATA_STORAGE_KEY, *CINDER_KEYS, *MOUNT_KEYS),
}
KEYS = tuple(key.name for key in VOLUME_KEYS_BY_OPTION["root_volume"])
DATA_KEYS = tuple(key.name for key in VOLUME_KEYS_BY_OPTION["kubelet_volume"])


@dataclass(frozen=True)
class VolumeSpec:
    """An empty or None field leaves an existing machine as it is."""

    name: str
    origin: str
    storage: str = ""
    size: int = 0
    size_origin: str = ""
    # Inherited by a replacement. Unlike `size`, it is raised to the image's minimum size.
    inherited_size: int = 0
    type: Ref | None = None
    encrypted: bool = False
    zone: Ref | None = None
    # The name of the variable that enables it, or "" if it is disabled.
    use_machine_az: str = ""
    az_map: Mapping[str, Ref] = field(default_factory=dict)
    delete_on_termination: bool | None = None
    mount: str = ""
    filesystem: str = ""
    volume: Ref | None = None
    snapshot: Ref | None = None

    @property
    def is_kept(self) -> bool:
        return self.delete_on_termination is False


def build_volume_suboptions(option: str) -> dict[str, dict[str, Any]]:
    return {key.name: key.argument_spec for key in VOLUME_KEYS_BY_OPTION[option]}


def parse_volume(name: str, fields: Fields, zone_defaults: Fields | None = None) -> VolumeSpec:
    fields.reject_unknown_keys(KEYS if name == ROOT else DATA_KEYS)
    storage = _parse_storage(name, fields)
    encrypted = fields.get_bool("encrypted")
    if storage == LOCAL and encrypted:
        fields.add_error("encrypted", "a local disk cannot be encrypted on request. Use storage: volume.")
    mount = fields.get_text("mount", KUBELET_DIRECTORY if name == KUBELET else "")
    filesystem = fields.get_choice("filesystem", FILESYSTEMS)
    if storage in (LOCAL, NONE):
        return VolumeSpec(name, fields.path, storage, mount=mount, filesystem=filesystem)
    if "volume" in fields and "snapshot" in fields:
        fields.add_error("snapshot", f"contradicts {fields.get_origin('volume')}. Set only one of them.")
    if "availability_zone" in fields and (fields.get_bool("use_machine_az") or fields.get_text_mapping("az_map")):
        fields.add_error("availability_zone", "cannot be combined with use_machine_az or az_map. Remove one of them.")
    zone_fields = fields if zone_defaults is None or any(key in fields for key in ZONE_KEYS) else zone_defaults
    size = fields.read_value("size", parse_gibibytes, None)
    if size == 0:
        fields.add_error("size", "a volume has at least 1 GiB. For the flavor's own disk, use storage: local.")
    return VolumeSpec(
        name=name,
        origin=fields.path,
        storage=storage,
        size=size or 0,
        size_origin=fields.get_origin("size"),
        type=fields.get_ref("type"),
        encrypted=encrypted,
        zone=zone_fields.get_ref("availability_zone"),
        use_machine_az=zone_fields.get_origin("use_machine_az") if zone_fields.get_bool("use_machine_az") else "",
        az_map={
            zone: Ref(volume_zone, f"{zone_fields.get_origin('az_map')}.{zone}")
            for zone, volume_zone in zone_fields.get_text_mapping("az_map").items()
        },
        delete_on_termination=fields.get_optional_bool("delete_on_termination"),
        mount=mount,
        filesystem=filesystem,
        volume=fields.get_ref("volume"),
        snapshot=fields.get_ref("snapshot"),
    )


def _parse_storage(name: str, fields: Fields) -> str:
    value = str(fields.get_raw_value("storage")).strip().lower().replace("_", "-")
    if value in STORAGE_BY_AWS_TERM:
        fields.add_error("storage", f"{value!r} is an AWS term. Use {STORAGE_BY_AWS_TERM[value]!r}.")
        return STORAGE_BY_AWS_TERM[value]
    implied_storage = VOLUME if set(fields.entries) - {"mount", "filesystem"} else ""
    storage_key = ROOT_STORAGE_KEY if name == ROOT else DATA_STORAGE_KEY
    return fields.get_choice("storage", storage_key.choices, implied_storage)


def index_named_volumes(fields: Fields, key: str) -> dict[str, Fields]:
    fields_by_name: dict[str, Fields] = {}
    for entry in fields.get_sections(key):
        name = entry.get_text("name")
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,29}", name):
            entry.add_error("name", f"{name!r} is not a name of up to 30 lower-case letters, digits, '-' and '_'.")
        elif name in (ROOT, KUBELET, *fields_by_name):
            entry.add_error(
                "name",
                f"{name!r} is a duplicate or reserved name. For root and kubelet, use root_volume and kubelet_volume.",
            )
        else:
            fields_by_name[name] = entry.omit_keys("name")
    return fields_by_name
