"""The variables of the group `all` for `ansible-inventory --export`. Pure.

AWX merges them into the inventory's variables and never removes one, so each must stay correct once it is outdated.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._inventory_update import REFERENCE_PREFIX

# Always exported, with these values if they do not apply.
EMPTY_VALUES: dict[str, Any] = {
    "openstack_api_address": None,
    "openstack_api_fixed_address": None,
    "openstack_api_cert_sans": [],
    "supplementary_addresses_in_ssl_keys": [],
    "external_openstack_lbaas_network_id": None,
    "external_openstack_lbaas_subnet_id": None,
    "external_openstack_lbaas_floating_network_id": None,
}


def build_references(shared: Mapping[str, Any]) -> dict[str, str]:
    """Return templates that read the settings of `install` from `openstack_shared`, which each export replaces.

    Null would not unset them: it overrides kubespray's defaults, and passes its test `is defined`.
    """
    return {
        name: f"{REFERENCE_PREFIX}{name}{_get_default_filter(name, value)} }}}}"
        for name, value in shared.items()
        if name not in EMPTY_VALUES and not name.startswith("ansible_")
    }


def _get_default_filter(name: str, value: Any) -> str:
    if name == "loadbalancer_apiserver":  # kubespray has no default for it.
        return ""
    return " | default({})" if isinstance(value, Mapping) else " | default('')"
