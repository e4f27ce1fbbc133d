"""Parse the server group of a pool."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._cloud.server_groups import POLICIES
from ...module_utils._errors import format_names
from ...module_utils._fields import Fields, Ref


@dataclass(frozen=True)
class Placement:
    name: str
    policy: str = ""
    existing: Ref | None = None


def parse_placement(fields: Fields, name: str) -> Placement | None:
    if existing := fields.get_ref("server_group"):
        return Placement(existing.value, existing=existing)
    policy = fields.get_choice("server_group_policy", POLICIES)
    return Placement(name, policy) if policy else None


def parse_additional_placement(variables: Fields, entry: Fields) -> Placement | None:
    """Return the group of additional_server_groups that the map entry `entry` selects, if any."""
    groups, key = variables.get_named_sections("additional_server_groups"), entry.get_text("server_group")
    if not key:
        return None
    if key not in groups:
        entry.add_error(
            "server_group", f"{key!r} is not in additional_server_groups, which has: {format_names(groups)}."
        )
        return None
    if "policy" not in groups[key].reject_unknown_keys(("policy",)):
        groups[key].add_error("policy", f"is required. Set it to one of {format_names(POLICIES)}.")
    return Placement(f"k8s-{key}", groups[key].get_choice("policy", POLICIES))
