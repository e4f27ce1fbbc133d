"""What hooks inherit from the operator's own ansible-playbook run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._fields import Fields

Json = dict[str, Any]


@dataclass(frozen=True)
class InventoryLayer:
    """Inventory data that is not templated, with Ansible's JSON markers for unsafe and encrypted strings."""

    host_variables: Mapping[str, Json] = field(default_factory=dict)
    group_variables: Mapping[str, Json] = field(default_factory=dict)
    group_hosts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    group_children: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class AnsibleContext:
    # The directories that can have group_vars and host_vars, in ascending precedence.
    variable_directories: Sequence[str]
    inventory: InventoryLayer
    # By slot name, the groups and inline variables that the operator gives each machine in the slot.
    slot_groups: Mapping[str, Sequence[str]]
    slot_variables: Mapping[str, Json]
    # The slots whose host_vars have an address or name of their first machine. `slot_variables` has the rest.
    unlinked_slots: Collection[str]
    # Applies the inventory plugin's compose, groups and keyed_groups to the hosts of `build_inventory`.
    construct_layer: Callable[[Sequence[Json]], InventoryLayer]
    # Evaluates variables as a master would see them, also before one exists.
    read_master_variables: Callable[[Iterable[str]], Fields]
    # Options of ansible-playbook that hold no secret.
    arguments: Sequence[str]
    # The start of an option that ends in a path, and the content of that file.
    secret_files: Sequence[tuple[str, bytes]] = field(repr=False)

    @property
    def inventory_directory(self) -> str:
        """kubespray keeps its credentials there."""
        return next(iter(self.variable_directories), "")
