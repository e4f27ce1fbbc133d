"""A port that os_port_tagged is given by ID, and that the cluster does not own. Only its tags are changed."""

from __future__ import annotations

from .._cloud import ports
from .._cloud.floating_ips import FloatingIp
from .._cloud.ports import Port
from .._cloud.view import View
from .._engine.plan import Change, Plan, create_call, list_differences
from .._errors import format_names
from .._kinds import Kind, Operation
from .._tags import TagChange, build_cluster_tags
from .._unowned import describe_owner, report_undeleted
from .request import FloatingRequest, PortRequest, has_other_fixed_ips, normalize_pairs
from .spec import PortSpec


def check_foreign_port(validation_errors: list[str], view: View, request: PortRequest, port: Port) -> None:
    """Refuse the settings in `request` that `port` does not have already."""
    groups, pairs = request.security_group_ids, request.pairs
    differs_by_option = {
        # With cluster tags, the name takes effect as PortName.
        "name": request.name != port.name and not request.cluster_tags,
        "network": request.network_id not in ("", port.network_id),
        "fixed_ips or subnet": has_other_fixed_ips(request, port),
        "security_groups": groups is not None and set(groups) != set(port.security_group_ids),
        "allowed_address_pairs": pairs is not None and normalize_pairs(pairs, port) != set(port.pairs),
        "port_security_enabled": request.port_security not in (None, port.port_security),
        "vnic_type": port.vnic_type and request.vnic_type not in (None, port.vnic_type),
        "qos_policy": request.qos_policy_id not in (None, port.qos_policy_id),
        "trunk": request.trunk not in (None, port.trunk is not None),
        "floating_ip": _has_other_floating_ip(request.floating_ip, view.floating_ips_by_port.get(port.id)),
    }
    if options := [option for option, differs in differs_by_option.items() if differs]:
        validation_errors.append(
            f"{format_names(options)}: cannot take effect on port {port.name} ({port.id}), of which only the tags can"
            f" be changed: {describe_owner(view, port)}."
        )


def _has_other_floating_ip(desired: FloatingRequest | None, current: FloatingIp | None) -> bool:
    if desired is None or current is None:
        return desired not in (None, FloatingRequest())
    return desired.address.value != current.address if desired.address else desired.network_id != current.network_id


def plan_tag_removal(plan: Plan, view: View, spec: PortSpec, port: Port) -> None:
    """Plan `state: absent`, which removes the tags in `spec`. Without any, the task can only mean a deletion."""
    spec_tags = (*build_cluster_tags(view.cluster, spec.group, spec.name or port.name), *(spec.tags or ()))
    if not spec_tags:
        report_undeleted(plan, view, Kind.PORT, {port.id}, [port])
    elif spec.tags is None:
        note = f"{port.id} only loses the cluster's tags: {describe_owner(view, port)}"
        plan.findings.append(Change(Operation.ATTENTION, Kind.PORT, port.name, note=note))
    if tags_to_remove := tuple(sorted(port.tags.intersection(spec_tags))):
        differences = list_differences(tags=(sorted(port.tags), sorted(port.tags.difference(tags_to_remove))))
        plan.add_step(
            Change(Operation.UPDATE, Kind.PORT, port.name, differences),
            create_call(ports.change_tags, port.id, TagChange((), tags_to_remove)),
        )
