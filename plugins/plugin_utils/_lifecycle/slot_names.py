"""Resolves the slot names in openstack_replace, openstack_dead and openstack_remove. Pure."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Change, Plan
from ...module_utils._errors import format_names
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import Stage, index_machines
from .._cluster.slots import HASH_LENGTH
from .settings import LifecycleSettings

NEW_MACHINE_STAGES = (Stage.JOINING, Stage.JOINED)


def resolve_slot_names(
    plan: Plan, view: View, settings: LifecycleSettings, ready_names: Collection[str] = ()
) -> LifecycleSettings:
    """Return `settings` with machine names in `dead` and `remove`. A roll's new machine holds no slot yet."""
    machines = index_machines(view)
    holders = {
        machine.get_slot_name(view.cluster): machine
        for machine in sorted(machines.values(), key=lambda machine: (machine.is_built, bool(machine.ports)))
        if machine.stage not in NEW_MACHINE_STAGES and not machine.is_only_kept_volumes
    }

    def resolve_name(name: str) -> str:
        return holders[name].name if name in holders else name

    dead_names = []
    for name in settings.dead:
        holder = resolve_name(name)
        # The same command, run again, must not delete the healthy replacement without a drain.
        if holder != name and holder in ready_names and machines[holder].is_healthy:
            note = f"holds the slot {name} and is Ready. If it is dead too, put its own name in openstack_dead"
            plan.findings.append(Change(Operation.ATTENTION, Kind.MACHINE, holder, note=note, machine=holder))
            holder = name
        dead_names.append(holder)
    return replace(settings, dead=tuple(dead_names), remove=tuple(map(resolve_name, settings.remove)))


def check_names(plan: Plan, view: View, variable: str, names: Iterable[str], pools: Collection[str] = ()) -> list[str]:
    """Add an error for each unknown name, and return those of deleted machines, which a resumed run passes again."""
    machines = index_machines(view)
    slot_names = {machine.get_slot_name(view.cluster) for machine in machines.values()}
    deleted_names = {server.name for server in view.deleted_servers}
    deleted_names |= {re.sub(rf"-[a-z2-7]{{{HASH_LENGTH}}}$", "", name) for name in deleted_names}
    missing_names = [name for name in names if name not in {*machines, *slot_names, *pools}]
    plan.validation_errors += [
        f"{variable}: {name!r} is not in this cluster. Choices: {format_names([*pools, *slot_names])}."
        for name in missing_names
        if name not in deleted_names
    ]
    missing_names = [name for name in missing_names if name in deleted_names]
    note = f"is named in {variable}, and is deleted already"
    plan.findings += [Change(Operation.ATTENTION, Kind.MACHINE, name, note=note) for name in missing_names]
    return missing_names
