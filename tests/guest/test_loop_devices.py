"""The boot hook, its disk script and the grow_filesystems role, on loop devices."""

import json
import os
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._guest.user_data import (
    FILESYSTEMS,
    Guest,
    Mount,
    Partition,
    render_user_data,
    validate_guest,
)

from tests.guest.loop_machine import MIB, REPOSITORY, LoopMachine

ID = "3f2a9c1e-7b4d-4e8a-9c55-0d6e1f2a3b4c"
OTHER_ID = "b81d0e77-25c3-4f19-8a02-6c9e4d7f5a10"
LINK = f"virtio-{ID[:20]}"
OTHER_LINK = f"virtio-{OTHER_ID[:20]}"
DATA = "/srv/data"
CAP_SYS_RESOURCE = 24
PACKAGES = {"mkfs.ext4": "e2fsprogs", "mkfs.xfs": "xfsprogs", "parted": "parted", "sfdisk": "fdisk"}


@pytest.fixture
def machine(tmp_path):
    if os.geteuid() != 0 or not Path("/dev/loop-control").exists():
        pytest.skip("loop devices and mount namespaces need root and /dev/loop-control")
    if missing := [package for program, package in PACKAGES.items() if not shutil.which(program)]:
        pytest.fail(f"Install the Debian packages {' '.join(missing)}.", pytrace=False)
    machine = LoopMachine(tmp_path)
    yield machine
    machine.close()


def can_grow_mounted_ext4():
    status = Path("/proc/self/status")
    capabilities = re.search(r"CapEff:\s*(\w+)", status.read_text()) if status.exists() else None
    return capabilities and int(capabilities[1], 16) >> CAP_SYS_RESOURCE & 1


GROWABLE_FILESYSTEMS = [
    pytest.param("ext4", marks=pytest.mark.skipif(not can_grow_mounted_ext4(), reason="needs CAP_SYS_RESOURCE")),
    "xfs",
]


def build_user_data(*mounts, partitions=()):
    guest = Guest(mounts=mounts, partitions=partitions)
    assert validate_guest(guest) == []
    return render_user_data(guest)


def build_mount(path=DATA, filesystem="ext4", volume_id=ID):
    return Mount("data", path, filesystem, volume_id)


def format_with_a_file(machine, disk, mkfs):
    machine.check_output(
        f"{mkfs} -q {disk.device} && mount {disk.device} /mnt && echo precious >/mnt/file && umount /mnt"
    )


@pytest.mark.parametrize(
    "links",
    [
        [LINK],
        [f"virtio-{ID}"],
        [f"scsi-0QEMU_QEMU_HARDDISK_{ID[:20]}"],
        [f"scsi-0QEMU_QEMU_HARDDISK_{ID}"],
        [f"wwn-0x{ID.replace('-', '')}"],
        [f"scsi-0QEMU_QEMU_HARDDISK_{ID[:20]}", f"scsi-SQEMU_QEMU_HARDDISK_{ID}"],
    ],
)
def test_finds_the_disk_by_any_form_of_its_id(machine, links):
    other_disk = machine.attach_disk(OTHER_LINK, f"{links[0]}-part1")
    disk = machine.attach_disk(*links)
    assert machine.run_boot_hook(build_user_data(build_mount())).returncode == 0
    assert machine.get_mount_info(DATA) == disk.device
    assert not any(other_disk.read_header())


@pytest.mark.parametrize("filesystem", FILESYSTEMS)
def test_a_new_filesystem_is_empty_and_keeps_data_over_a_reboot(machine, filesystem):
    machine.attach_disk(LINK)
    machine.run_boot_hook(build_user_data(build_mount(filesystem=filesystem)))
    assert machine.get_mount_info(DATA, "FSTYPE") == filesystem
    assert machine.check_output(f"ls -A {DATA}") == ""
    machine.check_output(f"echo precious >{DATA}/file")
    assert machine.reboot().returncode == 0
    assert machine.check_output(f"ls -A {DATA} && cat {DATA}/file") == "file\nprecious"
    assert machine.is_guard_passing()


@pytest.mark.parametrize("filesystem", GROWABLE_FILESYSTEMS)
def test_a_filesystem_grows_to_its_disk_size_at_the_next_boot(machine, filesystem):
    disk = machine.attach_disk(LINK)
    machine.run_boot_hook(build_user_data(build_mount(filesystem=filesystem)))
    disk.extend(640)
    machine.reboot()
    assert machine.get_size_mib(DATA) > 500


def test_a_new_encrypted_volume_with_random_bytes_is_formatted(machine):
    disk = machine.attach_disk(LINK)
    Path(disk.device).write_bytes(random.Random(0).randbytes(4 * MIB))
    machine.run_boot_hook(build_user_data(build_mount()))
    assert machine.get_mount_info(DATA) == disk.device


@pytest.mark.parametrize("existing_filesystem", FILESYSTEMS)
def test_a_kept_volume_keeps_its_data_and_filesystem(machine, existing_filesystem):
    format_with_a_file(machine, machine.attach_disk(LINK), f"mkfs.{existing_filesystem}")
    assert machine.run_boot_hook(build_user_data(build_mount())).returncode == 0
    assert machine.check_output(f"cat {DATA}/file") == "precious"


@pytest.mark.parametrize("command", ["mkswap", "echo 'label: gpt' | sfdisk", "echo , | sfdisk"])
def test_a_disk_with_other_content_is_not_modified(machine, command):
    disk = machine.attach_disk(LINK)
    machine.check_output(f"{command} {disk.device}")
    original_header = disk.read_header()
    assert "leaving it alone" in machine.run_boot_hook(build_user_data(build_mount())).stderr
    assert disk.read_header() == original_header
    assert not machine.is_guard_passing()


def test_two_devices_with_one_id_are_not_modified(machine):
    disks = [machine.attach_disk(LINK), machine.attach_disk(f"virtio-{ID}")]
    assert "matches several devices" in machine.run_boot_hook(build_user_data(build_mount())).stderr
    assert not any(any(disk.read_header()) for disk in disks)


def test_a_missing_disk_fails_the_guard_until_it_is_attached(machine):
    other_disk = machine.attach_disk(OTHER_LINK)
    result = machine.run_boot_hook(build_user_data(build_mount(), build_mount("/srv/other", volume_id=OTHER_ID)))
    assert result.returncode == 1
    assert f"volume {ID} is not attached" in result.stderr
    assert machine.get_mount_info("/srv/other") == other_disk.device
    assert not machine.is_guard_passing()
    machine.attach_disk(LINK)
    machine.check_output("/usr/local/sbin/kubenodes-disks mount")
    assert machine.is_guard_passing()


def test_the_path_of_a_missing_disk_is_read_only_until_the_disk_is_mounted(machine):
    machine.run_boot_hook(build_user_data(build_mount()))
    machine.run_script("/usr/local/sbin/kubenodes-disks mount")
    assert "Read-only file system" in machine.run_script(f"touch {DATA}/file").stderr
    disk = machine.attach_disk(LINK)
    machine.check_output(f"/usr/local/sbin/kubenodes-disks mount && touch {DATA}/file")
    assert machine.get_mount_info(DATA) == disk.device
    assert machine.check_output(f"umount {DATA} && ls -A {DATA}") == ""


def test_a_path_is_writable_once_its_missing_disk_is_removed_from_the_table(machine):
    machine.run_boot_hook(build_user_data(build_mount()))
    machine.check_output(f": >/etc/kubenodes/disks && /usr/local/sbin/kubenodes-disks mount && touch {DATA}/file")
    assert machine.get_mount_info(DATA) == ""


def test_the_guard_detects_an_unmount_and_a_wrong_mount(machine):
    machine.attach_disk(LINK)
    machine.run_boot_hook(build_user_data(build_mount()))
    machine.check_output(f"umount {DATA}")
    assert not machine.is_guard_passing()
    machine.check_output(f"mount -t tmpfs none {DATA}")
    assert not machine.is_guard_passing()
    assert "something other than" in machine.run_script("/usr/local/sbin/kubenodes-disks mount").stderr


def test_a_volume_that_fstab_mounted_by_device_name_is_also_mounted_at_its_path(machine):
    disk = machine.attach_disk(LINK)
    machine.check_output(f"mkfs.ext4 -q {disk.device} && mount {disk.device} /mnt")
    machine.run_boot_hook(build_user_data(build_mount()))
    assert machine.is_guard_passing()


def test_a_nested_mount_waits_for_its_parent(machine):
    inner = machine.attach_disk(OTHER_LINK)
    machine.run_boot_hook(build_user_data(build_mount(f"{DATA}/inner", volume_id=OTHER_ID), build_mount()))
    assert machine.get_mount_info(f"{DATA}/inner") == ""
    outer = machine.attach_disk(LINK)
    assert machine.reboot().returncode == 0
    assert machine.check_output(f"df --output=source {DATA} {DATA}/inner").split()[1:] == [outer.device, inner.device]


def test_a_server_created_from_a_snapshot_mounts_its_own_volume(machine):
    machine.attach_disk(LINK)
    machine.run_boot_hook(build_user_data(build_mount()))
    machine.shut_down()
    new_disk = machine.attach_disk(OTHER_LINK)
    machine.run_boot_hook(build_user_data(build_mount(volume_id=OTHER_ID)))
    assert machine.get_mount_info(DATA) == new_disk.device


@pytest.mark.parametrize("filesystem", FILESYSTEMS)
def test_the_ephemeral_disk_is_formatted_only_once(machine, filesystem):
    disk = machine.attach_disk("scsi-0QEMU_QEMU_HARDDISK_drive-scsi0-0-0-1")
    machine.check_output(f"mkfs.ext3 -q -L ephemeral0 {disk.device}")
    machine.run_boot_hook(build_user_data(build_mount(filesystem=filesystem, volume_id=None)))
    assert machine.get_mount_info(DATA, "SOURCE,FSTYPE") == f"{disk.device} {filesystem}"
    uuid = machine.check_output(f"blkid -p -s UUID {disk.device}")
    assert machine.reboot().returncode == 0
    assert machine.check_output(f"blkid -p -s UUID {disk.device}") == uuid


def test_an_ephemeral_disk_with_files_keeps_them(machine):
    format_with_a_file(machine, machine.attach_disk(), "mkfs.ext4 -L ephemeral0")
    machine.run_boot_hook(build_user_data(build_mount(volume_id=None)))
    assert machine.check_output(f"cat {DATA}/file") == "precious"


def test_a_volume_is_never_identified_as_the_ephemeral_disk(machine):
    disk = machine.attach_disk(LINK)
    machine.check_output(f"mkfs.ext4 -q -L ephemeral0 {disk.device}")
    original_header = disk.read_header()
    assert (
        "the ephemeral disk is not attached"
        in machine.run_boot_hook(build_user_data(build_mount(volume_id=None))).stderr
    )
    assert disk.read_header() == original_header


@pytest.mark.parametrize(
    "path", ["/srv/a b/ c ", "/srv/$(touch pwned)`touch pwned`;'\"", "/srv/\\040\\n%i*[a]#", "/srv/données/END_OF_FILE"]
)
def test_a_mount_path_is_not_interpreted_by_the_shell(machine, path):
    disk = machine.attach_disk(LINK)
    assert machine.run_boot_hook(build_user_data(build_mount(path))).returncode == 0
    assert machine.reboot().returncode == 0
    assert machine.get_mount_info(path) == disk.device
    assert machine.is_guard_passing()
    assert machine.run_script("test -e pwned").returncode == 1


@pytest.mark.parametrize("table", ["gpt", "dos", None])
def test_extra_partitions_are_created_once_in_declaration_order(machine, table):
    disk = machine.attach_disk().device
    if table:
        machine.check_output(f"echo 'label: {table}' | sfdisk {disk}")
    partitions = (
        Partition(disk, f"{disk}p1", "1MiB", "100MiB", "/srv/z"),
        Partition(disk, f"{disk}p2", "100MiB", "-1", "/srv/a"),
    )
    result = machine.run_boot_hook(build_user_data(partitions=partitions))
    assert result.returncode == 0, result.stderr
    assert machine.check_output("stat -c %U /srv/z") == "nobody"
    machine.check_output("echo precious >/srv/a/file")
    assert machine.reboot().returncode == 0
    assert [machine.get_mount_info("/srv/z"), machine.get_mount_info("/srv/a")] == [f"{disk}p1", f"{disk}p2"]
    assert machine.check_output("cat /srv/a/file") == "precious"


def test_no_partition_is_created_on_a_whole_disk_filesystem(machine):
    disk = machine.attach_disk()
    format_with_a_file(machine, disk, "mkfs.ext4")
    original_header = disk.read_header()
    partition = Partition(disk.device, f"{disk.device}p1", "1MiB", "-1", DATA)
    assert "leaving it alone" in machine.run_boot_hook(build_user_data(partitions=(partition,))).stderr
    assert disk.read_header() == original_header


def test_an_unmanaged_partition_is_never_formatted(machine):
    disk = machine.attach_disk()
    machine.check_output(f"parted --script {disk.device} mklabel gpt mkpart bios 1MiB 50MiB && udevadm settle")
    original_header = disk.read_header()
    partition = Partition(disk.device, f"{disk.device}p1", "100MiB", "-1", DATA)
    assert machine.run_boot_hook(build_user_data(partitions=(partition,))).returncode == 1
    assert disk.read_header() == original_header


def test_a_partition_that_is_mounted_elsewhere_is_rejected(machine):
    disk = machine.attach_disk().device
    machine.check_output(f"parted --script {disk} mklabel gpt mkpart root 1MiB 50MiB && udevadm settle")
    machine.check_output(f"mkfs.ext4 -q {disk}p1 && mount {disk}p1 /mnt")
    result = machine.run_boot_hook(build_user_data(partitions=(Partition(disk, f"{disk}p1", "100MiB", "-1", DATA),)))
    assert "mounted somewhere else" in result.stderr
    assert disk not in machine.get_mount_info(DATA)


def run_role(machine, *options):
    """Return the numbers of changed and failed tasks."""
    play = {"hosts": "localhost", "gather_facts": False, "roles": ["grow_filesystems"]}
    result = machine.run_script(
        'printf %s "$1" >/tmp/play.yml && export HOME=/tmp ANSIBLE_ROLES_PATH="$2" && shift 2 && exec "$@"',
        json.dumps([play]),
        REPOSITORY / "roles",
        Path(sys.executable).with_name("ansible-playbook"),
        "/tmp/play.yml",
        *options,
    )
    recap = re.search(r"changed=(\d+).*failed=(\d+)", result.stdout)
    assert recap, result.stdout + result.stderr
    return int(recap[1]), int(recap[2])


@pytest.mark.parametrize("filesystem", GROWABLE_FILESYSTEMS)
def test_the_role_previews_then_grows_then_changes_nothing(machine, filesystem):
    path = "/srv/é 'y$z"
    disk = machine.attach_disk(LINK)
    machine.run_boot_hook(build_user_data(build_mount(path, filesystem)))
    disk.extend(640)
    assert run_role(machine, "--check") == (1, 0)
    assert machine.get_size_mib(path) < 320
    assert run_role(machine) == (1, 0)
    assert machine.get_size_mib(path) > 500
    assert run_role(machine) == (0, 0)


def test_the_role_fails_when_a_data_volume_is_not_mounted(machine):
    machine.run_boot_hook(build_user_data(build_mount()))
    assert run_role(machine, "--extra-vars", "grow_filesystems_root=false") == (0, 1)
