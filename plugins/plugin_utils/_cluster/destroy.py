"""Plans the deletion of every resource that a cluster owns, and reports the foreign resources that block it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from ...module_utils._cloud import (
    balancers,
    keypairs,
    networks,
    neutron,
    roll_markers,
    security_groups,
    server_groups,
    volumes,
)
from ...module_utils._cloud.balancers import Balancer
from ...module_utils._cloud.client import Cloud
from ...module_utils._cloud.networks import Subnet
from ...module_utils._cloud.ports import Port
from ...module_utils._cloud.references import find_matches
from ...module_utils._cloud.view import Marked, View, read_resources, select_reader
from ...module_utils._deletion import DeletionPolicy, decide_deletion
from ...module_utils._engine.plan import Change, Plan, create_call
from ...module_utils._errors import CloudError, format_names
from ...module_utils._fields import Ref
from ...module_utils._inventory import VIP
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import check_unlisted_servers, find_unlisted_servers, index_machines, read_machines
from ...module_utils._marks import NO_CLUSTER
from ...module_utils._ports.floating import plan_address_release
from ...module_utils._servers.readers import can_change_delete_flag
from .._variables.pools import Pool
from .lost_marks import list_lost_marks
from .network import ROUTER_CLAIM
from .placement import list_own_keypairs
from .policy import apply_keep_flags
from .routes import plan_subnet_route_removal
from .teardown import plan_machine_removal
from .terraform import check_unfinished_adoption, describe_terraform_remains
from .vip import find_balancer_port


@dataclass(frozen=True)
class DestroyJob:
    policy: DeletionPolicy
    pools: Sequence[Pool] = ()
    # router_id: the unmanaged router that the cluster's subnets are attached to.
    router: Ref | None = None

    def read_state(self, cloud: Cloud, view: View) -> View:
        view = read_machines(
            cloud,
            replace(view, unfiltered=True),
            lambda _: True,
            networks=networks.list_networks,
            subnets=networks.list_subnets,
            routers=networks.list_routers,
            interfaces=networks.list_interfaces,
            security_groups=security_groups.list_groups,
            roll_markers=roll_markers.list_markers,
            keypairs=keypairs.list_keypairs,
            server_groups=server_groups.list_server_groups,
            snapshots=volumes.list_snapshots,
            balancers=_list_balancers_if_permitted,
            can_change_delete_flag=can_change_delete_flag,
        )
        # The cluster may have a load balancer, so a 403 must not pass for an empty list.
        is_in_doubt = not view.balancers and find_balancer_port(view)
        return read_resources(cloud, view, balancers=select_reader(is_in_doubt, balancers.list_balancers))

    def read_final_state(self, cloud: Cloud, view: View) -> View:
        return view

    def create_plan(self, view: View) -> Plan:
        plan = Plan(validation_errors=check_unfinished_adoption(view))
        # Unlisted servers were requested by ID. HTTP 404 means deleted; only a partial record means a cell is down.
        if any(server_id in view.servers_by_id for server_id in find_unlisted_servers(view)):
            plan.validation_errors += check_unlisted_servers(view)
        _plan_machine_deletions(plan, view, apply_keep_flags(self.policy, view, self.pools))
        deletion_steps: list[str] = [
            step.key
            for step in plan.steps
            if step.change.action == Operation.DELETE and step.change.kind != Kind.VOLUME
        ]
        remaining_ports = _list_remaining_ports(view, plan.deleted_ids)
        _plan_security_group_deletions(plan, view, remaining_ports, deletion_steps)
        _plan_network_deletions(plan, view, remaining_ports, deletion_steps, self.router)
        _plan_keypair_deletions(plan, view)
        _plan_server_group_deletions(plan, view)
        for marker in view.roll_markers:
            change = Change(Operation.DELETE, Kind.ROLL_MARKER, view.cluster, resource_id=marker.id)
            plan.add_step(change, create_call(neutron.delete_resource, roll_markers.KIND, marker.id))
        plan.warnings += describe_terraform_remains(view, plan.deleted_ids)
        for lost_mark in list_lost_marks(view, self.router):
            # These two hold a marked subnet or port, which cannot be deleted.
            is_blocking = lost_mark.kind in (Kind.NETWORK, Kind.LOAD_BALANCER)
            (plan.deferred_errors if is_blocking else plan.warnings).append(str(lost_mark))
        if not (plan.steps or plan.findings or plan.deferred_errors):
            plan.warnings.append(
                f"Found no resources of cluster {view.cluster} in project {view.project_id}."
                f" Clusters in the project: {format_names(_list_cluster_names(view))}."
            )
        return plan


def _list_balancers_if_permitted(cloud: Cloud) -> tuple[Balancer, ...]:
    """Before 2025.1, Octavia answers 403 to a member who lacks its role."""
    try:
        return balancers.list_balancers(cloud)
    except CloudError as error:
        if error.status != 403:
            raise
        return ()


def _list_cluster_names(view: View) -> set[str]:
    resources: list[Marked] = [*view.servers, *view.ports, *view.networks, *view.security_groups]
    return {each.mark.cluster for each in resources if each.mark} - {NO_CLUSTER}


def _plan_machine_deletions(plan: Plan, view: View, policy: DeletionPolicy) -> None:
    """Plan the deletion of the load balancers, the machines and their floating IPs."""
    own_balancers = view.filter_owned(view.balancers)
    balancer_steps = [step for each in own_balancers for step in _plan_balancer_deletion(plan, view, each, policy)]
    retained_port_ids = {each.vip_port_id for each in view.balancers if each.id not in plan.deleted_ids}
    # A member without a tag is identified by its server, so it must be deleted before the server.
    has_untagged_member = any(
        not m.has_member_tag for each in own_balancers for listener in each.own_listeners for m in listener.members
    )
    for machine in sorted(index_machines(view).values(), key=lambda machine: not machine.servers):
        if not any(port.id in retained_port_ids for port in machine.ports):
            needs = balancer_steps if has_untagged_member or machine.find_port(VIP) else ()
            plan_machine_removal(plan, view, machine, policy, needs=needs)
    retained_port_ids |= {port.id for port in view.filter_owned(view.ports) if port.id not in plan.deleted_ids}
    released_port_ids = {*plan.deleted_ids, *(each.vip_port_id for each in own_balancers)}
    for address in view.filter_owned(view.floating_ips):
        if address.id not in plan.deleted_ids and address.port_id not in retained_port_ids:
            plan_address_release(
                plan, view, address, policy, address.port_id if address.port_id in released_port_ids else ""
            )


def _plan_balancer_deletion(plan: Plan, view: View, balancer: Balancer, policy: DeletionPolicy) -> list[str]:
    """Plan the deletion of `balancer`. Octavia cascades it to all listeners, pools and members."""
    listeners = balancer.own_listeners
    members = [member for listener in listeners for member in listener.members]
    foreign_resources = [
        f"member {m.name} ({m.id})" for m in members if not decide_deletion(m, view, policy).is_allowed
    ]
    if balancer.status != "PENDING_DELETE":
        foreign_resources += [f"listener {id_}" for id_ in balancer.listener_ids - {each.id for each in listeners}]
        foreign_resources += [f"pool {id_}" for id_ in balancer.pool_ids - {each.pool_id for each in listeners}]
    if foreign_resources:
        plan.deferred_errors.append(
            f"Cannot delete load balancer {balancer.name} ({balancer.id}): it has {format_names(foreign_resources)},"
            " which this cluster does not own."
        )
        return []
    for member in members:
        plan.add_change(Change(Operation.DELETE, Kind.MEMBER, member.name, resource_id=member.id))
    idle_step = plan.add_wait(Kind.LOAD_BALANCER, balancer.name, balancer.id, balancers.IDLE)
    change = Change(Operation.DELETE, Kind.LOAD_BALANCER, balancer.name, resource_id=balancer.id)
    return [
        plan.add_step(
            change,
            create_call(balancers.delete_balancer, idle_step, tuple(m.id for m in members)),
            condition=balancers.DELETED,
        )
    ]


def _list_remaining_ports(view: View, deleted_ids: Collection[str]) -> list[Port]:
    """Return the ports that remain after `deleted_ids` are deleted, excluding Neutron's service ports."""
    deletes_balancer = any(balancer.id in deleted_ids for balancer in view.balancers)
    return [
        port
        for port in view.ports
        if port.id not in deleted_ids
        # Nova deletes the ports that it created, which have no name, and only detaches the others.
        and not (port.device_id in deleted_ids and not port.name)
        and not port.device_owner.startswith("network:")
        and not (deletes_balancer and port.name.startswith("octavia-lb-"))
    ]


def _describe_ports(ports: Iterable[Port]) -> list[str]:
    return [f"port {port.name} ({port.id})".replace("  ", " ") for port in ports]


def _plan_neutron_deletion(plan: Plan, kind: str, id_: str, name: str, needs: Iterable[str]) -> str:
    change = Change(Operation.DELETE, Kind.from_neutron_name(kind), name, resource_id=id_)
    return plan.add_step(change, create_call(neutron.delete_resource, kind, id_), needs=needs)


def _plan_security_group_deletions(plan: Plan, view: View, remaining_ports: list[Port], needs: list[str]) -> None:
    for group in view.filter_owned(view.security_groups):
        dependents = _describe_ports(port for port in remaining_ports if group.id in port.security_group_ids)
        # Neutron would delete these rules along with their remote group.
        dependents += [
            f"a rule of security group {other.name}"
            for other in view.security_groups
            if not view.mark.is_same_cluster(other.mark)
            and any(rule.remote_group_id == group.id for rule in other.rules.values())
        ]
        if dependents:
            plan.deferred_errors.append(
                f"Cannot delete security group {group.name} ({group.id}): in use by {format_names(dependents)}."
            )
        else:
            _plan_neutron_deletion(plan, security_groups.KIND, group.id, group.name, needs)


def _plan_network_deletions(
    plan: Plan, view: View, remaining_ports: list[Port], needs: list[str], router: Ref | None
) -> None:
    """Plan the deletion of networks and routers. A network still in use keeps its subnets and router interfaces."""
    interfaces = [port for port in view.ports if port.device_owner in networks.INTERFACE_OWNERS]
    router_names = {each.id: each.name for each in view.routers}
    detach_steps: list[str] = []
    for network in view.filter_owned(view.networks):
        subnets = [subnet for subnet in view.subnets if subnet.network_id == network.id]
        attachments = [
            (s, port) for s in subnets for port in interfaces if s.id in {e.subnet_id for e in port.fixed_ips}
        ]
        dependents = _describe_ports(port for port in remaining_ports if port.network_id == network.id)
        dependents += [
            f"subnet {subnet.name or subnet.id}" for subnet in subnets if not view.mark.is_same_cluster(subnet.mark)
        ]
        dependents += [
            f"load balancer {each.name or each.id}"
            for each in view.balancers
            if each.vip_network_id == network.id and each.id not in plan.deleted_ids
        ]
        dependents += [
            f"router {router_names.get(port.device_id, '')} ({port.device_id}), which router_id does not name"
            for subnet, port in attachments
            if not _is_own_interface(view, subnet, port.device_id, router)
        ]
        if dependents:
            plan.deferred_errors.append(
                f"Cannot delete network {network.name} ({network.id}): in use by {format_names(dependents)}."
            )
            continue
        for subnet, port in attachments:
            detach_steps += plan_subnet_route_removal(plan, view, subnet, port.device_id, [*needs, *detach_steps])
            note = f"of router {router_names.get(port.device_id, port.device_id)}"
            change = Change(Operation.DELETE, Kind.ROUTER_INTERFACE, subnet.name, note=note, resource_id=port.id)
            detach_call = create_call(networks.remove_interface, port.device_id, subnet.id, port.id)
            detach_steps.append(plan.add_step(change, detach_call, needs=needs, after=detach_steps))
        subnet_steps = [
            _plan_neutron_deletion(plan, "subnet", subnet.id, subnet.name, [*needs, *detach_steps])
            for subnet in subnets
        ]
        _plan_neutron_deletion(plan, "network", network.id, network.name, [*needs, *subnet_steps])
    for own_router in view.filter_owned(view.routers):
        attached = [port for port in interfaces if port.device_id == own_router.id and port.id not in plan.deleted_ids]
        if subnet_ids := [entry.subnet_id for port in attached for entry in port.fixed_ips]:
            names = format_names(
                [subnet.name or subnet.id for subnet in view.subnets if subnet.id in subnet_ids] or subnet_ids
            )
            plan.deferred_errors.append(
                f"Cannot delete router {own_router.name} ({own_router.id}): in use by subnet {names}."
            )
        else:
            _plan_neutron_deletion(plan, "router", own_router.id, own_router.name, [*needs, *detach_steps])


def _is_own_interface(view: View, subnet: Subnet, router_id: str, configured_router: Ref | None) -> bool:
    """Whether the router is the cluster's own, or the one that router_id names or named when `subnet` was created."""
    routers = [
        *view.filter_owned(view.routers),
        *(find_matches(configured_router, view.routers) if configured_router else ()),
    ]
    is_claimed = subnet.mark is not None and subnet.mark.has_claim(ROUTER_CLAIM, router_id)
    return is_claimed or router_id in {router.id for router in routers}


def _plan_keypair_deletions(plan: Plan, view: View) -> None:
    for name in list_own_keypairs(view):
        plan.add_step(
            Change(Operation.DELETE, Kind.KEYPAIR, name, resource_id=name), create_call(keypairs.delete_keypair, name)
        )


def _plan_server_group_deletions(plan: Plan, view: View) -> None:
    for group in view.filter_owned(view.server_groups):
        name = group.mark.group if group.mark else group.name
        if members := group.members - plan.deleted_ids:
            plan.deferred_errors.append(
                f"Cannot delete server group {name} ({group.id}): in use by server {format_names(members)}."
            )
        else:
            change = Change(Operation.DELETE, Kind.SERVER_GROUP, name, resource_id=group.id)
            needs = [plan.deletion_steps[server_id] for server_id in group.members]
            plan.add_step(change, create_call(server_groups.delete_server_group, group.id), needs=needs)
