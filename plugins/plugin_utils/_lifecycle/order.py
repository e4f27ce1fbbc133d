"""Sorts the tasks of a roll, and groups them into batches. Pure."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...module_utils._engine.plan import Plan
from ...module_utils._inventory import BASTION, MASTER
from .replacement import RollTask
from .selection import RollInputs, count_slots
from .settings import LifecycleSettings
from .state_machine import Strategy


def order_batches(plan: Plan, inputs: RollInputs, tasks: Iterable[RollTask]) -> list[list[RollTask]]:
    """Sort `tasks`, and group them into batches within openstack_max_surge and openstack_max_unavailable."""
    hosts = inputs.hosts.values()
    positions = {name: index for index, name in enumerate(inputs.hosts)}
    first_in_group_names = {
        next((h.name for h in hosts if h.role == MASTER), ""),
        next((h.name for h in hosts if h.etcd), ""),
    }

    def get_sort_key(task: RollTask) -> tuple[object, ...]:
        return (
            # A dead etcd member blocks even the resumed replacement of another.
            not (task.is_dead and task.is_control_plane),
            not (task.is_resumed or task.rebuilds_new),
            not task.is_control_plane,
            task.pool.role == BASTION,
            not task.is_dead,
            # The first master goes last, so that the first position changes only once.
            task.old_name in first_in_group_names,
            task.pool.group,
            task.strategy is not Strategy.ROLL_BACK,
            task.strategy is Strategy.DELETE_FIRST,
            task.is_resize,
            positions.get(task.old_name, 0),
        )

    return list(_split_batches(plan, sorted(tasks, key=get_sort_key), count_slots(inputs.assignment), inputs.settings))


def _split_batches(
    plan: Plan, tasks: Sequence[RollTask], slot_counts: Mapping[str, int], settings: LifecycleSettings
) -> Iterator[list[RollTask]]:
    for (group, strategy, is_control_plane, is_resumed, _), grouped in itertools.groupby(
        tasks, lambda task: (task.pool.group, task.strategy, task.is_control_plane, task.is_resumed, task.is_dead)
    ):
        members = list(grouped)
        if is_resumed:
            size = len(members)
        elif strategy is Strategy.RESIZE:
            size = max(1, settings.unavailable.resolve_count(slot_counts[group]))
        elif strategy is Strategy.DELETE_FIRST:
            size = settings.unavailable.resolve_count(slot_counts[group])
        else:
            size = settings.surge.resolve_count(slot_counts[group], math.ceil)
        if not size:
            moving_part = "fixed address" if members[0].pool.has_fixed_address else "kept volume"
            cause = f"its {moving_part} has to move" if settings.surge.amount else "openstack_max_surge is 0"
            plan.validation_errors.append(
                f"{members[0].old_name} must be deleted first, because {cause}. That needs an"
                " openstack_max_unavailable of 1 or more."
            )
        size = 1 if is_control_plane else max(1, size)
        yield from (members[start : start + size] for start in range(0, len(members), size))
