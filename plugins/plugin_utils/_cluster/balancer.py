"""Plans the API load balancer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...module_utils._cloud import balancers, vip_ports
from ...module_utils._cloud.balancers import Balancer, BalancerCreateRequest, Listener, Member
from ...module_utils._cloud.networks import Subnet
from ...module_utils._cloud.ports import Port
from ...module_utils._cloud.references import resolve_name, resolve_ref
from ...module_utils._cloud.security_groups import Rule
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Change, Plan, create_call, list_attributes, list_differences
from ...module_utils._inventory import MASTER
from ...module_utils._kinds import Kind, Operation
from ...module_utils._marks import Mark
from ...module_utils._tags import build_cluster_tag
from .._variables.api_address import PREFIX, BalancerSpec
from .._variables.cluster import ClusterSpec
from .listeners import (
    ANY_IPV4_CIDR,
    index_member_ports,
    plan_listener_creation,
    plan_listener_deletion,
    plan_listener_update,
    plan_member_creation,
    plan_member_deletion,
)
from .network import ClusterNetwork
from .subnets import list_first_ports, list_pool_subnets, list_used_subnets
from .vip import VipSpec, build_vip_mark, find_balancer_port, plan_vip_port

KIND, PURPOSE = Kind.LOAD_BALANCER, "api"
PROVIDER_ALIASES = {"octavia": "amphora", "amphorav2": "amphora"}


def get_balancer_name(cluster: str) -> str:
    return f"{cluster}-api-loadbalancer"


def get_vip_mark(cluster: str) -> Mark:
    return build_vip_mark(cluster, get_balancer_name(cluster))


def _list_ipv4_cidrs(subnets: Iterable[Subnet]) -> list[str]:
    return sorted({subnet.cidr for subnet in subnets if subnet.version == 4})


def _list_internal_subnets(view: View, cluster: ClusterSpec, cluster_network: ClusterNetwork) -> list[Subnet]:
    """Return the subnets of the cluster's network, and those that machines still use after a change of network."""
    ports = list_first_ports(view, [pool for pool in cluster.pools if pool.network])
    pool_subnets = list_pool_subnets(view, [pool for pool in cluster.pools if not pool.network])
    return [*cluster_network.list_possible_subnets(view), *pool_subnets, *list_used_subnets(view, ports)]


def build_member_rules(view: View, cluster: ClusterSpec, cluster_network: ClusterNetwork) -> tuple[Rule, ...]:
    """Return the masters' ingress rules for the load balancer, which connects from each member's own subnet."""
    if cluster.balancer is None:
        return ()
    master_ports = list_first_ports(view, [pool for pool in cluster.pools if pool.role != MASTER])
    subnets = [
        *cluster_network.list_possible_subnets(view),
        *list_pool_subnets(view, [pool for pool in cluster.pools if pool.role == MASTER]),
        *list_used_subnets(view, master_ports),
    ]
    return tuple(
        Rule.create_normalized("ingress", cidr, "tcp", (port, port))
        for port in index_member_ports(cluster.balancer).values()
        for cidr in _list_ipv4_cidrs(subnets)
    )


def plan_listener_extension(plan: Plan, view: View, cluster: ClusterSpec, cluster_network: ClusterNetwork) -> None:
    """For a roll: let a restricted listener admit the subnets of the new machines, and change nothing else."""
    balancer = view.find_by_purpose(view.balancers, PURPOSE) if cluster.balancer else None
    if balancer is None:
        return
    last_step, new_cidrs = balancer.id, _list_ipv4_cidrs(_list_internal_subnets(view, cluster, cluster_network))
    for listener in balancer.own_listeners:
        if listener.allowed_cidrs - {ANY_IPV4_CIDR}:
            cidrs = tuple(sorted(listener.allowed_cidrs.union(new_cidrs)))
            last_step = plan_listener_update(plan, balancer, listener, "", cidrs, last_step)


def plan_balancer(
    plan: Plan,
    view: View,
    cluster: ClusterSpec,
    cluster_network: ClusterNetwork,
    masters: Mapping[str, str],
    addresses: Mapping[str, str],
) -> None:
    """By machine name, `masters` has each desired member's port ID and `addresses` each existing port's address."""
    spec, balancer = cluster.balancer, view.find_by_purpose(view.balancers, PURPOSE)
    if spec is None:
        if balancer and cluster.disables_balancer:
            plan.validation_errors.append(
                f"{PREFIX}enabled: false cannot take effect, because only destroy deletes load balancer"
                f" {balancer.name} ({balancer.id}). Set it to true, or delete the balancer and its VIP port."
            )
        elif balancer:
            plan.findings.append(
                Change(Operation.ATTENTION, KIND, balancer.name, note="is disabled, but only destroy deletes it")
            )
        return
    if not view.has_octavia:
        plan.validation_errors.append("k8s_master_loadbalancer_enabled: this cloud has no Octavia. Set it to false.")
        return
    vip = find_balancer_port(view) or _plan_vip_claim(plan, view, balancer)
    step_count = len(plan.steps)
    vip_id = _plan_vip(plan, view, cluster, spec, cluster_network, vip) if vip or not balancer else ""
    vip_steps = [step.key for step in plan.steps[step_count:]]
    # The ovn provider preserves the source address, so the masters' security groups do the filtering.
    is_unfiltered = ANY_IPV4_CIDR in spec.sources or (balancer.provider if balancer else spec.provider) == "ovn"
    internal_cidrs = _list_ipv4_cidrs(_list_internal_subnets(view, cluster, cluster_network))
    allowed_cidrs = () if is_unfiltered else tuple(sorted({*spec.sources, *internal_cidrs}))
    if balancer is None:
        last_step = _plan_creation(plan, view, spec, vip, vip_id, allowed_cidrs, vip_steps)
    elif balancer.status == "ERROR" or balancer.listener is None:
        cause = "its status is ERROR" if balancer.status == "ERROR" else "it has no listener"
        plan.deferred_errors.append(
            f"Cannot update load balancer {balancer.name} ({balancer.id}): {cause}. Delete it and rerun."
        )
        return
    else:
        last_step = _plan_update(plan, view, balancer, spec, allowed_cidrs)
    existing = {listener.port: listener for listener in balancer.extra_listeners} if balancer else {}
    algorithm = _select_algorithm(spec, balancer)
    for port in spec.extra_ports:
        last_step = plan_listener_creation(plan, port, existing.get(port), algorithm, allowed_cidrs, last_step)
    member_ports, machine_addresses = index_member_ports(spec), set(addresses.values())
    for name, port_id in masters.items():
        last_step = plan_member_creation(
            plan, balancer, member_ports, name, port_id, addresses.get(name, ""), last_step
        )

    def is_obsolete(listener: Listener, member: Member) -> bool:
        port = member_ports.get(listener.name)
        return port is not None and (member.port != port or member.address not in machine_addresses)

    if balancer:
        plan_member_deletion(plan, view, balancer, is_obsolete, [last_step])


def _select_algorithm(spec: BalancerSpec, balancer: Balancer | None) -> str:
    """Return the algorithm of a new pool."""
    provider = balancer.provider if balancer else spec.provider
    return spec.algorithm or ("SOURCE_IP_PORT" if provider == "ovn" else "ROUND_ROBIN")


def _resolve_placement(errors: list[str], view: View, spec: BalancerSpec) -> tuple[str, str]:
    """Return the flavor's ID and the zone, each empty if unset."""
    flavor = resolve_ref(errors, "load balancer flavor", spec.flavor, view.balancer_flavors)
    return flavor.id if flavor else "", resolve_name(errors, "load balancer zone", spec.zone, view.balancer_zones)


def _plan_creation(
    plan: Plan,
    view: View,
    spec: BalancerSpec,
    vip: Port | None,
    vip_id: str,
    allowed_cidrs: tuple[str, ...],
    needs: Sequence[str],
) -> str:
    flavor_id, zone = _resolve_placement(plan.validation_errors, view, spec)
    request = BalancerCreateRequest(
        get_balancer_name(view.cluster),
        replace(view.mark, purpose=PURPOSE),
        vip_id,
        spec.listener_port,
        allowed_cidrs,
        spec.provider,
        _select_algorithm(spec, None),
        flavor_id=flavor_id,
        zone=zone,
    )
    if vip and spec.provider in vip_ports.PROVIDERS_WITH_OWN_PORT:
        note = "only if the provider insists on creating it, with the same address"
        plan.add_change(Change(Operation.DELETE, Kind.PORT, vip.name, note=note, resource_id=vip.id))
    change = Change(
        Operation.CREATE,
        KIND,
        request.name,
        list_attributes(
            port=request.port, sources=allowed_cidrs, flavor=spec.flavor and spec.flavor.value, availability_zone=zone
        ),
    )
    call = create_call(vip_ports.create_balancer_on_port, request)
    return plan.add_step(change, call, condition=balancers.ACTIVE, needs=needs)


def _plan_vip_claim(plan: Plan, view: View, balancer: Balancer | None) -> Port | None:
    """Mark the VIP port of the cluster's balancer if it has no mark, and return it as it is afterwards."""
    port = next((port for port in view.ports if balancer and port.id == balancer.vip_port_id and not port.mark), None)
    if port is None:
        return None
    mark = get_vip_mark(view.cluster)
    change = Change(Operation.UPDATE, Kind.PORT, port.name, note="mark it as the load balancer's")
    plan.add_step(change, create_call(vip_ports.claim_port, port.id, mark))
    return replace(port, mark=mark, tags=port.tags | {build_cluster_tag(view.cluster)})


def _validate_immutable_settings(view: View, balancer: Balancer, spec: BalancerSpec) -> list[str]:
    errors: list[str] = []
    flavor_id, zone = _resolve_placement(errors, view, spec)
    is_same_provider = (
        len({PROVIDER_ALIASES.get(name, name) for name in (balancer.provider, spec.provider) if name}) < 2
    )
    differences = list_differences(
        listener_port=(balancer.listener.port if balancer.listener else spec.listener_port, spec.listener_port),
        provider=(balancer.provider, balancer.provider if is_same_provider else spec.provider),
        flavor=(balancer.flavor_id, flavor_id or balancer.flavor_id),
        availability_zone=(balancer.zone, zone or balancer.zone),
    )
    return errors + [
        f"{PREFIX}{each.field}: {each.new} cannot take effect on load balancer {balancer.name}, which has"
        f" {each.old or 'none'}. Set that, or delete the balancer: provision creates it again with the same addresses."
        for each in differences
    ]


def _plan_vip(
    plan: Plan, view: View, cluster: ClusterSpec, spec: BalancerSpec, cluster_network: ClusterNetwork, port: Port | None
) -> str:
    if spec.floating is False and port and (address := view.floating_ips_by_port.get(port.id)):
        plan.validation_errors.append(
            f"{PREFIX}floating_ip: false cannot take effect, because clients may use the balancer's floating IP"
            f" {address.address}. Release or unbind that address, or remove the variable."
        )
    has_floating_ip = cluster.network.floating_pool is not None if spec.floating is None else spec.floating
    vip_spec = VipSpec(get_balancer_name(view.cluster), spec.vip_address, spec.address or has_floating_ip)
    return plan_vip_port(plan, view, cluster, cluster_network, vip_spec, port)


def _plan_update(plan: Plan, view: View, balancer: Balancer, spec: BalancerSpec, allowed_cidrs: tuple[str, ...]) -> str:
    last_step = balancer.id
    if balancer.status != "ACTIVE":
        last_step = plan.add_wait(KIND, balancer.name, last_step, balancers.ACTIVE)
    plan.validation_errors += _validate_immutable_settings(view, balancer, spec)
    for listener in balancer.own_listeners:
        if listener.name in index_member_ports(spec):
            last_step = plan_listener_update(plan, balancer, listener, spec.algorithm, allowed_cidrs, last_step)
        else:
            last_step = plan_listener_deletion(plan, view, listener, last_step)
    return last_step
