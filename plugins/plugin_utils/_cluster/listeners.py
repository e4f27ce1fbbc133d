"""Plans the listeners of the API load balancer, and their members.

Octavia takes one change at a time, so each function gets the last step, which yields the balancer's ID, and returns its
own last step.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ...module_utils._cloud import balancers, listeners
from ...module_utils._cloud.balancers import LISTENER, Balancer, Listener, Member, get_extra_listener_name
from ...module_utils._cloud.view import View
from ...module_utils._deletion import CONVERGING, decide_deletion
from ...module_utils._engine.plan import Call, Change, Plan, create_call, list_attributes, list_differences
from ...module_utils._errors import format_names
from ...module_utils._kinds import Kind, Operation
from .._variables.api_address import PREFIX, BalancerSpec

ANY_IPV4_CIDR = "0.0.0.0/0"


def index_member_ports(spec: BalancerSpec) -> dict[str, int]:
    """Return, by the name of each desired listener, the port of its members."""
    return {LISTENER: spec.server_port} | {get_extra_listener_name(port): port for port in spec.extra_ports}


def _add_change(plan: Plan, change: Change, call: Call, needs: Sequence[str] = ()) -> str:
    return plan.add_step(change, call, condition=balancers.ACTIVE, needs=needs)


def plan_listener_update(
    plan: Plan, balancer: Balancer, listener: Listener, algorithm: str, allowed_cidrs: tuple[str, ...], last_step: str
) -> str:
    kind, name = (
        (Kind.LOAD_BALANCER, balancer.name) if listener is balancer.listener else (Kind.LISTENER, listener.name)
    )
    if algorithm and listener.pool_id and (differences := list_differences(algorithm=(listener.algorithm, algorithm))):
        call = create_call(balancers.set_algorithm, last_step, listener.pool_id, algorithm)
        last_step = _add_change(plan, Change(Operation.UPDATE, kind, name, differences), call)
    if listener.allowed_cidrs - {ANY_IPV4_CIDR} != set(allowed_cidrs):
        differences = list_differences(sources=(sorted(listener.allowed_cidrs), list(allowed_cidrs)))
        call = create_call(balancers.set_allowed_cidrs, last_step, listener.id, allowed_cidrs)
        last_step = _add_change(plan, Change(Operation.UPDATE, kind, name, differences), call)
    return last_step


def plan_listener_creation(
    plan: Plan, port: int, existing: Listener | None, algorithm: str, allowed_cidrs: tuple[str, ...], last_step: str
) -> str:
    """Plan the parts of a further listener that `existing` lacks."""
    name = get_extra_listener_name(port)
    if existing is None:
        change = Change(Operation.CREATE, Kind.LISTENER, name, list_attributes(sources=allowed_cidrs))
        last_step = _add_change(plan, change, create_call(listeners.create_listener, last_step, port, allowed_cidrs))
    if not (existing and existing.pool_id):
        call = create_call(listeners.create_pool, last_step, port, algorithm)
        last_step = _add_change(plan, Change(Operation.CREATE, Kind.POOL, name), call)
    if not (existing and existing.monitor_id):
        call = create_call(listeners.create_monitor, last_step, port)
        last_step = _add_change(plan, Change(Operation.CREATE, Kind.MONITOR, name), call)
    return last_step


def plan_listener_deletion(plan: Plan, view: View, listener: Listener, last_step: str) -> str:
    if names := [m.name or m.id for m in listener.members if not decide_deletion(m, view, CONVERGING).is_allowed]:
        plan.validation_errors.append(
            f"{PREFIX}extra_listener_ports: cannot remove {listener.port}, because this cluster does not own its member"
            f" {format_names(names)}. Delete that member, or list the port again."
        )
    cascade = [(Kind.MEMBER, member.name, member.id) for member in listener.members]
    cascade += [(Kind.MONITOR, listener.name, listener.monitor_id)] if listener.monitor_id else []
    for kind, name, resource_id in cascade:
        plan.add_change(Change(Operation.DELETE, kind, name, resource_id=resource_id))
    if listener.pool_id:
        call = create_call(listeners.delete_pool, last_step, listener.pool_id, tuple(each[2] for each in cascade))
        change = Change(Operation.DELETE, Kind.POOL, listener.name, resource_id=listener.pool_id)
        last_step = _add_change(plan, change, call)
    change = Change(Operation.DELETE, Kind.LISTENER, listener.name, resource_id=listener.id)
    return _add_change(plan, change, create_call(listeners.delete_listener, last_step, listener.id))


def plan_member_creation(
    plan: Plan,
    balancer: Balancer | None,
    member_ports: Mapping[str, int],
    name: str,
    port_id: str,
    address: str,
    last_step: str,
) -> str:
    """Add the machine `name` to each listener of `member_ports` that lacks it."""
    endpoints = {
        (each.name, m.address, m.port) for each in (balancer.own_listeners if balancer else ()) for m in each.members
    }
    for listener_name, port in member_ports.items():
        if (listener_name, address, port) not in endpoints:
            note = "" if listener_name == LISTENER else f"of {listener_name}"
            call = create_call(balancers.add_member, last_step, listener_name, name, port_id, port)
            last_step = _add_change(plan, Change(Operation.CREATE, Kind.MEMBER, name, note=note, machine=name), call)
    return last_step


def plan_member_deletion(
    plan: Plan, view: View, balancer: Balancer, is_obsolete: Callable[[Listener, Member], bool], needs: Sequence[str]
) -> None:
    """Plan the sequential deletion of the obsolete members that the cluster owns."""
    for listener in balancer.own_listeners:
        for member in listener.members:
            if is_obsolete(listener, member) and decide_deletion(member, view, CONVERGING).is_allowed:
                call = create_call(balancers.remove_member, balancer.id, listener.pool_id, member.id)
                change = Change(Operation.DELETE, Kind.MEMBER, member.name, resource_id=member.id)
                needs = [_add_change(plan, change, call, needs)]
