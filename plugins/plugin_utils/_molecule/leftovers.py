"""Selects Molecule clusters by age, and checks the confirmation of their deletion. Pure."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from ...module_utils._errors import format_names, raise_if_errors
from ...module_utils._fields import SECONDS_PER_DAY, format_input_value
from .._report.text import format_table
from .markers import Marker

SECONDS_BY_UNIT = {"d": SECONDS_PER_DAY, "h": 3600, "m": 60, "s": 1}


def parse_duration(value: Any) -> int:
    """Return seconds. The unit is required, because a wrong guess would delete the clusters of running jobs."""
    match = re.fullmatch(r"([0-9]{1,9}) ?([dhms])", str(value).strip())
    if not match:
        raise ValueError(f"{format_input_value(value)} is not a duration such as 90s, 30m, 6h or 2d.")
    return int(match[1]) * SECONDS_BY_UNIT[match[2]]


def format_duration(seconds: float) -> str:
    return next((f"{seconds // size:.0f}{unit}" for unit, size in SECONDS_BY_UNIT.items() if seconds >= size), "0s")


def filter_by_age(markers: Sequence[Marker], min_age_seconds: int | None) -> list[Marker]:
    """Return one marker for each cluster that is old enough. Of duplicates, the newest counts."""
    by_cluster = {marker.cluster: marker for marker in sorted(markers, key=lambda marker: -marker.age_seconds)}
    return [marker for marker in by_cluster.values() if marker.age_seconds >= (min_age_seconds or 0)]


def select_confirmed(listed: Sequence[str], confirmed: Collection[str], project_id: str, has_age: bool) -> list[str]:
    """Return the names in `listed` that are `confirmed`. `project_id` confirms all, but only with a minimum age."""
    errors = [
        f"openstack_confirm: {name!r} is neither this project's ID, {project_id}, nor a listed cluster."
        f" Listed: {format_names(listed)}."
        for name in confirmed
        if name not in (*listed, project_id)
    ]
    if project_id in confirmed and not has_age:
        errors.append(
            "openstack_older_than: is not set, so the project's ID would also delete the clusters of running jobs."
            " Set it to a duration such as 6h."
        )
    raise_if_errors(errors)
    return [name for name in listed if name in confirmed or project_id in confirmed]


def format_markers(markers: Sequence[Marker]) -> list[str]:
    rows = [(each.cluster, format_duration(each.age_seconds), each.scenario, each.owner_label) for each in markers]
    return format_table([("CLUSTER", "AGE", "SCENARIO", "OWNER"), *rows]) if rows else []


def serialize_marker(marker: Marker) -> dict[str, Any]:
    return {
        "name": marker.cluster,
        "age": int(marker.age_seconds),
        "scenario": marker.scenario,
        "owner": marker.owner_label,
    }
