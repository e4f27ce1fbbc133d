"""Build the desired tags of a port, and compare them with its current tags."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from ._marks import CLUSTER_KEY, shorten_text

MAX_TAG_LENGTH = 60
MAX_TAG_COUNT = 50
# The longest key that `shorten_tag` preserves, so that a tag with an outdated value can be matched by key.
MAX_KEY_LENGTH = 48
CLUSTER_KEYS = (CLUSTER_KEY, "InstanceGroup", "PortName")


def shorten_tag(tag: str) -> str:
    return shorten_text(tag, MAX_TAG_LENGTH)


def build_cluster_tag(cluster: str) -> str:
    return shorten_tag(f"{CLUSTER_KEY}={cluster}")


def build_cluster_tags(cluster: str, group: str, name: str) -> tuple[str, ...]:
    if not cluster and not group:
        return ()
    short_name = name.removeprefix(f"{cluster}-").removeprefix(f"{group}-")
    values = zip(CLUSTER_KEYS, (cluster, group, short_name), strict=True)
    return tuple(shorten_tag(f"{key}={value}") for key, value in values if value)


def get_tag_key(tag: str) -> str | None:
    return tag.partition("=")[0] if "=" in tag else None


@dataclass(frozen=True)
class TagChange:
    add: tuple[str, ...]
    remove: tuple[str, ...]


def diff_tags(
    current_tags: Collection[str], desired_tags: Iterable[str], is_obsolete: Callable[[str], bool]
) -> TagChange:
    """Return a change that adds `desired_tags`, and removes other values of their keys and `is_obsolete` tags."""
    desired_tags = set(desired_tags)
    desired_keys = {get_tag_key(tag) for tag in desired_tags} - {None}
    obsolete_tags = (
        tag
        for tag in current_tags
        if tag not in desired_tags and (get_tag_key(tag) in desired_keys or is_obsolete(tag))
    )
    return TagChange(tuple(sorted(desired_tags.difference(current_tags))), tuple(sorted(obsolete_tags)))
