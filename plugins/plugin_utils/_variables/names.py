"""The names of the inventory variables, derived from their declarations."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from .declarations.ignored import IGNORED
from .declarations.lifecycle import DAY_TWO
from .layers import CLUSTER_GROUP
from .registry import SECTIONS, VARIABLES

KNOWN_VARIABLES = frozenset(VARIABLES)
TERRAFORM_VARIABLES = [name for name, variable in VARIABLES.items() if variable.is_terraform]
# Accepted so that kubespray's files work. None has an effect, except that a Gluster count above 0 is an error.
IGNORED_VARIABLES = [variable.name for variable in IGNORED.variables]
EFFECTIVE_VARIABLES = KNOWN_VARIABLES.difference(IGNORED_VARIABLES)
# The variables that can differ by machine, each with the roles of the machines that it applies to.
MACHINE_VARIABLES = {name: variable.machine_roles for name, variable in VARIABLES.items() if variable.machine_roles}
ROLE_GROUP_BY_VARIABLE = {each.name: section.group for section in SECTIONS for each in section.variables}
CONNECTION_OPTION_BY_VARIABLE = {
    name: variable.connection_option for name, variable in VARIABLES.items() if variable.connection_option
}
LIFECYCLE_VARIABLES = [variable.name for variable in DAY_TWO.variables]
# kubespray's variables and their defaults. `openstack_allowed_address_pairs: true` expands to these CIDRs.
POD_NETWORKS = {"kube_service_addresses": "10.233.0.0/18", "kube_pods_subnet": "10.233.64.0/18"}
POD_NETWORKS_IPV6 = {
    "kube_service_addresses_ipv6": "fd85:ee78:d8a6:8607::1000/116",
    "kube_pods_subnet_ipv6": "fd85:ee78:d8a6:8607::1:0000/112",
}
KUBESPRAY_VARIABLES = frozenset((*POD_NETWORKS, *POD_NETWORKS_IPV6))
FOREIGN_PREFIXES = ("ansible_", "bastion_ip")  # bastion_ip is a fact that kubespray sets


def list_allowed_groups(name: str) -> list[str]:
    """Return the groups, besides `all`, from which the cluster as a whole takes the variable `name`."""
    if name in MACHINE_VARIABLES or not (name in KNOWN_VARIABLES or name in KUBESPRAY_VARIABLES):
        return []
    return list(filter(None, (CLUSTER_GROUP, ROLE_GROUP_BY_VARIABLE.get(name))))


def find_misspelled_variables(names: Iterable[str]) -> list[str]:
    """Return a warning for each unknown name in `names` that closely matches a known variable."""
    candidates = sorted(EFFECTIVE_VARIABLES)
    return [
        f"{name} is not a variable of kubenodes.openstack, so it has no effect. Did you mean {matches[0]}?"
        for name in sorted(set(names) - KNOWN_VARIABLES)
        if not name.startswith(FOREIGN_PREFIXES)
        and (matches := difflib.get_close_matches(name.lower(), candidates, 1, 0.9))
    ]
