"""Plans the cluster's security groups."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from ...module_utils._cloud import security_groups
from ...module_utils._cloud.client import NEUTRON
from ...module_utils._cloud.references import resolve_ref
from ...module_utils._cloud.security_groups import KIND, OPEN_EGRESS, GroupRule, Rule, SecurityGroup
from ...module_utils._cloud.view import View
from ...module_utils._deletion import CONVERGING, decide_deletion
from ...module_utils._engine.plan import Change, Difference, Plan, create_call
from ...module_utils._errors import format_names
from ...module_utils._inventory import ROLES
from ...module_utils._kinds import Kind, Operation
from .._variables.cluster import ClusterSpec
from .._variables.firewall import COMMON, Firewall, GroupSpec
from .network import plan_attribute_update, plan_creation


def plan_firewall(
    plan: Plan,
    view: View,
    firewall: Firewall,
    roles: Collection[str],
    internal_rules: Mapping[str, tuple[Rule, ...]],
    create_only: bool,
    scope: str,
) -> dict[str, tuple[str, ...]]:
    """Return the security group IDs by role, and by purpose for a pool's own. Only the groups of `roles` are planned.

    `internal_rules` has, by purpose, the rules that depend on the network. With `create_only`, a group that a port uses
    gains only those. That needs every port in `view`. `scope` names an Ansible role that manages only a part of the
    cluster. It leaves the rules of other roles, which may have other variables.
    """
    unmanaged_groups = [
        resolve_ref(plan.validation_errors, "security group", ref, view.security_groups)
        for ref in firewall.unmanaged_groups
    ]
    ids_by_role = dict.fromkeys(ROLES, tuple(group.id for group in unmanaged_groups if group))
    egress = _select_egress(view, firewall, scope)
    for spec in firewall.groups:
        group = view.find_by_purpose(view.security_groups, spec.purpose)
        if set(spec.roles) & set(roles):
            further_rules = internal_rules.get(spec.purpose, ())
            if create_only and group and any(group.id in port.security_group_ids for port in view.ports):
                group_id = group.id
                _plan_rule_changes(plan, group, group.name, further_rules, {}, scope)
            else:
                group_id = _plan_group(plan, view, replace(spec, ingress=spec.ingress + further_rules), egress, scope)
            keys = (spec.purpose,) if spec.is_for_one_pool else spec.roles
            ids_by_role |= {key: (*ids_by_role.get(key, ()), group_id) for key in keys}
        elif group and scope:
            # Neutron's default rules in another role's group would undo a restriction of egress.
            open_rules = {
                key: rule
                for key, rule in group.rules.items()
                if rule in OPEN_EGRESS.difference(egress)
                and decide_deletion(GroupRule(group, key), view, CONVERGING).is_allowed
            }
            _plan_rule_changes(plan, group, group.name, (), open_rules, scope)
    return ids_by_role


def _select_egress(view: View, firewall: Firewall, scope: str) -> tuple[Rule, ...]:
    """A role without an egress variable keeps the existing rules, unless it lifts a restriction of its own."""
    group = view.find_by_purpose(view.security_groups, COMMON)
    if not (group and scope):
        return firewall.egress
    existing = {rule_id: rule for rule_id, rule in group.rules.items() if rule.direction == "egress"}
    own_ids = (rule_id for rule_id in existing.keys() & group.marked_rule_ids if _is_in_scope(group, rule_id, scope))
    kept_types = firewall.default_egress_types - {existing[rule_id].ethertype for rule_id in own_ids}
    return (
        *(rule for rule in firewall.egress if rule.ethertype not in kept_types),
        *(rule for rule in existing.values() if rule.ethertype in kept_types),
    )


def _is_in_scope(group: SecurityGroup, rule_id: str, scope: str) -> bool:
    return not scope or group.scope_by_rule_id.get(rule_id, scope) == scope or group.rules[rule_id] in OPEN_EGRESS


def _plan_group(plan: Plan, view: View, spec: GroupSpec, egress: tuple[Rule, ...], scope: str) -> str:
    name = f"{view.cluster}-{spec.suffix}"
    group = view.find_by_purpose(view.security_groups, spec.purpose)
    if group:
        name = group.name if scope and spec.has_default_name else name
        plan_attribute_update(plan, KIND, group.id, group.name, name=(group.name, name))
    else:
        group_id = plan_creation(plan, KIND, replace(view.mark, purpose=spec.purpose), {"name": name})
        group = SecurityGroup(
            group_id, name, None, {str(rule): rule for rule in sorted(OPEN_EGRESS, key=str)}, frozenset()
        )
        plan.add_quota_usage(NEUTRON.title, security_group_rule=len(OPEN_EGRESS))
    if spec.purpose == COMMON:
        base_rules = [*(Rule("ingress", family, remote_group_id=group.id) for family in ("IPv4", "IPv6")), *egress]
    else:
        # The common group defines egress. The others keep only the egress rules that it also allows.
        base_rules = [rule for rule in group.rules.values() if rule in egress]
    desired_rules = tuple(dict.fromkeys((*base_rules, *spec.ingress)))
    obsolete_rules = {
        rule_id: rule
        for rule_id, rule in group.rules.items()
        if rule not in desired_rules
        and _is_in_scope(group, rule_id, scope)
        and decide_deletion(GroupRule(group, rule_id), view, CONVERGING).is_allowed
    }
    _plan_rule_changes(plan, group, name, desired_rules, obsolete_rules, scope)
    return group.id


def _plan_rule_changes(
    plan: Plan,
    group: SecurityGroup,
    name: str,
    desired_rules: tuple[Rule, ...],
    obsolete_rules: Mapping[str, Rule],
    scope: str,
) -> None:
    missing_rules = [rule for rule in desired_rules if rule not in group.rules.values()]
    if missing_rules or obsolete_rules:
        plan.add_quota_usage(NEUTRON.title, security_group_rule=len(missing_rules))
        differences = [Difference("rule", None, str(rule)) for rule in missing_rules]
        differences += [Difference("rule", str(rule), None) for rule in obsolete_rules.values()]
        change = Change(Operation.UPDATE if group.mark else Operation.CREATE, Kind.RULES, name, tuple(differences))
        plan.add_step(
            change,
            create_call(
                security_groups.set_rules, group.id, desired_rules, tuple(obsolete_rules) if group.mark else None, scope
            ),
        )
    for rule_id, rule in obsolete_rules.items() if group.mark else ():
        plan.add_change(Change(Operation.DELETE, Kind.RULE, name, note=str(rule), resource_id=rule_id))


def validate_group_removal(view: View, spec: ClusterSpec) -> list[str]:
    """Without other groups the ports would keep the cluster's, which reject new machines in the default group."""
    if spec.firewall.groups or spec.firewall.unmanaged_groups or spec.network.port_security is False:
        return []
    used_ids = {group_id for port in view.filter_owned(view.ports) for group_id in port.security_group_ids}
    if not (names := [group.name for group in view.filter_owned(view.security_groups) if group.id in used_ids]):
        return []
    return [
        f"openstack_create_security_groups: false cannot take effect, because the machines use {format_names(names)}."
        " Name the groups that replace them in openstack_security_groups, or remove the variable."
    ]
