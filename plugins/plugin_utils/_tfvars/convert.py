"""Convert the values of a tfvars file to the inventory variables that build the same cluster."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...module_utils._fields import Fields, is_blank
from .._variables.cluster import parse_cluster, validate_etcd_count
from .._variables.names import IGNORED_VARIABLES, KNOWN_VARIABLES
from .._variables.pools import COUNT_VARIABLES, MAP_VARIABLES
from .hcl import Tfvars, UnparsedValue
from .kubespray import DEFAULTS, EXPLICIT_DEFAULTS, FORK_VARIABLES, ROUTE_ATTRIBUTES
from .shapes import apply_shape, get_shape, list_leaves

GLUSTER_COUNT_VARIABLE = "number_of_gfs_nodes_no_floating_ip"
PLACEHOLDER = re.compile(r"<[^<>]+>")


@dataclass(frozen=True)
class Conversion:
    variables: dict[str, Any]
    # The names in `variables` whose value is kubespray's default, because the file omits them.
    defaulted: frozenset[str]
    notes: list[str]
    # One error per required value that could not be parsed. If there are any, `variables` is empty.
    validation_errors: list[str]


def convert_tfvars(tfvars: Tfvars) -> Conversion:
    notes = list(tfvars.notes)
    explicit_values = _select_supported_values(tfvars.values, notes)
    values = {name: DEFAULTS[name] for name in EXPLICIT_DEFAULTS} | explicit_values
    for variable, definition in MAP_VARIABLES.items():
        _drop_ignored_map(values, variable, definition.role, notes)
        _resolve_volume_type(values, variable, definition.role, notes)
    leaves = list(list_leaves(values, ""))
    placeholders = {path: leaf for path, leaf in leaves if isinstance(leaf, str) and PLACEHOLDER.search(leaf)}
    notes += [f"{path}: {text!r} is a placeholder. Fill it in." for path, text in placeholders.items()]
    if validation_errors := [
        f"{path} (line {leaf.line}) {leaf.reason}" for path, leaf in leaves if isinstance(leaf, UnparsedValue)
    ]:
        return Conversion({}, frozenset(), notes, validation_errors)
    notes += _list_review_notes(values, explicit_values)
    variables = _map_variable_names(values, notes)
    if not {"az_list", "az_list_node"} <= explicit_values.keys():
        variables["az_nova_optional"] = True
    notes += [
        f"provision will reject this: {error}"
        for error in _collect_validation_errors(variables)
        if error.partition(":")[0].removeprefix("openstack_") not in placeholders
    ]
    return Conversion(variables, frozenset(values.keys() - explicit_values.keys()), notes, [])


def _select_supported_values(values: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    explicit_values = {}
    for name, value in values.items():
        if name in FORK_VARIABLES:
            notes.append(f"{name}: kubespray has no such variable. It is taken as {FORK_VARIABLES[name]}.")
            explicit_values[FORK_VARIABLES[name]] = _rename_route_attributes(value)
        elif name not in DEFAULTS:
            notes.append(f"{name}: left out, as kubespray has no such variable. {_format_unknown_variable_hint(name)}")
        elif name in IGNORED_VARIABLES and (name != GLUSTER_COUNT_VARIABLE or value in (0, "0")):
            notes.append(f"{name}: left out, as it has no effect.")
        elif value is not None:
            explicit_values[name] = apply_shape(value, get_shape(name), name, notes)
    return explicit_values


def _rename_route_attributes(value: Any) -> Any:
    if isinstance(value, dict):
        return {ROUTE_ATTRIBUTES.get(key, key): item for key, item in value.items()}
    return list(map(_rename_route_attributes, value)) if isinstance(value, list) else value


def _format_unknown_variable_hint(name: str) -> str:
    if name in KNOWN_VARIABLES:
        return "kubenodes.openstack has a variable of this name: add it if it has the same meaning in your fork."
    close_matches = difflib.get_close_matches(name.lower(), DEFAULTS, 1, 0.9)
    return f"Did you mean {close_matches[0]}?" if close_matches else "Is it from a fork?"


def _list_nonzero_counts(values: dict[str, Any], role: str) -> list[str]:
    """Return the names of the count variables of `role` that are not 0."""
    return [name for name, entry in COUNT_VARIABLES.items() if entry.role == role and values[name] not in (0, "")]


def _drop_ignored_map(values: dict[str, Any], variable: str, role: str, notes: list[str]) -> None:
    """Remove the map `variable` if Terraform ignored it. Counts and maps are additive here, so it would add servers."""
    if values.get(variable) and (counts := _list_nonzero_counts(values, role)):
        del values[variable]
        count_names = ", ".join(counts)
        notes.append(
            f"{variable}: left out. Terraform ignored it, as these are not 0 (set or by default): {count_names}."
        )


def _resolve_volume_type(values: dict[str, Any], variable: str, role: str, notes: list[str]) -> None:
    """Set the volume type of `role` as Terraform sends it: only if the size is above 0, and "Default" literally."""
    type_variable, size_variable = f"{role}_volume_type", f"{role}_root_volume_size_in_gb"
    machines = values.get(variable)
    entries = [each for each in machines.values() if isinstance(each, dict)] if isinstance(machines, dict) else []
    volume_backed_entries = [entry for entry in entries if entry.get("root_volume_size_in_gb", values[size_variable])]
    entries_without_type = [entry for entry in volume_backed_entries if "volume_type" not in entry]
    if values.get(type_variable) and not values[size_variable] and not volume_backed_entries:
        notes.append(f"{type_variable}: has no effect while {size_variable} is 0, as in Terraform.")
    if type_variable not in values and (
        entries_without_type or (values[size_variable] and _list_nonzero_counts(values, role))
    ):
        values[type_variable] = DEFAULTS[type_variable]
        notes.append(
            f"{type_variable}: Terraform requested the type 'Default'. Remove it to use the cloud's default type."
        )
    if type_variable in values and any(entry.get("volume_type") == "" for entry in volume_backed_entries):
        # In Terraform an empty volume_type selects the cloud's default. Here it would inherit the role's type.
        role_volume_type = values.pop(type_variable)
        for entry in entries_without_type:
            entry["volume_type"] = role_volume_type


def _list_review_notes(values: dict[str, Any], explicit_values: dict[str, Any]) -> Iterator[str]:
    if "cluster_name" not in explicit_values:
        yield "cluster_name: not set, so the cluster has kubespray's default name, 'example'."
    counts = {name: values.get(name) for name in COUNT_VARIABLES}
    if defaulted := [name for name, n in counts.items() if name not in explicit_values and n]:
        total = sum(n for n in counts.values() if isinstance(n, int))
        total += sum(len(values[name]) for name in MAP_VARIABLES if isinstance(values.get(name), dict))
        names = ", ".join(defaulted)
        yield f"{names}: not set, so kubespray's default applies. The total number of machines is {total}."
    if not values.get("image") and not values.get("image_uuid"):
        yield "image: not set. New machines need one."
    if not str(values["public_key_path"]).startswith(("/", "~", "<")):
        yield "public_key_path: a relative path is now resolved against the working directory of ansible-playbook."
    if values.get("use_neutron") == 0:
        return
    if values.get("use_existing_network"):
        yield "use_existing_network: no network or router is created. Terraform created them, as use_neutron is not 0."
    elif not values.get("external_net") and not values.get("router_id"):
        yield "external_net: not set, so the router's gateway is on floatingip_pool."


def _map_variable_names(values: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    variables = {name: value for name, value in values.items() if not is_blank(value) and value != {}}
    name = variables.pop("cluster_name", "")
    if isinstance(name, str) and name != name.lower() and not PLACEHOLDER.search(name):
        notes.append(f"cluster_name: {name!r} becomes {name.lower()!r}, as kubespray needs lower-case host names.")
        name = name.lower()
    image_selection = {} if "image_uuid" in variables else {"image_newest": True}
    return {"openstack_cluster_name": name, **image_selection, **variables}


def _collect_validation_errors(variables: dict[str, Any]) -> list[str]:
    fields = Fields.from_mapping(variables, [])
    spec = parse_cluster(fields)
    return list(dict.fromkeys(fields.validation_errors + validate_etcd_count(spec)))
