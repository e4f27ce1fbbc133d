"""Parse the variables that define the security groups."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...module_utils._cloud.security_groups import Rule
from ...module_utils._fields import Fields, Ref, parse_cidr
from ...module_utils._inventory import BASTION, MASTER, NODE, ROLES
from ...module_utils._marks import encode_mark_value
from .pools import Pool
from .registry import read_bool, read_int, read_list, read_text
from .rules import parse_rules

COMMON = "k8s"
SSH_PORT = 22
RULE_VARIABLE = re.compile(r"(k8s|master|worker|bastion)_allowed_(remote|egress|ports)\w*")
EGRESS_VARIABLES = {"IPv4": "k8s_allowed_egress_ips", "IPv6": "k8s_allowed_egress_ipv6_ips"}


@dataclass(frozen=True)
class GroupSpec:
    purpose: str
    # The group is named CLUSTER-SUFFIX.
    suffix: str
    roles: tuple[str, ...]
    ingress: tuple[Rule, ...] = ()
    # Whether a variable can change the suffix, and is not set.
    has_default_name: bool = field(default=False, compare=False)
    # Whether only one port of one pool is in it, and not every machine of `roles`.
    is_for_one_pool: bool = False


@dataclass(frozen=True)
class Firewall:
    groups: tuple[GroupSpec, ...]
    egress: tuple[Rule, ...]
    unmanaged_groups: tuple[Ref, ...]
    # The port that the API servers listen on.
    api_port: int
    # The ethertypes whose egress variable is not set.
    default_egress_types: frozenset[str] = field(default=frozenset(), compare=False)


def parse_firewall(variables: Fields, pools: Sequence[Pool], extra_api_ports: Sequence[int]) -> Firewall:
    def parse_tcp_rules(port: int, *names: str) -> tuple[Rule, ...]:
        return tuple(
            Rule.create_normalized("ingress", cidr, "tcp", (port, port))
            for name in names
            for cidr in variables.get_list(name, parse_cidr)
        )

    ssh_rules = parse_tcp_rules(SSH_PORT, "k8s_allowed_remote_ips", "k8s_allowed_remote_ips_ipv6")
    api_port = read_int(variables, "k8s_master_loadbalancer_server_port")
    api_rules = parse_tcp_rules(api_port, "master_allowed_remote_ips", "master_allowed_remote_ipv6_ips")
    api_rules += tuple(
        replace(rule, port_range_min=port, port_range_max=port) for port in extra_api_ports for rule in api_rules
    )
    bastion_rules = parse_tcp_rules(SSH_PORT, "bastion_allowed_remote_ips", "bastion_allowed_remote_ipv6_ips")
    worker_rules = _parse_port_rules(variables, "worker")
    groups = [
        GroupSpec(COMMON, COMMON, ROLES, ssh_rules),
        GroupSpec("k8s-master", "k8s-master", (MASTER,), api_rules + _parse_port_rules(variables, "master")),
        GroupSpec("k8s-worker", "k8s-worker", (NODE,), worker_rules),
        GroupSpec("bastion", "bastion", (BASTION,), bastion_rules + _parse_port_rules(variables, "bastion")),
    ]
    if read_bool(variables, "extra_sec_groups"):
        name = read_text(variables, "extra_sec_groups_name")
        is_default = "extra_sec_groups_name" not in variables
        groups += [
            GroupSpec(f"{each.purpose}-extra", f"{each.suffix}-{name}", each.roles, (), is_default)
            for each in groups[1:3]
        ]
    egress_cidrs = [cidr for name in EGRESS_VARIABLES.values() for cidr in read_list(variables, name, parse_cidr)]
    if not read_bool(variables, "openstack_create_security_groups"):
        _reject_rule_variables(variables)
    creates_groups = (
        read_bool(variables, "openstack_create_security_groups")
        and variables.get_optional_bool("port_security_enabled") is not False
    )
    groups += _list_pool_groups(pools, variables.validation_errors, creates_groups)
    return Firewall(
        groups=tuple(groups) if creates_groups else (),
        egress=tuple(Rule.create_normalized("egress", cidr) for cidr in egress_cidrs),
        unmanaged_groups=variables.get_refs("openstack_security_groups"),
        api_port=api_port,
        default_egress_types=frozenset(key for key, name in EGRESS_VARIABLES.items() if name not in variables),
    )


def _reject_rule_variables(variables: Fields) -> None:
    for name in variables.entries:
        if RULE_VARIABLE.fullmatch(name) and variables.get_raw_value(name):
            variables.add_error(name, "has no effect with openstack_create_security_groups: false. Remove one of them.")


def _parse_port_rules(variables: Fields, prefix: str) -> tuple[Rule, ...]:
    name = f"{prefix}_allowed_ports"
    return parse_rules(variables, name) + parse_rules(variables, f"{name}_ipv6", "::/0")


def _list_pool_groups(pools: Sequence[Pool], errors: list[str], creates_groups: bool) -> list[GroupSpec]:
    ports = [(pool, port) for pool in pools for port in pool.ports if port.rules]
    errors += [
        f"{port.origin}.security_group_rules: has no effect, because openstack_create_security_groups or"
        " port_security_enabled is false. Remove one of them."
        for _, port in ports
        if not creates_groups
    ]
    return [
        GroupSpec(
            get_pool_group_purpose(pool.group, port.purpose),
            f"pool-{pool.group}-{port.purpose}".rstrip("-"),
            (pool.role,),
            port.rules,
            is_for_one_pool=True,
        )
        for pool, port in ports
    ]


def get_pool_group_purpose(pool_name: str, port_purpose: str) -> str:
    return encode_mark_value(f"pool.{pool_name}.{port_purpose}".rstrip("."))
