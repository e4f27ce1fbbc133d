"""Plans the changes that make the cloud match the variables. Never deletes a server that has launched."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from ...module_utils._cloud import (
    balancers,
    catalog,
    keypairs,
    networks,
    ports,
    security_groups,
    server_groups,
    servers,
)
from ...module_utils._cloud.client import OCTAVIA, Cloud
from ...module_utils._cloud.references import find_matches
from ...module_utils._cloud.view import View, read_nothing, read_resources, select_reader
from ...module_utils._engine.plan import Change, Plan
from ...module_utils._errors import raise_if_errors
from ...module_utils._inventory import BASTION, ETCD, MASTER, NODE, ROLES, VIP
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import check_unlisted_servers, has_ports, index_machines, read_machines
from ...module_utils._ports.plan import reserve_fixed_addresses
from ...module_utils._ports.resolve import select_feature_readers
from ...module_utils._servers.readers import select_build_readers, select_comparison_readers
from ...module_utils._servers.record import Record
from .._variables.cluster import ClusterSpec, NetworkSpec, validate_etcd_count
from .._variables.firewall import COMMON
from .._variables.pools import Pool
from .address_pairs import build_pair_rules, list_address_pairs
from .addresses import index_address_holders
from .balancer import build_member_rules, get_vip_mark, plan_balancer, plan_listener_extension
from .context import PlanningContext
from .duplicates import has_shared_duplicates, plan_duplicate_removal
from .firewall import plan_firewall, validate_group_removal
from .key_drift import is_named_as_desired
from .lost_marks import list_lost_marks
from .machine import build_server_spec, plan_machine
from .network import ClusterNetwork, plan_network
from .placement import ServerGroups, plan_keypair
from .policy import get_machine_role
from .routing import validate_routing
from .slots import Slot, SlotAssignment, assign_slots, check_configured_hosts
from .terraform import check_unfinished_adoption
from .vip import find_balancer_port, find_reserved_address, plan_reserved_address

# The roles whose machines each Ansible role manages.
SCOPES = {"cluster": ROLES, "master": (MASTER, ETCD), "node": (NODE,), "network": ()}


@dataclass(frozen=True)
class ProvisionJob:
    spec: ClusterSpec
    scope: str = "cluster"
    wait: bool = True
    # If True, read the dependencies of new servers even when no server is missing, as a roll needs.
    will_build: bool = False
    # The machines that a scale_down has chosen, which count as surplus before any other.
    leaving_names: Collection[str] = ()
    is_adopting: bool = False

    @property
    def roles(self) -> tuple[str, ...]:
        return SCOPES[self.scope]

    @property
    def pools(self) -> list[Pool]:
        """The variants of the pools in scope."""
        pools = (pool for pool in self.spec.pools if pool.count and pool.role in (self.roles or ROLES))
        return [variant for pool in pools for variant in pool.variants]

    def filter_slots(self, assignment: SlotAssignment) -> list[Slot]:
        return [slot for slot in assignment.slots if slot.pool.role in self.roles]

    def list_balancers(self, cloud: Cloud, own_name: str = "") -> tuple[balancers.Balancer, ...]:
        return balancers.list_balancers(cloud, own_name, bool(self.spec.balancer and self.spec.balancer.algorithm))

    def read_state(self, cloud: Cloud, view: View) -> View:
        spec = self.spec
        has_own_network = not spec.network.is_unmanaged
        has_optional_zone = any(variant.nova_optional for pool in spec.pools for variant in pool.variants)
        view = read_machines(
            cloud,
            view,
            self._is_view_complete,
            ports.list_tagged_or_unbound_ports,
            networks=networks.list_networks,
            subnets=networks.list_subnets,
            routers=networks.list_routers,
            interfaces=select_reader(has_own_network, networks.list_interfaces),
            security_groups=security_groups.list_groups,
            server_groups=server_groups.list_server_groups,
            compute_zones=select_reader(has_optional_zone, catalog.list_compute_zones),
            has_octavia=lambda client: client.has_service(OCTAVIA),
            balancers=select_reader(spec.balancer, self.list_balancers),
            balancer_flavors=select_reader(spec.balancer and spec.balancer.flavor, balancers.list_flavors),
            balancer_zones=select_reader(spec.balancer and spec.balancer.zone, balancers.list_zones),
            **select_feature_readers(
                [port.features for pool in spec.pools for port in pool.ports], spec.network.mtu > 0
            ),
            **select_comparison_readers([pool.template for pool in self.pools if self.roles]),
        )
        if not self.is_adopting:
            raise_if_errors(check_unfinished_adoption(view))
        port_creation_times = [
            port.created for m in index_machines(view).values() if not m.server for port in m.ports if m.mark.slot
        ]
        # On an unmanaged network, interfaces matter only to router_id and to the routes that go with a machine.
        needs_interfaces = spec.network.router or any(router.routes for router in view.routers)
        # A load balancer that the cluster owns always has a VIP port that the cluster owns.
        read_balancers = balancers.list_balancers if find_balancer_port(view) else read_nothing
        view = read_resources(
            cloud,
            view,
            deleted_servers=(lambda client: servers.list_deleted_servers(client, min(port_creation_times)))
            if port_creation_times
            else read_nothing,
            balancers=select_reader(not spec.balancer, read_balancers),
            interfaces=select_reader(needs_interfaces and not has_own_network, networks.list_interfaces),
            ports=select_reader(has_shared_duplicates(view), ports.list_ports),
        )
        unbuilt_slots = [
            slot for slot in self.filter_slots(assign_slots(view, spec.pools)) if not slot.machine.is_built
        ]
        pools = self.pools if self.will_build else list({id(slot.pool): slot.pool for slot in unbuilt_slots}.values())
        own_servers = view.filter_owned(view.servers)
        has_other_key_name = not all(is_named_as_desired(view, spec.key, server) for server in own_servers)
        return read_resources(
            cloud,
            view,
            keypairs=select_reader(pools or not self.roles or has_other_key_name, keypairs.list_keypairs),
            **select_build_readers(view, [pool.template for pool in pools], any(pool.zones for pool in pools)),
        )

    def read_final_state(self, cloud: Cloud, view: View) -> View:
        routers = select_reader(
            not self.spec.network.is_unmanaged and not view.filter_owned(view.routers), networks.list_routers
        )
        subnets = select_reader(
            not self.spec.network.is_unmanaged and not view.filter_owned(view.subnets), networks.list_subnets
        )
        readers = {"routers": routers, "subnets": subnets, "security_groups": security_groups.list_groups}
        return read_machines(cloud, replace(view, unfiltered=False), has_ports, **readers)

    def _is_view_complete(self, view: View) -> bool:
        """Whether `view` has the server and ports of every slot in scope, and the VIP port if one is needed."""
        # Deleted servers affect only the names of machines that are missing in any case.
        slots = self.filter_slots(assign_slots(replace(view, deleted_servers=()), self.spec.pools))
        has_all_machines = all(
            slot.machine.server and len(slot.machine.ports) >= len(slot.pool.ports) for slot in slots
        )
        needs_vip = (self.spec.balancer or self.spec.api_vip) and MASTER in self.roles
        return has_all_machines and not (needs_vip and not view.find_by_purpose(view.ports, VIP))

    def create_plan(self, view: View) -> Plan:
        plan = Plan(validation_errors=check_unlisted_servers(view))
        if MASTER in self.roles:
            plan.validation_errors += validate_etcd_count(self.spec)
        view = plan_duplicate_removal(plan, view)
        assignment = assign_slots(view, self.spec.pools, self.leaving_names)
        plan.validation_errors += check_configured_hosts(view, self.spec, assignment)
        slots = self.filter_slots(assignment)
        context = self.plan_shared_resources(plan, view, assignment, any(not slot.machine.is_built for slot in slots))
        if MASTER in self.roles:
            reserved_address = plan_reserved_address(plan, view, self.spec, context.cluster_network)
            context = replace(context, reserved_address=reserved_address)
        port_ids = {slot.name: plan_machine(context, slot, build_server_spec(context, slot)) for slot in slots}
        if MASTER in self.roles:
            masters = {
                slot.name: port_ids[slot.name] for slot in slots if slot.pool.role == MASTER and port_ids[slot.name]
            }
            first_ports = {name: machine.find_port() for name, machine in index_machines(view).items()}
            first_ports |= {slot.name: slot.machine.find_port() for slot in slots}
            addresses = {name: port.get_address(4) or port.get_address(6) for name, port in first_ports.items() if port}
            plan_balancer(plan, view, self.spec, context.cluster_network, masters, addresses)
        reserve_fixed_addresses(plan)
        for machine in assignment.surplus:
            if self.scope == "cluster" or get_machine_role(machine, self.spec.pools) in self.roles:
                note = "scale_down removes it"
                plan.findings.append(
                    Change(Operation.SURPLUS, Kind.MACHINE, machine.name, note=note, machine=machine.name)
                )
        plan.findings += [
            Change(
                Operation.ATTENTION,
                Kind.MACHINE,
                machine.name,
                note="is part of a roll, so provision skips it",
                machine=machine.name,
            )
            for _, machines in assignment.rolling
            for machine in machines
        ]
        note = "has only the volumes that a stopped roll created early. The next roll uses or deletes them"
        plan.findings += [
            Change(Operation.ATTENTION, Kind.MACHINE, each.name, note=note) for each in assignment.prepared
        ]
        return plan

    def plan_shared_resources(
        self,
        plan: Plan,
        view: View,
        assignment: SlotAssignment,
        builds_servers: bool,
        replaced_roles: Collection[str] | None = None,
    ) -> PlanningContext:
        """Plan the network, security groups, server groups and keypair.

        For a roll of `replaced_roles`, only create the resources that their new machines need.
        """
        spec, create_only = self.spec, replaced_roles is not None
        role_scope = "" if self.scope == "cluster" else self.scope
        network_spec = _keep_network_name(view, spec.network) if role_scope else spec.network
        machine_count = sum(pool.count for pool in spec.pools if not (pool.network or pool.ports[0].subnet))
        # A run that builds nothing needs no network, so it must not create one.
        needs_network = not create_only or builds_servers
        cluster_network = (
            plan_network(plan, view, network_spec, machine_count, create_only)
            if needs_network
            else ClusterNetwork(None)
        )
        if needs_network:
            plan.validation_errors += validate_routing(view, spec, cluster_network) + validate_group_removal(view, spec)
            self._report_lost_marks(plan, view)
        has_bastion = any(pool.role == BASTION for pool in self.pools) or (
            spec.firewall.groups and view.find_by_purpose(view.security_groups, BASTION)
        )
        firewall_roles = replaced_roles
        if firewall_roles is None:
            firewall_roles = [role for role in self.roles or ROLES if role != BASTION or has_bastion]
        pairs = list_address_pairs(view, spec, cluster_network)
        internal_rules = {
            COMMON: build_pair_rules(pairs),
            f"k8s-{MASTER}": build_member_rules(view, spec, cluster_network),
        }
        group_ids = plan_firewall(plan, view, spec.firewall, firewall_roles, internal_rules, create_only, role_scope)
        if create_only:
            plan_listener_extension(plan, view, spec, cluster_network)
        members = [(slot.pool, slot.machine) for slot in assignment.slots]
        members += [(pool, machine) for pool, machines in assignment.rolling for machine in machines]
        server_groups = ServerGroups.from_machines(plan, view, members)
        if not self.roles:
            for placement in filter(None, (pool.placement for pool in self.pools)):
                server_groups.ensure_group(placement)
        key_name = (
            plan_keypair(plan, view, spec.key) if builds_servers or not (self.roles or spec.key.error_message) else ""
        )
        generations = (
            Record.from_server(server).host.get("generation", 0) for server in view.filter_owned(view.servers)
        )
        return PlanningContext(
            plan,
            view,
            spec,
            cluster_network,
            group_ids,
            server_groups,
            key_name,
            1 + max(generations, default=0),
            self.wait,
            _can_enable_port_security(view, spec),
            pairs,
            index_address_holders(view) if any(pool.has_fixed_address for pool in spec.pools) else {},
            find_reserved_address(view),
        )

    def _report_lost_marks(self, plan: Plan, view: View) -> None:
        """Refuse a run that would create such a resource a second time."""
        spec = self.spec
        is_needed = {
            Kind.NETWORK: not spec.network.is_unmanaged,
            Kind.SUBNET: not spec.network.is_unmanaged,
            Kind.SECURITY_GROUP: True,
            Kind.LOAD_BALANCER: bool(spec.balancer),
        }
        suffixes = {group.purpose: group.suffix for group in spec.firewall.groups}
        unmanaged_ids = {
            g.id for ref in spec.firewall.unmanaged_groups for g in find_matches(ref, view.security_groups)
        }
        for lost_mark in list_lost_marks(view, spec.network.router, suffixes):
            # The balancer's planner marks its VIP port again.
            if lost_mark.id not in unmanaged_ids and lost_mark.mark != get_vip_mark(view.cluster):
                is_error = is_needed.get(lost_mark.kind) or (spec.api_vip and lost_mark.mark.purpose == VIP)
                (plan.validation_errors if is_error else plan.warnings).append(str(lost_mark))


def _keep_network_name(view: View, spec: NetworkSpec) -> NetworkSpec:
    """Another role may have network_name."""
    network = None if spec.has_explicit_name or spec.is_unmanaged else view.find_by_purpose(view.networks, "network")
    return replace(spec, name=replace(spec.name, value=network.name)) if network else spec


def _can_enable_port_security(view: View, spec: ClusterSpec) -> bool:
    """A running machine without it is in no security group, so a new machine with it would reject its traffic."""
    has_groups = bool(spec.firewall.groups or spec.firewall.unmanaged_groups)
    is_unset = spec.network.port_security is None and not spec.network.omit_port_security
    first_ports = [machine.find_port() for machine in index_machines(view).values() if machine.mark.slot]
    return has_groups and is_unset and not any(port.port_security is False for port in first_ports if port)
