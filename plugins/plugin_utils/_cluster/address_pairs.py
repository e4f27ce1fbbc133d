"""The allowed address pairs of a cluster's ports, and the rules that admit their traffic. Pure."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable

from ...module_utils._cloud.ports import AddressPair
from ...module_utils._cloud.security_groups import Rule
from ...module_utils._cloud.view import View
from .._variables.cluster import ClusterSpec
from .network import ClusterNetwork
from .subnets import list_first_ports, list_pool_subnets

# A shorter prefix, such as 0.0.0.0/0, only turns off anti-spoofing. A rule for it would open the machines to everyone.
MIN_RULE_PREFIX_LENGTH = 8


def list_address_pairs(view: View, spec: ClusterSpec, cluster_network: ClusterNetwork) -> tuple[AddressPair, ...]:
    """Return the pairs, with kubespray's IPv6 networks if machines have or get an IPv6 address."""
    subnets = [*cluster_network.list_possible_subnets(view), *list_pool_subnets(view, spec.pools)]
    has_ipv6 = any(subnet.version == 6 for subnet in subnets) or any(
        port.get_address(6) for port in list_first_ports(view)
    )
    return spec.network.pairs + (spec.network.dual_stack_pairs if has_ipv6 else ())


def build_pair_rules(pairs: Iterable[AddressPair]) -> tuple[Rule, ...]:
    """On OVN, a rule for a remote group does not cover its ports' address pairs. A member cannot detect OVN."""
    networks = (ipaddress.ip_network(pair.ip_address, strict=False) for pair in pairs)
    return tuple(
        Rule.create_normalized("ingress", str(network))
        for network in dict.fromkeys(networks)
        if network.prefixlen >= MIN_RULE_PREFIX_LENGTH
    )
