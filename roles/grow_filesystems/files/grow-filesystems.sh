#!/bin/sh
# Grow the data filesystems, and with --root the root filesystem, to fill their disks.
# Prints "grow PATH" for each that grew, or with --check would grow, and "skip PATH: why" for each that cannot.
set -u
export LC_ALL=C PATH=/usr/sbin:/usr/bin:/sbin:/bin

TABLE=/etc/kubenodes/disks
# A filesystem may leave the last few MiB of its device unused. Volumes grow by whole GiB.
SLACK=$((32 * 1024 * 1024))

fail() { printf 'cannot grow %s: %s\n' "$path" "$*" >&2; exit 1; }
skip() { printf 'skip %s: %s\n' "$path" "$*"; exit 0; }

# A SCSI disk may keep its old size until asked. Asking writes nothing to the disk, so --check does it too.
rescan() { if [ -w "$1/device/rescan" ]; then echo 1 >"$1/device/rescan"; fi; }

filesystem_bytes() {
    if [ "$type" = xfs ]; then
        xfs_growfs -n "$path" | sed -n 's/^data *= *bsize=\([0-9]*\) *blocks=\([0-9]*\).*/\1 \2/p'
    else
        dumpe2fs -h "$device" 2>/dev/null | sed -n 's/^Block \(count\|size\): *//p' | paste -s
    fi | { read -r one other && echo $((one * other)); }
}

filesystem_has_room() {
    bytes=$(filesystem_bytes) || fail "the size of the $type filesystem on $device is unreadable"
    [ $(($(blockdev --getsize64 "$device") - bytes)) -gt "$SLACK" ]
}

# run_growpart [OPTION]: succeeds when there was room.
run_growpart() {
    output=$(growpart "$@" "/dev/$(basename "$(dirname "$sysfs")")" "$(cat "$sysfs/partition")" 2>&1)
    case $?:$output in
        0:*) return 0 ;;
        1:*NOCHANGE*) return 1 ;;
        *) fail "$output" ;;
    esac
}

partition_has_room() {
    [ -e "$sysfs/partition" ] || return 1
    command -v growpart >/dev/null || fail "growpart is not installed (cloud-guest-utils or cloud-utils-growpart)"
    run_growpart --dry-run
}

grow_filesystem() {
    if [ "$type" = xfs ]; then xfs_growfs -d "$path"; else resize2fs "$device"; fi
}

grow() {
    number=$(mountpoint --fs-devno "$path") || fail "it is not mounted"
    # kubenodes-disks binds the path of a missing disk read-only onto itself.
    if grep -qsxF "$(printf '%s\t%s' "$number" "$path")" /run/kubenodes-disks.read-only; then
        fail "it is not mounted"
    fi
    type=$(findmnt --noheadings --output FSTYPE --mountpoint "$path" | tail -n 1)
    case $type in ext[34] | xfs) ;; *) skip "it is $type, not ext4 or xfs" ;; esac
    sysfs=$(readlink -f "/sys/dev/block/$number")
    device=/dev/${sysfs##*/}
    if [ -e "$sysfs/dm" ] || [ -e "$sysfs/md" ]; then skip "it is on LVM, RAID or an encrypted mapping"; fi
    if [ -e "$sysfs/partition" ]; then rescan "${sysfs%/*}"; else rescan "$sysfs"; fi

    if partition_has_room; then
        $check || run_growpart
    elif ! filesystem_has_room; then
        return 0
    fi
    $check || output=$(grow_filesystem 2>&1) || fail "$output"
    printf 'grow %s\n' "$path"
}

paths() {
    if $root; then echo /; fi
    # An extra partition ends where the operator said.
    if [ -e "$TABLE" ]; then awk -F '\t' 'NF && $3 != "partition" { print $1 }' "$TABLE"; fi
}

check=false
root=false
for option; do
    case $option in
        --check) check=true ;;
        --root) root=true ;;
        *) echo "usage: grow-filesystems.sh [--check] [--root]" >&2 && exit 2 ;;
    esac
done

paths | {
    status=0
    while IFS= read -r path; do
        (grow) </dev/null || status=1
    done
    exit "$status"
}
