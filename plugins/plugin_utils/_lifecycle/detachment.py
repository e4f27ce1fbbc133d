"""Waits until the volumes that are not the cluster's, such as those of Cinder CSI, are detached from its servers."""

from __future__ import annotations

import operator
from collections.abc import Sequence, Set

from ...module_utils._cloud import servers, volumes
from ...module_utils._cloud.client import Cloud
from ...module_utils._cloud.conditions import read_targets
from ...module_utils._cloud.servers import Server
from ...module_utils._engine.converge import Run
from ...module_utils._errors import KubenodesError, format_names
from ...module_utils._inventory import Host
from ...module_utils._servers.record import Record
from ...module_utils._wait import wait_until


def list_foreign_volume_ids(host: Host, server: Server) -> Set[str]:
    """`server` is any read of the server of `host`."""
    own_ids = {volume.id for volume in host.machine.volumes} | Record.from_server(host.server).supplied_volume_ids
    return server.attached.keys() - own_ids


def wait_for_detachment(run: Run, hosts: Sequence[Host], timeout: int) -> None:
    if attached := wait_until(
        lambda: _describe_foreign_volumes(run.cloud, hosts),
        operator.not_,
        timeout,
        lambda attached: run.report_progress(f"waiting for unmanaged volumes to detach: {format_names(attached)}"),
    ):
        raise KubenodesError(
            f"Timed out after {timeout} s (openstack_detach_timeout) waiting for unmanaged volumes to detach:"
            f" {format_names(attached)}."
        )


def _describe_foreign_volumes(cloud: Cloud, hosts: Sequence[Host]) -> list[str]:
    hosts_by_id, descriptions = {host.server.id: host for host in hosts}, []
    for server in read_targets(cloud, hosts_by_id.keys(), servers.find_server, servers.list_servers):
        host = hosts_by_id[server.id]
        for volume_id in list_foreign_volume_ids(host, server):
            volume = volumes.find_volume(cloud, volume_id)
            descriptions.append(f"{volume.name if volume and volume.name else volume_id} on {host.name}")
    return descriptions
