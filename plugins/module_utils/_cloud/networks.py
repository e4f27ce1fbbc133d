"""Neutron's networks, subnets and routers."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from .._errors import CloudError
from .._marks import Mark
from .client import NEUTRON, Cloud, Json
from .neutron import build_path, list_resources, parse_project_mark, update_resource
from .retry import call_with_retries, create_at_most_once, ignore_not_found

INTERFACE_OWNERS = [
    "network:router_interface",
    "network:router_interface_distributed",
    "network:ha_router_replicated_interface",
]


@dataclass(frozen=True)
class Network:
    id: str
    name: str
    mark: Mark | None
    external: bool
    in_project: bool
    # None on a cloud without the extension, where security groups always apply.
    port_security: bool | None
    dns_domain: str
    mtu: int = 0


@dataclass(frozen=True)
class Route:
    destination: str
    next_hop: str

    def __str__(self) -> str:
        return f"{self.destination} via {self.next_hop}"

    @classmethod
    def from_json(cls, raw: Json) -> Route:
        return cls(raw["destination"], raw["nexthop"])

    def to_json(self) -> Json:
        return {"destination": self.destination, "nexthop": self.next_hop}


@dataclass(frozen=True)
class Subnet:
    id: str
    name: str
    mark: Mark | None
    network_id: str
    cidr: str
    nameservers: tuple[str, ...]
    # Whether Neutron gives every port of the network an address in it.
    is_slaac: bool = False
    host_routes: tuple[Route, ...] = ()
    gateway: str = ""
    # The first and last address of each allocation pool.
    allocation_pools: tuple[tuple[str, str], ...] = ()

    @property
    def version(self) -> int:
        return 6 if ":" in self.cidr else 4


@dataclass(frozen=True)
class RouteRemoval:
    router_id: str
    routes: tuple[Route, ...]


@dataclass(frozen=True)
class Router:
    id: str
    name: str
    mark: Mark | None
    gateway_network_id: str
    routes: tuple[Route, ...] = ()


@dataclass(frozen=True)
class Interface:
    router_id: str
    subnet_id: str


def list_networks(cloud: Cloud) -> tuple[Network, ...]:
    return tuple(
        Network(
            id=raw["id"],
            name=raw["name"],
            mark=parse_project_mark(cloud, raw),
            external=raw.get("router:external", False),
            in_project=raw["project_id"] == cloud.project_id,
            port_security=raw.get("port_security_enabled"),
            dns_domain=raw.get("dns_domain") or "",
            mtu=raw.get("mtu") or 0,
        )
        for raw in list_resources(cloud, "network")
    )


def list_subnets(cloud: Cloud) -> tuple[Subnet, ...]:
    return tuple(
        Subnet(
            raw["id"],
            raw["name"],
            parse_project_mark(cloud, raw),
            raw["network_id"],
            raw["cidr"],
            tuple(raw["dns_nameservers"]),
            bool({raw.get("ipv6_address_mode"), raw.get("ipv6_ra_mode")} & {"slaac", "dhcpv6-stateless"}),
            tuple(map(Route.from_json, raw["host_routes"])),
            raw["gateway_ip"] or "",
            tuple((pool["start"], pool["end"]) for pool in raw["allocation_pools"]),
        )
        for raw in list_resources(cloud, "subnet")
    )


def list_routers(cloud: Cloud) -> tuple[Router, ...]:
    # A cloud with only provider networks has no router API.
    return tuple(
        Router(
            raw["id"],
            raw["name"],
            parse_project_mark(cloud, raw),
            (raw["external_gateway_info"] or {}).get("network_id", ""),
            tuple(map(Route.from_json, raw.get("routes", ()))),
        )
        for raw in ignore_not_found(lambda: list_resources(cloud, "router")) or ()
    )


def list_interfaces(cloud: Cloud) -> tuple[Interface, ...]:
    ports = list_resources(cloud, "port", device_owner=INTERFACE_OWNERS)
    return tuple(Interface(raw["device_id"], entry["subnet_id"]) for raw in ports for entry in raw["fixed_ips"])


def add_interface(cloud: Cloud, router_id: str, subnet_id: str) -> None:
    def find_interface() -> Json | None:
        return {} if Interface(router_id, subnet_id) in list_interfaces(cloud) else None

    action_path = build_path("router", router_id, "add_router_interface")
    create_at_most_once(
        lambda: cloud.send_request(NEUTRON, "PUT", action_path, {"subnet_id": subnet_id}), find_interface
    )


def remove_routes(cloud: Cloud, removals: Sequence[RouteRemoval]) -> list[str]:
    """Apply `removals` with one update for each router."""
    for router_id in dict.fromkeys(removal.router_id for removal in removals):
        routes = {route for removal in removals if removal.router_id == router_id for route in removal.routes}
        call_with_retries(partial(_remove_routes_once, cloud, router_id, routes))
    return [removal.router_id for removal in removals]


def _remove_routes_once(cloud: Cloud, router_id: str, routes: Collection[Route]) -> None:
    """Neutron replaces the whole list, so the revision guards the routes that someone adds meanwhile."""
    raw = cloud.get_json(NEUTRON, build_path("router", router_id), "router")
    remaining = [each for each in raw["routes"] if Route.from_json(each) not in routes]
    try:
        if remaining != raw["routes"]:
            update_resource(cloud, "router", router_id, {"routes": remaining}, raw.get("revision_number"))
    except CloudError as error:
        raise (CloudError(str(error), 503) if error.status == 412 else error) from None


def remove_interface(cloud: Cloud, router_id: str, subnet_id: str, port_id: str) -> None:
    """Detach `subnet_id` from `router_id`. Neutron deletes the interface's port, `port_id`."""
    cloud.deletion_guard.require_allowed([port_id])
    action_path = build_path("router", router_id, "remove_router_interface")
    ignore_not_found(lambda: cloud.call_api(NEUTRON, "PUT", action_path, {"subnet_id": subnet_id}))
