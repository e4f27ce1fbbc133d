"""The control flow that all commands share: observe, plan, validate, apply."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from .._cloud.catalog import UUID
from .._cloud.client import Cloud
from .._cloud.view import View
from .._errors import KubenodesError, format_bullet_list, raise_if_errors
from .._options import DEFAULT_LOCK_TIMEOUT
from .lock import Lock
from .plan import Plan, Step
from .quota import QuotaRequirement, check_quotas
from .runner import ApplyResult, Runner, RunnerLimits

ProgressCallback = Callable[[str], None]
Observation = tuple[View, Plan, list[QuotaRequirement]]


class Job(Protocol):
    def read_state(self, cloud: Cloud, view: View) -> View:
        """Return `view` with all the resources that `create_plan` needs."""

    def create_plan(self, view: View) -> Plan:
        """Return the plan for `view`. A pure function: it sends no requests."""

    def read_final_state(self, cloud: Cloud, view: View) -> View:
        """Return `view` with the resources that the report needs, read after the writes."""


@dataclass(frozen=True)
class Run:
    cloud: Cloud
    check_mode: bool = False
    limits: RunnerLimits = field(default_factory=RunnerLimits)
    lock_timeout: float = DEFAULT_LOCK_TIMEOUT
    require_lock: bool = True
    # Called with a progress line. It can raise KubenodesError to abort the run.
    report_progress: ProgressCallback = lambda _: None
    # Called with the final plan before it is applied, and also if it is not applied.
    report_plan: Callable[[Plan, list[QuotaRequirement]], None] = lambda *_: None

    def create_view(self) -> View:
        return View(self.cloud.cluster, self.cloud.project_id)

    def create_lock(self, part: str = "") -> Lock:
        timeout_variable = f"{self.limits.variable_prefix}lock_timeout"
        return Lock(self.cloud, part, self.lock_timeout, self.report_progress, self.require_lock, timeout_variable)

    def apply_plan(self, plan: Plan, lock: Lock | None) -> ApplyResult:
        def verify_lock_and_report(progress: str) -> None:
            if lock:
                lock.verify_ownership()
            self.report_progress(progress)

        return Runner(self.cloud, plan.steps, self.limits, verify_lock_and_report).run_steps()


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    view: View
    needs: list[QuotaRequirement]
    changed: bool
    applied: ApplyResult = field(default_factory=ApplyResult)

    @property
    def failure(self) -> str:
        return format_failures(self.plan, self.applied)


def list_failures(plan: Plan, applied: ApplyResult) -> list[str]:
    """Return the error lines of a run. Steps whose errors differ only in IDs share one line."""
    groups: dict[tuple[str, str, str], list[tuple[Step, str]]] = defaultdict(list)
    for step, reason in applied.failures:
        groups[step.change.action, step.change.kind, UUID.sub("", reason)].append((step, reason))
    lines = [applied.abort_reason] if applied.abort_reason else []
    for (step, reason), *others in groups.values():
        suffix = f" and {len(others)} more" if others else ""
        lines.append(f"Could not {step.change.action} {step.change.kind} {step.change.name}{suffix}. {reason}")
    return [*lines, *dict.fromkeys(plan.deferred_errors)]


def raise_if_failed(plan: Plan, applied: ApplyResult) -> None:
    if failures := list_failures(plan, applied):
        raise KubenodesError("\n    ".join(failures))


def format_failures(plan: Plan, applied: ApplyResult) -> str:
    lines = list_failures(plan, applied)
    return format_bullet_list("Some changes cannot be applied:", lines) if lines else ""


def observe_and_plan(run: Run, job: Job, view: View) -> Observation:
    view = job.read_state(run.cloud, view)
    plan = job.create_plan(view)
    return view, plan, check_quotas(run.cloud, plan)


def converge_job(
    run: Run, job: Job, lock_part: str = "", delete_expired_lock: bool = False, observation: Observation | None = None
) -> Outcome:
    """Plan `job` and, unless in check mode, apply the plan. Holds the lock only if the plan has writes.

    With `delete_expired_lock`, a run without writes also deletes the expired lock of a killed run.
    `observation` is the result of an `observe_and_plan` that the caller has just run.
    """
    view, plan, quota_requirements = observation or observe_and_plan(run, job, run.create_view())
    # A concurrent run can cause false validation errors: it consumes quota that this plan counts again.
    must_check_lock = plan.validation_errors or (delete_expired_lock and not plan.writes)
    if must_check_lock and not run.check_mode and run.create_lock(lock_part).wait_until_released():
        view, plan, quota_requirements = observe_and_plan(run, job, view)
    if run.check_mode and plan.writes:
        plan.validation_errors += run.create_lock(lock_part).list_predicted_errors()
    raise_if_errors(plan.validation_errors)
    if run.check_mode or not plan.writes:
        run.report_plan(plan, quota_requirements)
    if run.check_mode or not plan.steps:
        return Outcome(plan, view, quota_requirements, plan.writes)
    if plan.writes:
        with run.create_lock(lock_part) as lock:
            # Another run may have written between the first read and the lock acquisition.
            initial_plan, view = plan, job.read_state(run.cloud, view)
            plan = job.create_plan(view)
            if plan.quota_usage != initial_plan.quota_usage:
                quota_requirements = check_quotas(run.cloud, plan)
            plan.warnings += initial_plan.warnings + lock.warnings
            raise_if_errors(plan.validation_errors)
            run.report_plan(plan, quota_requirements)
            run.cloud.deletion_guard.allow_ids(plan.deleted_ids)
            applied = run.apply_plan(plan, lock)
    else:
        applied = run.apply_plan(plan, None)
    try:
        view = job.read_final_state(run.cloud, view)
    except KubenodesError as error:
        plan.deferred_errors.append(f"The result could not be read back. {error}")
    return Outcome(plan, view, quota_requirements, applied.has_written, applied)
