"""Finds resources whose mark was overwritten, by their links to marked ones. Pure.

A link proves no ownership, so such a resource is only named: it is neither changed, deleted nor created again.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ...module_utils._cloud.view import View, is_read
from ...module_utils._fields import Ref
from ...module_utils._inventory import BASTION
from ...module_utils._kinds import Kind
from ...module_utils._machines import index_machines
from ...module_utils._marks import Mark
from ...module_utils._tags import build_cluster_tag
from .._variables.firewall import COMMON
from .balancer import PURPOSE, get_vip_mark
from .network import ROUTER_CLAIM, SUBNET_SUFFIXES
from .vip import build_vip_mark, find_balancer_port, find_reserved_port, get_reserved_port_name

# By purpose, what follows the cluster's name in the name of a security group.
GROUP_SUFFIXES = {purpose: purpose for purpose in (COMMON, "k8s-master", "k8s-worker", BASTION)}


@dataclass(frozen=True)
class LostMark:
    kind: Kind
    name: str
    id: str
    mark: Mark
    # Why the resource appears to be the cluster's.
    link: str

    def __str__(self) -> str:
        return (
            f"The {self.kind} {self.name} ({self.id}) {self.link}, but its description is not the cluster's mark."
            f" If it is the cluster's, set the description to '{self.mark.to_description()}' and rerun."
        )


def list_lost_marks(
    view: View, unmanaged_router: Ref | None, group_suffixes: Mapping[str, str] = GROUP_SUFFIXES
) -> list[LostMark]:
    """Return each unmarked resource that stands where the cluster has no marked one."""
    return [
        *_find_networks(view),
        *(() if unmanaged_router else _find_routers(view)),
        *_find_groups(view, group_suffixes),
        *_find_balancers(view),
        *_find_ports(view),
    ]


def _find_networks(view: View) -> Iterator[LostMark]:
    own_network = view.find_by_purpose(view.networks, "network")
    if own_network is None:
        parent_ids = {subnet.network_id for subnet in view.filter_owned(view.subnets)}
        for network in view.networks:
            if network.id in parent_ids and not network.mark:
                mark = replace(view.mark, purpose="network")
                yield LostMark(Kind.NETWORK, network.name, network.id, mark, "has the cluster's subnet")
        return
    for purpose, suffix in SUBNET_SUFFIXES.items():
        for subnet in () if view.find_by_purpose(view.subnets, purpose) else view.subnets:
            if (subnet.network_id, subnet.name, subnet.mark) == (own_network.id, f"{view.cluster}-{suffix}", None):
                mark = replace(view.mark, purpose=purpose)
                yield LostMark(Kind.SUBNET, subnet.name, subnet.id, mark, "is in the cluster's network")


def _find_routers(view: View) -> Iterator[LostMark]:
    if view.filter_owned(view.routers) or not is_read(view.interfaces):
        return
    subnet_marks = {subnet.id: subnet.mark for subnet in view.filter_owned(view.subnets) if subnet.mark}
    router_ids = {
        each.router_id
        for each in view.interfaces
        if each.subnet_id in subnet_marks and not subnet_marks[each.subnet_id].has_claim(ROUTER_CLAIM, each.router_id)
    }
    for router in view.routers:
        if router.id in router_ids and (router.name, router.mark) == (f"{view.cluster}-router", None):
            mark = replace(view.mark, purpose="router")
            yield LostMark(Kind.ROUTER, router.name, router.id, mark, "serves the cluster's subnet")


def _find_groups(view: View, suffixes: Mapping[str, str]) -> Iterator[LostMark]:
    port_marks = [port.mark for port in view.filter_owned(view.ports) if port.mark]
    for purpose, suffix in suffixes.items():
        for group in () if view.find_by_purpose(view.security_groups, purpose) else view.security_groups:
            if (group.name, group.mark) == (f"{view.cluster}-{suffix}", None) and (
                group.marked_rule_ids or any(mark.has_claim("g", group.id) for mark in port_marks)
            ):
                mark = replace(view.mark, purpose=purpose)
                yield LostMark(Kind.SECURITY_GROUP, group.name, group.id, mark, "has the cluster's rules or ports")


def _find_balancers(view: View) -> Iterator[LostMark]:
    vip = find_balancer_port(view)
    for balancer in view.balancers if vip else ():
        if vip and balancer.vip_port_id == vip.id and not balancer.mark:
            mark = replace(view.mark, purpose=PURPOSE)
            yield LostMark(Kind.LOAD_BALANCER, balancer.name, balancer.id, mark, "uses the cluster's VIP port")


def _find_ports(view: View) -> Iterator[LostMark]:
    ports = [port for port in view.ports if not port.mark and build_cluster_tag(view.cluster) in port.tags]
    machines = {m.server.id: m for m in index_machines(view).values() if m.server and m.mark.slot} if ports else {}
    vip_port_ids = {balancer.vip_port_id for balancer in view.filter_owned(view.balancers)}
    for port in ports:
        if port.id in vip_port_ids:
            yield LostMark(Kind.PORT, port.name, port.id, get_vip_mark(view.cluster), "is the load balancer's")
        elif port.name == get_reserved_port_name(view.cluster) and not find_reserved_port(view):
            yield LostMark(
                Kind.PORT, port.name, port.id, build_vip_mark(view.cluster, port.name), "has the cluster's tag"
            )
        elif machine := machines.get(port.device_id):
            suffix = port.name.removeprefix(f"{machine.name}-")
            purpose = suffix if suffix.removeprefix("port").isdigit() else ""
            if not machine.find_port(purpose):
                mark = replace(machine.mark, purpose=purpose)
                yield LostMark(Kind.PORT, port.name, port.id, mark, f"is attached to {machine.name}")
