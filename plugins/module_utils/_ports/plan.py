"""Plans one port."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import replace

from .._cloud import neutron
from .._cloud.client import NEUTRON
from .._cloud.ports import Port, PortSettings, is_url_safe
from .._cloud.view import View
from .._deletion import CONVERGING, DeletionPolicy, decide_deletion
from .._duplicates import find_unused_duplicates, group_duplicates
from .._engine.plan import (
    Change,
    Difference,
    PendingId,
    Plan,
    create_batched_call,
    create_call,
    list_attributes,
    list_differences,
)
from .._kinds import Kind, Operation
from .._marks import MAX_DESCRIPTION_LENGTH
from .._tags import MAX_TAG_COUNT
from . import writes
from .attachments import plan_stale_port_unbinding
from .floating import plan_address_release, plan_floating_ip, plan_unbinding_for_new_ips
from .request import (
    PortRequest,
    apply_claims,
    build_update_settings,
    can_change_fixed_ips,
    compute_tag_change,
    has_other_fixed_ips,
)
from .trunk import list_trunk_drift, plan_trunk, plan_trunk_removal

CREATE_BATCH_SIZE = 10


def plan_port(
    plan: Plan,
    view: View,
    request: PortRequest,
    port: Port | None,
    needs: Iterable[str] = (),
    route: Iterable[str] = (),
) -> str:
    """Plan the creation or update of a port. Return its ID, which is a PendingId if a step writes the port.

    `route` holds the steps that must succeed before a floating IP is bound.
    """
    if request.mark and len(apply_claims(request, request.mark).to_description()) > MAX_DESCRIPTION_LENGTH:
        plan.validation_errors.append(
            f"Port {request.name} has too many tags, security groups and address pairs: the mark that records them"
            f" exceeds the description limit of {MAX_DESCRIPTION_LENGTH} characters. Use at most about 40 in total,"
            " or fewer with long names."
        )
    if port and (fixed_ips := build_update_settings(request, port).fixed_ips):
        view, unbind_steps = plan_unbinding_for_new_ips(plan, view, request, port, fixed_ips, needs)
        needs, route = [*needs, *unbind_steps], [*route, *unbind_steps]
    port_id = _plan_port_update(plan, request, port, needs) if port else _plan_port_creation(plan, request, needs)
    if request.floating_ip and request.mark:
        plan_floating_ip(plan, view, request, port, port_id, route)
    return plan_trunk(plan, view, request, port, port_id) if request.mark else port_id


def reserve_fixed_addresses(plan: Plan) -> None:
    """Create the ports that ask for an address first: Neutron chooses at random, and could give it to another one."""
    requests = {
        step.key: step.call.arguments[0]
        for step in plan.steps
        if step.call and step.call.function is writes.create_tagged_ports
    }
    keys_by_address: dict[tuple[str, str], PendingId] = {}
    for key, request in requests.items():
        for address in filter(None, (entry.ip_address for entry in request.fixed_ips or ())):
            if (first_key := keys_by_address.setdefault((request.network_id, address), key)) != key:
                names = f"{requests[first_key].name} and {request.name}"
                plan.validation_errors.append(f"The fixed address {address} is set for both {names}. Set it once.")
    fixed_keys = frozenset(keys_by_address.values())
    dynamic_keys = requests.keys() - fixed_keys
    plan.steps = [replace(s, after=s.after | fixed_keys) if s.key in dynamic_keys else s for s in plan.steps]


def _get_machine_name(request: PortRequest) -> str:
    return request.mark.machine if request.mark else ""


def _plan_port_creation(plan: Plan, request: PortRequest, needs: Iterable[str]) -> str:
    plan.add_quota_usage(NEUTRON.title, port=1)
    attributes = list_attributes(
        fixed_ips=[entry.ip_address for entry in request.fixed_ips or () if entry.ip_address],
        tags=[*request.cluster_tags, *(request.tags or ())],
        pairs=[str(pair) for pair in request.pairs or ()],
        vnic_type=request.vnic_type,
        qos_policy=request.qos_policy_id,
    )
    change = Change(Operation.CREATE, Kind.PORT, request.name, attributes, machine=_get_machine_name(request))
    return plan.add_step(
        change, create_batched_call(writes.create_tagged_ports, request, CREATE_BATCH_SIZE), needs=needs
    )


def _plan_port_update(plan: Plan, request: PortRequest, port: Port, needs: Iterable[str]) -> str:
    if drift := _list_drift(request, port):
        plan.findings.append(
            Change(Operation.DRIFT, Kind.PORT, request.name, drift, machine=_get_machine_name(request))
        )
    settings, tags = build_update_settings(request, port), compute_tag_change(request, port)
    if settings == PortSettings() and not tags.add and not tags.remove:
        return port.id
    new_tags = port.tags.union(tags.add).difference(tags.remove)
    if len(new_tags) > MAX_TAG_COUNT:
        plan.validation_errors.append(
            f"Port {request.name} would have {len(new_tags)} tags, and Neutron allows {MAX_TAG_COUNT}."
        )
    # Neutron removes such a tag only with the whole list, and offers no guard for that write.
    plan.validation_errors += [
        f"Cannot remove tag {tag!r} (tags, or openstack_port_tags for playbooks) from port {request.name}: with a slash"
        " or a character outside ASCII, that could erase a tag which someone else adds meanwhile. While nothing else"
        f" tags the port, run: openstack port unset --tag {shlex.quote(tag)} {port.id}"
        for tag in tags.remove
        if not (request.purge_tags or is_url_safe(tag))
    ]
    differences = (
        *list_differences(tags=(sorted(port.tags), sorted(new_tags))),
        *_list_setting_differences(settings, port),
    )
    change = Change(
        Operation.UPDATE,
        Kind.PORT,
        request.name,
        differences,
        "" if differences else "its mark",
        _get_machine_name(request),
    )
    return plan.add_step(change, create_call(writes.converge_port, port.id, request), needs=needs)


def _list_setting_differences(settings: PortSettings, port: Port) -> list[Difference]:
    def serialize_value(value: object) -> object:
        return [str(item) for item in value] if isinstance(value, tuple) else value

    fields = {
        "name": (port.name, settings.name),
        "fixed_ips": (port.fixed_ips, settings.fixed_ips),
        "security_group_ids": (port.security_group_ids, settings.security_group_ids),
        "pairs": (port.pairs, settings.pairs),
        "port_security": (port.port_security, settings.port_security),
        "vnic_type": (port.vnic_type, settings.vnic_type),
        "qos_policy": (port.qos_policy_id, settings.qos_policy_id),
    }
    return [
        Difference(name, serialize_value(old), serialize_value(new))
        for name, (old, new) in fields.items()
        if new is not None
    ]


def _list_drift(request: PortRequest, port: Port) -> tuple[Difference, ...]:
    """Return the differences that cannot be applied without replacing `port`."""
    differences = list_differences(network=(port.network_id, request.network_id or port.network_id))
    if port.device_id:
        differences += list_differences(
            vnic_type=(port.vnic_type, port.vnic_type and (request.vnic_type or port.vnic_type))
        )
    if request.fixed_ips and has_other_fixed_ips(request, port) and not can_change_fixed_ips(request, port):
        differences += list_differences(fixed_ips=(list(map(str, port.fixed_ips)), list(map(str, request.fixed_ips))))
    return differences + list_trunk_drift(request, port)


def plan_port_removal(
    plan: Plan, view: View, port: Port, policy: DeletionPolicy, needs: Iterable[str] = ()
) -> list[str]:
    """Return the step that deletes `port`, if the policy allows it. Its own floating IP is released first."""
    if not (decision := decide_deletion(port, view, policy, plan.deleted_ids)).is_allowed:
        plan.deferred_errors.append(f"Cannot delete port {port.name} ({port.id}): {decision.reason}")
        return []
    machine_name = port.mark.machine if port.mark else ""
    address = view.floating_ips_by_machine.get(machine_name)
    is_own_address = address and port.mark and address.mark and address.mark.purpose == port.mark.purpose
    # An address bound to a duplicate of this port is released with that one.
    if address and is_own_address and not _is_bound_to_duplicate(view, address.port_id, port):
        needs = [*needs, *plan_address_release(plan, view, address, policy, port.id, needs)]
    needs = [*needs, *plan_stale_port_unbinding(plan, view, port)]
    needs += plan_trunk_removal(plan, port, needs)
    plan.add_quota_usage(NEUTRON.title, port=-1)
    change = Change(Operation.DELETE, Kind.PORT, port.name, machine=machine_name, resource_id=port.id)
    return [plan.add_step(change, create_call(neutron.delete_resource, "port", port.id), needs=needs)]


def _is_bound_to_duplicate(view: View, bound_port_id: str, port: Port) -> bool:
    if bound_port_id in ("", port.id):
        return False
    return any(len(group_duplicates([each, port])) for each in view.ports if each.id == bound_port_id)


def plan_duplicate_port_removal(plan: Plan, view: View, ports: Iterable[Port]) -> set[str]:
    """Plan the deletion of the unused duplicates among `ports`, and return their IDs."""
    duplicates = find_unused_duplicates(
        plan.validation_errors, "port", ports, lambda port: bool(port.device_id) or port.id in view.floating_ips_by_port
    )
    for port in duplicates:
        plan_port_removal(plan, view, port, CONVERGING)
    return {port.id for port in duplicates}
