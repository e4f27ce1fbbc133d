"""The classes that declare the inventory variables."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from ...module_utils._fields import MAX_MACHINE_COUNT, SECONDS_PER_DAY

COUNT_RANGE = (0, MAX_MACHINE_COUNT)
PORT_RANGE = (1, 65535)
TIMEOUT_RANGE = (1, SECONDS_PER_DAY)


class ValueType(StrEnum):
    """The types of docs/variables.md, which lists the input that each accepts."""

    TEXT = "text"
    NUMBER = "number"
    SIZE = "size"
    BOOLEAN = "boolean"
    LIST = "list"
    MAPPING = "mapping"
    POLICY = "policy"
    VOLUME = "volume"
    COMMAND = "command"
    LIST_OF_VOLUMES = "list of volumes"
    LIST_OF_RULES = "list of rules"
    TEXT_OR_MAPPING = "text or mapping"
    BOOLEAN_OR_TEXT = "boolean or text"
    BOOLEAN_OR_LIST = "boolean or list"
    MAPPING_OR_LIST = "mapping or list"
    NUMBER_OR_PERCENTAGE = "number or percentage"


@dataclass(frozen=True)
class Variable:
    """An inventory variable, or a key of one that is a mapping."""

    name: str
    type: ValueType
    description: str
    # Written as a user would write it. None means unset.
    default: str | int | bool | tuple[str, ...] | None = None
    # The inclusive minimum and maximum of a number.
    value_range: tuple[int, int] | None = None
    # The option of `CONNECTION` that the variable sets. `start_run` parses it, and checks its range.
    connection_option: str = ""
    # Whether kubespray's Terraform has a variable of this name.
    is_terraform: bool = False
    # Whether the value may contain a secret.
    is_sensitive: bool = False
    # If it can differ by machine, the roles of the machines that it applies to.
    machine_roles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Section:
    """One table of docs/variables.md."""

    title: str
    # The Ansible roles whose argument specs list `variables`.
    roles: tuple[str, ...]
    variables: tuple[Variable, ...]
    # The role's inventory group, in which the variables that cannot differ by machine may stand too.
    group: str = ""
