"""Schedules a scale_down. Pure."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Plan
from ...module_utils._inventory import ETCD, MASTER, list_hosts
from .._cluster.policy import apply_keep_flags, get_machine_role
from .._cluster.provision import ProvisionJob
from .._cluster.slots import SlotAssignment, assign_slots
from .._variables.cluster import validate_etcd_count
from .checks import plan_full_removal
from .early_volumes import plan_early_volume_removal
from .schedule import Schedule
from .settings import NO_LEAVE_HOOK_ERROR, LifecycleSettings
from .state_machine import SlotTask, Strategy
from .surplus import choose_removals


def schedule_scale_down(
    plan: Plan, job: ProvisionJob, view: View, settings: LifecycleSettings, unready_names: Collection[str]
) -> Schedule:
    """Workers go together, and then the control plane one machine at a time, the dead ones first."""
    plan.validation_errors += validate_etcd_count(job.spec)
    hosts, policy = list_hosts(view), apply_keep_flags(settings.removal, view, job.spec.pools)
    machines = choose_removals(plan, view, job.spec, hosts, settings, unready_names)
    member_names = {host.name for host in hosts if host.etcd}
    if settings.lacks_leave_hook and any(machine.name in member_names for machine in machines):
        plan.validation_errors.append(NO_LEAVE_HOOK_ERROR)
    plan.validation_errors += [
        error for machine in machines for error in plan_full_removal(view, machine, policy).deferred_errors
    ]
    tasks = [
        SlotTask(
            strategy=Strategy.REMOVE,
            old_name=machine.name,
            is_control_plane=machine.name in member_names
            or get_machine_role(machine, job.spec.pools) in (MASTER, ETCD),
            is_dead=machine.name in settings.dead or machine.name in unready_names or not machine.is_healthy,
        )
        for machine in sorted(machines, key=lambda machine: machine.name)
    ]
    workers = [task for task in tasks if not task.is_control_plane]
    control_plane = sorted((task for task in tasks if task.is_control_plane), key=lambda task: not task.is_dead)
    context = job.plan_shared_resources(Plan(), view, SlotAssignment(), builds_servers=False, replaced_roles=())
    context = context if tasks else replace(context, plan=Plan())
    slots = {(machine.mark.group, machine.mark.slot) for machine in machines}
    prepared = assign_slots(view, job.spec.pools).prepared
    plan_early_volume_removal(
        context.plan, view, [each for each in prepared if (each.mark.group, each.mark.slot) in slots]
    )
    return Schedule(context, policy, [batch for batch in (workers, *([task] for task in control_plane)) if batch])
