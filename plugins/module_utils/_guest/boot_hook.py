"""The boot hook that installs the disk script, its table of disks, its service and the guards.

The operator's paths appear only in the table, which is read as data, so no unit or fstab line needs escaping.
"""

from __future__ import annotations

import hashlib
import shlex

from .disk_script import DISK_SCRIPT
from .mime import encode_text
from .spec import Guest, Mount, Partition, normalize_path

GUARDED_SERVICES = ("kubelet", "containerd", "crio", "docker", "etcd", "etcd-events")

# WantedBy=, not RequiredBy=: a machine with a missing disk must still boot and accept SSH connections.
_SERVICE_UNIT = """\
[Unit]
Description=Mount the data disks
DefaultDependencies=no
After=local-fs.target systemd-udev-trigger.service
Before=sysinit.target systemd-tmpfiles-setup.service systemd-journal-flush.service
Before=cloud-init.service cloud-init-network.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/local/sbin/kubenodes-disks mount
TimeoutStartSec=10min
StandardOutput=journal+console

[Install]
WantedBy=sysinit.target
"""

# Requires= would restart the service whenever kubenodes-disks restarts, and would not detect an unmount.
_GUARD_DROP_IN = """\
[Unit]
Wants=kubenodes-disks.service
After=kubenodes-disks.service

[Service]
ExecStartPre=+/usr/local/sbin/kubenodes-disks check
"""


def render_boot_hook(guest: Guest) -> str:
    table = _render_disk_table(guest)
    digest = hashlib.sha256(encode_text(table)).hexdigest()[:16]
    services = " ".join(GUARDED_SERVICES)
    return f"""\
#!/bin/sh
set -eu
# From the second boot on systemd does the work. The digest differs on a server made from a snapshot of this one.
[ ! -e /etc/kubenodes/installed-{digest} ] || exit 0
umask 022
mkdir -p /etc/kubenodes /etc/systemd/system /usr/local/sbin
rm -f /etc/kubenodes/installed-*

printf %s {shlex.quote(table)} >/etc/kubenodes/disks

cat >/usr/local/sbin/kubenodes-disks <<'END_OF_FILE'
{DISK_SCRIPT}END_OF_FILE
chmod 755 /usr/local/sbin/kubenodes-disks

cat >/etc/systemd/system/kubenodes-disks.service <<'END_OF_FILE'
{_SERVICE_UNIT}END_OF_FILE

# Not under /etc, where installers remove a service's drop-ins when they reset a machine.
for service in {services}; do
    mkdir -p "/usr/local/lib/systemd/system/$service.service.d"
    cat >"/usr/local/lib/systemd/system/$service.service.d/kubenodes-disks.conf" <<'END_OF_FILE'
{_GUARD_DROP_IN}END_OF_FILE
done

# Enabling also makes systemd read the guards.
systemctl enable kubenodes-disks.service
sync
touch /etc/kubenodes/installed-{digest}

status=0
systemctl restart kubenodes-disks.service || status=$?
# An image may have started one of them already, on the root disk.
for service in {services}; do
    if systemctl --quiet is-active "$service.service"; then
        systemctl --no-block restart "$service.service"
    fi
done
exit "$status"
"""


def _render_disk_table(guest: Guest) -> str:
    """Return one line of tab-separated fields per disk. The order of the partitions determines their numbers."""
    rows = [*map(_build_partition_row, guest.partitions), *map(_build_mount_row, guest.mounts)]
    return "".join("\t".join(row) + "\n" for row in rows)


def _build_mount_row(mount: Mount) -> tuple[str, ...]:
    source = ("ephemeral",) if mount.volume_id is None else ("volume", mount.volume_id)
    return (normalize_path(mount.path), mount.filesystem, *source)


def _build_partition_row(partition: Partition) -> tuple[str, ...]:
    location = (partition.volume_path, partition.partition_start, partition.partition_end)
    return (normalize_path(partition.mount_path), "ext4", "partition", partition.partition_path, *location)
