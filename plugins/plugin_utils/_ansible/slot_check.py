"""Finds what the operator has written for a machine, and its replacement would not get."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.inventory.manager import InventoryManager

from .._variables.names import KNOWN_VARIABLES
from .inventory import loaded_plugins
from .slot_hosts import list_fixed_identities
from .vars_files import HOST_VARS, VarsFiles, create_group, list_source_directories

NO_PLUGIN_HINT = "Add the inventory plugin: a file kubenodes.yml with `plugin: kubenodes.openstack.kubespray`."


def check_slot_identities(inventory: Any, files: VarsFiles, slot_by_machine: Mapping[str, str]) -> list[str]:
    """`slot_by_machine` has the machines that a roll replaces."""
    errors, late_sources = [], _find_late_sources(inventory, files.loader)
    source_count = len(list_source_directories(inventory._sources))
    for machine, slot in slot_by_machine.items():
        host = inventory.hosts.get(machine) or inventory.hosts.get(slot)
        source = str(host.vars.get("inventory_file") or "") if host else ""
        # An inventory that AWX stored came from the plugin too.
        has_plugin = bool(loaded_plugins) or bool(source and "openstack" in host.vars)
        is_static = bool(source) and source not in loaded_plugins
        reasons = [
            f"{late_sources[name]} lists {name}, and Ansible reads it after the inventory plugin. Rename that file so"
            " that it sorts before kubenodes.yml, or pass it first."
            for name in late_sources.keys() & {machine, slot}
        ]
        if source and not has_plugin:
            reasons.append(
                f"{source} lists {host.name}, which would stay as a host without a machine. {NO_PLUGIN_HINT}"
            )
        if machine != slot:
            own_sources = [layer.source for layer in files.read_layers(HOST_VARS, machine)]
            own_sources += [source] if loaded_plugins and machine in inventory.hosts and is_static else []
            reasons += [f"{each} uses the machine's name. Use that of its slot, {slot}." for each in own_sources]
        if host and "kube_override_hostname" in list_fixed_identities(host.vars):
            reasons.append(f"{source} sets kube_override_hostname, which is right for only one machine. Remove it.")
        for layer in files.read_layers(HOST_VARS, slot):
            reasons += [
                f"{layer.get_origin(name)} is right for only one machine. Remove it, or use a template."
                for name in list_fixed_identities(layer.values)
            ]
            if layer.values.keys() - KNOWN_VARIABLES and not has_plugin:
                reasons.append(f"only the inventory plugin can pass {layer.source} on. {NO_PLUGIN_HINT}")
            elif layer.values.keys() - KNOWN_VARIABLES and layer.source_index > source_count:
                reasons.append(f"the inventory plugin cannot read {layer.source}. Move it next to the inventory.")
        errors += [f"The replacement of {machine} gets another name, and {reason}" for reason in reasons]
    return errors


def _find_late_sources(inventory: Any, loader: Any) -> dict[str, str]:
    """Return, by host name, a source that lists the host after the plugin has run. Ansible keeps no such record."""
    sources = [str(source) for source in inventory._inventory.processed_sources if source]
    plugin_index = next((index for index, source in enumerate(sources) if source in loaded_plugins), len(sources))
    source_by_host: dict[str, str] = {}
    for source in dict.fromkeys(sources[plugin_index:]):
        if source not in loaded_plugins and not Path(source).is_dir():
            scratch = InventoryManager(loader, parse=False)
            for name in inventory.groups:
                scratch.groups.setdefault(name, create_group(name))
            scratch.parse_source(source, cache=True)
            source_by_host |= dict.fromkeys(map(str, scratch.hosts), source)
    return source_by_host
