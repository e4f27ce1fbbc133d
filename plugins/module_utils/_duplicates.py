"""Find resources that carry the same mark. A create that completes after its retry leaves such a duplicate. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Protocol, TypeVar

from ._cloud.view import View
from ._cloud.volumes import Volume
from ._deletion import is_unused
from ._errors import format_names
from ._machines import Machine
from ._marks import Mark


class MarkedResource(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def mark(self) -> Mark | None: ...


R = TypeVar("R", bound=MarkedResource)


def group_duplicates(resources: Iterable[R]) -> list[list[R]]:
    """Return each group of two or more resources whose marks differ in nothing but stage and claims."""
    groups: dict[Mark, list[R]] = defaultdict(list)
    for resource in resources:
        if resource.mark:
            groups[replace(resource.mark, stage="", claims=frozenset())].append(resource)
    return [group for group in groups.values() if len(group) > 1]


def find_unused_duplicates(
    errors: list[str], kind: str, resources: Iterable[R], is_in_use: Callable[[R], bool]
) -> list[R]:
    """Return the deletable duplicates, retaining one per group. Append to `errors` if several are in use."""
    duplicates: list[R] = []
    for group in group_duplicates(resources):
        used = [resource for resource in group if is_in_use(resource)]
        if len(used) > 1:
            errors.append(format_conflict(kind, used))
        retained = used or [min(group, key=lambda resource: resource.id)]
        duplicates += [resource for resource in group if resource not in retained]
    return duplicates


def list_unused_volume_duplicates(view: View, machine: Machine) -> list[Volume]:
    return find_unused_duplicates([], "volume", machine.volumes, lambda volume: _is_volume_in_use(view, volume))


def list_conflicts(view: View, machine: Machine) -> list[str]:
    """Return an error for each mark shared by several servers or volumes of `machine` that may hold data."""
    errors: list[str] = []
    find_unused_duplicates(errors, "server", machine.servers, lambda server: not server.failed_to_launch)
    find_unused_duplicates(errors, "volume", machine.volumes, lambda volume: _is_volume_in_use(view, volume))
    return errors


def format_conflict(kind: str, resources: Iterable[MarkedResource]) -> str:
    names = format_names(f"{resource.name} ({resource.id})" for resource in resources)
    return (
        f"Several {kind}s carry the same mark: {names}. Delete the one that is not needed, or remove its mark"
        " (docs/marks.md), and rerun."
    )


def _is_volume_in_use(view: View, volume: Volume) -> bool:
    return volume.id in view.servers_by_volume or not is_unused(volume, view)
