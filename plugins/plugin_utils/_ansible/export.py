"""Exports the inventory, extra variables, connection options and secrets of the running Ansible, for hooks."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ansible import context
from ansible.inventory.data import InventoryData
from ansible.inventory.host import Host

from ...module_utils._fields import Fields
from .._kubernetes.ansible_context import AnsibleContext, InventoryLayer, Json
from .compat import dump_variables
from .inventory import loaded_plugins
from .slot_hosts import UNBUILT_SLOTS_VARIABLE, get_slot_name, list_fixed_identities, read_slot_entries, read_slot_files
from .variables import evaluate_variables, read_command_line_variables
from .vars_files import HOST_VARS, VarsFiles

MASTER_GROUPS = ("all", "k8s_cluster", "kube_control_plane", "etcd")
OPTION_BY_DESTINATION = {
    "remote_user": "--user",
    "forks": "--forks",
    "ssh_common_args": "--ssh-common-args",
    "ssh_extra_args": "--ssh-extra-args",
    "become_method": "--become-method",
    "become_user": "--become-user",
}


def export_context(variable_manager: Any, files: VarsFiles, play_context: Any) -> AnsibleContext:
    inventory, loader = variable_manager._inventory, files.loader
    entries = read_slot_entries(inventory)
    unlinked_slots = {
        name for name in entries for layer in files.read_layers(HOST_VARS, name) if list_fixed_identities(layer.values)
    }

    def export_slot_variables(slot_name: str, variables: Json) -> Json:
        """Hooks get the slot's host_vars as files, so that what a vault protects is not written out."""
        if slot_name in unlinked_slots:
            return _export_variables(variables | read_slot_files(files, slot_name))
        file_names = {name for layer in files.read_layers(HOST_VARS, slot_name) for name in layer.values}
        return _export_variables(variables, file_names)

    def read_master_variables(names: Iterable[str]) -> Fields:
        master, groups = Host("master"), InventoryData()
        for name in MASTER_GROUPS:
            master.add_group(inventory.groups.get(name) or groups.groups[groups.add_group(name)])
        return evaluate_variables(loader, variable_manager.get_vars(host=master), names)

    host_variables = {str(name): export_slot_variables(get_slot_name(h), h.vars) for name, h in inventory.hosts.items()}
    return AnsibleContext(
        variable_directories=list(map(str, files.directories)),
        inventory=_export_layer(inventory, host_variables),
        slot_groups={name: entry.groups for name, entry in entries.items()},
        slot_variables={name: export_slot_variables(name, entry.variables) for name, entry in entries.items()},
        unlinked_slots=unlinked_slots,
        construct_layer=_construct_layer,
        read_master_variables=read_master_variables,
        arguments=_list_arguments(),
        secret_files=_list_secret_files(variable_manager, loader, play_context),
    )


def _export_variables(variables: Json, omitted_names: Collection[str] = ()) -> Json:
    return dict(
        json.loads(dump_variables({key: value for key, value in variables.items() if key not in omitted_names}))
    )


def _export_layer(inventory: Any, host_variables: dict[str, Json]) -> InventoryLayer:
    # The groups that stand for slots have names that Ansible warns about.
    slot_names = set(map(get_slot_name, inventory.hosts.values())).difference(inventory.hosts)
    groups = {str(name): group for name, group in inventory.groups.items() if name not in slot_names}
    return InventoryLayer(
        host_variables=host_variables,
        group_variables={
            name: _export_variables(_get_own_variables(group), [UNBUILT_SLOTS_VARIABLE])
            for name, group in groups.items()
        },
        group_hosts={name: [str(host.name) for host in group.hosts] for name, group in groups.items()},
        group_children={name: [str(child.name) for child in group.child_groups] for name, group in groups.items()},
    )


def _get_own_variables(group: Any) -> Json:
    """Ansible stores this one variable as an attribute."""
    return dict(group.vars) | ({"ansible_group_priority": group.priority} if group.priority != 1 else {})


def _construct_layer(hosts: Sequence[Json]) -> InventoryLayer:
    inventory = InventoryData()
    for plugin in loaded_plugins.values():
        plugin.construct_hosts(inventory, hosts)
    return _export_layer(inventory, {str(name): _export_variables(host.vars) for name, host in inventory.hosts.items()})


def _list_arguments() -> list[str]:
    values = {option: context.CLIARGS.get(destination) for destination, option in OPTION_BY_DESTINATION.items()}
    values["--private-key"] = read_command_line_variables().get("ansible_ssh_private_key_file")
    return [f"{option}={value}" for option, value in values.items() if value]


def _list_secret_files(variable_manager: Any, loader: Any, play_context: Any) -> list[tuple[str, bytes]]:
    """The secrets are passed by value, because they may have been typed at a prompt, as AWX does."""
    files = [("--extra-vars=@", dump_variables(variable_manager.extra_vars).encode())]
    files += [(f"--vault-id={label or 'default'}@", secret.bytes) for label, secret in loader._vault.secrets or ()]
    passwords = {"become": play_context.become_pass, "connection": play_context.password}
    return files + [(f"--{kind}-password-file=", str(text).encode()) for kind, text in passwords.items() if text]
