"""The MIME parts that are added to the operator's user data.

A part is a script wherever possible, because scripts never collide with the keys of the operator's cloud-config.
"""

from __future__ import annotations

import json
import shlex

from .boot_hook import render_boot_hook
from .mime import Part
from .spec import Guest

# An entry with no mount point cancels cloud-init's default of /mnt.
_DISABLE_EPHEMERAL_MOUNT = Part(
    "text/cloud-config",
    "kubenodes-ephemeral",
    "#cloud-config\nmounts:\n  - [ephemeral0]\n",
    merge_type="list(append)+dict(no_replace,recurse_list)+str()",
)


def generate_parts(guest: Guest) -> list[Part]:
    parts = []
    if guest.mounts or guest.partitions:
        # Boot hooks run before every cloud-init module: bootcmd, write_files and growpart included.
        parts.append(Part("text/cloud-boothook", "kubenodes-disks", render_boot_hook(guest)))
    if any(mount.volume_id is None for mount in guest.mounts):
        parts.append(_DISABLE_EPHEMERAL_MOUNT)
    if guest.critical_dhcp_interface:
        # Scripts run in the order of their names, and the operator's must run after the network is configured.
        parts.append(
            Part("text/x-shellscript", "00-kubenodes-dhcp", _render_critical_dhcp_script(guest.critical_dhcp_interface))
        )
    return parts


def _render_critical_dhcp_script(interface: str) -> str:
    netplan = json.dumps({"network": {"version": 2, "ethernets": {interface: {"dhcp4": True, "critical": True}}}})
    return (
        "#!/bin/sh\n"
        "set -e\n"
        f"(umask 077 && printf '%s\\n' {shlex.quote(netplan)} >/etc/netplan/90-critical-dhcp.yaml)\n"
        "netplan apply\n"
    )
