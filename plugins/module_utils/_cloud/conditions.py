"""The declaration of a resource state to wait for, and the read of its targets."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Set
from dataclasses import dataclass
from typing import Protocol, TypeVar

from .._kinds import Kind
from .client import Cloud

# With more targets than this, a read is one list request instead of one request per target.
MAX_INDIVIDUAL_TARGETS = 2


class Identified(Protocol):
    @property
    def id(self) -> str: ...


R = TypeVar("R", bound=Identified)


def read_targets(
    cloud: Cloud,
    target_ids: Collection[str],
    find_resource: Callable[[Cloud, str], R | None],
    list_resources: Callable[[Cloud], Iterable[R]],
) -> list[R]:
    """Return those of `target_ids` that exist. A list takes longer with each resource, so few are read individually."""
    if len(target_ids) > MAX_INDIVIDUAL_TARGETS:
        return [resource for resource in list_resources(cloud) if resource.id in target_ids]
    return list(filter(None, (find_resource(cloud, target_id) for target_id in target_ids)))


class ReachedTarget(str):
    """The result of a write that has seen its target reach the step's condition, so that no poll is needed."""


@dataclass(frozen=True)
class WaitCondition:
    kind: Kind
    # Completes the phrase "waiting for KIND ID to ...".
    text: str
    # Whether one resource has reached the state. Raises with the cloud's error message if it never will.
    is_reached: Callable[[Cloud, str], bool]
    # Returns the IDs that have reached the state, using list requests instead of one request per resource.
    list_ready_ids: Callable[[Cloud, Set[str]], Set[str]] | None = None
    # Returns the IDs that appear to have failed, which are then checked with `is_reached`.
    list_failed_ids: Callable[[Cloud], Set[str]] | None = None
    # Seconds after which the state counts as reached.
    soft_timeout: float | None = None
    # If True, cap the poll interval at `FAST_POLL_INTERVAL` after a poll in which a resource became ready.
    # For resources that become ready at about the same time and are followed by slow steps.
    poll_faster_after_first: bool = False
