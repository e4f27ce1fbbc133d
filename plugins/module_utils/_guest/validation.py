"""Validates the mounts, partitions and interface name of a guest."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from .spec import Guest, Partition, normalize_path

# An empty filesystem on or above one of these would hide what the machine needs to boot.
_SYSTEM_DIRECTORIES = (
    "/bin",
    "/boot",
    "/etc/kubenodes",
    "/etc/ssh",
    "/etc/systemd",
    "/lib",
    "/lib64",
    "/sbin",
    "/usr/bin",
    "/usr/lib",
    "/usr/local/lib",
    "/usr/local/sbin",
    "/usr/sbin",
    "/usr/share",
    "/var/lib/cloud",
)
_KERNEL_DIRECTORIES = ("/dev", "/proc", "/run", "/sys")
_PARTED_POSITION = re.compile(r"-?[0-9]+(\.[0-9]+)?(s|B|[kMGT](i?B)?|%|cyl)?", re.IGNORECASE | re.ASCII)
_INTERFACE_NAME = re.compile(r"[A-Za-z0-9_.:-]+")


def validate_settings(guest: Guest) -> Iterator[str]:
    yield from _validate_mount_paths(guest)
    for partition in guest.partitions:
        yield from _validate_partition(partition)
    devices = [partition.partition_path for partition in guest.partitions]
    for device in sorted({device for device in devices if devices.count(device) > 1}):
        yield f"The partition_path {device!r} is in extra_partitions more than once; each entry needs its own."
    if guest.critical_dhcp_interface and not _INTERFACE_NAME.fullmatch(guest.critical_dhcp_interface):
        yield (
            f"netplan_critical_dhcp_interface {guest.critical_dhcp_interface!r} must be an interface name such as ens3."
        )


def _validate_mount_paths(guest: Guest) -> Iterator[str]:
    mount_paths = [(f"volume {mount.name!r}", mount.path) for mount in guest.mounts]
    mount_paths += [
        (f"extra partition {partition.partition_path!r}", partition.mount_path) for partition in guest.partitions
    ]
    owners: dict[str, str] = {}
    for owner, path in mount_paths:
        if error := _get_mount_path_error(path):
            yield f"The mount path {path!r} of {owner} {error}."
        elif other_owner := owners.get(normalize_path(path)):
            yield f"The mount path {path!r} of {owner} is also that of {other_owner}; each needs its own."
        else:
            owners[normalize_path(path)] = owner


def _get_mount_path_error(path: str) -> str:
    if not path.startswith("/"):
        return "must be absolute, such as /var/lib/containerd"
    if not path.isprintable():
        return "must not contain tabs, line breaks or other control characters"
    directory = PurePosixPath(normalize_path(path))
    if ".." in directory.parts:
        return "must not contain '..'"
    if any(directory.is_relative_to(kernel_directory) for kernel_directory in _KERNEL_DIRECTORIES) or any(
        PurePosixPath(system_directory).is_relative_to(directory) for system_directory in _SYSTEM_DIRECTORIES
    ):
        return "would hide files that the system needs; use a data directory such as /var/lib/containerd"
    return ""


def _validate_partition(partition: Partition) -> Iterator[str]:
    owner = f"the extra partition for {partition.mount_path!r}"
    for key, device in (("volume_path", partition.volume_path), ("partition_path", partition.partition_path)):
        if not (device.startswith("/dev/") and device.isprintable()):
            yield f"The {key} {device!r} of {owner} must be a device under /dev."
    if partition.partition_path == partition.volume_path:
        yield f"The partition_path {partition.partition_path!r} of {owner} must be a partition, not the disk itself."
    for key, position in (("partition_start", partition.partition_start), ("partition_end", partition.partition_end)):
        if not _PARTED_POSITION.fullmatch(position):
            yield f"The {key} {position!r} of {owner} must be a position such as 10GB, 50% or -1."
