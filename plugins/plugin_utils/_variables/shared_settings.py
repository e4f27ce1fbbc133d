"""Compares the settings that two roles of one playbook give the resources that they share. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._fields import Fields, parse_bool, parse_list

TEXT_AND_LIST_NAMES = (
    *("network_name", "network_dns_domain", "dns_nameservers", "extra_sec_groups_name"),
    *("openstack_network_mtu", "openstack_subnet_host_routes"),
    *("k8s_allowed_egress_ips", "k8s_allowed_egress_ipv6_ips"),
)
PORT_SECURITY = "port_security_enabled"


def describe_shared_settings(variables: Fields, source_digest: str) -> dict[str, Any]:
    """`source_digest` identifies the cloud and the cluster."""
    values = {
        name: ", ".join(map(str, parse_list(variables.get_raw_value(name))))
        for name in TEXT_AND_LIST_NAMES
        if name in variables
    }
    if PORT_SECURITY in variables:
        values[PORT_SECURITY] = str(variables.read_value(PORT_SECURITY, parse_bool, None)).lower()
    return {"source": source_digest, "settings": values}


def check_shared_settings(scope: str, own: Mapping[str, Any], earlier_by_scope: Mapping[str, Any]) -> list[str]:
    """Each role would overwrite the other's value on every run."""
    return [
        f"{name}: the role {scope} has {own['settings'][name]!r}, but the role {other_scope} had {value!r} for the"
        " same resource. Set it once, in group_vars/all."
        for other_scope, earlier in earlier_by_scope.items()
        if scope not in ("cluster", other_scope) and earlier["source"] == own["source"]
        for name, value in earlier["settings"].items()
        if own["settings"].get(name, value) != value
    ]
