"""Convert the instances of a scenario to cluster variables, with one single-machine pool per instance."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ...module_utils._fields import Fields, is_blank
from ...module_utils._marks import compute_digest
from .._variables.pools import COUNT_VARIABLES, MAP_VARIABLES, RESERVED_POOL_NAMES
from .markers import CLUSTER_PREFIX

INSTANCE_KEYS = (
    "flavor image zones floating_ip root_volume kubelet_volume volumes user_data network networks ssh_user".split()
)
MOLECULE_KEYS = ("name", "groups", "children")
# A scenario may share its group_vars with a real cluster, whose machines and keypair it must not inherit.
OVERRIDDEN_VARIABLES = (
    *COUNT_VARIABLES,
    *MAP_VARIABLES,
    "k8s_master_loadbalancer_enabled",
    "openstack_api_vip",
    "key_name",
    "openstack_first_master",
)
SSH_INGRESS_VARIABLES = """
    k8s_allowed_remote_ips k8s_allowed_remote_ips_ipv6 worker_allowed_ports worker_allowed_ports_ipv6
    openstack_security_groups openstack_create_security_groups port_security_enabled
""".split()
MAX_POOL_NAME_LENGTH = 28


def _make_slug(text: str, max_length: int) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:max_length].strip("-")


def get_cluster_name(scenario: str, unique_text: str) -> str:
    return CLUSTER_PREFIX + f"{_make_slug(scenario, 12)}-{compute_digest(unique_text, 8)}".lstrip("-")


def get_pool_name(instance: str) -> str:
    """Return a pool name that is valid in a host name and unique to `instance`."""
    if instance == _make_slug(instance, MAX_POOL_NAME_LENGTH) and instance not in RESERVED_POOL_NAMES:
        return instance
    return f"{_make_slug(instance, MAX_POOL_NAME_LENGTH - 6)}-{compute_digest(instance, 5)}".lstrip("-")


def build_pools(instances: Mapping[str, Fields]) -> dict[str, Any]:
    return {get_pool_name(name): _build_pool(settings) for name, settings in instances.items()}


def _build_pool(settings: Fields) -> dict[str, Any]:
    settings.omit_keys(*MOLECULE_KEYS).reject_unknown_keys(INSTANCE_KEYS)
    overrides = {key: settings.get_raw_value(key) for key in INSTANCE_KEYS if key in settings}
    root = settings.get_section("root_volume")
    root_volume = {"storage": "volume"} | {key: root.get_raw_value(key) for key in root.entries}
    return {"count": 1, "floating_ip": True} | overrides | {"root_volume": root_volume}


def validate_ssh_ingress(variables: Mapping[str, Any]) -> list[str]:
    """Return an error if no variable allows SSH. Otherwise the wait for SSH would time out after ten minutes."""
    if all(is_blank(variables.get(name)) for name in SSH_INGRESS_VARIABLES):
        return ["k8s_allowed_remote_ips: not set, so SSH is blocked. Set it to the CIDR that Molecule connects from."]
    return []
