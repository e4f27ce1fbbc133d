"""Finds variables that stand in a group or host where they cannot take effect. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ...module_utils._inventory import BASTION
from ...module_utils._machines import build_slot_name
from .layers import CLUSTER_GROUP, ROLE_GROUP_NAMES, InventoryVariables, Layer
from .names import EFFECTIVE_VARIABLES, MACHINE_VARIABLES, list_allowed_groups
from .pools import Pool

# Other names, such as `image`, are too common to be taken for ours outside the cluster's groups.
DISTINCTIVE_PREFIXES = (
    *("openstack_", "k8s_", "number_of_", "flavor_", "az_"),
    *("master_", "node_", "worker_", "etcd_", "bastion_"),
)
# These decide which groups a machine is in, so they cannot depend on those groups.
ZONE_VARIABLES = ("az_list", "az_list_node", "az_nova_optional")
GROUP_VARIABLES = ("supplementary_master_groups", "supplementary_node_groups")


def check_group_variables(inventory: InventoryVariables, roles_by_group: Mapping[str, Collection[str]]) -> list[str]:
    """`roles_by_group` has the roles of the machines that can be in each group."""
    errors = []
    for group, layers in inventory.group_layers.items():
        is_own = group in roles_by_group or group.startswith(("pool_", "zone_"))
        for layer, name in _list_own_variables(layers):
            if is_own or (group not in inventory.foreign_groups and name.startswith(DISTINCTIVE_PREFIXES)):
                reason = _explain_group_error(inventory, group, name, roles_by_group.get(group, ()))
                errors += [f"{layer.get_origin(name)}: {reason}"] if reason else []
    return errors


def _explain_group_error(inventory: InventoryVariables, group: str, name: str, roles: Collection[str]) -> str:
    if name not in MACHINE_VARIABLES:
        return "" if group in inventory.add_ancestors(list_allowed_groups(name)) else _explain_cluster_variable(name)
    if not roles:
        return f"the variables put no machine in the group {group}. Correct the group's name, or remove the variable."
    if not set(roles) & set(MACHINE_VARIABLES[name]):
        return f"{_describe_roles(name)}, and the group {group} has none."
    if name in ZONE_VARIABLES and group.startswith("zone_"):
        return "it chooses the zone, so it cannot stand in a zone's group."
    if name in GROUP_VARIABLES and not (group in (CLUSTER_GROUP, *ROLE_GROUP_NAMES) or group.startswith("pool_")):
        return "it chooses groups. Move it to the group of the role or the pool, or to host_vars."
    return ""


def check_host_variables(inventory: InventoryVariables, slot_name: str, role: str) -> list[str]:
    errors = []
    for layer, name in _list_own_variables(inventory.host_layers.get(slot_name, ())):
        if name not in MACHINE_VARIABLES:
            errors.append(f"{layer.get_origin(name)}: {_explain_cluster_variable(name)}")
        elif role not in MACHINE_VARIABLES[name]:
            errors.append(f"{layer.get_origin(name)}: {_describe_roles(name)}, and {slot_name} has the role {role}.")
    return errors


def check_zone_variables(inventory: InventoryVariables, pool: Pool) -> list[str]:
    """A machine needs its settings before Nova's scheduler has chosen its zone. A bastion takes none from a zone."""
    if not pool.count or pool.role == BASTION or all(variant.zones for variant in pool.variants):
        return []
    layers = [layer for group, each in inventory.group_layers.items() if group.startswith("zone_") for layer in each]
    return [
        f"{layer.get_origin(name)}: the scheduler chooses the zone of the machines of {pool.origin}, so it cannot apply"
        " to them. Set az_list, or the pool's zones."
        for layer, name in _list_own_variables(layers)
        if pool.role in MACHINE_VARIABLES.get(name, ())
    ]


def list_configured_hosts(cluster: str, pools: Sequence[Pool], inventory: InventoryVariables) -> dict[str, str]:
    """Return the origin of one of the collection's variables for each host that is meant to be a slot."""
    prefixes = tuple(build_slot_name(cluster, pool.group, "") for pool in pools)
    return {
        host: layer.get_origin(name)
        for host, layers in inventory.host_layers.items()
        for layer, name in _list_own_variables(layers)
        if host.startswith((f"{cluster}-k8s-", *prefixes))
        or (host not in inventory.foreign_hosts and name.startswith(DISTINCTIVE_PREFIXES))
    }


def _list_own_variables(layers: Iterable[Layer]) -> Iterator[tuple[Layer, str]]:
    return ((layer, name) for layer in layers for name in layer.values if name in EFFECTIVE_VARIABLES)


def _explain_cluster_variable(name: str) -> str:
    return f"it cannot differ by machine. Move it to the group {' or '.join(('all', *list_allowed_groups(name)))}."


def _describe_roles(name: str) -> str:
    return f"it applies to machines with the role {' or '.join(MACHINE_VARIABLES[name])}"
