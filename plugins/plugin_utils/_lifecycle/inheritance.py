"""The settings that a replacement inherits. If the old server is deleted first, they are stored in its port's tags."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass, replace
from typing import Any

from ...module_utils._cloud.ports import Port
from ...module_utils._fields import Ref
from ...module_utils._install_tags import INHERITANCE_TAG
from ...module_utils._machines import Machine
from ...module_utils._marks import PREFIX
from ...module_utils._servers.record import Record
from ...module_utils._servers.spec import ServerSpec
from ...module_utils._servers.volume_spec import ROOT, VOLUME, VolumeSpec

CHARACTERS_PER_TAG = 44
ORIGIN = "inherited from the old machine"


@dataclass(frozen=True)
class InheritedDisk:
    name: str
    storage: str
    mount: str
    filesystem: str
    size: int = 0
    type: str = ""
    zone: str = ""
    encrypted: bool = False
    kept: bool = False

    @classmethod
    def from_json(cls, row: list[Any]) -> InheritedDisk:
        name, storage, mount, filesystem, size, volume_type, zone, encrypted, kept = row
        return cls(
            name=name,
            storage=storage,
            mount=mount,
            filesystem=filesystem,
            size=size,
            type=volume_type,
            zone=zone,
            encrypted=encrypted,
            kept=kept,
        )

    def to_json(self) -> list[Any]:
        layout = [self.name, self.storage, self.mount, self.filesystem]
        return [*layout, self.size, self.type, self.zone, self.encrypted, self.kept]


@dataclass(frozen=True)
class InheritedSettings:
    flavor: str = ""
    zone: str = ""
    disks: tuple[InheritedDisk, ...] = ()

    @classmethod
    def from_machine(cls, machine: Machine) -> InheritedSettings:
        if machine.server is None:
            return cls()
        record, disks = Record.from_server(machine.server), []
        for disk in record.disks:
            old_disk = InheritedDisk(disk.name, disk.storage, disk.mount, disk.filesystem)
            if volume := machine.find_volume(disk.name):
                old_disk = replace(
                    old_disk, size=volume.size, type=volume.type, zone=volume.zone, encrypted=volume.encrypted
                )
                old_disk = replace(old_disk, kept=volume.kept or machine.server.attached.get(volume.id) is False)
            disks.append(old_disk)
        return cls(machine.server.flavor, machine.zone, tuple(disks))

    @classmethod
    def from_port_tags(cls, port: Port | None) -> InheritedSettings | None:
        parts = sorted(
            (int(match[1]), match[2]) for match in map(INHERITANCE_TAG.fullmatch, port.tags if port else ()) if match
        )
        try:
            flavor, zone, disks = json.loads(base64.urlsafe_b64decode("".join(part for _, part in parts)))
        except ValueError:  # There are no tags, or a run was killed after removing some of them.
            return None
        return cls(flavor=flavor, zone=zone, disks=tuple(map(InheritedDisk.from_json, disks)))

    def to_port_tags(self) -> tuple[str, ...]:
        stored = [self.flavor, self.zone, [disk.to_json() for disk in self.disks]]
        text = base64.urlsafe_b64encode(json.dumps(stored, separators=(",", ":")).encode()).decode()
        offsets = range(0, len(text), CHARACTERS_PER_TAG)
        return tuple(
            f"{PREFIX}{index}={text[offset : offset + CHARACTERS_PER_TAG]}" for index, offset in enumerate(offsets)
        )

    def apply_to_spec(self, spec: ServerSpec) -> ServerSpec:
        """Return `spec` with its unset flavor and volume settings taken from the old machine."""
        volumes = {volume.name: volume for volume in spec.volumes}
        changes_zone = spec.zone is not None and self.zone not in ("", spec.zone.value)
        for old_disk in self.disks:
            volumes[old_disk.name] = _inherit_volume_settings(
                volumes.get(old_disk.name) or VolumeSpec(old_disk.name, f"{old_disk.name}, {ORIGIN},"),
                old_disk,
                changes_zone,
            )
        root = volumes.pop(ROOT)
        return replace(
            spec,
            flavor=spec.flavor or _create_inherited_ref(self.flavor),
            root=root,
            data=tuple(volumes.values()),
        )


def _create_inherited_ref(value: str) -> Ref | None:
    return Ref(value, ORIGIN) if value else None


def _inherit_volume_settings(spec: VolumeSpec, old_disk: InheritedDisk, changes_zone: bool) -> VolumeSpec:
    storage = spec.storage or old_disk.storage
    spec = replace(
        spec, storage=storage, mount=spec.mount or old_disk.mount, filesystem=spec.filesystem or old_disk.filesystem
    )
    if storage != VOLUME or old_disk.storage != VOLUME:
        return spec
    # The zone and the encryption depend on the volume type, so they are not inherited if the type changes.
    is_same_type = spec.type is None or spec.type.value == old_disk.type
    has_zone_setting = spec.zone or spec.use_machine_az or spec.az_map
    return replace(
        spec,
        inherited_size=old_disk.size,
        type=spec.type or _create_inherited_ref(old_disk.type),
        encrypted=spec.encrypted or (old_disk.encrypted and is_same_type),
        zone=spec.zone
        if has_zone_setting or changes_zone or not is_same_type
        else _create_inherited_ref(old_disk.zone),
        delete_on_termination=not old_disk.kept if spec.delete_on_termination is None else spec.delete_on_termination,
    )
