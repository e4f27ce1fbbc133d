"""Says which services are closed to the outside, from the rules that the machines' ports really have. Pure."""

from __future__ import annotations

import ipaddress
from collections.abc import Sequence

from ...module_utils._cloud.ports import Port
from ...module_utils._cloud.security_groups import Rule
from ...module_utils._cloud.view import View
from ...module_utils._errors import format_names
from ...module_utils._inventory import MASTER, NODE, ROLES, Host
from .._cluster.address_pairs import build_pair_rules
from .._variables.firewall import SSH_PORT

NODE_PORTS = (30000, 32767)


def describe_exposure(view: View, hosts: Sequence[Host], api_port: int) -> list[str]:
    """Return the lines on closed services and on machines that no security group filters."""
    services = {
        "SSH (k8s_allowed_remote_ips, bastion_allowed_remote_ips)": (ROLES, (SSH_PORT, SSH_PORT)),
        "the API (master_allowed_remote_ips)": ((MASTER,), (api_port, api_port)),
        "NodePorts (worker_allowed_ports)": ((NODE,), NODE_PORTS),
    }
    pairs = {pair for host in hosts if host.port for pair in host.port.pairs}
    pair_cidrs = [rule.remote_ip_prefix for rule in build_pair_rules(pairs)]
    closed_services = []
    for title, (roles, port_range) in services.items():
        ports = [host.port for host in hosts if host.role in roles and host.port]
        # The ports of a pool differ in nothing that matters here.
        distinct_ports = {(p.network_id, p.port_security, p.security_group_ids): p for p in ports}.values()
        if ports and not any(_is_port_open(view, port, port_range, pair_cidrs) for port in distinct_ports):
            closed_services.append(title)
    lines = [f"Closed to the outside: {'; '.join(closed_services)}."] if closed_services else []
    if unfiltered_names := [host.name for host in hosts if host.port and host.port.port_security is False]:
        lines.append(f"Open to all traffic, because port security is off: {format_names(unfiltered_names)}.")
    return lines


def _is_port_open(view: View, port: Port, port_range: tuple[int, int], pair_cidrs: Sequence[str]) -> bool:
    groups = [group for group in view.security_groups if group.id in port.security_group_ids]
    # The rules of a group that the project cannot read may allow anything.
    if port.port_security is False or len(groups) < len(port.security_group_ids):
        return True
    internal_cidrs = [subnet.cidr for subnet in view.subnets if subnet.network_id == port.network_id]
    internal_cidrs += pair_cidrs
    rules = [rule for group in groups for rule in group.rules.values()]
    return any(_admits_tcp(rule, port_range) and _has_external_source(rule, internal_cidrs) for rule in rules)


def _admits_tcp(rule: Rule, port_range: tuple[int, int]) -> bool:
    overlaps = rule.port_range_min <= port_range[1] and port_range[0] <= (rule.port_range_max or 65535)
    return rule.direction == "ingress" and rule.protocol in ("", "tcp") and overlaps


def _has_external_source(rule: Rule, internal_cidrs: Sequence[str]) -> bool:
    if rule.remote_group_id:
        return rule.is_remote_address_group
    if not rule.remote_ip_prefix:
        return True
    source = ipaddress.ip_network(rule.remote_ip_prefix)
    return not any(source[0] in subnet and source[-1] in subnet for subnet in map(ipaddress.ip_network, internal_cidrs))
