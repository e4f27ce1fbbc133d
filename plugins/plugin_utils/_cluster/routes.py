"""Plans the removal of routers' static routes, such as those that Kubernetes' cloud controller adds. Pure."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable, Iterable, Sequence

from ...module_utils._cloud import networks
from ...module_utils._cloud.networks import Interface, Route, Router, RouteRemoval, Subnet
from ...module_utils._cloud.ports import Port
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Change, Plan, create_batched_call
from ...module_utils._kinds import Kind, Operation

ROUTE_BATCH_SIZE = 100


def plan_port_route_removal(plan: Plan, view: View, port: Port, needs: Sequence[str]) -> list[str]:
    """Remove the routes by way of `port`. Another network may use the same address, so the subnet must match too."""
    steps = []
    for router in (router for router in view.routers if router.routes):
        addresses = {e.ip_address for e in port.fixed_ips if Interface(router.id, e.subnet_id) in view.interfaces}
        steps += _plan_removal(plan, router, addresses.__contains__, needs, port.mark.machine if port.mark else "")
    return steps


def plan_subnet_route_removal(
    plan: Plan, view: View, subnet: Subnet, router_id: str, needs: Sequence[str]
) -> list[str]:
    """Remove the routes into `subnet` that do not go with a machine's port. They block the interface's removal."""
    cidr = ipaddress.ip_network(subnet.cidr)
    ports = (port for port in view.ports if port.id in plan.deleted_ids and port.network_id == subnet.network_id)
    handled_addresses = {entry.ip_address for port in view.filter_owned(ports) for entry in port.fixed_ips}

    def is_selected(next_hop: str) -> bool:
        return ipaddress.ip_address(next_hop) in cidr and next_hop not in handled_addresses

    routers = (router for router in view.routers if router.id == router_id)
    return [step for router in routers for step in _plan_removal(plan, router, is_selected, needs)]


def _plan_removal(
    plan: Plan, router: Router, is_selected: Callable[[str], bool], needs: Iterable[str], machine_name: str = ""
) -> list[str]:
    routes: tuple[Route, ...] = tuple(route for route in router.routes if is_selected(route.next_hop))
    if not routes:
        return []
    change = Change(
        Operation.UPDATE, Kind.ROUTER, router.name, (), f"remove {', '.join(map(str, routes))}", machine_name
    )
    call = create_batched_call(networks.remove_routes, RouteRemoval(router.id, routes), ROUTE_BATCH_SIZE)
    return [plan.add_step(change, call, needs=needs)]
