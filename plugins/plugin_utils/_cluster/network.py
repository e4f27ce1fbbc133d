"""Plans the cluster's network, subnets and router, or resolves the unmanaged ones."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ...module_utils._cloud import extensions, networks, neutron
from ...module_utils._cloud.client import NEUTRON
from ...module_utils._cloud.networks import Network, Route, Subnet
from ...module_utils._cloud.references import find_matches, resolve_ref
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Change, Plan, create_call, list_attributes, list_differences
from ...module_utils._errors import format_names
from ...module_utils._kinds import Kind, Operation
from ...module_utils._marks import Mark
from ...module_utils._ports.resolve import resolve_external_network
from .._variables.cluster import NetworkSpec
from .subnets import list_network_subnets, select_subnets

SUBNET_SUFFIXES = {"ipv4": "internal-network", "ipv6": "internal-network-ipv6"}
# The network and broadcast addresses, the router and DHCP.
RESERVED_ADDRESS_COUNT = 4
MIN_IPV6_MTU = 1280
MTU, HOST_ROUTES = "openstack_network_mtu", "openstack_subnet_host_routes"
# In the mark of a subnet: the unmanaged router that it was attached to.
ROUTER_CLAIM = "i"


@dataclass(frozen=True)
class ClusterNetwork:
    """The network and subnets of the machines' ports. The IDs may be pending."""

    network: Network | None
    # The subnets to allocate fixed IPs from. If empty, Neutron chooses.
    subnets: tuple[Subnet, ...] = ()
    # The steps after which a floating IP can reach the network.
    route: tuple[str, ...] = ()

    def list_possible_subnets(self, view: View) -> list[Subnet]:
        """Return the subnets in which a new port can get an address."""
        network_subnets = list_network_subnets(view, self.network)
        return [*self.subnets, *(each for each in network_subnets if each.is_slaac or not self.subnets)]


def plan_network(plan: Plan, view: View, spec: NetworkSpec, machine_count: int, create_only: bool) -> ClusterNetwork:
    """Plan the network, subnets and router. With `create_only`, existing resources are not updated."""
    if spec.is_unmanaged:
        return _resolve_unmanaged_network(plan, view, spec)
    plan.validation_errors += _validate_own_network(view, spec)
    network = _plan_own_network(plan, view, spec, create_only)
    subnets = tuple(_plan_subnet(plan, view, spec, network, purpose, create_only) for purpose in spec.cidrs)
    usable_address_count = ipaddress.ip_network(subnets[0].cidr).num_addresses - RESERVED_ADDRESS_COUNT
    if machine_count > usable_address_count:
        plan.validation_errors.append(
            f"subnet_cidr: {subnets[0].cidr} has {max(0, usable_address_count)} usable addresses for"
            f" {machine_count} machines. Use a shorter prefix."
        )
    return ClusterNetwork(network, subnets, _plan_route(plan, view, spec, subnets))


def plan_creation(plan: Plan, kind: str, mark: Mark, attributes: dict[str, Any], **displayed_attributes: object) -> str:
    """Plan the creation of a Neutron resource, and return its pending ID. The plan displays `displayed_attributes`."""
    plan.add_quota_usage(NEUTRON.title, **{kind: 1})
    change = Change(
        Operation.CREATE, Kind.from_neutron_name(kind), attributes["name"], list_attributes(**displayed_attributes)
    )
    return plan.add_step(change, create_call(neutron.create_resource, kind, mark, attributes))


def plan_attribute_update(plan: Plan, kind: str, id_: str, label: str, /, **pairs: tuple[object, object]) -> None:
    """Plan a Neutron update. `pairs` has each attribute's current and desired value; a desired None is ignored."""
    if differences := list_differences(**{key: pair for key, pair in pairs.items() if pair[1] is not None}):
        update_call = create_call(neutron.update_resource, kind, id_, {each.field: each.new for each in differences})
        plan.add_step(Change(Operation.UPDATE, Kind.from_neutron_name(kind), label, differences), update_call)


def _resolve_unmanaged_network(plan: Plan, view: View, spec: NetworkSpec) -> ClusterNetwork:
    network = None
    if spec.has_explicit_name or not spec.unmanaged_subnets:
        network = resolve_ref(plan.validation_errors, "network", spec.name, view.networks)
    subnets = select_subnets(plan.validation_errors, view, spec, network)
    network = network or next((each for each in view.networks if subnets and each.id == subnets[0].network_id), None)
    candidates = list_network_subnets(view, network)
    resolvers = {address for subnet in subnets or candidates for address in subnet.nameservers}
    if missing_resolvers := set(spec.nameservers or ()) - resolvers:
        plan.validation_errors.append(
            f"dns_nameservers: {format_names(missing_resolvers)} cannot take effect, because the subnets are unmanaged"
            f" (their resolvers: {format_names(resolvers)}). Set it on the subnet, or remove the variable."
        )
    if network and spec.dns_domain and network.dns_domain.lower() != _normalize_domain(spec.dns_domain):
        plan.validation_errors.append(
            f"network_dns_domain: {spec.dns_domain!r} cannot take effect, because network {network.name} is unmanaged"
            f" (its dns_domain: {network.dns_domain or 'none'}). Set it on the network, or remove the variable."
        )
    if network and spec.mtu not in (0, network.mtu):
        plan.validation_errors.append(
            f"{MTU}: {spec.mtu} cannot take effect, because network {network.name} is unmanaged (its MTU:"
            f" {network.mtu}). Set it on the network, or remove the variable."
        )
    routes = {route for subnet in subnets or candidates for route in subnet.host_routes}
    if missing_routes := set(spec.host_routes or ()) - routes:
        plan.validation_errors.append(
            f"{HOST_ROUTES}: {format_names(map(str, missing_routes))} cannot take effect, because the subnets are"
            " unmanaged. Set it on the subnet, or remove the variable."
        )
    if network and not candidates:
        plan.validation_errors.append(f"{spec.name} has no subnet. Create one in network {network.id}.")
    return ClusterNetwork(network, subnets)


def _validate_own_network(view: View, spec: NetworkSpec) -> list[str]:
    errors: list[str] = []
    if spec.mtu:
        extensions.require_extension(errors, view.neutron_extensions, extensions.WRITABLE_MTU, MTU)
    if "ipv6" in spec.cidrs and 0 < spec.mtu < MIN_IPV6_MTU:
        errors.append(f"{MTU}: {spec.mtu} is too small for subnet_cidr_ipv6. IPv6 needs at least {MIN_IPV6_MTU}.")
    if "ipv6" not in spec.cidrs and any(":" in route.destination for route in spec.host_routes or ()):
        errors.append(f"{HOST_ROUTES}: an IPv6 route needs subnet_cidr_ipv6.")
    return errors


def _serialize_routes(routes: Iterable[Route]) -> list[dict[str, Any]]:
    return [route.to_json() for route in sorted(routes, key=str)]


def _normalize_domain(domain: str) -> str:
    return domain.lower().rstrip(".") + "."


def _plan_own_network(plan: Plan, view: View, spec: NetworkSpec, create_only: bool) -> Network:
    name, domain = spec.name.value, _normalize_domain(spec.dns_domain) if spec.dns_domain else None
    if network := view.find_by_purpose(view.networks, "network"):
        if create_only:
            return network
        port_security_pair = network.port_security, None if network.port_security is None else spec.port_security
        changes = {"name": (network.name, name), "dns_domain": (network.dns_domain, domain)}
        mtu_pair = network.mtu, spec.mtu or None
        plan_attribute_update(
            plan, "network", network.id, network.name, port_security_enabled=port_security_pair, mtu=mtu_pair, **changes
        )
        return network if port_security_pair[1] is None else replace(network, port_security=spec.port_security)
    if find_matches(spec.name, view.networks):
        plan.warnings.append(
            f"{spec.name} exists, and a second network with that name will be created."
            " To use the existing one, set use_existing_network: true."
        )
    attributes = {
        "name": name,
        "port_security_enabled": spec.port_security,
        "dns_domain": domain,
        "mtu": spec.mtu or None,
    }
    network_id = plan_creation(plan, "network", replace(view.mark, purpose="network"), attributes, mtu=spec.mtu)
    return Network(network_id, name, view.mark, False, True, spec.port_security is not False, domain or "")


def _plan_subnet(
    plan: Plan, view: View, spec: NetworkSpec, network: Network, purpose: str, create_only: bool
) -> Subnet:
    cidr, is_ipv6 = spec.cidrs[purpose], purpose == "ipv6"
    nameservers = [address for address in spec.nameservers or () if (":" in address) == is_ipv6]
    routes = [route for route in spec.host_routes or () if (":" in route.destination) == is_ipv6]
    if subnet := view.find_by_purpose(view.subnets, purpose):
        plan.validation_errors += [
            f"{ref} cannot take effect: subnet {subnet.name} is {subnet.cidr}, which Neutron cannot change. Set that."
            for ref in spec.explicit_cidrs
            if ref.value == cidr != subnet.cidr
        ]
        if spec.nameservers is not None and not create_only:
            plan_attribute_update(
                plan, "subnet", subnet.id, subnet.name, dns_nameservers=(list(subnet.nameservers), nameservers)
            )
        if spec.host_routes is not None and not create_only:
            route_pair = _serialize_routes(subnet.host_routes), _serialize_routes(routes)
            plan_attribute_update(plan, "subnet", subnet.id, subnet.name, host_routes=route_pair)
        return subnet
    name = f"{view.cluster}-{SUBNET_SUFFIXES[purpose]}"
    attributes: dict[str, Any] = {"name": name, "network_id": network.id, "cidr": cidr, "dns_nameservers": nameservers}
    attributes["host_routes"] = _serialize_routes(routes)
    family_attributes = (
        {"ip_version": 6, "ipv6_ra_mode": "slaac", "ipv6_address_mode": "slaac"} if is_ipv6 else {"ip_version": 4}
    )
    routers = find_matches(spec.router, view.routers) if spec.router else []
    mark = replace(view.mark, purpose=purpose).replace_claims(ROUTER_CLAIM, [router.id for router in routers])
    subnet_id = plan_creation(
        plan, "subnet", mark, attributes | family_attributes, cidr=cidr, host_routes=list(map(str, routes))
    )
    gateway = str(next(iter(ipaddress.ip_network(cidr).hosts())))
    return Subnet(subnet_id, name, view.mark, network.id, cidr, tuple(nameservers), is_ipv6, gateway=gateway)


def _plan_route(plan: Plan, view: View, spec: NetworkSpec, subnets: tuple[Subnet, ...]) -> tuple[str, ...]:
    routed_subnet_ids = {interface.subnet_id for interface in view.interfaces}
    unrouted_subnets = [subnet for subnet in subnets if subnet.id not in routed_subnet_ids]
    own_router = view.find_by_purpose(view.routers, "router")
    steps: list[str] = []
    if own_router and spec.external and not own_router.gateway_network_id:
        network_id = resolve_external_network(plan.validation_errors, view, spec.external, "floatingip_pool")
        change = Change(Operation.UPDATE, Kind.ROUTER, own_router.name, list_differences(gateway=("", network_id)))
        gateway_info = {"external_gateway_info": {"network_id": network_id}}
        steps.append(plan.add_step(change, create_call(neutron.update_resource, "router", own_router.id, gateway_info)))
    router = resolve_ref(plan.validation_errors, "router", spec.router, view.routers)
    if not unrouted_subnets:
        return tuple(steps)
    if spec.router:
        router_id = router.id if router else ""
    elif own_router:
        router_id = own_router.id
    else:
        gateway = {
            "network_id": resolve_external_network(plan.validation_errors, view, spec.external, "floatingip_pool")
        }
        attributes = {"name": f"{view.cluster}-router", "external_gateway_info": gateway}
        router_id = plan_creation(plan, "router", replace(view.mark, purpose="router"), attributes)
    plan.add_quota_usage(NEUTRON.title, port=len(unrouted_subnets))
    for subnet in unrouted_subnets:
        change = Change(Operation.CREATE, Kind.ROUTER_INTERFACE, subnet.name)
        steps.append(plan.add_step(change, create_call(networks.add_interface, router_id, subnet.id), after=steps))
    return tuple(steps)
