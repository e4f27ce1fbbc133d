"""Parse a list of ingress rules, in the shape of kubespray's worker_allowed_ports."""

from __future__ import annotations

from typing import Any

from ...module_utils._cloud.security_groups import PROTOCOL_NAMES, Rule
from ...module_utils._fields import Fields, format_input_value, parse_cidr, parse_text

RULE_KEYS = ("protocol", "port_range_min", "port_range_max", "remote_ip_prefix")
# In the canonical form of PROTOCOL_NAMES. The numbers are DCCP, SCTP and UDP-Lite.
PROTOCOLS_WITH_PORTS = ("tcp", "udp", "33", "132", "136")


def parse_rules(fields: Fields, key: str, default_cidr: str = "0.0.0.0/0") -> tuple[Rule, ...]:
    return tuple(_parse_rule(entry, default_cidr) for entry in fields.get_sections(key))


def _parse_rule(entry: Fields, default_cidr: str) -> Rule:
    protocol = entry.reject_unknown_keys(RULE_KEYS).read_value("protocol", _parse_protocol, "tcp")
    has_ports = protocol in PROTOCOLS_WITH_PORTS
    if "remote_ip_prefix" in entry.blank_keys:
        entry.add_error("remote_ip_prefix", f"is empty. Set a CIDR, or {default_cidr} to allow all addresses.")
    if has_ports and "port_range_min" in entry.blank_keys:
        entry.add_error("port_range_min", "is empty. Set a port, or remove the key to allow all ports.")
    upper_bound = _get_max_port(protocol)
    min_port = entry.get_int("port_range_min", 0, 0, upper_bound)
    max_port = entry.get_int("port_range_max", min_port if has_ports else 0, 0, upper_bound)
    if has_ports and (max_port < min_port or (max_port and not min_port)):
        entry.add_error(
            "port_range_min",
            f"{min_port} to {max_port} is not a valid range. Use 1 <= port_range_min <= port_range_max.",
        )
    cidr = entry.read_value("remote_ip_prefix", parse_cidr, default_cidr)
    return Rule.create_normalized("ingress", cidr, protocol, (min_port, max_port))


def _parse_protocol(value: Any) -> str:
    text = parse_text(value).lower()
    protocol = PROTOCOL_NAMES.get(text, text)
    if protocol not in (*PROTOCOL_NAMES.values(), *map(str, range(256))):
        raise ValueError(
            f"{format_input_value(value)} is not a protocol. Use tcp, udp, icmp, any, or a number up to 255."
        )
    return protocol


def _get_max_port(protocol: str) -> int:
    """Return the upper bound of port_range_min and port_range_max. For ICMP they are the type and the code."""
    if protocol in PROTOCOLS_WITH_PORTS:
        return 65535
    return 255 if "icmp" in protocol else 0
