"""Checks that router_id, external_net and floatingip_pool can take effect. Pure."""

from __future__ import annotations

import ipaddress
from collections.abc import Sequence

from ...module_utils._cloud.networks import Interface, Subnet
from ...module_utils._cloud.references import find_matches, resolve_ref
from ...module_utils._cloud.view import View
from ...module_utils._errors import format_names
from .._variables.cluster import ClusterSpec, NetworkSpec
from .network import ClusterNetwork


def validate_routing(view: View, cluster: ClusterSpec, cluster_network: ClusterNetwork) -> list[str]:
    spec = cluster.network
    if spec.is_unmanaged:
        router_errors = _validate_unmanaged_route(view, spec, cluster_network.list_possible_subnets(view))
    else:
        router_errors = _validate_router(view, cluster, cluster_network.subnets)
    return [*router_errors, *_validate_gateway(view, spec), *_validate_floating_pool(view, spec)]


def _validate_unmanaged_route(view: View, spec: NetworkSpec, subnets: Sequence[Subnet]) -> list[str]:
    errors: list[str] = []
    router = resolve_ref(errors, "router", spec.router, view.routers)
    if router and not any(Interface(router.id, subnet.id) in view.interfaces for subnet in subnets):
        errors.append(
            f"{spec.router} cannot take effect: the network is unmanaged, and that router serves none of its subnets."
            " Attach the subnet to it, or remove the variable."
        )
    return errors


def _validate_gateway(view: View, spec: NetworkSpec) -> list[str]:
    """Without a router of the cluster's, external_net only stands in for floatingip_pool."""
    if spec.external is None:
        return []
    network_ids = {network.id for network in find_matches(spec.external, view.networks)}
    router = None if spec.is_unmanaged else view.find_by_purpose(view.routers, "router")
    if router and router.gateway_network_id not in ("", *network_ids):
        return [
            f"{spec.external} cannot take effect: router {router.name} has its gateway on network"
            f" {router.gateway_network_id}, and moving it would disconnect the cluster. Set that network."
        ]
    pool_ids = {network.id for network in find_matches(spec.floating_pool, view.networks)} if spec.floating_pool else ()
    if (spec.is_unmanaged or spec.router) and spec.external != spec.floating_pool and network_ids.isdisjoint(pool_ids):
        return [
            f"{spec.external} cannot take effect: the cluster has no router of its own, and its floating IPs come from"
            f" {spec.floating_pool}. Set that network, or remove the variable."
        ]
    return []


def _validate_floating_pool(view: View, spec: NetworkSpec) -> list[str]:
    used_ids = {address.network_id for address in view.filter_owned(view.floating_ips)}
    if not spec.floating_pool or not used_ids:
        return []
    if any(network.id in used_ids for network in find_matches(spec.floating_pool, view.networks)):
        return []
    return [
        f"{spec.floating_pool} cannot take effect: the cluster's floating IPs are on network {format_names(used_ids)},"
        " and a replacement keeps its slot's address. Set that network, or release those addresses."
    ]


def _validate_router(view: View, cluster: ClusterSpec, subnets: Sequence[Subnet]) -> list[str]:
    """Return why the router in router_id cannot serve `subnets`, or is not the one that serves them."""
    spec, errors = cluster.network, []
    if not (router := resolve_ref([], "router", spec.router, view.routers)):
        return []
    served_ids = {interface.subnet_id for interface in view.interfaces if interface.router_id == router.id}
    unserved_subnets = [subnet for subnet in subnets if subnet.id not in served_ids]
    for subnet in unserved_subnets:
        if other_ids := [interface.router_id for interface in view.interfaces if interface.subnet_id == subnet.id]:
            errors.append(
                f"{spec.router} cannot take effect: subnet {subnet.name} is attached to router"
                f" {format_names(other_ids)}, and moving it would disconnect the cluster. Restore router_id."
            )
        errors += [
            f"{spec.router} already serves subnet {other.name or other.id} ({other.cidr}), which overlaps"
            f" {subnet.cidr}. Set another subnet_cidr."
            for other in view.subnets
            if other.id in served_ids and ipaddress.ip_network(other.cidr).overlaps(ipaddress.ip_network(subnet.cidr))
        ]
    pool_ids = {network.id for network in find_matches(spec.floating_pool, view.networks)} if spec.floating_pool else ()
    has_public_balancer = cluster.balancer and cluster.balancer.floating is not False
    has_floating_ips = has_public_balancer or any(pool.floating and pool.count for pool in cluster.pools)
    if has_floating_ips and unserved_subnets and pool_ids and router.gateway_network_id not in pool_ids:
        errors.append(
            f"{spec.router} has its gateway on network {router.gateway_network_id or 'none'}, so it cannot route"
            f" floating IPs of {spec.floating_pool}. Name a router and an external network that belong together."
        )
    return errors
