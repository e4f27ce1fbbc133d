"""The script that mounts the disks in the guest. It is a string because a module payload holds only Python files."""

DISK_SCRIPT = r"""#!/bin/sh
# Installed by kubenodes.openstack.
#   kubenodes-disks mount   find, format if blank, mount and grow every disk in /etc/kubenodes/disks
#   kubenodes-disks check   fail unless all of them are mounted
#
# The table's fields are separated by tabs:
#   PATH FILESYSTEM volume ID
#   PATH FILESYSTEM ephemeral
#   PATH FILESYSTEM partition DEVICE DISK START END
set -u
export LC_ALL=C PATH=/usr/sbin:/usr/bin:/sbin:/bin
umask 022

TABLE=/etc/kubenodes/disks
MOUNTED=/run/kubenodes-disks.mounted
READ_ONLY=/run/kubenodes-disks.read-only
TAB=$(printf '\t')
# It replaces Nova's label, so that the ephemeral disk counts as blank only once.
EPHEMERAL_LABEL=kn-ephemeral
PARTITION_NAME=kubenodes

say() { printf 'kubenodes-disks: %s: %s\n' "$path" "$*" >&2; }
fail() { say "$@"; exit 1; }
probe() { blkid --probe --output value --match-tag "$1" "$2"; }
uptime_seconds() { cut -d. -f1 /proc/uptime; }

# Finding disks

resolve_links() {
    for link; do
        if [ -b "$link" ]; then readlink -f "$link"; fi
    done | sort -u
}

# The serial is the volume ID, whole or cut to 20 characters. Links to partitions end in -partN and never match.
volume_devices() {
    short=$(printf %.20s "$1")
    resolve_links /dev/disk/by-id/*[-_]"$short" /dev/disk/by-id/*[-_]"$1" \
        "/dev/disk/by-id/wwn-0x$(printf %s "$1" | tr -d -)"
}

# The ephemeral disk has a label but no serial. A volume is never taken for it, whatever its label.
ephemeral_devices() {
    volumes=$(resolve_links /dev/disk/by-id/*[-_]????????-????-????-?* /dev/disk/by-id/wwn-*)
    for entry in /sys/block/*; do
        candidate=/dev/${entry##*/}
        if [ ! -b "$candidate" ] || printf '%s\n' "$volumes" | grep -qxF "$candidate"; then continue; fi
        case $(probe LABEL "$candidate" 2>/dev/null) in
            ephemeral0 | EPHEMERAL0 | "$EPHEMERAL_LABEL") echo "$candidate" ;;
        esac
    done
}

uuid_devices() { blkid --cache-file /dev/null --output device --match-token "UUID=$1"; }

# find_device WHAT COMMAND...: set $device to the one device that the command lists.
find_device() {
    what=$1
    shift
    while device=$("$@"); [ -z "$device" ]; do
        [ "$(uptime_seconds)" -lt "$deadline" ] || fail "$what is not attached"
        sleep 1
    done
    [ -b "$device" ] || fail "$what matches several devices: $(printf %s "$device" | tr '\n' ' ')"
}

# Formatting

# No signature, rather than all zeros: a new encrypted volume reads as noise.
is_blank() {
    # blkid gives the same answer for a disk that it cannot read.
    dd if="$1" of=/dev/null bs=1M count=1 status=none || fail "cannot read $1"
    signatures=$(blkid --probe --output export "$1")
    case $? in
        2) return 0 ;;
        # A blank partition is still described by its entry in the table.
        0) ! printf '%s\n' "$signatures" | grep -qE '^(PT)?TYPE=' ;;
        *) return 1 ;;
    esac
}

holds_files() {
    view=$(mktemp -d /run/kubenodes-disks.XXXXXX) || fail "cannot look into $device"
    files=
    if mount -o ro "$device" "$view" 2>/dev/null; then
        files=$(find "$view" -mindepth 1 ! -name lost+found -print -quit)
        umount "$view"
    fi
    rmdir "$view"
    [ -n "$files" ]
}

# format [MKFS OPTION...]. Discarding a new volume gains nothing and can take minutes.
format() {
    say "formatting $device as $filesystem"
    case $filesystem in
        ext4) mkfs.ext4 -q -E nodiscard "$@" "$device" ;;
        xfs) mkfs.xfs -q -K "$@" "$device" ;;
        *) false ;;
    esac || fail "cannot format $device; is mkfs.$filesystem installed?"
}

is_mounted_anywhere() { findmnt --source "$device" >/dev/null; }
refuse_if_mounted() { if is_mounted_anywhere; then fail "$device is mounted somewhere else"; fi; }

prepare_volume() {
    find_device "volume $source" volume_devices "$source"
    if is_blank "$device"; then format; fi
}

prepare_ephemeral() {
    find_device "the ephemeral disk" ephemeral_devices
    if [ "$(probe LABEL "$device")" = "$EPHEMERAL_LABEL" ] || is_mounted_here; then return; fi
    refuse_if_mounted
    if holds_files; then return; fi
    # Without its label the disk could not be found again.
    command -v "mkfs.$filesystem" >/dev/null || fail "mkfs.$filesystem is not installed"
    wipefs --quiet --all "$device" || fail "cannot clear $device"
    format -L "$EPHEMERAL_LABEL"
}

# Extra partitions

# Device letters can change between boots, so they are trusted only until the filesystem's UUID is known.
uuid_file() { printf '/etc/kubenodes/installed-partition%s' "$(printf %s "$source" | tr / -)"; }

create_partition() {
    if [ -s "$(uuid_file)" ] || [ -b "$source" ]; then return; fi
    command -v parted >/dev/null || fail "parted is not installed"
    find_device "disk $disk" resolve_links "$disk"
    if is_blank "$device"; then parted --script "$device" mklabel gpt; fi
    case $(probe PTTYPE "$device") in
        gpt)
            name=$PARTITION_NAME
            # An image's table ends where the image ended, not where the disk does.
            sgdisk --move-second-header "$device" 2>/dev/null || sfdisk --relocate gpt-bak-std "$device"
            ;;
        dos) name=primary ;;
        *) fail "$disk holds data but no partition table; leaving it alone" ;;
    esac
    parted --script "$device" -- mkpart "$name" ext4 "$start" "$end" ||
        fail "cannot create a partition from $start to $end on $disk"
    udevadm settle 2>/dev/null
    find_device "the new partition $source" resolve_links "$source"
    if is_blank "$device"; then format_partition; fi
}

format_partition() { format -E "nodiscard,root_owner=$(id -u nobody):$(id -g nobody)"; }

prepare_partition() {
    if [ -s "$(uuid_file)" ]; then
        find_device "partition $source" uuid_devices "$(cat "$(uuid_file)")"
        return
    fi
    device=$(resolve_links "$source")
    [ -n "$device" ] || fail "partition $source does not exist"
    is_mounted_here || refuse_if_mounted
    # Ours, from a boot that was cut short. Someone else's partition can be in use without any signature.
    if [ "$(probe PART_ENTRY_NAME "$device")" = "$PARTITION_NAME" ] && is_blank "$device"; then format_partition; fi
}

# Mounting

is_mounted_here() { [ "$(mountpoint --fs-devno "$path" 2>/dev/null)" = "$(mountpoint --devno "$device")" ]; }

mount_device() {
    if mountpoint -q "$path" && ! is_read_only; then fail "something other than $device is mounted here"; fi
    # An fstab line that names a device letter may have mounted it too. That does no harm.
    if [ "$found" != xfs ] && ! is_mounted_anywhere; then
        e2fsck -p "$device"
        [ $? -lt 4 ] || fail "the filesystem on $device needs repair; run e2fsck"
    fi
    remove_read_only_mount
    { mkdir -p "$path" && mount -t "$found" "$device" "$path"; } || fail "cannot mount $device"
    # kubeadm refuses an etcd directory that is not empty. Files that fsck has recovered stay.
    rmdir "$path/lost+found" 2>/dev/null
    if command -v restorecon >/dev/null; then restorecon "$path"; fi
    say "mounted $device"
}

grow() {
    if [ "$found" = xfs ]; then xfs_growfs -d "$path"; else resize2fs "$device"; fi
}

set_up() {
    "prepare_$kind"
    found=$(probe TYPE "$device")
    case $found in
        ext[234] | xfs) ;;
        *) fail "$device holds ${found:-partitions or other data}, not ext4 or xfs; leaving it alone" ;;
    esac
    is_mounted_here || mount_device
    if [ "$kind" = partition ]; then probe UUID "$device" >"$(uuid_file)"; fi
    mount_record >>"$MOUNTED"
    output=$(grow 2>&1) || say "cannot grow the filesystem: $output"
}

mount_record() { printf '%s\t%s\n' "$(mountpoint --fs-devno "$path" 2>/dev/null)" "$path"; }
is_ready() { grep -qsxF "$(mount_record)" "$MOUNTED"; }

# Without its disk a path is bound read-only onto itself, so that writes fail and do not go to the root disk.
add_read_only_mount() {
    # cloud-init must be able to install the SSH keys.
    case $path in /home | /home/* | /root) return ;; esac
    if mountpoint -q "$path"; then return; fi
    mkdir -p "$path" && mount -o bind,ro "$path" "$path" && mount_record >>"$READ_ONLY" &&
        say "read-only until its disk is mounted"
}

is_read_only() { grep -qsxF "$(mount_record)" "$READ_ONLY"; }
remove_read_only_mount() { if is_read_only; then umount --lazy "$path"; fi; }

release_unlisted_paths() {
    [ -e "$READ_ONLY" ] || return 0
    cut -f2 "$READ_ONLY" | while IFS= read -r path; do
        cut -f1 "$TABLE" | grep -qxF "$path" || remove_read_only_mount
    done
}

# Mounting it now would put it under the parent's mount when that comes.
parent_is_missing() {
    cut -f1 "$TABLE" | while IFS= read -r parent; do
        case $path in "$parent"/*) (path=$parent && is_ready) || echo "$parent" ;; esac
    done | grep -q .
}

# Commands

# for_each_row FUNCTION: a subshell for each row of the input, so that one bad disk does not keep back the others.
for_each_row() {
    status=0
    while IFS=$TAB read -r path filesystem kind source disk start end; do
        if [ -n "$path" ]; then ("$1") </dev/null || status=1; fi
    done
    return "$status"
}

partition_row() { if [ "$kind" = partition ]; then create_partition; fi; }

mount_row() {
    if parent_is_missing; then fail "the disk of a parent directory is not mounted"; fi
    (set_up) || { add_read_only_mount; return 1; }
}

check_row() { is_ready || fail "not mounted; see journalctl -u kubenodes-disks"; }

case ${1-} in
    mount)
        exec 9>/run/kubenodes-disks.lock && flock 9
        deadline=$(($(uptime_seconds) + ${KUBENODES_DISK_WAIT:-30}))
        release_unlisted_paths
        # Partitions are numbered in the order given, and parents are mounted before what is inside them.
        for_each_row partition_row <"$TABLE"
        sort "$TABLE" | for_each_row mount_row
        ;;
    check) for_each_row check_row <"$TABLE" ;;
    *) echo "usage: kubenodes-disks mount|check" >&2 && exit 2 ;;
esac
"""
