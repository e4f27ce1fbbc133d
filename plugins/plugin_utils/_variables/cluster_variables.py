"""Evaluates the variables of the cluster as a whole. Pure."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable
from typing import Any

from ...module_utils._fields import Fields, is_blank
from .layers import CLUSTER_GROUP, InventoryVariables, find_layer, list_references
from .names import KUBESPRAY_VARIABLES, MACHINE_VARIABLES, list_allowed_groups

# An AWX survey's answer for `openstack_x` arrives as `survey_openstack_x`, so that a blank one overrides nothing.
SURVEY_PREFIX = "survey_"


def is_answered(survey_value: Any) -> bool:
    return str(survey_value).strip() not in ("None", "", "[]")


def evaluate_cluster_variables(inventory: InventoryVariables, names: Iterable[str]) -> Fields:
    """Template the variables in `names`. Those that can differ by machine get the value of the group `all`."""
    task_variables, entries = inventory.task_variables, dict[str, tuple[Any, str]]()
    cluster_layers = inventory.list_layers(inventory.add_ancestors([CLUSTER_GROUP]))
    errors = [layer.load_error for layer in cluster_layers if layer.load_error]
    # kubespray's sample redefines cluster_name in k8s_cluster, which must not change a template in `all`.
    task_context = ChainMap(dict(task_variables), dict(inventory.merge_layers(cluster_layers)))
    for name in names:
        layers = inventory.list_layers(inventory.add_ancestors(list_allowed_groups(name)))
        if layer := find_layer(name, layers):
            context, origin = task_context.new_child(dict(inventory.merge_layers(layers))), layer.get_origin(name)
            errors += [] if name in KUBESPRAY_VARIABLES else inventory.list_contradictions(name, layers)
        else:
            context, origin = task_context, name
        sources = [(name, origin)] if layer or name in task_variables else []
        sources += [(SURVEY_PREFIX + name, name)] if SURVEY_PREFIX + name in task_variables else []
        for source, origin in sources:
            try:
                value = inventory.render_value(context[source], context)
            except ValueError as error:
                # Otherwise it is evaluated again for each machine, whose groups or host define what it lacks.
                if source not in MACHINE_VARIABLES or not inventory.defines_any(
                    list_references(context[name], context)
                ):
                    errors.append(f"{origin if source == name else source}: {error}")
                continue
            if source == name or is_answered(value):
                entries[name] = value, origin
    blank_keys = {name: origin for name, (value, origin) in entries.items() if is_blank(value)}
    return Fields({name: entry for name, entry in entries.items() if name not in blank_keys}, errors, "", blank_keys)
