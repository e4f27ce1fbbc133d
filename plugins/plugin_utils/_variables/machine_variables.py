"""Evaluates the variables that can differ by machine, as Ansible would for a host that may not exist yet. Pure."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils._fields import Fields, is_blank
from .cluster_variables import SURVEY_PREFIX, is_answered
from .layers import DYNAMIC_REFERENCES, InventoryVariables, Layer, Level, find_layer, list_references
from .names import MACHINE_VARIABLES

HOST_NAME_VARIABLES = ("inventory_hostname", "inventory_hostname_short")


@dataclass(frozen=True)
class MachineVariables:
    """Each variable is in the level of the group or host whose value takes effect."""

    cluster: Fields
    role: Fields
    machine: Fields
    # Whether a template uses the host's name or groups, so that no other slot can share these values.
    depends_on_host: bool = False

    @property
    def merged(self) -> Fields:
        return self.machine.merge_defaults(self.role).merge_defaults(self.cluster)


@dataclass
class MachineEvaluator:
    cluster_variables: Fields
    inventory: InventoryVariables
    # Templating is slow, so values are cached by the identity of all that they refer to.
    _value_cache: dict[tuple[object, ...], tuple[Any, object]] = field(default_factory=dict)

    def evaluate_variables(
        self, role: str, groups: Collection[str], slot_name: str, errors: list[str]
    ) -> MachineVariables:
        """`groups` includes their ancestors. Contradictions and failed templates are added to `errors`."""
        inventory = self.inventory
        layers = inventory.list_layers(groups, slot_name)
        errors += [layer.load_error for layer in layers if layer.load_error]
        overlay = dict(inventory.merge_layers(layers))
        entries: dict[Level, dict[str, tuple[Any, str]]] = {level: {} for level in Level}
        entries[Level.CLUSTER] |= self.cluster_variables.entries
        depends_on_host = False
        for name, roles in MACHINE_VARIABLES.items():
            if role not in roles or not (name in overlay or name in inventory.task_variables):
                continue
            if is_answered(inventory.task_variables.get(SURVEY_PREFIX + name)):
                continue
            layer = find_layer(name, layers)
            errors += inventory.list_contradictions(name, layers)
            origin = layer.get_origin(name) if layer else name
            try:
                value, uses_host = self._render_variable(name, layer, overlay, groups, slot_name)
            except ValueError as error:
                errors.append(f"{origin}: {error}")
                value, uses_host = None, True
            depends_on_host |= uses_host
            entries[Level.CLUSTER].pop(name, None)
            if not is_blank(value):
                entries[layer.level if layer else Level.CLUSTER][name] = value, origin
        cluster, role_fields, machine = (replace(self.cluster_variables, entries=entries[level]) for level in Level)
        return MachineVariables(cluster, role_fields, machine, depends_on_host)

    def _render_variable(
        self, name: str, layer: Layer | None, overlay: dict[str, Any], groups: Collection[str], slot_name: str
    ) -> tuple[Any, bool]:
        """Return the value of `name`, and whether it can depend on the host's name or groups."""
        task_variables: Any = self.inventory.task_variables
        context = ChainMap(overlay, task_variables)
        references = list_references(context[name], context)
        is_dynamic = bool(references & DYNAMIC_REFERENCES)
        inputs = {word: value for word, value in overlay.items() if is_dynamic or word in references or word == name}
        # A template that only `all` defines keeps the task's host, so that an upgrade changes no user data.
        host_variables: Mapping[str, Any] = {}
        if references and (layer or references & overlay.keys()):
            host_variables = dict.fromkeys(HOST_NAME_VARIABLES, slot_name) | {"group_names": sorted(groups)}
        elif not inputs and name in self.cluster_variables:
            return self.cluster_variables.get_raw_value(name), False
        used = {word: value for word, value in host_variables.items() if is_dynamic or word in references}
        key = (name, repr(used), *((word, id(value)) for word, value in inputs.items()))
        if key not in self._value_cache:
            # The entry keeps `inputs` alive, because an object's ID can be reused after it is freed.
            value = self.inventory.render_value(context[name], context.new_child(dict(host_variables)))
            self._value_cache[key] = value, inputs
        return self._value_cache[key][0], bool(used)
