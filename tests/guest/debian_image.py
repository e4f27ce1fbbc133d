"""A small Debian with real cloud-init, built once with debootstrap and cached."""

import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

CACHE = Path.home() / ".cache" / "kubenodes-guest"
SUITE = os.environ.get("KUBENODES_GUEST_SUITE", "bookworm")
PACKAGES = (
    "cloud-guest-utils,cloud-init,e2fsprogs,fdisk,gdisk,linux-image-cloud-amd64,netplan.io,openssh-server,parted,"
    "systemd-sysv,udev,xfsprogs,"
    "python3-cffi-backend"  # cloud-init needs it by a virtual name, which debootstrap cannot resolve.
)
SERVICES = ("kubelet", "containerd", "etcd")

# Runs the tests' commands, one JSON line each way over the second serial port.
AGENT = """\
import json, subprocess, tty
port = open("/dev/ttyS1", "r+b", buffering=0)
tty.setraw(port)
replies = open(port.fileno(), "w", buffering=1, closefd=False)
print(json.dumps("ready"), file=replies)
for line in open(port.fileno(), closefd=False):
    done = subprocess.run(json.loads(line), stdin=subprocess.DEVNULL, capture_output=True, text=True)
    print(json.dumps([done.returncode, done.stdout, done.stderr]), file=replies)
"""

AGENT_UNIT = """\
[Unit]
After=multi-user.target cloud-final.service
[Service]
ExecStart=/usr/bin/python3 /opt/agent.py
"""

# A stub for each of `SERVICES`: it records /proc/mounts when it starts.
SERVICE_UNIT = """\
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/cp /proc/mounts /run/%N.saw
[Install]
WantedBy=multi-user.target
"""

# The last two save time under emulation.
CLOUD_INIT_SETTINGS = """\
datasource_list: [ ConfigDrive ]
network: {config: disabled}
ssh_genkeytypes: [ed25519]
locale: false
"""

FILES = {
    "etc/fstab": "LABEL=root / ext4 defaults 0 1\n",
    "etc/cloud/cloud.cfg.d/99-test.cfg": CLOUD_INIT_SETTINGS,
    "opt/agent.py": AGENT,
    "etc/systemd/system/agent.service": AGENT_UNIT,
    **{f"etc/systemd/system/{service}.service": SERVICE_UNIT for service in SERVICES},
}


@dataclass(frozen=True)
class Image:
    kernel: Path
    initrd: Path
    disk: Path


def build_debian_image():
    rootfs = run_debootstrap(SUITE, PACKAGES)
    disk = CACHE / f"{rootfs.name}-{compute_digest(Path(__file__).read_text())}.raw"
    if not disk.exists():
        _configure_rootfs(rootfs)
        _write_disk_image(rootfs, disk.with_suffix(".partial"))
        disk.with_suffix(".partial").rename(disk)
    return Image(next(rootfs.glob("boot/vmlinuz-*")), next(rootfs.glob("boot/initrd.img-*")), disk)


def compute_digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def run_debootstrap(suite, packages):
    rootfs = CACHE / f"{suite}-{compute_digest(packages)}"
    if not rootfs.exists():
        partial = rootfs.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        # The namespace removes debootstrap's mounts, even if it is interrupted.
        command = ["unshare", "--mount", "debootstrap", "--arch=amd64", "--variant=minbase"]
        subprocess.run([*command, f"--include={packages}", suite, partial], check=True)
        partial.rename(rootfs)
    return rootfs


def _configure_rootfs(rootfs):
    for name, text in FILES.items():
        (rootfs / name).unlink(missing_ok=True)
        (rootfs / name).write_text(text)
    # Enabled in the image, so that they race with the first boot too.
    subprocess.run(["chroot", rootfs, "systemctl", "enable", *SERVICES], check=True)
    for package in rootfs.glob("var/cache/apt/archives/*.deb"):
        package.unlink()


def _write_disk_image(rootfs, disk):
    """Write `rootfs` to `disk` in the layout of a cloud image: a GPT whose root partition is not yet grown."""
    disk.write_bytes(b"")
    os.truncate(disk, 1002 * 1024 * 1024)
    subprocess.run(["sfdisk", "--quiet", disk], input=b"label: gpt\n1MiB,1000MiB\n", check=True)
    subprocess.run(["mkfs.ext4", "-qF", "-L", "root", "-E", "offset=1048576", "-d", rootfs, disk, "1000M"], check=True)
