"""One User-Mode Linux guest, made from what OpenStack holds for a server."""

import base64
import json
import os
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from . import network
from .image import build_root_disk, build_rootfs

GIB = 1024**3
NOBODY = 65534
MEMORY = "2560M"
SERIAL_LENGTH = 20  # virtio-blk truncates the volume ID

# The kernel runs unprivileged in a read-only root. The PID namespace ends all its processes together.
LAUNCH_SCRIPT = f"""\
set -eu
rootfs=$1 disks=$2
shift 2
mount --bind -o ro "$rootfs" "$rootfs"
mount --bind "$disks" "$rootfs/mnt"
mount -t proc proc "$rootfs/proc"
mount -t tmpfs -o size=4G tmpfs "$rootfs/tmp"
mount -t tmpfs tmpfs "$rootfs/dev"
mkdir "$rootfs/dev/net"
mknod -m 666 "$rootfs/dev/net/tun" c 10 200
mknod -m 666 "$rootfs/dev/null" c 1 3
TMPDIR=/tmp HOME=/tmp chroot --userspec={NOBODY}:{NOBODY} "$rootfs" linux.uml "$@"
"""


@dataclass(frozen=True)
class ServerDefinition:
    id: str
    hostname: str
    user_data: str
    public_key: str
    mac_address: str
    ip_address: str
    # The size in GiB of each volume that is not the boot volume, by ID.
    volume_sizes: dict[str, int]


class Guest:
    def __init__(self, server, directory, cpu_index):
        """Boot `server`. Its disks are files in `directory`, so a volume keeps its data for the next guest."""
        self.tap = f"tap{server.id[:8]}"
        network.create_tap(self.tap, NOBODY)
        disks = [_create_root_disk(server, directory), _create_config_drive(server, directory)]
        arguments = [f"ubd{index}=/mnt/{disk.name}" for index, disk in enumerate(disks)]
        for index, (volume_id, size) in enumerate(server.volume_sizes.items(), len(disks)):
            disks.append(directory / f"{volume_id}.raw")
            disks[-1].touch()
            os.truncate(disks[-1], size * GIB)
            arguments.append(f"ubd{index}=/mnt/{disks[-1].name},,{volume_id[:SERIAL_LENGTH]}")
        for disk in disks:
            os.chown(disk, NOBODY, NOBODY)
        arguments += [f"mem={MEMORY}", "root=/dev/ubda", "rw", "hostfs=/srv", "con=null", "con0=null,fd:1"]
        arguments.append(f"vec0:transport=tap,ifname={self.tap},mac={server.mac_address},depth=128,gro=1")
        # Each system call switches between two host processes, which is much faster on one CPU.
        command = ["taskset", "--cpu-list", str(cpu_index), "unshare", "--mount", "--pid", "--kill-child"]
        with (directory / f"{server.hostname}.console").open("a") as console:
            self._process = subprocess.Popen(
                [*command, "sh", "-c", LAUNCH_SCRIPT, "sh", build_rootfs(), directory, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                start_new_session=True,
            )

    def power_off(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        network.delete_tap(self.tap)


def _create_root_disk(server, directory):
    disk = directory / f"{server.id}.raw"
    if not disk.exists():
        subprocess.run(["cp", "--sparse=always", build_root_disk(), disk], check=True)
    return disk


def _create_config_drive(server, directory):
    metadata = {"uuid": server.id, "hostname": server.hostname, "public_keys": {"key": server.public_key}}
    route = {"network": "0.0.0.0", "netmask": "0.0.0.0", "gateway": network.GATEWAY}
    address = {"ip_address": server.ip_address, "netmask": "255.255.255.0", "routes": [route]}
    network_data = {
        "links": [{"id": "link", "type": "phy", "ethernet_mac_address": server.mac_address}],
        "networks": [{"id": "network", "link": "link", "type": "ipv4", **address}],
    }
    content_directory = Path(directory, server.id, "openstack/latest")
    content_directory.mkdir(parents=True, exist_ok=True)
    (content_directory / "meta_data.json").write_text(json.dumps(metadata))
    (content_directory / "network_data.json").write_text(json.dumps(network_data))
    (content_directory / "user_data").write_bytes(base64.b64decode(server.user_data))
    iso = directory / f"{server.id}.iso"
    subprocess.run(["genisoimage", "-quiet", "-r", "-V", "config-2", "-o", iso, directory / server.id], check=True)
    return iso
