"""Creates the volumes of the next batches early, so that no machine waits for its image copy. Pure.

They carry the mark of the machine that they are for, so its build finds and reuses them, also in a later run.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from ...module_utils._cloud import volumes
from ...module_utils._cloud.client import CINDER
from ...module_utils._cloud.quotas import Quota
from ...module_utils._cloud.view import View
from ...module_utils._deletion import CONVERGING, is_kept
from ...module_utils._engine.plan import Plan, Resource
from ...module_utils._machines import Machine, index_machines
from ...module_utils._marks import Mark
from ...module_utils._servers.removal import plan_volume_removal
from .replacement import Replacement
from .schedule import Schedule
from .state_machine import Action, SlotTask, Strategy, Transition
from .transitions import plan_transition

# An image copy takes up to about twice as long as the rest of a replacement without Kubernetes.
MAX_EARLY_BATCH_COUNT = 2


def count_early_batches(
    cinder_quotas: Mapping[str, Quota], peak_usage: Counter[Resource], batch_usage: Counter[Resource]
) -> int:
    """Return how many times the largest batch's volumes fit into the quotas, beside the roll's peak."""
    counts = [
        (quota.limit - quota.used - peak_usage[CINDER.title, name]) // amount
        for name, quota in cinder_quotas.items()
        if quota.limit >= 0 and (amount := batch_usage[CINDER.title, name]) > 0
    ]
    return max(0, min([MAX_EARLY_BATCH_COUNT, *counts]))


def plan_early_volumes(plan: Plan, schedule: Schedule, view: View, batch_index: int) -> list[str]:
    """Add the volumes of the batches after `batch_index`, and return their steps. Nothing waits for them."""
    machines, steps = index_machines(view), list[str]()
    next_batches = schedule.batches[batch_index + 1 :][: schedule.early_batch_count]
    tasks = {task.new_name: task for batch in next_batches for task in batch if _is_unstarted(task, machines)}
    build_plan = plan_transition(schedule.context, view, schedule.policy, Transition(Action.BUILD, tasks))
    for step in build_plan.steps:
        if step.call and step.call.function is volumes.create_volume:
            mark = Mark.from_metadata(step.call.arguments[0].metadata)
            # A kept volume moves to the new machine, once the old one is deleted.
            old_volume = mark and machines[tasks[step.change.machine].old_name].find_volume(mark.purpose)
            if not (old_volume and is_kept(old_volume, view, schedule.policy)):
                steps.append(plan.add_step(step.change, step.call, quiet=True))
    return steps


def _is_unstarted(task: SlotTask, machines: dict[str, Machine]) -> bool:
    builds_machine = isinstance(task, Replacement) and task.strategy is not Strategy.ROLL_BACK
    return builds_machine and task.old_name in machines and task.new_name not in machines


def plan_early_volume_removal(plan: Plan, view: View, machines: Iterable[Machine]) -> None:
    """Delete the volumes that a stopped roll created for `machines`, which no task builds any more."""
    for machine in machines:
        for volume in machine.volumes:
            plan_volume_removal(plan, view, volume, CONVERGING)
