"""The base class of the inventory plugin, which wraps the private methods of Ansible's mixins."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from typing import Any

from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ...module_utils._inventory import GENERATED_VARIABLE
from .compat import mark_unsafe
from .slot_hosts import SlotEntry, add_slot_group, list_direct_groups

# By path, the sources that this Ansible process has read. Forked task workers inherit them.
loaded_plugins: dict[str, CachedInventoryPlugin] = {}


class CachedInventoryPlugin(BaseInventoryPlugin, Constructable, Cacheable):  # type: ignore[misc]
    def read_config(self, path: str) -> None:
        self._read_config_data(path)
        # Ansible can reuse one plugin object for several sources.
        loaded_plugins[path] = copy.copy(self)
        loaded_plugins[path]._options = dict(self._options)

    def read_through_cache(self, key: str, use_cached: bool, read_data: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """Return the result of `read_data`. With the option `cache` it is stored, and reused if `use_cached`."""
        if not self.get_option("cache"):
            return read_data()
        if use_cached and (stored := self._cache.get(key)):
            return dict(stored)
        self._cache[key] = data = read_data()
        return data

    def add_machine(self, entry: dict[str, Any], slot: SlotEntry, slot_name: str, needs_slot_group: bool) -> None:
        """Add a host of `build_inventory`, and record which of its groups and variables are not the operator's."""
        inventory, name, variables = self.inventory, entry["name"], mark_unsafe(dict(entry["vars"]))
        generated = variables.pop(GENERATED_VARIABLE, {"variables": {}})
        inventory.add_host(name)
        for group in slot.groups:
            inventory.add_host(name, group)
        host = inventory.hosts[name]
        static_groups = list_direct_groups(host)
        for group in entry["groups"]:
            inventory.add_host(name, inventory.add_group(group))
        if needs_slot_group:
            add_slot_group(inventory, slot_name, name)
        for key, value in (slot.variables | variables).items():
            inventory.set_variable(name, key, value)
        self.apply_constructed_options(name, variables)
        composed = {key: host.vars[key] for key in self.get_option("compose") or () if key in host.vars}
        groups = [group for group in list_direct_groups(host) if group not in static_groups]
        inventory.set_variable(
            name, GENERATED_VARIABLE, {"groups": groups, "variables": generated["variables"] | composed}
        )

    def apply_constructed_options(self, host_name: str, variables: dict[str, Any]) -> None:
        """Apply the options compose, groups and keyed_groups to a host."""
        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, host_name, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), variables, host_name, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, host_name, strict)

    def construct_hosts(self, inventory: Any, hosts: Iterable[dict[str, Any]]) -> None:
        """Add `hosts` to another `inventory`, with only the variables and groups of the constructed options."""
        self.inventory = inventory
        for host in hosts:
            inventory.add_host(host["name"])
            self.apply_constructed_options(host["name"], mark_unsafe(host["vars"]))
