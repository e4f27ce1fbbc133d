"""A machine: the server, ports and volumes that carry one name in their marks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from ._cloud import floating_ips, ports, servers, volumes
from ._cloud.client import Cloud
from ._cloud.ports import Port
from ._cloud.servers import Server
from ._cloud.view import M, Reader, View, read_resources
from ._cloud.volumes import Volume
from ._marks import Mark

# The pools of kubespray's maps, whose machines are not named after the pool.
NAME_PREFIX_BY_POOL = {"k8s-masters": "k8s", "k8s-nodes": "k8s-node"}


def build_slot_name(cluster: str, pool: str, slot: str) -> str:
    """Return the name of a slot's first machine, which refers to each later one too."""
    return f"{cluster}-{NAME_PREFIX_BY_POOL.get(pool, pool)}-{slot}"


class Stage(StrEnum):
    """The progress of a roll for one machine. Stored in the mark of its first port."""

    NONE = ""
    JOINING = "joining"
    JOINED = "joined"
    # LEAVING: the replacement coexists with this machine. VACATING: it is created afterwards and reuses the port.
    LEAVING = "leaving"
    VACATING = "vacating"
    RESIZING = "resizing"


@dataclass(frozen=True)
class Machine:
    mark: Mark
    servers: tuple[Server, ...] = ()
    ports: tuple[Port, ...] = ()
    volumes: tuple[Volume, ...] = ()

    @property
    def name(self) -> str:
        return self.mark.machine

    @property
    def server(self) -> Server | None:
        return self.servers[0] if self.servers else None

    @property
    def is_built(self) -> bool:
        """False when the next run has to build its server."""
        return self.server is not None and not self.server.failed_to_launch and not self.server.is_deleting

    @property
    def is_healthy(self) -> bool:
        return self.server is not None and self.server.status == "ACTIVE" and not self.server.is_deleting

    @property
    def is_only_kept_volumes(self) -> bool:
        return not self.servers and not self.ports and all(volume.kept for volume in self.volumes)

    @property
    def is_only_unused_volumes(self) -> bool:
        return not self.servers and not self.ports and all(volume.is_marked_unused for volume in self.volumes)

    @property
    def stage(self) -> Stage:
        port = self.find_port()
        return Stage(port.mark.stage) if port and port.mark else Stage.NONE

    @property
    def zone(self) -> str:
        recorded_zones = (volume.metadata.get(volumes.MACHINE_ZONE, "") for volume in self.volumes)
        # Nova reports no zone for a shelved server.
        server_zone = self.server.zone if self.server and self.is_built else ""
        return server_zone or next(filter(None, recorded_zones), "")

    def get_slot_name(self, cluster: str) -> str:
        """A machine that a module created is in no slot, and has its own name."""
        return build_slot_name(cluster, self.mark.group, self.mark.slot) if self.mark.slot else self.name

    def find_port(self, purpose: str = "") -> Port | None:
        return next((port for port in self.ports if port.mark and port.mark.purpose == purpose), None)

    def find_volume(self, purpose: str) -> Volume | None:
        return next((volume for volume in self.volumes if volume.purpose == purpose), None)


def index_machines(view: View) -> dict[str, Machine]:
    """Group the cluster's resources by machine name. Of two with the same mark, the one in use comes first."""
    marks: dict[str, Mark] = {}

    def group_resources(resources: Iterable[M], sort_key: Callable[[M], Any]) -> dict[str, tuple[M, ...]]:
        groups: dict[str, tuple[M, ...]] = defaultdict(tuple)
        for resource in sorted(view.filter_owned(resources), key=sort_key):
            if mark := resource.mark:
                if mark.machine not in marks:
                    marks[mark.machine] = Mark(mark.cluster, mark.group, mark.slot, mark.machine)
                groups[mark.machine] += (resource,)
        return groups

    own_servers = group_resources(view.servers, lambda server: (not server.launched, server.id))
    own_ports = group_resources(view.ports, lambda port: (not port.device_id, not port.tags, port.id))
    own_volumes = group_resources(view.volumes, lambda v: (v.status == "available", v.is_marked_unused, v.id))
    return {name: Machine(marks[name], own_servers[name], own_ports[name], own_volumes[name]) for name in sorted(marks)}


def find_unlisted_servers(view: View) -> dict[str, str]:
    """Map the ID of each server that Nova does not list to a port or volume of the cluster that is attached to it."""
    resources_by_server = {
        port.server_id: f"Port {port.name}" for port in view.filter_owned(view.ports) if port.server_id
    }
    resources_by_server |= {
        server_id: f"Volume {volume.name}"
        for volume in view.filter_owned(view.volumes)
        for server_id in volume.server_ids
    }
    listed_ids = {server.id for server in view.servers if server.status != "UNKNOWN" or server.mark}
    return {
        server_id: resource_label
        for server_id, resource_label in resources_by_server.items()
        if server_id not in listed_ids
    }


def check_unlisted_servers(view: View) -> list[str]:
    """For a server in a cell that is down, Nova answers with a partial record or an error, and never with HTTP 404."""
    return [
        f"{resource_label} is bound to server {server_id}, which Nova does not list. A cell may be down: rerun when"
        " it is available."
        for server_id, resource_label in find_unlisted_servers(view).items()
        if server_id not in view.deleted_server_ids
    ]


def read_machines(
    cloud: Cloud,
    view: View,
    is_complete: Callable[[View], bool],
    list_filtered_ports: Reader = ports.list_tagged_ports,
    /,
    **extra_readers: Reader | None,
) -> View:
    """Read the cluster's machines with tag filters, and again unfiltered if `is_complete` rejects the result.

    A tag may have been removed, or never added by a run that was killed.
    """
    readers: dict[str, Reader | None] = {
        "servers": servers.list_servers if view.unfiltered else servers.list_tagged_servers,
        "ports": ports.list_ports if view.unfiltered else list_filtered_ports,
        "volumes": volumes.list_marked_volumes,
        "floating_ips": floating_ips.list_floating_ips,
        **extra_readers,
    }
    view = read_resources(cloud, view, **readers)
    if not view.unfiltered and (find_unlisted_servers(view) or not is_complete(view)):
        list_all_ports = None if "ports" in extra_readers else ports.list_ports
        view = read_resources(cloud, replace(view, unfiltered=True), servers=servers.list_servers, ports=list_all_ports)
    if unlisted := find_unlisted_servers(view):
        # Nova's list omits soft-deleted servers, and the lists were read at slightly different times.
        found = {id_: servers.find_server(cloud, id_) for id_ in unlisted if id_ not in view.servers_by_id}
        view = replace(
            view,
            servers=(*view.servers, *filter(None, found.values())),
            deleted_server_ids=frozenset(id_ for id_, server in found.items() if server is None),
        )
        view = read_resources(
            cloud, view, ports=extra_readers.get("ports", ports.list_ports), volumes=readers["volumes"]
        )
    return view


def has_ports(view: View) -> bool:
    """Whether `view` contains the first port of every pool machine that has a server."""
    return all(machine.find_port() for machine in index_machines(view).values() if machine.server and machine.mark.slot)
