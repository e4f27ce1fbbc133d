"""Refuses an adoption that would allow traffic which the cloud blocks today. Pure."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection

from ...module_utils._cloud.view import View
from ...module_utils._errors import format_names
from .._cluster.balancer import PURPOSE
from .._cluster.listeners import ANY_IPV4_CIDR
from .._variables.cluster import ClusterSpec


def check_widened_access(marked_view: View, spec: ClusterSpec) -> list[str]:
    """Return an error for each security group and listener to which the variables would add outside sources."""
    errors = []
    used_group_ids = {group_id for port in marked_view.ports for group_id in port.security_group_ids}
    for desired in spec.firewall.groups:
        group = marked_view.find_by_purpose(marked_view.security_groups, desired.purpose)
        if group is None or group.id not in used_group_ids:
            continue
        if rules := [str(rule) for rule in desired.ingress if rule not in group.rules.values()]:
            errors.append(
                f"Cannot adopt: the variables would open security group {group.name} to {format_names(rules)}."
                " Remove that from them, and add it again after the adoption if it is intended."
            )
    balancer = marked_view.find_by_purpose(marked_view.balancers, PURPOSE)
    if spec.balancer and balancer and balancer.listener:
        current_cidrs = balancer.listener.allowed_cidrs or {ANY_IPV4_CIDR}
        if sources := [source for source in spec.balancer.sources if not _is_covered(source, current_cidrs)]:
            errors.append(
                f"Cannot adopt: master_allowed_remote_ips would open load balancer {balancer.name} to"
                f" {format_names(sources)}. Its listener allows only {format_names(current_cidrs)}: set the variable to"
                " that."
            )
    return errors


def _is_covered(cidr: str, allowed_cidrs: Collection[str]) -> bool:
    source = ipaddress.ip_network(cidr)
    return any(source[0] in each and source[-1] in each for each in map(ipaddress.ip_network, allowed_cidrs))
