"""What a roll or scale_down has decided to do, as the preview and the executor both take it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...module_utils._deletion import DeletionPolicy
from ...module_utils._engine.plan import resolve_pending_ids
from .._cluster.context import PlanningContext
from .replacement import RollTask
from .state_machine import SlotTask, Strategy, Transition


@dataclass(frozen=True)
class Schedule:
    # Its plan creates the shared resources that new machines lack, and deletes obsolete early volumes. It runs first.
    context: PlanningContext
    policy: DeletionPolicy
    # The slots of one batch go through the state machine together.
    batches: Sequence[Sequence[SlotTask]]
    # openstack_max_unavailable as a machine count, by pool.
    max_unavailable: Mapping[str, int] = field(default_factory=dict)
    # The digest of openstack_replace and openstack_select, if the run has to create a roll marker for them.
    new_marker_selection: str = ""
    # The roll markers to delete after the last batch.
    marker_ids: tuple[str, ...] = ()
    # How many batches after the current one get their volumes while it builds.
    early_batch_count: int = 0

    @property
    def tasks(self) -> list[SlotTask]:
        return [task for batch in self.batches for task in batch]

    @property
    def retired_names(self) -> list[str]:
        """The machines that are drained and deleted."""
        tasks = (task for task in self.tasks if not task.is_resize)
        return list(filter(None, (t.new_name if t.strategy is Strategy.ROLL_BACK else t.old_name for t in tasks)))

    @property
    def drained_names(self) -> list[str]:
        return [*self.retired_names, *(task.old_name for task in self.tasks if task.is_resize)]

    def resolve_ids(self, ids: Mapping[str, str]) -> Schedule:
        """Return the schedule as it is after `context.plan` has been applied and has yielded `ids`."""
        context = self.context
        context = replace(
            context,
            cluster_network=resolve_pending_ids(replace(context.cluster_network, route=()), ids),
            security_group_ids=resolve_pending_ids(context.security_group_ids, ids),
            server_groups=replace(context.server_groups, groups=resolve_pending_ids(context.server_groups.groups, ids)),
            key_name=resolve_pending_ids(context.key_name, ids),
        )
        return replace(self, context=context)

    def get_batch_context(self, batch_index: int) -> PlanningContext:
        """Each batch is one generation later, so that the inventory lists its machines after the earlier ones."""
        return replace(self.context, generation=self.context.generation + batch_index)

    def get_max_unavailable(self, transition: Transition) -> int:
        tasks = transition.tasks_by_machine.values()
        # A resize has no other way, so it always may take one machine.
        return min(max(self.max_unavailable[t.pool.group], t.is_resize) for t in tasks if isinstance(t, RollTask))
