"""Makes what the operator writes for a slot's name follow the machines that hold the slot."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._errors import raise_if_errors
from ...module_utils._inventory import GENERATED_VARIABLE, MACHINE_BOUND_VARIABLES
from .._variables.layers import list_references
from .vars_files import GROUP_VARS, HOST_VARS, VarsFiles, create_group

# An exported inventory, such as AWX stores, has no host for a slot without a machine. Its host_vars are in this one.
UNBUILT_SLOTS_VARIABLE = "openstack_unbuilt_slots"
IMPLICIT_GROUPS = ("all", "ungrouped")
# kubespray's and Ansible's variables that name or address one machine.
IDENTITY_VARIABLES = ("ansible_host", "ip", "ip6", "access_ip", "etcd_member_name", "kube_override_hostname")


@dataclass
class SlotEntry:
    """What the inventory's sources, apart from the cloud, say about a slot."""

    groups: list[str] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)
    source: str = "the inventory"


def get_slot_name(host: Any) -> str:
    """A host that does not come from the cloud has its own name."""
    description = host.vars.get("openstack")
    return str(description.get("slot_name", host.name) if isinstance(description, Mapping) else host.name)


def list_direct_groups(host: Any) -> list[str]:
    groups = (group for group in host.get_groups() if group.name not in IMPLICIT_GROUPS)
    return [str(group.name) for group in groups if host.name in group.host_names]


def read_slot_entries(inventory: Any) -> dict[str, SlotEntry]:
    unbuilt_slots = inventory.groups["all"].vars.get(UNBUILT_SLOTS_VARIABLE, {})
    entries = {str(name): SlotEntry(variables=dict(variables)) for name, variables in unbuilt_slots.items()}
    for host in inventory.hosts.values():
        entry, generated = entries.setdefault(get_slot_name(host), SlotEntry()), host.vars.get(GENERATED_VARIABLE, {})
        generated_values = generated.get("variables", {})
        entry.groups += [group for group in list_direct_groups(host) if group not in generated.get("groups", ())]
        entry.variables |= {
            name: value
            for name, value in host.vars.items()
            if name not in MACHINE_BOUND_VARIABLES
            and not (name in generated_values and generated_values[name] == value)
        }
        entry.source = str(host.vars.get("inventory_file") or entry.source)
    return entries


def list_fixed_identities(variables: Mapping[str, Any]) -> list[str]:
    """Return the names in `variables` whose value is right for only one machine. A template can suit each."""
    return [name for name in IDENTITY_VARIABLES if name in variables and not list_references(variables[name], {})]


def read_slot_files(files: VarsFiles, slot_name: str) -> dict[str, Any]:
    """Return the slot's host_vars for a machine of another name."""
    layers = files.read_layers(HOST_VARS, slot_name)
    raise_if_errors([layer.load_error for layer in layers if layer.load_error])
    variables = {name: value for layer in layers for name, value in layer.values.items()}
    return _omit_names(variables, list_fixed_identities(variables))


def take_static_entries(inventory: Any, slot_names: Iterable[str], host_names: Collection[str]) -> dict[str, SlotEntry]:
    """Return what earlier sources say about `slot_names`, and remove their hosts that are not among `host_names`."""
    entries = {}
    for name in filter(inventory.hosts.__contains__, slot_names):
        host = inventory.hosts[name]
        bound_names = [*MACHINE_BOUND_VARIABLES, *list_fixed_identities(host.vars)]
        entries[name] = SlotEntry(list_direct_groups(host), _omit_names(host.vars, bound_names))
        if name not in host_names:
            inventory.remove_host(host)
    return entries


def add_slot_group(inventory: Any, slot_name: str, host_name: str) -> None:
    """Make `slot_name` a group, so that it selects the host in --limit and in a play's hosts."""
    inventory.groups.setdefault(slot_name, create_group(slot_name))
    inventory.add_host(host_name, slot_name)


def add_unbuilt_entities(inventory: Any, files: VarsFiles, cluster: str) -> None:
    """Add what an export would lose: the group_vars of groups, and the host_vars of slots, that have no machine."""
    for name in filter(str.isidentifier, files.list_owners(GROUP_VARS)):
        inventory.add_group(name)
    known_names = {*inventory.hosts, *map(get_slot_name, inventory.hosts.values())}
    names = [
        name for name in files.list_owners(HOST_VARS) if name.startswith(f"{cluster}-") and name not in known_names
    ]
    # It is set even if empty, because AWX never removes a variable.
    inventory.set_variable("all", UNBUILT_SLOTS_VARIABLE, {name: read_slot_files(files, name) for name in names})


def _omit_names(variables: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in variables.items() if name not in names}
