"""One QEMU guest under software emulation, with a config drive and no network."""

import base64
import json
import os
import select
import socket
import subprocess
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

GIB = 1024**3
TIMEOUT = 600


@dataclass(frozen=True)
class Disk:
    file: Path
    serial: str = ""  # Nova gives a volume its ID as the serial, and a local disk none.

    @classmethod
    def create_blank(cls, file, serial=""):
        file.touch()
        os.truncate(file, GIB)
        return cls(file, serial)

    @classmethod
    def create_copy(cls, source, file, serial="", size_gib=1):
        subprocess.run(["cp", "--sparse=always", source, file], check=True)
        os.truncate(file, size_gib * GIB)
        return cls(file, serial)


def create_config_drive(directory, user_data, ephemeral_device=None):
    """Write the config drive that Nova would attach to a new server."""
    instance_id = str(uuid.uuid4())
    devices = {"root": "/dev/vda"} | ({"ephemeral0": ephemeral_device} if ephemeral_device else {})
    files = {
        "openstack/latest/meta_data.json": json.dumps({"uuid": instance_id, "hostname": "node"}).encode(),
        "openstack/latest/user_data": base64.b64decode(user_data),
        "ec2/latest/meta-data.json": json.dumps({"block-device-mapping": devices}).encode(),
    }
    for name, content in files.items():
        (directory / "drive" / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / "drive" / name).write_bytes(content)
    iso = directory / "drive.iso"
    subprocess.run(["genisoimage", "-quiet", "-r", "-J", "-V", "config-2", "-o", iso, directory / "drive"], check=True)
    return Disk(iso)


class RunningGuest:
    def __init__(self, process, directory):
        self._process = process
        self._directory = directory

    def run_script(self, script, *arguments):
        command = ["sh", "-c", script, "sh", *arguments]
        self._process.stdin.write(json.dumps(command).encode() + b"\n")
        self._process.stdin.flush()
        return subprocess.CompletedProcess(command, *self.read_reply())

    def check_output(self, script, *arguments):
        result = self.run_script(script, *arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def read_reply(self):
        readable, _, _ = select.select([self._process.stdout], [], [], TIMEOUT)
        line = self._process.stdout.readline() if readable else b""
        assert line, (
            "No reply from the guest agent:\n" + (self._directory / "console").read_text(errors="replace")[-5000:]
        )
        return json.loads(line)

    def extend_disk(self, disk, size_gib):
        self._send_qmp_command("block_resize", {"device": disk.file.stem, "size": size_gib * GIB})

    def attach_scsi(self, disk):
        file = {"driver": "file", "filename": str(disk.file)}
        self._send_qmp_command("blockdev-add", {"node-name": disk.file.stem, "driver": "raw", "file": file})
        self._send_qmp_command("device_add", {"driver": "scsi-hd", "drive": disk.file.stem, "serial": disk.serial})

    def _send_qmp_command(self, command, arguments):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self._directory / "qmp"))
            replies = (reply for reply in map(json.loads, connection.makefile()) if reply.keys() & {"return", "error"})
            for request in ({"execute": "qmp_capabilities"}, {"execute": command, "arguments": arguments}):
                connection.sendall(json.dumps(request).encode())
                reply = next(replies)
                assert "error" not in reply, reply


@contextmanager
def boot_guest(image, directory, bus, disks, kernel_options=""):
    """Boot with `disks` in order, wait for cloud-init to finish, and power off cleanly afterwards."""
    command_line = (
        "root=LABEL=root ro console=ttyS0 quiet no_timer_check systemd.wants=agent.service"
        f" systemd.mask=serial-getty@ttyS0.service systemd.setenv=KUBENODES_DISK_WAIT=10 {kernel_options}"
    )
    command = [
        *("qemu-system-x86_64", "-accel", "tcg", "-m", "1024", "-nodefaults", "-no-reboot"),
        *("-display", "none", "-nic", "none", "-device", "virtio-rng-pci", "-device", "virtio-scsi-pci"),
        *("-kernel", image.kernel, "-initrd", image.initrd, "-append", command_line),
        *("-serial", "file:console", "-serial", "stdio", "-qmp", "unix:qmp,server,nowait"),
    ]
    for disk in disks:
        device = {"virtio": "virtio-blk-pci", "scsi": "scsi-hd"}[bus]
        serial = f",serial={disk.serial}" if disk.serial else ""
        command += ["-drive", f"if=none,format=raw,cache=unsafe,id={disk.file.stem},file={disk.file}"]
        command += ["-device", f"{device},drive={disk.file.stem}{serial}"]
    with subprocess.Popen(command, cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            guest = RunningGuest(process, directory)
            assert guest.read_reply() == "ready"
            yield guest
            process.stdin.write(b'["systemctl", "poweroff"]\n')
            process.stdin.flush()
            process.wait(TIMEOUT)
        finally:
            process.kill()
