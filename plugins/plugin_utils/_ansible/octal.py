"""Finds numbers with a leading zero in the YAML that Ansible has loaded. It reads 040 as 32, and keeps no trace."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

# Up to 07, the octal and the decimal reading agree.
OCTAL_NUMBER = re.compile(r"(?<![\w.:/-])0+[1-7][0-7]+(?![\w.:/-])")


def check_octal_numbers(loader: Any, keys: Collection[str]) -> list[str]:
    """Return an error for each such number in the value of one of `keys`."""
    errors = []
    for path in loader._FILE_CACHE:
        with suppress(OSError, yaml.YAMLError):
            text = Path(path).read_text(encoding="utf-8", errors="replace")
            if OCTAL_NUMBER.search(text):
                errors += [
                    f"{key}: YAML reads {node.value} as the octal number {int(node.value, 8)} (line"
                    f" {node.start_mark.line + 1} of {path}). Remove the leading zero, or put it in quotes."
                    for key, node in _find_octal_nodes(yaml.compose(text, yaml.SafeLoader), keys, "")
                ]
    return errors


def _find_octal_nodes(node: Any, keys: Collection[str], outer_key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            is_checked = isinstance(key.value, str) and key.value in keys
            yield from _find_octal_nodes(value, keys, key.value if is_checked else outer_key)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _find_octal_nodes(item, keys, outer_key)
    elif outer_key and node.tag.endswith(":int") and OCTAL_NUMBER.fullmatch(node.value):
        yield outer_key, node
