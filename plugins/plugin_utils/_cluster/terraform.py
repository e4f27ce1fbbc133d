"""Finds what kubespray's Terraform built for a cluster and what carries no mark. Pure."""

from __future__ import annotations

import re
from collections.abc import Set

from ...module_utils._cloud.view import View
from ...module_utils._errors import format_names
from ...module_utils._servers.record import Record

GROUPS_METADATA_KEY = "kubespray_groups"


def check_unfinished_adoption(view: View) -> list[str]:
    """adopt marks the ports first and the servers last. In between, the cluster appears to have fewer machines."""
    servers = (view.servers_by_id.get(port.server_id) for port in view.filter_owned(view.ports))
    names = {server.name for server in servers if server and not server.mark and GROUPS_METADATA_KEY in server.metadata}
    if not names:
        return []
    return [f"The adoption of {view.cluster} is unfinished, and lacks {format_names(names)}. Run the playbook adopt."]


def describe_terraform_remains(view: View, deleted_ids: Set[str]) -> list[str]:
    """Name what Terraform may have created and adopt cannot mark. Other clusters can share it, so it is not deleted."""
    servers = view.filter_owned(view.servers)
    keypair_names = [name for name in view.keypairs if name.lower() == f"kubernetes-{view.cluster}"]
    if not keypair_names and not any(Record.from_server(server).is_adopted for server in servers):
        return []
    remains = [f"keypair {name}" for name in keypair_names]
    remains += [
        f"server group {group.name} ({group.id})"
        for group in view.server_groups
        if re.fullmatch(r"k8s-.+-srvgrp", group.name) and group.members <= deleted_ids
    ]
    remains += [
        f"unbound floating IP {address.address} ({address.id})"
        for address in view.floating_ips
        if not address.port_id and not address.is_labelled
    ]
    if not remains:
        return []
    return [
        f"These may be from kubespray's Terraform, and stay because they carry no mark: {', '.join(remains)}."
        " Delete those that you do not need."
    ]
