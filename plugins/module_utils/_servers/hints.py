"""Parses scheduler hints, and checks those that Nova's API validates."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from .._cloud.catalog import UUID
from .._fields import Fields, parse_address, parse_list, parse_text
from .._marks import compute_digest

Hints = Mapping[str, str | list[str]]
SERVER_LIST_HINTS = ("same_host", "different_host")


def parse_hints(fields: Fields) -> Hints | None:
    if "scheduler_hints" not in fields:
        return None
    section = fields.get_section("scheduler_hints")
    if "group" in section:
        section.add_error("group", "use server_group, which also takes a name.")
    parsers = dict.fromkeys(SERVER_LIST_HINTS, _parse_server_ids)
    parsers |= {"build_near_host_ip": parse_address, "cidr": _parse_prefix_length, "query": _parse_query}
    return {key: section.read_value(key, parsers.get(key, _parse_value), "") for key in section.entries}


def compute_hints_digest(hints: Hints | None) -> str:
    return compute_digest(json.dumps(hints, sort_keys=True), 12) if hints else ""


def _parse_server_ids(value: Any) -> str | list[str]:
    server_ids = sorted(map(parse_text, parse_list(value)))
    if invalid_ids := [each for each in server_ids if not UUID.fullmatch(each)]:
        raise ValueError(f"{invalid_ids[0]!r} is not the ID of a server.")
    return server_ids


def _parse_prefix_length(value: Any) -> str:
    if not re.fullmatch(r"/[0-9a-f.:]+", text := parse_text(value)):
        raise ValueError(f"{text!r} is not a prefix length such as /24.")
    return text


def _parse_query(value: Any) -> str:
    return json.dumps(value) if isinstance(value, list) else parse_text(value)


def _parse_value(value: Any) -> str | list[str]:
    if isinstance(value, bool):
        return str(value).lower()
    return list(map(parse_text, value)) if isinstance(value, list) else parse_text(value)
