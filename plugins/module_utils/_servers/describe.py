"""Serializes a machine's server and disks for module results."""

from __future__ import annotations

from typing import Any

from .._cloud.servers import BlockDevice
from .._machines import Machine
from .build import build_block_devices
from .record import Record
from .volumes import ReadyVolume


def describe_server(machine: Machine) -> dict[str, Any]:
    server = machine.server
    if server is None:
        return {"id": None, "name": machine.name}
    record = Record.from_server(server)
    disks = []
    for disk in record.disks:
        entry: dict[str, Any] = {
            "name": disk.name,
            "storage": disk.storage,
            "mount": disk.mount,
            "id": disk.volume_id or None,
        }
        if volume := machine.find_volume(disk.name):
            entry |= {"id": volume.id, "size": volume.size, "type": volume.type, "encrypted": volume.encrypted}
            entry |= {"availability_zone": volume.zone, "delete_on_termination": server.attached.get(volume.id)}
        disks.append(entry)
    return {
        "id": server.id,
        "name": machine.name,
        "status": server.status,
        "availability_zone": server.zone,
        "flavor": server.flavor,
        "image_id": record.image_id,
        "addresses": list(server.addresses),
        "volumes": disks,
    }


def list_current_devices(machine: Machine) -> tuple[BlockDevice, ...]:
    """Reconstruct the block device mapping of an existing server from its record and attachments."""
    if machine.server is None:
        return ()
    record, attached = Record.from_server(machine.server), machine.server.attached
    ids_by_disk_name = {volume.purpose: volume.id for volume in machine.volumes if volume.id in attached}
    ids_by_disk_name |= {disk.name: disk.volume_id for disk in record.disks if disk.volume_id in attached}
    return build_block_devices(
        record.disks,
        {name: ReadyVolume(volume_id, attached[volume_id]) for name, volume_id in ids_by_disk_name.items()},
        record.image_id,
    )
