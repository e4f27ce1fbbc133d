"""Plans the deletion of a cluster's unused duplicates, and hides them from the other planners."""

from __future__ import annotations

from typing import Any

from ...module_utils._cloud import neutron, security_groups, server_groups
from ...module_utils._cloud.security_groups import OPEN_EGRESS, SecurityGroup
from ...module_utils._cloud.view import View, is_read
from ...module_utils._duplicates import find_unused_duplicates, group_duplicates
from ...module_utils._engine.plan import Change, Plan, create_call
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import index_machines
from ...module_utils._ports.plan import plan_duplicate_port_removal


def has_shared_duplicates(view: View) -> bool:
    """Whether a shared resource is duplicated. Finding the one in use then needs all ports of the project."""
    collections: list[Any] = [view.networks, view.routers, view.security_groups, view.server_groups, view.balancers]
    return any(group_duplicates(view.filter_owned(resources)) for resources in collections if is_read(resources))


def plan_duplicate_removal(plan: Plan, view: View) -> View:
    """Return `view` without the duplicates that the plan deletes."""
    # Nova has not bound the ports of a server in BUILD yet, so they are indistinguishable from duplicates.
    building_names = {name for name, m in index_machines(view).items() if m.server and m.server.status == "BUILD"}
    ports = [port for port in view.filter_owned(view.ports) if port.mark and port.mark.machine not in building_names]
    duplicate_ids = plan_duplicate_port_removal(plan, view, ports)
    if has_shared_duplicates(view):
        duplicate_ids |= _plan_neutron_duplicates(plan, view) | _plan_server_group_duplicates(plan, view)
        find_unused_duplicates(
            plan.validation_errors, "load balancer", view.filter_owned(view.balancers), lambda _: True
        )
    if not duplicate_ids:
        return view
    return view.map_resources(
        lambda resources: (resource for resource in resources if resource.id not in duplicate_ids)
    )


def _plan_neutron_duplicates(plan: Plan, view: View) -> set[str]:
    used_ids = {port.device_id for port in view.ports} | {subnet.network_id for subnet in view.subnets}
    used_ids |= {id_ for port in view.ports for id_ in (port.network_id, *port.security_group_ids)}
    resources: dict[str, Any] = {"network": view.networks, "router": view.routers}
    if is_read(view.security_groups):
        resources[security_groups.KIND] = view.security_groups
        used_ids |= {id_ for group in view.security_groups for id_ in _list_groups_needed_by_rules(group)}
    duplicate_ids = set()
    for kind, candidates in resources.items():
        resource_kind = Kind.from_neutron_name(kind)
        for resource in find_unused_duplicates(
            plan.validation_errors, resource_kind, view.filter_owned(candidates), lambda r: r.id in used_ids
        ):
            plan.add_step(
                _describe_deletion(resource_kind, resource.name, resource.id),
                create_call(neutron.delete_resource, kind, resource.id),
            )
            duplicate_ids.add(resource.id)
    return duplicate_ids


def _list_groups_needed_by_rules(group: SecurityGroup) -> set[str]:
    """Return the remote group IDs of `group`'s rules, and its own ID if it has a foreign rule."""
    has_foreign_rule = any(id_ not in group.marked_rule_ids and r not in OPEN_EGRESS for id_, r in group.rules.items())
    remote_ids = {rule.remote_group_id for rule in group.rules.values()} - {group.id}
    return remote_ids | {group.id} if has_foreign_rule else remote_ids


def _plan_server_group_duplicates(plan: Plan, view: View) -> set[str]:
    duplicate_ids = set()
    for policy in server_groups.POLICIES if is_read(view.server_groups) else ():
        groups = [group for group in view.filter_owned(view.server_groups) if group.policy == policy]
        for resource in find_unused_duplicates(
            plan.validation_errors, "server group", groups, lambda group: bool(group.members)
        ):
            plan.add_step(
                _describe_deletion(Kind.SERVER_GROUP, resource.name, resource.id),
                create_call(server_groups.delete_server_group, resource.id),
            )
            duplicate_ids.add(resource.id)
    return duplicate_ids


def _describe_deletion(kind: Kind, name: str, resource_id: str) -> Change:
    return Change(Operation.DELETE, kind, name, note="an unused duplicate", resource_id=resource_id)
