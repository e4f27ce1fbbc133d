"""Resolves --limit to slots."""

from __future__ import annotations

from typing import Any

from .._lifecycle.limit import Limit
from .slot_hosts import get_slot_name


def read_limit(inventory: Any, text: str) -> Limit:
    if not text:
        return Limit()
    hosts = inventory.get_hosts("all", ignore_restrictions=True)
    patterns = [str(pattern) for pattern in inventory._subset if pattern]
    return Limit(
        text=text,
        slot_names=frozenset(map(get_slot_name, hosts)),
        unmatched_patterns=tuple(
            pattern
            for pattern in patterns
            if not inventory._match_one_pattern(pattern) and pattern.lstrip("!&") not in inventory.groups
        ),
        known_slot_names=frozenset(map(get_slot_name, inventory.hosts.values())),
    )
