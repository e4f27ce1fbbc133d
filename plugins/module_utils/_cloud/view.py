"""An immutable snapshot of the cloud's resources. It is the planners' only source of cloud state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn, Protocol, TypeVar

from .._marks import Mark
from .balancers import Balancer, BalancerFlavor
from .catalog import Flavor, Image, VolumeType
from .client import Cloud
from .extensions import QosPolicy
from .floating_ips import FloatingIp
from .networks import Interface, Network, Router, Subnet
from .ports import Port
from .roll_markers import RollMarker
from .security_groups import SecurityGroup
from .server_groups import ServerGroup
from .servers import Server
from .volumes import Snapshot, Volume

Reader = Callable[[Cloud], Any]
# No run changes these, so each is read once.
IMMUTABLE_FIELDS = {
    "flavors",
    "images",
    "volume_types",
    "default_volume_type",
    "compute_zones",
    "volume_zones",
    "has_octavia",
    "neutron_extensions",
    "qos_policies",
    "balancer_flavors",
    "balancer_zones",
}


class Marked(Protocol):
    @property
    def mark(self) -> Mark | None: ...


M = TypeVar("M", bound=Marked)


class UnreadPart:
    """Placeholder for a `View` field that was never read. Using it raises, so that it is not mistaken for empty."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _raise_error(self, *_: object) -> NoReturn:
        raise RuntimeError(f"View.{self.name} was used, but has not been read.")

    __iter__ = __len__ = __bool__ = __contains__ = get = _raise_error


def is_read(part: object) -> bool:
    return not isinstance(part, UnreadPart)


def _create_unread(name: str) -> Any:
    return UnreadPart(name)


@dataclass(frozen=True)
class View:
    cluster: str
    project_id: str = ""
    servers: tuple[Server, ...] = _create_unread("servers")
    deleted_servers: tuple[Server, ...] = _create_unread("deleted_servers")
    volumes: tuple[Volume, ...] = _create_unread("volumes")
    snapshots: tuple[Snapshot, ...] = _create_unread("snapshots")
    ports: tuple[Port, ...] = _create_unread("ports")
    floating_ips: tuple[FloatingIp, ...] = _create_unread("floating_ips")
    networks: tuple[Network, ...] = _create_unread("networks")
    subnets: tuple[Subnet, ...] = _create_unread("subnets")
    routers: tuple[Router, ...] = _create_unread("routers")
    interfaces: tuple[Interface, ...] = _create_unread("interfaces")
    security_groups: tuple[SecurityGroup, ...] = _create_unread("security_groups")
    balancers: tuple[Balancer, ...] = _create_unread("balancers")
    roll_markers: tuple[RollMarker, ...] = _create_unread("roll_markers")
    keypairs: Mapping[str, str] = _create_unread("keypairs")
    server_groups: tuple[ServerGroup, ...] = _create_unread("server_groups")
    flavors: tuple[Flavor, ...] = _create_unread("flavors")
    images: tuple[Image, ...] = _create_unread("images")
    volume_types: tuple[VolumeType, ...] = _create_unread("volume_types")
    default_volume_type: VolumeType | None = _create_unread("default_volume_type")  # noqa: RUF009
    compute_zones: tuple[str, ...] = _create_unread("compute_zones")
    volume_zones: tuple[str, ...] = _create_unread("volume_zones")
    has_octavia: bool = _create_unread("has_octavia")
    balancer_flavors: tuple[BalancerFlavor, ...] = _create_unread("balancer_flavors")
    balancer_zones: tuple[str, ...] = _create_unread("balancer_zones")
    neutron_extensions: frozenset[str] = _create_unread("neutron_extensions")
    qos_policies: tuple[QosPolicy, ...] = _create_unread("qos_policies")
    can_change_delete_flag: bool = _create_unread("can_change_delete_flag")
    # Whether lists of servers and ports were read unfiltered. Once True, it stays True for the run.
    unfiltered: bool = False
    # The servers that a port or volume of the cluster names, and for which Nova answers HTTP 404.
    deleted_server_ids: frozenset[str] = frozenset()

    def map_resources(self, transform: Callable[[tuple[Any, ...]], Iterable[Any]]) -> View:
        """Return a view in which `transform` has been applied to each list of markable resources that was read."""

        def transform_part(part: tuple[M, ...]) -> tuple[M, ...]:
            return tuple(transform(part)) if is_read(part) else part

        return replace(
            self,
            servers=transform_part(self.servers),
            volumes=transform_part(self.volumes),
            ports=transform_part(self.ports),
            floating_ips=transform_part(self.floating_ips),
            networks=transform_part(self.networks),
            subnets=transform_part(self.subnets),
            routers=transform_part(self.routers),
            security_groups=transform_part(self.security_groups),
            server_groups=transform_part(self.server_groups),
            balancers=transform_part(self.balancers),
        )

    @cached_property
    def mark(self) -> Mark:
        return Mark.from_names(self.cluster)

    def filter_owned(self, resources: Iterable[M]) -> list[M]:
        return [resource for resource in resources if self.mark.is_same_cluster(resource.mark)]

    def find_by_purpose(self, resources: Iterable[M], purpose: str) -> M | None:
        for resource in self.filter_owned(resources):
            if resource.mark and resource.mark.purpose == purpose:
                return resource
        return None

    @cached_property
    def servers_by_id(self) -> Mapping[str, Server]:
        return {server.id: server for server in self.servers}

    @cached_property
    def servers_by_volume(self) -> Mapping[str, Sequence[Server]]:
        """By volume ID, the servers that list it. Cinder omits the attachments of shelved and unlaunched servers."""
        servers = defaultdict(list)
        for server in self.servers:
            for volume_id in server.attached:
                servers[volume_id].append(server)
        return dict(servers)

    @cached_property
    def foreign_servers_by_name(self) -> Mapping[str, Server]:
        return {server.name: server for server in self.servers if not self.mark.is_same_cluster(server.mark)}

    @cached_property
    def floating_ips_by_port(self) -> Mapping[str, FloatingIp]:
        return {address.port_id: address for address in self.floating_ips if address.port_id}

    @cached_property
    def floating_ips_by_machine(self) -> Mapping[str, FloatingIp]:
        return {address.mark.machine: address for address in self.filter_owned(self.floating_ips) if address.mark}

    @cached_property
    def unbound_floating_ips_by_slot(self) -> Mapping[tuple[str, str], FloatingIp]:
        unbound = (address for address in self.filter_owned(self.floating_ips) if not address.port_id)
        return {
            (resource.mark.group, resource.mark.slot): resource
            for resource in unbound
            if resource.mark and resource.mark.slot
        }

    def find_floating_ip(self, machine: str, port: Port | None) -> FloatingIp | None:
        """Return the floating IP that is bound to `port`, or else the one that was allocated for `machine`."""
        return self.floating_ips_by_port.get(port.id if port else "") or self.floating_ips_by_machine.get(machine)


def read_resources(cloud: Cloud, view: View, **readers: Reader | None) -> View:
    """Return `view` with the fields named in `readers` read concurrently. A reader that is None is skipped."""
    active_readers = {
        name: reader
        for name, reader in readers.items()
        if reader and not (name in IMMUTABLE_FIELDS and is_read(getattr(view, name)))
    }
    with ThreadPoolExecutor(max(1, len(active_readers))) as pool:
        futures = {name: pool.submit(reader, cloud) for name, reader in active_readers.items()}
    return replace(view, **{name: future.result() for name, future in futures.items()})


def read_nothing(cloud: Cloud) -> tuple[()]:
    """Return no resources. The reader for a `View` field that is known to have none of this cluster."""
    return ()


def select_reader(is_needed: object, reader: Reader) -> Reader | None:
    return reader if is_needed else None
