"""Neutron's security groups and their rules."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from .._marks import Mark
from . import neutron
from .client import NEUTRON, Cloud, Json, omit_empty
from .retry import create_at_most_once

KIND, RULE_KIND = "security_group", "security_group_rule"
# Neutron treats a protocol's name and number as equal.
PROTOCOL_NUMBERS = {
    "igmp": "2",
    "ipip": "4",
    "egp": "8",
    "dccp": "33",
    "ipv6-encap": "41",
    "ipv6-route": "43",
    "ipv6-frag": "44",
    "rsvp": "46",
    "gre": "47",
    "esp": "50",
    "ah": "51",
    "ipv6-nonxt": "59",
    "ipv6-opts": "60",
    "ospf": "89",
    "vrrp": "112",
    "pgm": "113",
    "sctp": "132",
    "udplite": "136",
    "hopopt": "0",
    "ip": "0",
}
# The canonical form of each protocol: a name for the common ones, and a number for the others.
PROTOCOL_NAMES = {"1": "icmp", "6": "tcp", "17": "udp", "58": "ipv6-icmp", "icmpv6": "ipv6-icmp", "any": ""}
PROTOCOL_NAMES |= PROTOCOL_NUMBERS


@dataclass(frozen=True)
class Rule:
    """A rule in canonical form, so that equivalent rules compare equal. Build it with `create_normalized`."""

    direction: str
    ethertype: str
    protocol: str = ""
    port_range_min: int = 0
    port_range_max: int = 0
    remote_ip_prefix: str = ""
    remote_group_id: str = ""
    # Whether remote_group_id is an address group, which may hold any address, and not a security group.
    is_remote_address_group: bool = False

    @classmethod
    def create_normalized(
        cls, direction: str, prefix: str, protocol: str = "", ports: tuple[int, int] = (0, 0)
    ) -> Rule:
        network = ipaddress.ip_network(prefix, strict=False)
        protocol = PROTOCOL_NAMES.get(protocol.lower(), protocol.lower())
        if network.version == 6 and protocol == "icmp":
            protocol = "ipv6-icmp"
        if ports == (1, 65535):
            ports = (0, 0)
        return cls(direction, f"IPv{network.version}", protocol, *ports, str(network) if network.prefixlen else "")

    def to_json(self) -> Json:
        return omit_empty(
            {
                "direction": self.direction,
                "ethertype": self.ethertype,
                "protocol": self.protocol,
                "port_range_min": self.port_range_min,
                "port_range_max": self.port_range_max,
                "remote_ip_prefix": self.remote_ip_prefix,
                "remote_group_id": self.remote_group_id,
            }
        )

    def __str__(self) -> str:
        ports = "-".join(map(str, dict.fromkeys(filter(None, (self.port_range_min, self.port_range_max)))))
        remote = "the cluster" if self.remote_group_id else self.remote_ip_prefix or "anywhere"
        preposition = "from" if self.direction == "ingress" else "to"
        return " ".join(filter(None, (self.ethertype, self.protocol or "all", ports, preposition, remote)))


# Neutron adds these rules to every new group.
OPEN_EGRESS = frozenset({Rule("egress", "IPv4"), Rule("egress", "IPv6")})


@dataclass(frozen=True)
class SecurityGroup:
    id: str
    name: str
    mark: Mark | None
    rules: Mapping[str, Rule]
    marked_rule_ids: frozenset[str]
    # For a rule that the role master, node or network added, the name of that role.
    scope_by_rule_id: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class GroupRule:
    """The rule of `group` with this ID."""

    group: SecurityGroup
    id: str


def _parse_rule(raw: Json) -> Rule:
    default_prefix = "::/0" if raw["ethertype"] == "IPv6" else "0.0.0.0/0"
    ports = (raw["port_range_min"] or 0, raw["port_range_max"] or 0)
    rule = Rule.create_normalized(
        raw["direction"], raw["remote_ip_prefix"] or default_prefix, raw["protocol"] or "", ports
    )
    address_group_id = raw.get("remote_address_group_id") or ""
    remote_id = raw["remote_group_id"] or address_group_id
    return replace(rule, remote_group_id=remote_id, is_remote_address_group=bool(address_group_id))


def _parse_group(cloud: Cloud, raw: Json) -> SecurityGroup:
    rules = raw["security_group_rules"]
    marks = {rule["id"]: mark for rule in rules if (mark := Mark.from_description(rule.get("description")))}
    return SecurityGroup(
        raw["id"],
        raw["name"],
        neutron.parse_project_mark(cloud, raw),
        {rule["id"]: _parse_rule(rule) for rule in rules},
        frozenset(marks),
        {rule_id: mark.group for rule_id, mark in marks.items() if mark.group},
    )


def list_groups(cloud: Cloud) -> tuple[SecurityGroup, ...]:
    raw_groups = neutron.list_resources(cloud, KIND)
    return tuple(
        _parse_group(cloud, raw) for raw in raw_groups if raw["project_id"] == cloud.project_id or raw.get("shared")
    )


def set_rules(
    cloud: Cloud, group_id: str, desired_rules: Collection[Rule], obsolete_ids: Collection[str] | None, scope: str
) -> None:
    """Add rules before deleting `obsolete_ids`, so that traffic which stays allowed is never interrupted.

    `obsolete_ids` is None for a group that this run created: its default egress rules had no IDs to plan with.
    """

    def read_group() -> SecurityGroup:
        return _parse_group(cloud, cloud.get_json(NEUTRON, neutron.build_path(KIND, group_id), KIND))

    group = read_group()
    common_attributes = {
        "security_group_id": group_id,
        "description": replace(cloud.mark, group=scope).to_description(),
    }
    missing_rules = [rule for rule in desired_rules if rule not in group.rules.values()]
    if missing_rules:
        rules = [common_attributes | rule.to_json() for rule in missing_rules]
        create_at_most_once(
            lambda: cloud.send_request(NEUTRON, "POST", neutron.build_path(RULE_KIND), {f"{RULE_KIND}s": rules}),
            lambda: {} if set(missing_rules) <= set(read_group().rules.values()) else None,
        )
    if obsolete_ids is None:
        obsolete_ids = [
            rule_id for rule_id, rule in group.rules.items() if rule in OPEN_EGRESS.difference(desired_rules)
        ]
        cloud.deletion_guard.allow_ids(obsolete_ids)
    for rule_id in obsolete_ids:
        neutron.delete_resource(cloud, RULE_KIND, rule_id)
