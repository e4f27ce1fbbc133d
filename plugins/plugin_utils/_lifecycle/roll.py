"""Schedules a roll. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ...module_utils._cloud.view import View
from ...module_utils._duplicates import list_conflicts
from ...module_utils._engine.plan import Change, Plan
from ...module_utils._inventory import list_hosts
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import Machine, Stage, index_machines
from .._cluster.duplicates import plan_duplicate_removal
from .._cluster.machine import build_server_spec, plan_machine
from .._cluster.policy import apply_keep_flags
from .._cluster.provision import ProvisionJob
from .._cluster.slots import Slot, SlotAssignment, assign_slots, check_configured_hosts
from .checks import check_data_confirmation, plan_full_removal
from .early_volumes import plan_early_volume_removal
from .order import order_batches
from .replacement import RollTask
from .resize import describe_downtime
from .schedule import Schedule
from .selection import RollInputs, compute_selection_digest, count_slots, find_first_generation, select_tasks
from .settings import NO_LEAVE_HOOK_ERROR, LifecycleSettings
from .state_machine import Strategy


def schedule_roll(
    plan: Plan, job: ProvisionJob, view: View, settings: LifecycleSettings, unready_names: Collection[str]
) -> Schedule:
    """Return the schedule, and add a line for each of its slots, its findings and its errors to `plan`."""
    # provision deletes unused duplicates. A roll only avoids them, and deletes those of a port with its machine.
    duplicates_plan = Plan(validation_errors=plan.validation_errors)
    view = replace(plan_duplicate_removal(duplicates_plan, view), ports=view.ports)
    assignment, machines = assign_slots(view, job.spec.pools), index_machines(view)
    plan.validation_errors += check_configured_hosts(view, job.spec, assignment)
    policy = apply_keep_flags(replace(settings.removal, delete_kept=False), view, job.spec.pools)
    drift = [finding for finding in job.create_plan(view).findings if finding.action == Operation.DRIFT]
    drifted_fields = _group_drifted_fields([*drift, *_find_drift_in_rolling_slots(job, view, assignment)])
    hosts = {host.name: host for host in list_hosts(view)}
    inputs = RollInputs(view, assignment, hosts, drifted_fields, settings, policy, unready_names)
    tasks = list(_exclude_blocked_tasks(plan, inputs, machines, select_tasks(plan, inputs)))
    # Such a machine is not compared with the variables, so it would appear to have no drift.
    plan.deferred_errors += [error for slot in assignment.slots for error in list_conflicts(view, slot.machine)]
    batches = order_batches(plan, inputs, tasks)
    _announce_batches(plan, batches)
    plan.notes += describe_downtime({t.old_name for t in tasks if t.strategy is Strategy.RESIZE}, hosts.values())
    replaced_names = {task.old_name for task in tasks}
    plan.findings += [finding for finding in drift if finding.machine not in replaced_names]
    if settings.lacks_leave_hook and any(task.pool.template.etcd and not task.is_resize for task in tasks):
        plan.validation_errors.append(NO_LEAVE_HOOK_ERROR)
    deleted_machines = [machines[name] for task in tasks for name in _list_deleted_names(task) if name in machines]
    plan.validation_errors += check_data_confirmation(view, deleted_machines, policy, settings.confirm)

    pools = [task.pool for task in tasks if task.strategy in (Strategy.SURGE, Strategy.DELETE_FIRST)]
    context = job.plan_shared_resources(Plan(), view, assignment, bool(pools), {pool.role for pool in pools})
    context = context if batches else replace(context, plan=Plan())
    new_names = {task.new_name for task in tasks}
    obsolete_machines = [machine for machine in assignment.prepared if machine.name not in new_names]
    plan_early_volume_removal(context.plan, view, obsolete_machines)
    for placement in filter(None, (pool.placement for pool in pools)):
        context.server_groups.ensure_group(placement)
    for task in tasks:
        group = context.server_groups.groups.get(task.pool.placement) if task.pool.placement else None
        if group and group.policy == "anti-affinity" and task.strategy is Strategy.SURGE:
            plan.warnings.append(
                f"Pool {task.pool.group} has hard anti-affinity, so a surge needs a spare host, which a member cannot"
                " see. Without one the new server fails and the old stays. Then use openstack_max_surge: 0 with"
                " openstack_max_unavailable: 1."
            )
    resumed_generation = find_first_generation(view, settings)
    # The marker must persist after a run that leaves some of its machines unreplaced.
    is_finishing = not plan.deferred_errors and (batches or resumed_generation is not None)
    marker_ids = tuple(marker.id for marker in view.roll_markers) if is_finishing else ()
    for marker_id in marker_ids:
        plan.add_change(Change(Operation.DELETE, Kind.ROLL_MARKER, view.cluster, resource_id=marker_id))
    return Schedule(
        replace(context, generation=max(context.generation, resumed_generation or 0)),
        policy,
        batches,
        {group: settings.unavailable.resolve_count(count) for group, count in count_slots(assignment).items()},
        compute_selection_digest(settings) if batches and resumed_generation is None else "",
        marker_ids,
    )


def _group_drifted_fields(findings: Iterable[Change]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = defaultdict(list)
    for finding in findings:
        fields[finding.machine] += [each.field for each in finding.differences]
    return fields


def _find_drift_in_rolling_slots(job: ProvisionJob, view: View, assignment: SlotAssignment) -> list[Change]:
    """provision skips these slots, so its plan does not compare their machines."""
    context = job.plan_shared_resources(Plan(), view, assignment, builds_servers=False)
    for pool, machines in assignment.rolling:
        zones = {zone.value: zone for zone in pool.zones}
        for machine in machines:
            if machine.is_built:
                zone = zones.get(machine.zone) or next(iter(pool.zones), None)
                slot = Slot(pool.select_zone_variant(view.cluster, machine.mark.slot, zone), machine, zone)
                plan_machine(
                    context,
                    slot,
                    build_server_spec(context, slot),
                    machine.stage or Stage.LEAVING,
                    with_floating_ip=False,
                )
    return [finding for finding in context.plan.findings if finding.action == Operation.DRIFT]


def _list_deleted_names(task: RollTask) -> list[str]:
    if task.is_resize:
        return []
    if task.strategy is Strategy.ROLL_BACK:
        return [task.new_name]
    return [task.old_name, task.new_name] if task.rebuilds_new else [task.old_name]


def _exclude_blocked_tasks(
    plan: Plan, inputs: RollInputs, machines: Mapping[str, Machine], tasks: Iterable[RollTask]
) -> Iterator[RollTask]:
    """A machine that cannot be deleted is skipped. In a slot that a roll has begun, it stops the run."""
    for task in tasks:
        deleted_machines = [machines[name] for name in _list_deleted_names(task) if name in machines]
        errors = [e for m in deleted_machines for e in plan_full_removal(inputs.view, m, inputs.policy).deferred_errors]
        if not errors:
            yield task
        elif task.is_resumed or task.rebuilds_new:
            plan.validation_errors += errors
        else:
            plan.deferred_errors += [f"{task.old_name} is not replaced. {error}" for error in errors]


def _announce_batches(plan: Plan, batches: Sequence[Sequence[RollTask]]) -> None:
    for number, batch in enumerate(batches, 1):
        for task in batch:
            is_rollback = task.strategy is Strategy.ROLL_BACK
            names = (task.new_name, task.old_name) if is_rollback else (task.old_name, task.new_name)
            note = f"{task.reason}; {task.strategy.value}"
            plan.add_change(
                Change(
                    Operation.RESIZE if task.is_resize else Operation.REPLACE,
                    Kind.STEP,
                    f"{number} {' -> '.join(filter(None, names))}",
                    note=note,
                    machine=names[0],
                )
            )
