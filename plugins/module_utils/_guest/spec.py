"""The configuration that a server's operating system applies at boot."""

from __future__ import annotations

from dataclasses import dataclass

FILESYSTEMS = ("ext4", "xfs")


@dataclass(frozen=True)
class Mount:
    """An unpartitioned disk that is mounted at `path`."""

    name: str
    path: str
    filesystem: str
    volume_id: str | None  # None is the flavor's ephemeral disk.


@dataclass(frozen=True)
class Partition:
    """One entry of kubespray's cloudinit.extra_partitions."""

    volume_path: str
    partition_path: str
    partition_start: str
    partition_end: str
    mount_path: str


@dataclass(frozen=True)
class Guest:
    user_data: str = ""
    mounts: tuple[Mount, ...] = ()
    partitions: tuple[Partition, ...] = ()
    critical_dhcp_interface: str = ""


def normalize_path(path: str) -> str:
    """Return an absolute path without doubled or trailing slashes and without "." parts."""
    return "/" + "/".join(part for part in path.split("/") if part not in ("", "."))
