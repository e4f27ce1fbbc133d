"""Shared control flow of roll and scale_down: observe, plan, acquire the lock, plan again, execute."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ...module_utils._cloud import catalog, roll_markers, server_groups, servers, volumes
from ...module_utils._cloud.view import View, read_resources, select_reader
from ...module_utils._engine.converge import Outcome, Run
from ...module_utils._engine.lock import Lock
from ...module_utils._errors import KubenodesError
from ...module_utils._machines import index_machines
from ...module_utils._module import Result
from .._cluster.policy import parse_policy
from .._cluster.provision import ProvisionJob
from .._lifecycle.cancellation import Cancellation
from .._lifecycle.executor import LifecycleExecutor
from .._lifecycle.observer import Observer
from .._lifecycle.planner import LifecyclePlan, LifecyclePlanner, Scheduler
from .._lifecycle.settings import LifecycleSettings, parse_settings
from .hooks import open_hooks
from .invocation import Invocation, build_result, describe_machines

# How far back a deleted server's name is still accepted in openstack_replace, openstack_dead and openstack_remove.
RESUME_PERIOD = timedelta(days=30)


def run_lifecycle_command(invocation: Invocation, scheduler: Scheduler, will_build: bool) -> Result:
    settings = parse_settings(invocation.variables, parse_policy(invocation.variables))
    settings, spec = replace(settings, limit=invocation.limit), invocation.parse_cluster_spec()
    cancellation, job = Cancellation(invocation.progress), ProvisionJob(spec, will_build=will_build)
    run = invocation.start_run(spec.name)
    limits = replace(run.limits, wait_durations={} if will_build else None)
    run = replace(run, limits=limits, report_progress=cancellation.report_progress)
    # A run that was killed between creating a port and tagging it left a port that only the unfiltered list has.
    view = _read_cluster(run, job, replace(run.create_view(), unfiltered=True), settings)
    with cancellation.catch_signals(), open_hooks(invocation, run, settings) as hooks:
        planner = LifecyclePlanner(run, job, settings, hooks, scheduler, invocation.check_identities)
        planned = planner.create_plan(view, runs_hooks=run.check_mode)
        changed = bool(planned.plan.changes)
        if run.check_mode or not changed:
            run.report_plan(planned.plan, planned.needs)
        else:
            with run.create_lock() as lock:
                cancellation.lock = lock
                planned = planner.create_plan(_read_cluster(run, job, view, settings), runs_hooks=True)
                run.report_plan(planned.plan, planned.needs)
                changed, view = _execute_plan(planner, planned, lock, invocation.show)
            try:
                if planned.plan.deferred_errors or planned.schedule.context.plan.steps or not will_build:
                    view = job.read_state(run.cloud, view)
                else:  # The executor has just read the machines, and only their server groups' members have changed.
                    view = read_resources(run.cloud, view, server_groups=server_groups.list_server_groups)
            except KubenodesError as error:
                planned.plan.deferred_errors.append(f"The result could not be read back. {error}")
    outcome = Outcome(planned.plan, view, planned.needs, changed)
    leaving_names = () if will_build else planned.schedule.retired_names
    findings = replace(job, leaving_names=leaving_names).create_plan(view).findings
    return describe_machines(invocation, spec, outcome, findings) | build_result(outcome)


def _execute_plan(
    planner: LifecyclePlanner, planned: LifecyclePlan, lock: Lock, show_line: Callable[[str], None]
) -> tuple[bool, View]:
    """Return whether anything was written, and the last view. Errors go into the plan, so `changed` is reported."""
    run, plan, schedule = planner.run, planned.plan, planned.schedule
    run.cloud.deletion_guard.allow_ids(plan.deleted_ids)
    observer = Observer(run, schedule.context.view)
    executor = LifecycleExecutor(run, lock, planned.settings, observer, planner.membership, show_line)
    try:
        if planner.membership:
            planner.membership.nodes.uncordon_nodes(planned.uncordon_names)
        executor.execute_schedule(schedule, keeps_marker=bool(plan.deferred_errors))
    except KubenodesError as error:
        plan.deferred_errors.append(f"{error}\n    Rerun to resume.")
    plan.warnings += lock.warnings + executor.warnings
    return executor.has_changed, executor.view


def _read_cluster(run: Run, job: ProvisionJob, view: View, settings: LifecycleSettings) -> View:
    view = job.read_state(run.cloud, view)
    names = {*settings.replace, *settings.dead, *settings.remove} - {pool.group for pool in job.spec.pools}
    names -= {name for each in index_machines(view).values() for name in (each.name, each.get_slot_name(view.cluster))}
    since = (datetime.now(UTC) - RESUME_PERIOD).isoformat(timespec="seconds")
    return read_resources(
        run.cloud,
        view,
        snapshots=volumes.list_snapshots,
        roll_markers=roll_markers.list_markers,
        deleted_servers=select_reader(names, lambda cloud: servers.list_deleted_servers(cloud, since)),
        # A replacement may inherit a volume type or zone that the variables do not set.
        volume_types=catalog.list_volume_types,
        volume_zones=select_reader(job.will_build, catalog.list_volume_zones),
    )
