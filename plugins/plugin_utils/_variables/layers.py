"""The variables that stand in the inventory's groups and hosts, and their precedence. Pure."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

CLUSTER_GROUP = "k8s_cluster"
ROLE_GROUP_NAMES = ("kube_control_plane", "kube_node", "etcd", "bastion")
# A template that uses one of these can read any variable.
DYNAMIC_REFERENCES = frozenset(("lookup", "query", "q", "vars"))


class Level(IntEnum):
    """How specific a group or host is."""

    CLUSTER = 0
    ROLE = 1
    # A pool, a zone, a group of the operator's, or a host.
    MACHINE = 2


@dataclass(frozen=True, eq=False)
class Layer:
    """The variables, not templated, that one source has for one group or host."""

    owner: str
    is_host: bool
    # The precedence of the source: 0 for the inventory file, then each directory with group_vars and host_vars.
    source_index: int
    source: str
    values: Mapping[str, Any]
    # The file of each variable, if `source` is a directory.
    file_by_name: Mapping[str, str] = field(default_factory=dict)
    # Why `source` cannot be loaded. It matters only if the layer applies to a machine.
    load_error: str = ""

    @property
    def level(self) -> Level:
        if not self.is_host and self.owner == CLUSTER_GROUP:
            return Level.CLUSTER
        return Level.ROLE if not self.is_host and self.owner in ROLE_GROUP_NAMES else Level.MACHINE

    def get_origin(self, name: str) -> str:
        return f"{self.file_by_name.get(name, self.source)}: {name}"


@dataclass(frozen=True)
class GroupPosition:
    """The attributes by which Ansible orders groups."""

    depth: int = 1
    priority: int = 1
    ancestors: frozenset[str] = frozenset()


# Renders a value with the given variables. Raises ValueError, whose message does not quote the value.
Renderer = Callable[[Any, Mapping[str, Any]], Any]


@dataclass(frozen=True)
class InventoryVariables:
    """The layers have no variable that the play, a role or -e overrides."""

    # The task's own variables, not templated. They include those of the group `all`.
    task_variables: Mapping[str, Any] = field(default_factory=dict)
    render_value: Renderer = lambda value, _: value
    # Merges two sets of variables, according to Ansible's hash_behaviour.
    combine_variables: Callable[[Any, Any], Mapping[str, Any]] = lambda lower, higher: {**lower, **higher}
    group_layers: Mapping[str, Sequence[Layer]] = field(default_factory=dict)
    host_layers: Mapping[str, Sequence[Layer]] = field(default_factory=dict)
    group_positions: Mapping[str, GroupPosition] = field(default_factory=dict)
    # By slot name, the groups under which the operator lists it.
    static_groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The hosts that are no machine of the cluster, and their groups.
    foreign_hosts: Collection[str] = ()
    foreign_groups: Collection[str] = ()

    def get_position(self, group: str) -> GroupPosition:
        return self.group_positions.get(group) or GroupPosition()

    def defines_any(self, names: Set[str]) -> bool:
        """Whether any group or host sets one of `names`."""
        layer_lists = (*self.group_layers.values(), *self.host_layers.values())
        return any(not names.isdisjoint(layer.values) for layers in layer_lists for layer in layers)

    def add_ancestors(self, groups: Iterable[str]) -> frozenset[str]:
        return frozenset(name for group in groups for name in (group, *self.get_position(group).ancestors))

    def list_layers(self, groups: Iterable[str], host: str = "") -> list[Layer]:
        """Return the layers of `groups` and `host` in Ansible's order of ascending precedence."""

        def get_sort_key(layer: Layer) -> tuple[int, int, int, str]:
            position = self.get_position(layer.owner)
            return layer.source_index, position.depth, position.priority, layer.owner

        layers = sorted((layer for group in groups for layer in self.group_layers.get(group, ())), key=get_sort_key)
        return [*layers, *self.host_layers.get(host, ())]

    def merge_layers(self, layers: Iterable[Layer]) -> Mapping[str, Any]:
        """Return the variables that `layers` set."""
        merged: Mapping[str, Any] = {}
        for layer in layers:
            inherited = {name: self.task_variables[name] for name in layer.values if name in self.task_variables}
            merged = self.combine_variables({**inherited, **merged}, layer.values)
        return merged

    def list_contradictions(self, name: str, layers: Sequence[Layer]) -> list[str]:
        """Return an error for each group whose value of `name` Ansible overrides only by accident of order."""
        last_by_owner = {layer.owner: layer for layer in layers if name in layer.values}
        winner = find_layer(name, layers)
        if winner is None or winner.is_host:
            return []
        return [
            f"{layer.get_origin(name)} contradicts {winner.get_origin(name)}, and a machine is in both groups. Set it"
            " in one of them or in host_vars, or let one win as a child of the other or by ansible_group_priority."
            for layer in last_by_owner.values()
            if layer.values[name] != winner.values[name] and not self._is_intended_order(layer, winner)
        ]

    def _is_intended_order(self, lower: Layer, higher: Layer) -> bool:
        position = self.get_position(higher.owner)
        has_priority = position.priority > self.get_position(lower.owner).priority
        return has_priority or lower.owner in position.ancestors or higher.level > lower.level


NO_INVENTORY = InventoryVariables()


def find_layer(name: str, layers: Sequence[Layer]) -> Layer | None:
    """Return the layer whose value of `name` takes effect."""
    return next((layer for layer in reversed(layers) if name in layer.values), None)


def list_references(value: Any, variables: Mapping[str, Any]) -> set[str]:
    """Return each word in the templates of `value`, and in the templates of the `variables` with such a name."""
    words, pending = set[str](), [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += [*item, *item.values()]
        elif isinstance(item, list):
            pending += item
        elif isinstance(item, str) and ("{{" in item or "{%" in item):
            new_words = set(re.findall(r"[A-Za-z_]\w*", item)) - words
            words |= new_words
            pending += [variables[word] for word in new_words - DYNAMIC_REFERENCES if word in variables]
    return words
