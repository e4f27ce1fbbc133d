"""Builds a hook's inventory: its hosts come from the cloud alone, and variables and groups also from the operator.

Pure. The operator's inventory can be outdated, as under AWX, where it still has deleted machines and moved addresses.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from ...module_utils._inventory import (
    MACHINE_BOUND_VARIABLES,
    NO_FLOATING_GROUP,
    SHARED_TEMPLATES,
    Access,
    build_inventory,
)
from .._inventory_update import SHARED_VARIABLE, is_reference
from .ansible_context import AnsibleContext, InventoryLayer, Json
from .hook_context import HookContext

ADDRESS_VARIABLES = MACHINE_BOUND_VARIABLES - {"etcd_member_name"}


def build_hook_inventory(
    context: HookContext, access: Access, ansible: AnsibleContext, values: Json, templates: Json
) -> Json:
    """Return a file for Ansible's `yaml` inventory plugin. `values` and `templates` are variables of `all`."""
    generated = build_inventory(context.view, list(context.hosts), access, {*context.unreachable, *context.dead})
    entries = [entry for entry in generated["hosts"] if entry["name"] not in context.hidden]
    shared = _mark_unsafe(generated["shared"] | values) | SHARED_TEMPLATES | templates
    operator, constructed = ansible.inventory, ansible.construct_layer(entries)
    slot_by_host = {host.name: host.slot_name for host in context.hosts}
    for entry in entries:
        entry["groups"] = [*entry["groups"], *ansible.slot_groups.get(slot_by_host[entry["name"]], ())]
    groups = _merge_groups(entries, operator, constructed)
    # add_host copies the shared variables to each host.
    outdated_names = ADDRESS_VARIABLES | shared.keys()
    hosts = {}
    for entry in entries:
        name = entry["name"]
        inline = ansible.slot_variables.get(slot_by_host[name], {}) | operator.host_variables.get(name, {})
        inline = {key: value for key, value in inline.items() if key not in outdated_names}
        composed = constructed.host_variables.get(name, {})
        hosts[name] = _mark_unsafe(entry["vars"]) | inline | composed | {"inventory_dir": ansible.inventory_directory}
    return {"all": {"vars": shared | _select_operator_variables(operator), "hosts": hosts, "children": groups}}


def _merge_groups(entries: list[Json], *layers: InventoryLayer) -> Json:
    names_by_group: dict[str, set[str]] = defaultdict(set)
    groups: dict[str, Json] = defaultdict(dict)
    for entry in entries:
        for group in entry["groups"]:
            names_by_group[group].add(entry["name"])
    for layer in layers:
        for group in layer.group_hosts.keys() - {"all", "ungrouped"}:
            names_by_group[group].update(() if group == NO_FLOATING_GROUP else layer.group_hosts[group])
            groups[group].setdefault("vars", {}).update(layer.group_variables[group])
            groups[group].setdefault("children", {}).update({child: {} for child in layer.group_children[group]})
    # The order matters: kubespray treats the first host of a group as established.
    return {
        group: groups[group] | {"hosts": {entry["name"]: {} for entry in entries if entry["name"] in names}}
        for group, names in sorted(names_by_group.items())
    }


def _select_operator_variables(operator: InventoryLayer) -> Json:
    """Return the inline variables of `all`, without those that the inventory plugin set there."""
    variables = dict(operator.group_variables.get("all", {}))
    generated = variables.pop(SHARED_VARIABLE, {})
    return {
        name: value
        for name, value in variables.items()
        if (name not in generated or generated[name] != value) and not is_reference(value)
    }


def _mark_unsafe(value: Any) -> Any:
    """Mark the strings in `value` as unsafe, so that Ansible does not template the cloud's metadata."""
    if isinstance(value, dict):
        return {key: _mark_unsafe(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_mark_unsafe(item) for item in value]
    return {"__ansible_unsafe": value} if isinstance(value, str) and "{" in value else value
