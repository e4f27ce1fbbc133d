"""Explains the arguments that a module does not accept. No message contains a value, which may be a secret."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from ..module_utils._fields import Fields, is_blank
from ..module_utils._options import Options
from ._option_hints import CONNECTION_HINTS, VOLUME_NAME_HINTS, Hints


def list_option_errors(arguments: Mapping[str, Any], options: Options, hints: Hints) -> list[str]:
    """Return an error for each unknown option in `arguments`, and in the items of its batch."""
    hints_by_name = {name: hint for names, hint in {**CONNECTION_HINTS, **hints}.items() for name in names}
    errors: list[str] = []
    _check_options(Fields.from_mapping(arguments, errors), options, (), hints_by_name)
    for name, option in options.items():
        items = arguments.get(name)
        for index, item in enumerate(items if "options" in option and isinstance(items, list) else ()):
            if isinstance(item, Mapping):
                fields = Fields.from_mapping(item, errors, f"{name}[{index}]")
                _check_options(fields, option["options"], options, hints_by_name)
    return errors


def _check_options(fields: Fields, options: Options, task_options: Collection[str], hints: Mapping[str, str]) -> None:
    explained = [name for name in (*fields.entries, *fields.blank_keys) if name in hints or name in task_options]
    for name in explained:
        if name in hints:
            fields.add_error(name, f"this option of openstack.cloud does not exist here. {hints[name]}")
        elif name not in options:
            fields.add_error(name, "applies to the whole batch. Set it at the top level of the task.")
    fields.omit_keys(*explained).reject_unknown_keys(options)
    for name, hint in VOLUME_NAME_HINTS.items():
        value = fields.get_raw_value(name) if name in options else None
        if any(map(_is_plain_name, value if isinstance(value, list) else [value])):
            fields.add_error(name, f"expected a mapping for each volume, got a string. {hint}")


def _is_plain_name(value: Any) -> bool:
    """Ansible converts a string of JSON or of key=value pairs to a mapping."""
    return isinstance(value, str) and not is_blank(value) and not re.search(r"[={]", value)
