"""Describes the new machine of a slot. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from posixpath import normpath

from ...module_utils._fields import Ref
from ...module_utils._machines import Machine
from ...module_utils._marks import Mark
from ...module_utils._servers.spec import ServerSpec
from ...module_utils._servers.volume_spec import NONE
from .._cluster.context import PlanningContext
from .._cluster.machine import build_server_spec
from .._cluster.slots import Slot, inherit_volumes
from .._variables.pools import Pool
from .inheritance import InheritedSettings
from .state_machine import SlotTask, Strategy


@dataclass(frozen=True, kw_only=True)
class RollTask(SlotTask):
    """The task of a roll for one slot."""

    pool: Pool
    reason: str
    # Whether an earlier run began it.
    is_resumed: bool = False


@dataclass(frozen=True, kw_only=True)
class Replacement(RollTask):
    slot: str
    zone: Ref | None


def describe_new_machine(
    context: PlanningContext, task: Replacement, machines: Mapping[str, Machine]
) -> tuple[Slot, ServerSpec]:
    """Return the new machine's slot and spec, with the ports, volumes and settings that it inherits."""
    mark = Mark.from_names(context.view.cluster, task.pool.group, task.slot, task.new_name)
    new, old = machines.get(task.new_name) or Machine(mark), machines.get(task.old_name) or Machine(mark)
    if task.strategy is Strategy.DELETE_FIRST:
        new = replace(new, ports=(*new.ports, *old.ports))
    in_slot = [m for m in machines.values() if (m.mark.group, m.mark.slot) == (mark.group, mark.slot)]
    kept = [v for m in in_slot if m.name != new.name and not m.server for v in m.volumes if v.kept]
    # The volume that was last in use outranks an older one of the same purpose.
    current = [volume for volume in (*new.volumes, *old.volumes) if volume.kept]
    candidates = [v for v in kept if v in current or v.purpose not in {each.purpose for each in current}]
    slot = inherit_volumes(Slot(task.pool, new, task.zone), candidates)
    inherited_settings = (
        InheritedSettings.from_machine(old)
        if old.server
        else InheritedSettings.from_port_tags(new.find_port())
        or InheritedSettings.from_port_tags(old.find_port())
        or InheritedSettings.from_machine(new)
    )
    return slot, inherited_settings.apply_to_spec(build_server_spec(context, slot))


def list_mount_conflicts(task: Replacement, spec: ServerSpec) -> list[str]:
    """A volume that the variables leave out is inherited, so renaming one puts two volumes on its mount path."""
    names_by_mount = defaultdict(list)
    for volume in spec.data:
        if volume.mount and volume.storage != NONE:
            names_by_mount[normpath(volume.mount)].append(volume.name)
    return [
        f"The replacement of {task.old_name or task.new_name} would mount both {' and '.join(names)} at {mount},"
        f" because it inherits the volume {names[-1]}. Use that name again, or add the entry"
        f" {{name: {names[-1]}, storage: none}}."
        for mount, names in names_by_mount.items()
        if len(names) > 1
    ]
