"""Parses a pool once for each distinct set of groups and host variables that its machines have. Pure."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace

from ...module_utils._errors import raise_if_errors
from ...module_utils._fields import MAX_MACHINE_COUNT, Fields
from ...module_utils._inventory import build_group_name, list_pool_groups
from ...module_utils._machines import build_slot_name
from .layers import InventoryVariables
from .machine_variables import MachineEvaluator, MachineVariables
from .misplaced import check_group_variables, check_host_variables, check_zone_variables
from .names import MACHINE_VARIABLES
from .pools import Pool, PoolDefinition, build_pool, list_pool_definitions


@dataclass
class VariantParser:
    """Parses the variants of one pool."""

    definition: PoolDefinition
    evaluator: MachineEvaluator
    # Every group that a parsed slot can be in.
    groups: set[str] = field(default_factory=set)
    # By groups, and by slot name for a variant that no other slot can share.
    _cache: dict[tuple[frozenset[str], str], tuple[Pool, list[str]]] = field(default_factory=dict)
    # Most host_vars hold only kubespray's variables, so their slots get equal values.
    _pools_by_values: dict[str, tuple[Pool, list[str]]] = field(default_factory=dict)
    _zoneless_by_slot: dict[str, tuple[frozenset[str], Pool]] = field(default_factory=dict)

    def parse_slot(self, slot_name: str, errors: list[str]) -> list[Pool]:
        """Return the slot's variant for each zone that it can get."""
        zone_names = [zone.value for zone in self._parse_without_zone(slot_name)[1].zones]
        return [self._parse_in_zone(slot_name, zone_name, errors) for zone_name in zone_names or [""]]

    def select_variant(self, slot_name: str, zone_name: str | None) -> Pool:
        """It can raise only for a slot beyond the count, because `parse_slot` has reported the others' errors."""
        if zone_name is None:
            return self._parse_without_zone(slot_name)[1]
        errors: list[str] = []
        pool = self._parse_in_zone(slot_name, zone_name, errors)
        raise_if_errors(errors)
        return pool

    def _parse_in_zone(self, slot_name: str, zone_name: str, errors: list[str]) -> Pool:
        groups, pool = self._parse_without_zone(slot_name)
        if any(zone.value == zone_name for zone in pool.zones):
            groups |= self.evaluator.inventory.add_ancestors([build_group_name(f"zone_{zone_name}")])
        pool, pool_errors = self._parse_in_groups(groups, slot_name)
        errors += pool_errors
        return pool

    def _parse_without_zone(self, slot_name: str) -> tuple[frozenset[str], Pool]:
        if slot_name in self._zoneless_by_slot:
            return self._zoneless_by_slot[slot_name]
        inventory, definition = self.evaluator.inventory, self.definition
        pool_groups = list_pool_groups(definition.role, definition.group, definition.etcd, definition.floating)
        groups = inventory.add_ancestors([*pool_groups, *inventory.static_groups.get(slot_name, ())])
        further_groups = (self._parse_in_groups(groups, slot_name)[0].template.host or {}).get("groups", ())
        groups |= inventory.add_ancestors(map(build_group_name, further_groups))
        self._zoneless_by_slot[slot_name] = groups, self._parse_in_groups(groups, slot_name)[0]
        return self._zoneless_by_slot[slot_name]

    def _parse_in_groups(self, groups: frozenset[str], slot_name: str) -> tuple[Pool, list[str]]:
        self.groups |= groups
        # A group without variables changes nothing, unless a template reads group_names.
        shared_key = frozenset(groups & self.evaluator.inventory.group_layers.keys()), ""
        if slot_name in self.evaluator.inventory.host_layers:
            shared_key = shared_key[0], slot_name
        if cached := self._cache.get((groups, slot_name)) or self._cache.get(shared_key):
            return cached
        errors: list[str] = []
        variables = self.evaluator.evaluate_variables(self.definition.role, groups, slot_name, errors)
        levels = variables.cluster, variables.role, variables.machine
        values_key = repr([[level.entries.get(name) for name in MACHINE_VARIABLES] for level in levels])
        if values_key not in self._pools_by_values:
            pool_errors: list[str] = []
            pool = build_pool(self.definition, variables, pool_errors, self.select_variant)
            self._pools_by_values[values_key] = pool, pool_errors
        pool, pool_errors = self._pools_by_values[values_key]
        result = pool, errors + pool_errors
        self._cache[(groups, slot_name) if variables.depends_on_host else shared_key] = result
        return result


def parse_pools(cluster: str, variables: Fields, inventory: InventoryVariables) -> tuple[Pool, ...]:
    """Return the pools with the settings of the group `all`, and add all errors to those of `variables`."""
    evaluator, errors = MachineEvaluator(variables, inventory), variables.validation_errors
    definitions, no_variables = list_pool_definitions(variables), replace(variables, entries={})
    is_within_limit = sum(definition.count for definition in definitions) <= MAX_MACHINE_COUNT
    pools, roles_by_group = [], defaultdict(set)
    for definition in definitions:
        parser, slot_errors, variants = VariantParser(definition, evaluator), list[str](), dict[int, Pool]()
        for slot_name in _list_slot_names(cluster, definition, inventory) if is_within_limit else ():
            variants |= {id(variant): variant for variant in parser.parse_slot(slot_name, slot_errors)}
            errors += check_host_variables(inventory, slot_name, definition.role)
        pool_errors: list[str] = []
        common_variables = MachineVariables(variables, no_variables, no_variables)
        pool = build_pool(definition, common_variables, pool_errors, parser.select_variant)
        pools.append(replace(pool, variants=tuple(variants.values())))
        # Without machines, a group's template may lack the host variables that it refers to.
        errors += dict.fromkeys(slot_errors if definition.count else pool_errors)
        errors += check_zone_variables(inventory, pools[-1])
        undeclared_groups = () if definition.is_declared else [build_group_name(f"pool_{definition.group}")]
        for group in parser.groups.difference(undeclared_groups):
            roles_by_group[group].add(definition.role)
    errors += check_group_variables(inventory, roles_by_group) if is_within_limit else []
    return tuple(pools)


def _list_slot_names(cluster: str, definition: PoolDefinition, inventory: InventoryVariables) -> list[str]:
    """Return at least one slot. After a scale_down, a slot's number can be above the count."""
    if definition.key:
        return [build_slot_name(cluster, definition.group, definition.key)]
    prefix = build_slot_name(cluster, definition.group, "")
    named_slots = (name for name in (*inventory.host_layers, *inventory.static_groups) if name.startswith(prefix))
    counted_slots = (f"{prefix}{number}" for number in range(1, max(1, definition.count) + 1))
    return list(
        dict.fromkeys([*counted_slots, *(name for name in named_slots if name.removeprefix(prefix).isdecimal())])
    )
