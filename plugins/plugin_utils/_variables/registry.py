"""All declared variables, and the functions that read one with its declared default and range."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ...module_utils._fields import Fields, parse_bool, parse_int, parse_list, parse_text
from .declarations import general, ignored, lifecycle, machines, network

T = TypeVar("T")

# In the order of docs/variables.md.
SECTIONS = (
    general.CLUSTER,
    general.KEYPAIR,
    machines.ALL_MACHINES,
    machines.MASTERS,
    machines.ETCD_HOSTS,
    machines.WORKERS,
    machines.BASTIONS,
    machines.CONTROL_PLANE_SERVER_GROUPS,
    machines.WORKER_SERVER_GROUPS,
    network.NETWORK,
    network.PORTS,
    network.FIREWALL,
    network.MASTER_FIREWALL,
    network.WORKER_FIREWALL,
    network.BASTION_FIREWALL,
    network.LOAD_BALANCER,
    general.INVENTORY,
    lifecycle.DAY_TWO,
    ignored.IGNORED,
)
VARIABLES = {variable.name: variable for section in SECTIONS for variable in section.variables}


def read_variable(variables: Fields, name: str, convert: Callable[[Any], T]) -> T:
    """Convert the value of `name`, or its declared default if it is unset or invalid. `name` must have a default.

    Defaults are never merged into `variables`, so `name in variables` is true only if the user set it.
    """
    return variables.read_value(name, convert, convert(VARIABLES[name].default))


def read_text(variables: Fields, name: str) -> str:
    return read_variable(variables, name, parse_text)


def read_bool(variables: Fields, name: str) -> bool:
    return read_variable(variables, name, parse_bool)


def read_int(variables: Fields, name: str) -> int:
    value_range = VARIABLES[name].value_range
    if value_range is None:
        raise TypeError(f"{name} is declared without a value_range.")
    return read_variable(variables, name, lambda value: parse_int(value, *value_range))


def read_list(variables: Fields, name: str, convert_item: Callable[[Any], T]) -> tuple[T, ...]:
    return read_variable(variables, name, lambda value: tuple(map(convert_item, parse_list(value))))
