"""Plans the ports of one machine of a pool, with the request builder and the planner of os_port_tagged."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._cloud.networks import Network, Subnet
from ...module_utils._cloud.ports import AddressPair, FixedIp, Port
from ...module_utils._cloud.references import resolve_ref
from ...module_utils._cloud.view import View
from ...module_utils._deletion import CONVERGING
from ...module_utils._fields import Ref
from ...module_utils._inventory import BASTION, MASTER
from ...module_utils._machines import Stage
from ...module_utils._marks import Mark
from ...module_utils._ports.plan import plan_port, plan_port_removal
from ...module_utils._ports.request import FloatingRequest, PortRequest
from ...module_utils._ports.resolve import PortDependencies, build_port_request, resolve_external_network
from ...module_utils._ports.spec import PortSpec
from ...module_utils._tags import get_tag_key
from .._variables.firewall import get_pool_group_purpose
from .._variables.pool_ports import PoolPort
from .._variables.pools import Pool
from .addresses import resolve_address
from .context import PlanningContext
from .port_handover import plan_port_handover
from .slots import Slot


def list_port_purposes(pool: Pool) -> list[str]:
    return [port.purpose for port in pool.ports]


def plan_ports(
    context: PlanningContext, slot: Slot, stage: Stage, with_floating_ip: bool, needs: Sequence[str] = ()
) -> list[str]:
    """Plan the ports of the machine in `slot`, and return their IDs in NIC order."""
    plan, view, machine = context.plan, context.view, slot.machine
    port_ids: list[str] = []
    if context.reserved_address and slot.pool.role == MASTER:
        needs = [*needs, context.reserved_address.port_id]
    for settings in slot.pool.ports:
        purpose, port = settings.purpose, machine.find_port(settings.purpose)
        mark = replace(machine.mark, purpose=purpose, stage=Stage.NONE if purpose else stage)
        request = _build_request(context, slot, settings, mark, port)
        if with_floating_ip and not purpose:
            request = replace(request, floating_ip=_build_floating_request(context, slot, port))
        port_needs = [*needs, *port_ids[:1]] if stage else [*needs]
        if port and request.network_id not in ("", port.network_id) and not machine.server and not stage:
            port_needs += plan_port_removal(plan, view, port, CONVERGING)
            view, port = _unbind_addresses(view, port), None
        if port and stage and not machine.server:
            candidates = [each for each in machine.ports if each.mark and each.mark.purpose == purpose]
            port_ids.append(plan_port_handover(plan, view, request, candidates, port_needs))
        elif port or not machine.is_built:
            port_ids.append(plan_port(plan, view, request, port, port_needs, context.cluster_network.route))
    return port_ids or [""]


def _unbind_addresses(view: View, port: Port) -> View:
    """Return `view` as it is once `port` is deleted, which unbinds its floating IP."""
    addresses = (replace(each, port_id="") if each.port_id == port.id else each for each in view.floating_ips)
    return replace(view, floating_ips=tuple(addresses))


def _build_request(
    context: PlanningContext, slot: Slot, settings: PoolPort, mark: Mark, port: Port | None
) -> PortRequest:
    """Build the request for one port of a machine, as os_port_tagged would from its arguments."""
    errors, shared = context.plan.validation_errors, context.spec.network
    network, subnet = _resolve_network(context, settings)
    desired_security = None if shared.omit_port_security else shared.port_security
    if port is None and network and network.port_security is False and context.enables_port_security:
        desired_security = True
    current = port or network
    is_unfiltered = current is not None and current.port_security is False and not desired_security
    is_filtered = shared.port_security is not False and not is_unfiltered
    shared_pairs = _list_shared_pairs(context, slot.pool, network) if is_filtered and not mark.purpose else ()
    own_tag_keys = set(map(get_tag_key, settings.tags)) - {None}
    spec = PortSpec(
        name=f"{slot.name}-{mark.purpose}".rstrip("-"),
        group=slot.pool.group,
        pairs=tuple(dict.fromkeys((*shared_pairs, *settings.pairs))),
        port_security=desired_security,
        vnic_type=settings.vnic_type,
        tags=tuple(
            dict.fromkeys((*(t for t in shared.port_tags if get_tag_key(t) not in own_tag_keys), *settings.tags))
        ),
        features=settings.features,
    )
    role_group_ids = context.security_group_ids[slot.pool.role] if is_filtered else ()
    dependencies = PortDependencies(
        network,
        fixed_ips=_list_fixed_ips(context, slot, settings, mark, port, network, subnet) if network else None,
        security_group_ids=tuple(dict.fromkeys((*role_group_ids, *_list_group_ids(context, slot.pool, settings))))
        or None,
    )
    if desired_security and shared.port_security is None and network and not network.in_project:
        errors.append(
            f"Network {network.name} has port security off, so no security group would apply. To accept machines that"
            " are open to all traffic, set port_security_enabled: false."
        )
    return build_port_request(errors, context.view, spec, mark, dependencies, port)


def _list_subnets(context: PlanningContext, network: Network | None) -> list[Subnet]:
    """Return the subnets of `network`, or of all networks, with those that the plan creates."""
    subnets = {each.id: each for each in (*context.view.subnets, *context.cluster_network.subnets)}
    return [each for each in subnets.values() if network is None or each.network_id == network.id]


def _resolve_network(context: PlanningContext, settings: PoolPort) -> tuple[Network | None, Subnet | None]:
    errors, cluster_network = context.plan.validation_errors, context.cluster_network.network
    network = resolve_ref(errors, "network", settings.network, context.view.networks)
    if not settings.subnet:
        return network if settings.network else cluster_network, None
    subnet = resolve_ref(errors, "subnet", settings.subnet, _list_subnets(context, network))
    networks = filter(None, (cluster_network, *context.view.networks))
    return next((each for each in networks if subnet and each.id == subnet.network_id), None), subnet


def _list_fixed_ips(
    context: PlanningContext,
    slot: Slot,
    settings: PoolPort,
    mark: Mark,
    port: Port | None,
    network: Network,
    subnet: Subnet | None,
) -> tuple[FixedIp, ...] | None:
    """The pool's subnet or address replaces the cluster's subnet of the same IP version."""
    entry, version = (FixedIp(subnet.id), subnet.version) if subnet else (None, 0)
    if ref := _select_address(context.plan.validation_errors, slot, settings, port):
        candidates = [subnet] if subnet else _list_subnets(context, network)
        entry = resolve_address(context.plan.validation_errors, context.address_holders, ref, candidates, mark)
        version = 6 if ":" in ref.value else 4
    shared_entries = (
        FixedIp(each.id)
        for each in context.cluster_network.subnets
        # Neutron adds a SLAAC address to existing ports by itself.
        if each.network_id == network.id and each.version != version and not (port and each.is_slaac)
    )
    return tuple(filter(None, (entry, *shared_entries))) or None


def _select_address(errors: list[str], slot: Slot, settings: PoolPort, port: Port | None) -> Ref | None:
    """A port keeps a listed address: when a slot is removed with its address, the later ones change their index."""
    if not settings.addresses:
        return None
    current_addresses = {entry.ip_address for entry in port.fixed_ips} if port else ()
    if current := next((ref for ref in settings.addresses if ref.value in current_addresses), None):
        return current
    if int(slot.key) > len(settings.addresses):
        errors.append(f"{settings.addresses[0].origin}: has no address for slot {slot.key}. Add one at that position.")
        return None
    return settings.addresses[int(slot.key) - 1]


def _list_shared_pairs(context: PlanningContext, pool: Pool, network: Network | None) -> tuple[AddressPair, ...]:
    pairs, reserved = () if pool.role == BASTION else context.pairs, context.reserved_address
    if not (reserved and pool.role == MASTER):
        return pairs
    if network and network.id != reserved.network_id:
        context.plan.validation_errors.append(
            f"openstack_api_vip: the masters of {pool.origin} are on network {network.name}, so they cannot hold"
            f" {reserved.address}. Keep all masters on the network of that address."
        )
    return (*pairs, AddressPair(reserved.address))


def _list_group_ids(context: PlanningContext, pool: Pool, settings: PoolPort) -> list[str]:
    errors, view = context.plan.validation_errors, context.view
    groups = [resolve_ref(errors, "security group", ref, view.security_groups) for ref in settings.security_groups]
    own_ids = context.security_group_ids.get(get_pool_group_purpose(pool.group, settings.purpose), ())
    return [*(group.id for group in groups if group), *own_ids]


def _build_floating_request(context: PlanningContext, slot: Slot, port: Port | None) -> FloatingRequest | None:
    if not slot.pool.floating:
        return None
    if address := slot.pool.get_reserved_address(slot.key):
        # When a slot is removed together with its address, the later ones change their index in the list.
        current = context.view.floating_ips_by_port.get(port.id) if port else None
        listed = (ref for ref in slot.pool.reserved if current and ref.value == current.address)
        return FloatingRequest(address=next(listed, address))
    existing_address = context.view.find_floating_ip(slot.name, port)
    pool = context.spec.network.floating_pool
    return FloatingRequest(
        existing_address.network_id
        if existing_address
        else resolve_external_network(context.plan.validation_errors, context.view, pool, "floatingip_pool")
    )
