"""A temporary overlay of this machine, in a mount namespace, whose only disks are loop devices."""

import base64
import email
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
MIB = 1024 * 1024

# Every write to the overlay goes to a tmpfs, and its /dev has none of the real disks.
NAMESPACE_SETUP_SCRIPT = """
set -e
mount -t tmpfs none "$1" && cd "$1" && mkdir changes work root
mount -t overlay none -o lowerdir=/,upperdir=changes,workdir=work root
for directory in dev run tmp; do mount -t tmpfs none "root/$directory"; done
mount -t proc none root/proc
mount -t sysfs -o ro none root/sys
mkdir -p root/dev/shm root/dev/disk/by-id "root$2"
mount -o bind,ro "$2" "root$2"
cp -a /dev/null /dev/zero /dev/random /dev/urandom root/dev
exec chroot root sh -c 'echo ready && exec cat'
"""

STUB_SCRIPTS = {
    "systemctl": """#!/bin/sh
case $1 in
    enable) ;;
    restart) exec /usr/local/sbin/kubenodes-disks mount ;;
    *) exit 3 ;;
esac
""",
    "udevadm": """#!/bin/sh
rm -f /dev/loop[0-9]*p*
for disk in /dev/loop*; do
    for partition in /sys/block/${disk#/dev/}/loop*p*; do
        [ ! -e "$partition" ] || mknod "/dev/${partition##*/}" b $(tr : ' ' <"$partition/dev")
    done
done
""",
}


@dataclass(frozen=True)
class Disk:
    device: str
    image: Path

    def extend(self, size_mib):
        os.truncate(self.image, size_mib * MIB)
        subprocess.run(["losetup", "--set-capacity", self.device], check=True)

    def read_header(self):
        with Path(self.device).open("rb") as device:
            return device.read(4 * MIB)


class LoopMachine:
    def __init__(self, directory):
        self._directory = directory
        self._disks = []
        (directory / "copy").mkdir()
        self._namespace_process = subprocess.Popen(
            [
                "unshare",
                "--mount",
                "--propagation",
                "private",
                "sh",
                "-c",
                NAMESPACE_SETUP_SCRIPT,
                "sh",
                directory / "copy",
                REPOSITORY,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        # Until the process prints "ready", its root directory is still the host's.
        if self._namespace_process.stdout.readline() != b"ready\n":
            raise RuntimeError("cannot set up the mount namespace")
        for name, script in STUB_SCRIPTS.items():
            self.check_output('rm -f "$1" && printf %s "$2" >"$1" && chmod +x "$1"', f"/usr/sbin/{name}", script)

    def close(self):
        self._namespace_process.communicate()
        for disk in self._disks:
            subprocess.run(["losetup", "--detach", disk.device], check=True)
            disk.image.unlink()

    def run_script(self, script, *arguments):
        return subprocess.run(
            [
                "nsenter",
                f"--target={self._namespace_process.pid}",
                "--mount",
                "--root",
                "--wd",
                "sh",
                "-c",
                script,
                "sh",
                *arguments,
            ],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8", "KUBENODES_DISK_WAIT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def check_output(self, script, *arguments):
        result = self.run_script(script, *arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def attach_disk(self, *links, size_mib=320):
        image = self._directory / f"disk-{len(self._disks)}"
        image.touch()
        os.truncate(image, size_mib * MIB)
        device = subprocess.check_output(["losetup", "--find", "--show", "--partscan", image], text=True).strip()
        self._disks.append(Disk(device, image))
        device_number = Path(device).stat().st_rdev
        self.check_output(f"mknod {device} b {os.major(device_number)} {os.minor(device_number)}")
        for link in links:
            self.check_output('ln -s "$1" "/dev/disk/by-id/$2"', device, link)
        return self._disks[-1]

    def run_boot_hook(self, user_data):
        """Run the boot hook, as cloud-init does."""
        message = email.message_from_bytes(base64.b64decode(user_data))
        (hook,) = (part for part in message.walk() if part.get_content_type() == "text/cloud-boothook")
        return self.run_script(hook.get_payload(decode=True).decode())

    def shut_down(self):
        self.run_script("cut -f2 /run/kubenodes-disks.read-only | xargs -r -d '\\n' umount")
        self.check_output("tac /proc/mounts | awk '/^.dev.loop/ { print $1 }' | xargs -r umount; rm -rf /run/*")

    def reboot(self):
        self.shut_down()
        return self.run_script("/usr/local/sbin/kubenodes-disks mount")

    def is_guard_passing(self):
        return self.run_script("/usr/local/sbin/kubenodes-disks check").returncode == 0

    def get_mount_info(self, path, columns="SOURCE"):
        return " ".join(self.run_script('findmnt -no "$2" --mountpoint "$1"', path, columns).stdout.split())

    def get_size_mib(self, path):
        return int(self.check_output('df -m --output=size "$1" | tail -n 1', path))
