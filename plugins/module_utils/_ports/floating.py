"""Plans a port's floating IP."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from .._cloud import floating_ips, neutron
from .._cloud.client import NEUTRON
from .._cloud.floating_ips import FloatingIp
from .._cloud.ports import FixedIp, Port
from .._cloud.view import View
from .._deletion import DeletionPolicy, Verdict, decide_deletion
from .._engine.plan import Change, Difference, Plan, create_call
from .._errors import format_names
from .._fields import Ref
from .._kinds import Kind, Operation
from .._marks import Mark
from .request import FloatingRequest, PortRequest

KIND = Kind.FLOATING_IP


def get_address_mark(port_mark: Mark) -> Mark:
    """Return the mark for the floating IP of the port with `port_mark`."""
    return replace(port_mark, stage="", claims=frozenset())


def plan_floating_ip(
    plan: Plan, view: View, request: PortRequest, port: Port | None, port_id: str, route: Iterable[str]
) -> None:
    """Plan the allocation, binding or release of the port's floating IP. Each waits for the steps in `route`."""
    desired, mark = request.floating_ip or FloatingRequest(), get_address_mark(request.mark or view.mark)
    current = view.floating_ips_by_port.get(port.id) if port else None
    owned = current if current and view.mark.is_same_cluster(current.mark) else _find_own_address(view, mark)
    has_multiple_fixed_ips = max(len(request.fixed_ips or ()), len(port.fixed_ips) if port else 0) > 1

    def plan_binding(address: FloatingIp, target_port_id: str, new_mark: Mark | None, note: str) -> None:
        change = Change(Operation.UPDATE, KIND, address.address, note=f"{note} {request.name}", machine=mark.machine)
        plan.add_step(
            change,
            create_call(floating_ips.bind_address, address, target_port_id, new_mark, has_multiple_fixed_ips),
            needs=route,
        )

    if desired == FloatingRequest():
        if owned:
            plan_address_release(plan, view, owned, DeletionPolicy(), port.id if port else "", route)
        elif current and port and _is_claimed(port, current):
            plan_binding(current, "", None, "unbind from")
    elif current:
        if desired.address and desired.address.value != current.address:
            plan.validation_errors.append(
                f"{desired.address} cannot take effect on port {request.name}, which has floating IP {current.address}."
                " Unbind that one first, or set it again."
            )
        elif owned is current and current.mark != mark:
            plan_binding(current, port_id, mark, "mark for")
    elif desired.address:
        if unmanaged := _resolve_unbound_address(plan, view, desired.address):
            plan_binding(unmanaged, port_id, None, "bind to")
    elif owned is None:
        plan.add_quota_usage(NEUTRON.title, floatingip=1)
        allocate_call = create_call(
            floating_ips.allocate_address, mark, desired.network_id, port_id, has_multiple_fixed_ips
        )
        plan.add_step(Change(Operation.CREATE, KIND, request.name, machine=mark.machine), allocate_call, needs=route)
    elif owned.port_id:
        plan.findings.append(
            Change(Operation.ATTENTION, KIND, owned.address, note=f"was moved to port {owned.port_id}")
        )
    else:
        plan_binding(owned, port_id, mark, "bind to")


def plan_unbinding_for_new_ips(
    plan: Plan, view: View, request: PortRequest, port: Port, fixed_ips: Iterable[FixedIp], needs: Iterable[str]
) -> tuple[View, list[str]]:
    """Neutron refuses `fixed_ips` that lack the address which a floating IP maps to, so unbind that one first.

    Return the view without the binding, from which `plan_floating_ip` binds it again, and the step.
    """
    address, desired = view.floating_ips_by_port.get(port.id), request.floating_ip
    if address is None or address.fixed_address in {entry.ip_address for entry in fixed_ips}:
        return view, []
    if desired and desired.address:
        is_managed = desired.address.value == address.address
    else:
        is_own = address == _find_own_address(view, request.mark or view.mark)
        is_managed = desired is not None and (is_own or (not desired.network_id and _is_claimed(port, address)))
    if not is_managed:
        plan.validation_errors.append(
            f"Cannot change the fixed IPs of port {request.name}: floating IP {address.address} maps to"
            f" {address.fixed_address}. Keep that address in fixed_ips, or unbind the floating IP, or set"
            f" `floating_ip: {address.address}` to move it."
        )
        return view, []
    note, machine_name = f"unbind from {address.fixed_address}", request.mark.machine if request.mark else ""
    change = Change(Operation.UPDATE, KIND, address.address, note=note, machine=machine_name)
    step = plan.add_step(change, create_call(floating_ips.bind_address, address, "", None), needs=needs)
    addresses = tuple(replace(each, port_id="") if each is address else each for each in view.floating_ips)
    return replace(view, floating_ips=addresses), [step]


def report_floating_ip_drift(plan: Plan, view: View, request: PortRequest, port: Port) -> None:
    """Report a `floating_ip` of the module that `plan_floating_ip` does not apply, because an address would be lost."""
    desired, current = request.floating_ip, view.floating_ips_by_port.get(port.id)
    if desired is None or desired.address or request.mark is None:
        return
    if (address := current or _find_own_address(view, request.mark)) is None:
        return
    if not desired.network_id:
        if view.mark.is_same_cluster(address.mark) or _is_claimed(port, address):
            return
        difference, note = Difference("floating_ip", address.address, None), "someone else bound it, so it stays"
    elif address.network_id != desired.network_id:
        difference = Difference("floating_ip", address.address, f"any of network {desired.network_id}")
        note = "release it first, with floating_ip: false"
    elif address.port_id not in ("", port.id):
        difference, note = Difference("floating_ip", None, address.address), f"unbind it from port {address.port_id}"
    else:
        return
    plan.findings.append(
        Change(Operation.ATTENTION, Kind.PORT, request.name, (difference,), note, request.mark.machine)
    )


def _is_claimed(port: Port, address: FloatingIp) -> bool:
    """Whether the collection bound the unmanaged `address` to `port`."""
    return port.mark is not None and port.mark.has_claim("f", address.address)


def _find_own_address(view: View, mark: Mark) -> FloatingIp | None:
    """Return the address allocated for this machine, or an unbound one of an earlier machine in its slot."""
    return view.floating_ips_by_machine.get(mark.machine) or view.unbound_floating_ips_by_slot.get(
        (mark.group, mark.slot)
    )


def _resolve_unbound_address(plan: Plan, view: View, ref: Ref) -> FloatingIp | None:
    """Return the floating IP that `ref` names. If it is missing or bound, add a validation error and return None."""
    address = next((each for each in view.floating_ips if each.address == ref.value), None)
    if address is None:
        unbound_addresses = format_names(each.address for each in view.floating_ips if not each.port_id)
        plan.validation_errors.append(
            f"{ref} is not a floating IP of this project. Unbound floating IPs: {unbound_addresses}."
        )
    elif address.port_id:
        plan.validation_errors.append(
            f"{ref} is in use by port {address.port_id}. Unbind it from that port, or set another address."
        )
    else:
        return address
    return None


def plan_address_release(
    plan: Plan, view: View, address: FloatingIp, policy: DeletionPolicy, own_port_id: str, needs: Iterable[str] = ()
) -> list[str]:
    """Return the step that releases `address`, if the policy allows it while it is bound to `own_port_id`."""
    decision = decide_deletion(address, view, policy, {own_port_id})
    if decision.verdict is Verdict.BLOCKED:
        plan.deferred_errors.append(f"Cannot release floating IP {address.address} ({address.id}): {decision.reason}")
    if not decision.is_allowed:
        return []
    machine_name = address.mark.machine if address.mark else ""
    change = Change(Operation.DELETE, KIND, address.address, machine=machine_name, resource_id=address.id)
    return [plan.add_step(change, create_call(neutron.delete_resource, floating_ips.KIND, address.id), needs=needs)]
