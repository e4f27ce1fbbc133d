"""Coerce each value to its Terraform type, and drop the attributes that Terraform drops."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._variables.pools import MAP_KEYS, MAP_VARIABLES, PARTITION_KEYS
from .._variables.rules import RULE_KEYS
from .kubespray import DEFAULTS


@dataclass(frozen=True)
class MapOf:
    entry: Any


# A shape is a type, a list of one shape, a MapOf, or a dict with the shape of each attribute.
ATTRIBUTE_SHAPES: dict[str, Any] = {
    "floating_ip": bool,
    "etcd": bool,
    "root_volume_size_in_gb": int,
    "port_range_min": int,
    "port_range_max": int,
    "additional_server_groups": [str],
    "cloudinit": {"extra_partitions": [dict.fromkeys(PARTITION_KEYS, str)], "netplan_critical_dhcp_interface": str},
}


def get_shape(name: str) -> Any:
    if name in MAP_VARIABLES:
        return MapOf({key: ATTRIBUTE_SHAPES.get(key, str) for key in MAP_KEYS[MAP_VARIABLES[name].role]})
    if name == "additional_server_groups":
        return MapOf({"policy": str})
    if "_allowed_ports" in name:
        return [{key: ATTRIBUTE_SHAPES.get(key, str) for key in RULE_KEYS}]
    default = DEFAULTS[name]
    if isinstance(default, list):
        return [str]
    return str if default is None else type(default)


def apply_shape(value: Any, shape: Any, path: str, notes: list[str]) -> Any:
    """Coerce `value` to `shape`. Return a mismatched value unchanged, so that the variable parser reports it."""
    if isinstance(value, list) and isinstance(shape, list):
        return [apply_shape(item, shape[0], f"{path}[{index}]", notes) for index, item in enumerate(value)]
    if isinstance(value, dict) and isinstance(shape, MapOf):
        return {key: apply_shape(item, shape.entry, f"{path}.{key}", notes) for key, item in value.items()}
    if isinstance(value, dict) and isinstance(shape, dict):
        notes += [f"{path}.{key}: left out, as kubespray has no such attribute." for key in value if key not in shape]
        known_attributes = {key: item for key, item in value.items() if key in shape and item is not None}
        return {key: apply_shape(item, shape[key], f"{path}.{key}", notes) for key, item in known_attributes.items()}
    if shape is str and isinstance(value, int):
        return str(value).lower()
    if shape is int and isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,18}\s*", value):
        return int(value)
    if shape is bool and value in ("true", "false"):
        return value == "true"
    return value


def list_leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yield the path and value of each scalar nested in `value`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from list_leaves(item, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from list_leaves(item, f"{path}[{index}]")
    else:
        yield path, value
