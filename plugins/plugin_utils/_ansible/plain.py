"""Converts Ansible's string, number and container subclasses to built-in types."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def strip_ansible_types(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {strip_ansible_types(key): strip_ansible_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strip_ansible_types(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return "".join(iter(str(value)))
