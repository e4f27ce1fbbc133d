"""Real guests with real cloud-init. A boot is slow, so each test follows one server through several cases."""

import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._guest.user_data import (
    Guest,
    Partition,
    render_user_data,
)

from tests.guest.debian_image import SERVICE_UNIT, SERVICES, build_debian_image
from tests.guest.qemu_machine import GIB, Disk, boot_guest, create_config_drive
from tests.guest.sent_user_data import create_server

KUBELET = "/var/lib/kubelet"
ETCD = "/var/lib/etcd"
CONTAINERD = "/var/lib/containerd"
SPECIAL_CHARACTER_PATH = "/srv/it's $(touch pwned) `touch pwned`;\"%n\\040 é #"
GROW_SCRIPT = Path(__file__).parents[2] / "roles/grow_filesystems/files/grow-filesystems.sh"
PACKAGES = {
    "debootstrap": "debootstrap",
    "genisoimage": "genisoimage",
    "mkfs.ext4": "e2fsprogs",
    "mkfs.vfat": "dosfstools",
    "qemu-system-x86_64": "qemu-system-x86",
    "sfdisk": "fdisk",
}

CLOUD_CONFIG = """\
#cloud-config
bootcmd:
  - findmnt -no TARGET -T /var/lib/kubelet >/run/bootcmd.saw
write_files:
  - {path: /var/lib/kubelet/written, content: grüße}
runcmd:
  - echo ran >/var/lib/kubelet/runcmd
mounts:
  - [tmpfs, /srv/own, tmpfs, defaults]
"""

SCRIPT = "#!/bin/sh\necho ran >/var/lib/kubelet/script\n"

# Too large for Nova unless it is compressed.
MULTIPART = f"""\
Content-Type: multipart/mixed; boundary="theirs"
MIME-Version: 1.0

--theirs
Content-Type: text/jinja2

## template: jinja
#cloud-config
write_files:
  - {{path: /srv/template, content: "{{{{ v1.local_hostname }}}}"}}
--theirs
Content-Type: text/x-shellscript

#!/bin/sh
echo ran >/srv/script
# {"padding " * 8000}
--theirs--
"""


@pytest.fixture(scope="module")
def image():
    if missing := [package for program, package in PACKAGES.items() if not shutil.which(program)]:
        pytest.fail(f"Install the Debian packages {' '.join(missing)}.", pytrace=False)
    if os.geteuid() != 0:
        pytest.skip("debootstrap needs root")
    return build_debian_image()


@pytest.fixture
def directory(tmp_path_factory):
    """Short enough for a socket's path. The disks are large, so only the console log is kept."""
    directory = tmp_path_factory.mktemp("vm")
    yield directory
    for disk in directory.glob("*.raw"):
        disk.unlink()


def get_mount_info(guest, path, column):
    return guest.run_script('findmnt -no "$2" --mountpoint "$1"', path, column).stdout.strip()


def get_disk_serial(guest, path):
    return guest.check_output(
        'udevadm info -q property --property=ID_SERIAL --value "$1"', get_mount_info(guest, path, "SOURCE")
    )


def get_size_gib(guest, path):
    return round(int(guest.check_output('df -B1 --output=size "$1" | tail -n 1', path)) / GIB)


def list_started_services(guest):
    return guest.check_output("cd /run && for s; do [ ! -e $s.saw ] || echo $s; done", *SERVICES).split()


def run_grow_script(guest, *options):
    return guest.check_output(GROW_SCRIPT.read_text(), "--root", *options).splitlines()


def assert_clean_boot(guest):
    """Assert that there are no errors, and that no service started before every filesystem was mounted."""
    assert json.loads(guest.check_output("cat /run/cloud-init/result.json"))["v1"]["errors"] == []
    assert guest.check_output("systemctl --failed --no-legend") == ""
    assert "ordering cycle" not in guest.check_output("journalctl -b _PID=1")
    for service in SERVICES:
        assert guest.check_output(f"grep ^/dev /run/{service}.saw") == guest.check_output("grep ^/dev /proc/mounts")


def assert_guarded_but_reachable(guest):
    assert list_started_services(guest) == []
    assert guest.check_output("systemctl show --property=Result --value kubelet") == "exit-code"
    assert "ssh-ed25519" in guest.check_output("ssh-keyscan -T 60 -t ed25519 127.0.0.1")
    # While this file exists, only root may log in.
    assert guest.run_script("test -e /run/nologin").returncode == 1


def reset_and_reinstall(guest):
    """Remove and reinstall the services, their directories and their drop-ins, as kubespray's reset and cluster do."""
    for service in SERVICES:
        guest.check_output("systemctl disable --now $1 && rm -rf /etc/systemd/system/$1.service* /run/$1.saw", service)
    guest.run_script(f"systemctl daemon-reload; rm -rf {KUBELET} {CONTAINERD}")
    for service in SERVICES:
        guest.check_output('printf %s "$2" >/etc/systemd/system/$1.service', service, SERVICE_UNIT)
    guest.check_output('systemctl enable --now "$@"', *SERVICES)


def test_virtio_server_through_extend_reset_and_reboot(image, directory):
    user_data, volume_ids = create_server(
        user_data=CLOUD_CONFIG,
        kubelet_volume={"storage": "local"},
        volumes=[
            {"name": "etcd", "size": 1, "mount": ETCD},
            {"name": "odd", "size": 1, "mount": SPECIAL_CHARACTER_PATH, "filesystem": "xfs"},
        ],
    )
    root = Disk.create_copy(image.disk, directory / "root.raw", volume_ids["root"])
    etcd, special = (Disk.create_blank(directory / f"{name}.raw", volume_ids[name]) for name in ("etcd", "odd"))
    ephemeral = Disk.create_blank(directory / "ephemeral.raw")
    subprocess.run(["mkfs.vfat", "-n", "ephemeral0", ephemeral.file], check=True, capture_output=True)
    drive = create_config_drive(directory, user_data, ephemeral_device="/dev/vdb")

    with boot_guest(image, directory, "virtio", [root, ephemeral, etcd, special, drive]) as guest:
        assert_clean_boot(guest)
        assert get_mount_info(guest, KUBELET, "SOURCE,FSTYPE").split() == ["/dev/vdb", "ext4"]
        assert get_mount_info(guest, ETCD, "SOURCE") == "/dev/vdc"
        assert get_mount_info(guest, SPECIAL_CHARACTER_PATH, "SOURCE,FSTYPE").split() == ["/dev/vdd", "xfs"]
        assert guest.check_output(f"ls -A {ETCD}; find / -xdev -name pwned") == ""
        assert "/mnt" not in guest.check_output("cat /etc/fstab /proc/mounts")

        # Every section of the operator's cloud-config ran, and wrote to the mounted disk.
        assert guest.check_output("cat /run/bootcmd.saw") == KUBELET
        assert guest.check_output(f"cat {KUBELET}/runcmd {KUBELET}/written") == "ran\ngrüße"
        assert get_mount_info(guest, "/srv/own", "FSTYPE") == "tmpfs"

        assert run_grow_script(guest) == []
        for disk in (root, etcd, special):
            guest.extend_disk(disk, 2)
        paths = ["/", ETCD, SPECIAL_CHARACTER_PATH]
        assert run_grow_script(guest, "--check") == [f"grow {path}" for path in paths]
        assert [get_size_gib(guest, path) for path in paths] == [1, 1, 1]
        assert run_grow_script(guest) == [f"grow {path}" for path in paths]
        assert [get_size_gib(guest, path) for path in paths] == [2, 2, 2]
        assert run_grow_script(guest) == []

        reset_and_reinstall(guest)
        guest.check_output('for path; do echo precious >"$path/file"; done', KUBELET, ETCD, SPECIAL_CHARACTER_PATH)

    for disk in (root, etcd, special):
        os.truncate(disk.file, 3 * GIB)
    with boot_guest(image, directory, "virtio", [root, special, ephemeral, drive, etcd]) as guest:
        assert_clean_boot(guest)
        assert [get_mount_info(guest, path, "SOURCE") for path in (SPECIAL_CHARACTER_PATH, KUBELET, ETCD)] == [
            "/dev/vdb",
            "/dev/vdc",
            "/dev/vde",
        ]
        assert (
            guest.check_output('for path; do cat "$path/file"; done', KUBELET, ETCD, SPECIAL_CHARACTER_PATH).split()
            == ["precious"] * 3
        )
        assert [get_size_gib(guest, path) for path in paths] == [3, 3, 3]
        assert "/mnt" not in guest.check_output("cat /proc/mounts")

        # The guard is still active after the reset.
        guest.check_output(f"systemctl stop kubelet && umount {KUBELET}")
        assert guest.run_script("systemctl start kubelet").returncode != 0
        guest.check_output("systemctl restart kubenodes-disks && systemctl start kubelet")


def test_scsi_server_with_a_kept_volume_and_a_detached_volume(image, directory):
    user_data, volume_ids = create_server(
        user_data=SCRIPT,
        kubelet_volume={"storage": "volume", "size": 1},
        volumes=[{"name": "etcd", "size": 1, "mount": ETCD, "filesystem": "xfs"}],
    )
    root = Disk.create_copy(image.disk, directory / "root.raw", volume_ids["root"])
    kubelet, etcd = (Disk.create_blank(directory / f"{name}.raw", volume_ids[name]) for name in ("kubelet", "etcd"))
    (directory / "kept").mkdir()
    (directory / "kept/file").write_text("precious")
    subprocess.run(["mkfs.ext4", "-q", "-d", directory / "kept", etcd.file], check=True)
    drive = create_config_drive(directory, user_data)

    with boot_guest(image, directory, "scsi", [root, etcd, kubelet, drive]) as guest:
        assert_clean_boot(guest)
        assert volume_ids["kubelet"][:20] in get_disk_serial(guest, KUBELET)
        assert guest.check_output(f"cat {KUBELET}/script {ETCD}/file") == "ran\nprecious"

        guest.extend_disk(kubelet, 2)
        assert run_grow_script(guest) == [f"grow {KUBELET}"]
        assert get_size_gib(guest, KUBELET) == 2

    # Neither the mounts nor the guard depend on cloud-init after the first boot.
    with boot_guest(image, directory, "scsi", [etcd, root], kernel_options="cloud-init=disabled") as guest:
        assert_guarded_but_reachable(guest)
        assert guest.check_output(f"cat {ETCD}/file") == "precious"
        guest.attach_scsi(kubelet)
        guest.check_output("systemctl start kubelet")
        assert guest.check_output(f"cat {KUBELET}/script") == "ran"


def test_first_boot_without_its_disk(image, directory):
    user_data, volume_ids = create_server(user_data=MULTIPART, kubelet_volume={"storage": "volume", "size": 1})
    root = Disk.create_copy(image.disk, directory / "root.raw", volume_ids["root"])
    unrelated_disk = Disk.create_blank(directory / "stranger.raw", str(uuid.uuid4()))

    with boot_guest(
        image, directory, "virtio", [root, unrelated_disk, create_config_drive(directory, user_data)]
    ) as guest:
        assert_guarded_but_reachable(guest)
        assert f"volume {volume_ids['kubelet']} is not attached" in guest.check_output("journalctl -u kubenodes-disks")
        assert guest.check_output("cat /srv/script /srv/template") == "ran\nnode"
    assert unrelated_disk.file.stat().st_blocks == 0


def test_extra_partition_and_critical_dhcp(image, directory):
    # os_boot_volume_server has no option for these two.
    partition = Partition("/dev/vda", "/dev/vda2", "2GiB", "-1", CONTAINERD)
    user_data = render_user_data(Guest(partitions=(partition,), critical_dhcp_interface="ens3"))
    root = Disk.create_copy(image.disk, directory / "root.raw", size_gib=3)
    drive = create_config_drive(directory, user_data)

    with boot_guest(image, directory, "virtio", [root, drive]) as guest:
        assert_clean_boot(guest)
        assert [get_size_gib(guest, path) for path in ("/", CONTAINERD)] == [2, 1]
        assert guest.check_output(f"stat -c %U {CONTAINERD} && ls -A {CONTAINERD}") == "nobody"
        network = guest.check_output("cat /run/systemd/network/*ens3.network")
        assert "CriticalConnection=true" in network or "KeepConfiguration=true" in network  # by netplan's version
        assert run_grow_script(guest) == []

    # Another disk is now /dev/vda.
    unrelated_disk = Disk.create_blank(directory / "stranger.raw")
    mask_wait_online = "systemd.mask=systemd-networkd-wait-online.service"
    with boot_guest(image, directory, "virtio", [unrelated_disk, root, drive], mask_wait_online) as guest:
        assert_clean_boot(guest)
        assert get_mount_info(guest, CONTAINERD, "SOURCE") == "/dev/vdb2"
    assert unrelated_disk.file.stat().st_blocks == 0
