"""Collects the collection's variables from the task and from all groups and hosts of the inventory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.inventory.host import Host
from ansible.template import Templar
from ansible.utils.vars import combine_vars

from ...module_utils._fields import Fields
from .._variables.access import ACCESS_NAMES
from .._variables.cluster_variables import SURVEY_PREFIX, evaluate_cluster_variables
from .._variables.layers import CLUSTER_GROUP, ROLE_GROUP_NAMES, GroupPosition, InventoryVariables, Layer, Renderer
from .._variables.names import KNOWN_VARIABLES, KUBESPRAY_VARIABLES, find_misspelled_variables
from .octal import check_octal_numbers
from .plain import strip_ansible_types
from .slot_hosts import IMPLICIT_GROUPS, read_slot_entries
from .vars_files import GROUP_VARS, HOST_VARS, VarsFiles

KUBESPRAY_GROUPS = (CLUSTER_GROUP, *ROLE_GROUP_NAMES)
CLUSTER_NAME_VARIABLE = "openstack_cluster_name"
# The names of the task variables that a calling action has set, which outrank the inventory.
OVERRIDES_VARIABLE = "kubenodes_overridden_variables"
PROBE_VALUE = "kubenodes-precedence-probe"
LayersByOwner = Mapping[str, Sequence[Layer]]


def read_command_line_variables() -> dict[str, str]:
    """Return --private-key as a variable, because the connection to the jump host needs it too."""
    key_file = context.CLIARGS.get("private_key_file")
    return {"ansible_ssh_private_key_file": str(Path(key_file).expanduser().absolute())} if key_file else {}


def is_inventory_export() -> bool:
    """Whether this process is `ansible-inventory --export`, as AWX runs it."""
    return bool(context.CLIARGS.get("export"))


def override_variables(task_vars: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Return `task_vars` with `overrides`, which also outrank the variables of every group and host."""
    return task_vars | overrides | {OVERRIDES_VARIABLE: list(map(strip_ansible_types, overrides))}


def create_renderer(loader: Any) -> Renderer:
    templar = Templar(loader)

    def render_value(value: Any, variables: Mapping[str, Any]) -> Any:
        templar.available_variables = variables
        try:
            return strip_ansible_types(templar.template(value))
        except AnsibleError as error:
            # Ansible's message may quote the template, and so a secret.
            reason = "uses an undefined variable" if "undefined" in str(error) else "is a template that fails to render"
            raise ValueError(f"its value {reason}. Print it with ansible.builtin.debug for details.") from None

    return render_value


def evaluate_variables(loader: Any, variables: Mapping[str, Any], names: Iterable[str]) -> Fields:
    """Template the variables in `names`, without regard to any group or host."""
    return evaluate_cluster_variables(InventoryVariables(variables, create_renderer(loader)), names)


def read_group_layers(inventory: Any, files: VarsFiles, names: Iterable[str]) -> LayersByOwner:
    layers_by_group = {}
    for name in names:
        inline = inventory.groups[name].vars if name in inventory.groups else {}
        layers = [Layer(name, False, 0, f"the inventory's group {name}", inline)] if inline else []
        if layers := layers + files.read_layers(GROUP_VARS, name):
            layers_by_group[name] = layers
    return layers_by_group


def read_source_variables(inventory: Any, loader: Any, path: str, names: Iterable[str]) -> Fields:
    """Return the cluster's variables for the inventory source `path`: those beside it, and of earlier sources."""
    layers = read_group_layers(inventory, VarsFiles(loader, [Path(path).absolute().parent]), ["all", CLUSTER_GROUP])
    sources = InventoryVariables(read_command_line_variables(), create_renderer(loader), combine_vars)
    shared = {**sources.task_variables, **sources.merge_layers(layers.get("all", ()))}
    variables = evaluate_cluster_variables(replace(sources, task_variables=shared, group_layers=layers), names)
    variables.validation_errors.extend(layer.load_error for layer in layers.get("all", ()) if layer.load_error)
    return variables


@dataclass(frozen=True)
class VariableCollector:
    inventory: Any
    files: VarsFiles
    task_variables: Mapping[str, Any]
    # Returns the variables that the task would have on a host.
    get_task_variables: Callable[[Any], Mapping[str, Any]]

    def collect_variables(self) -> tuple[Fields, InventoryVariables, list[str]]:
        """Return the cluster's variables, the sources of each machine's, and warnings about misspelled names."""
        task_variables = {**read_command_line_variables(), **self.task_variables}
        sources = InventoryVariables(task_variables, create_renderer(self.files.loader), combine_vars)
        sources = self._add_hosts(self._add_groups(sources))
        variables = evaluate_cluster_variables(
            sources, sorted(KNOWN_VARIABLES.union(KUBESPRAY_VARIABLES, ACCESS_NAMES))
        )
        own_groups = sources.group_layers.keys() - sources.foreign_groups
        own_layers = [*map(sources.group_layers.__getitem__, own_groups), *sources.host_layers.values()]
        names = {*task_variables, *(name for layers in own_layers for layer in layers for name in layer.values)}
        variables.validation_errors.extend(check_octal_numbers(self.files.loader, KNOWN_VARIABLES & names))
        warnings = find_misspelled_variables(name for name in names if not name.startswith(SURVEY_PREFIX))
        return variables, sources, warnings

    def _add_groups(self, sources: InventoryVariables) -> InventoryVariables:
        groups = {str(name): group for name, group in self.inventory.groups.items() if name not in IMPLICIT_GROUPS}
        names = {*groups, *self.files.list_owners(GROUP_VARS)}.difference(IMPLICIT_GROUPS)
        positions = {
            name: GroupPosition(
                group.depth, group.priority, frozenset(str(each.name) for each in group.get_ancestors()) - {"all"}
            )
            for name, group in groups.items()
        }
        layers = self._omit_overridden(read_group_layers(self.inventory, self.files, sorted(names)))
        return replace(sources, group_layers=layers, group_positions=positions)

    def _add_hosts(self, sources: InventoryVariables) -> InventoryVariables:
        prefix = evaluate_cluster_variables(sources, [CLUSTER_NAME_VARIABLE]).get_text(CLUSTER_NAME_VARIABLE) + "-"
        entries = read_slot_entries(self.inventory)
        layers_by_host = {}
        for name in sorted({*entries, *self.files.list_owners(HOST_VARS)}):
            if name.startswith(prefix):
                entry = entries.get(name)
                inline = [Layer(name, True, 0, f"{entry.source}, host {name}", entry.variables)] if entry else []
                layers_by_host[name] = inline + self.files.read_layers(HOST_VARS, name)
        foreign_hosts = [host for host in self.inventory.hosts.values() if "openstack" not in host.vars]
        return replace(
            sources,
            host_layers=self._omit_overridden(layers_by_host),
            static_groups={name: entry.groups for name, entry in entries.items() if entry.groups},
            foreign_hosts={str(host.name) for host in foreign_hosts},
            foreign_groups={str(group.name) for host in foreign_hosts for group in host.get_groups()},
        )

    def _omit_overridden(self, layers_by_owner: LayersByOwner) -> LayersByOwner:
        """Omit the variables that the task gets from above the inventory's precedence, and the layers left empty."""
        names = {name for layers in layers_by_owner.values() for layer in layers for name in layer.values}
        overridden_names = set(self.task_variables.get(OVERRIDES_VARIABLE, ()))
        if names := names.intersection(self.task_variables) - overridden_names:
            # A host of the same name gets the same facts, and its own variables show which sources outrank them.
            probe = Host(str(self.task_variables["inventory_hostname"]))
            probe.vars = dict.fromkeys(names, PROBE_VALUE)
            probed = self.get_task_variables(probe)
            overridden_names |= {name for name in names if probed[name] != PROBE_VALUE}
        remaining = {
            owner: [
                replace(
                    layer, values={name: each for name, each in layer.values.items() if name not in overridden_names}
                )
                for layer in layers
                if layer.load_error or layer.values.keys() - overridden_names
            ]
            for owner, layers in layers_by_owner.items()
        }
        return {owner: layers for owner, layers in remaining.items() if layers}
