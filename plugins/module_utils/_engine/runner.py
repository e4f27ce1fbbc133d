"""Executes the steps of a plan. Worker threads return values or raise; only the calling thread mutates state."""

from __future__ import annotations

import heapq
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

from .._cloud.client import Cloud
from .._cloud.conditions import ReachedTarget, WaitCondition
from .._errors import KubenodesError
from .._kinds import Kind, Operation
from .._options import DEFAULT_CONCURRENCY, DEFAULT_SERVER_TIMEOUT, DEFAULT_VOLUME_TIMEOUT
from .plan import Call, Step, resolve_pending_ids
from .watch import MAX_POLL_INTERVAL, PollResults, Watch, poll_targets

StepResult = str | KubenodesError
PROGRESS_KINDS = (Kind.VOLUME, Kind.PORT, Kind.SERVER)
POLL_THREAD_COUNT = 8


@dataclass(frozen=True)
class RunnerLimits:
    concurrency: int = DEFAULT_CONCURRENCY
    server_timeout: float = DEFAULT_SERVER_TIMEOUT
    volume_timeout: float = DEFAULT_VOLUME_TIMEOUT
    # A run that applies many similar plans shares it between them, so that polls begin when a wait is likely to end.
    wait_durations: dict[WaitCondition, float] | None = None
    # Of the timeouts' names in error messages. A module's options have none.
    variable_prefix: str = "openstack_"


@dataclass
class ApplyResult:
    # By step key, the result of each step that succeeded.
    ids: dict[str, str] = field(default_factory=dict)
    failures: list[tuple[Step, str]] = field(default_factory=list)
    has_written: bool = False
    # Why the run stopped before all steps had ended, such as a lost lock.
    abort_reason: str = ""


class Runner:
    """Runs each step once its dependencies have ended. A failure skips only the steps that have it in `needs`."""

    def __init__(
        self, cloud: Cloud, steps: Sequence[Step], limits: RunnerLimits, report_progress: Callable[[str], None]
    ) -> None:
        self.cloud, self.steps, self.limits, self.report_progress = cloud, steps, limits, report_progress
        self.apply_result = ApplyResult()
        self.blockers = {step.key: set(step.needs | step.after) for step in steps}
        self.dependents: dict[str, list[int]] = defaultdict(list)
        # A heap of (not step.slow, step index).
        self.ready_queue: list[tuple[bool, int]] = []
        self.running_writes: dict[Future[Sequence[StepResult]], list[Step]] = {}
        self.running_polls: dict[Future[tuple[PollResults, float]], Watch] = {}
        self.watches: dict[WaitCondition, Watch] = {}
        self.total_counts = Counter(step.change.kind for step in steps if not step.quiet)
        self.completed_counts: Counter[str] = Counter()
        for index, step in enumerate(steps):
            for key in self.blockers[step.key]:
                self.dependents[key].append(index)
            if not self.blockers[step.key]:
                heapq.heappush(self.ready_queue, (not step.slow, index))
        self.blocking_conditions = {step.condition for step in steps if step.key in self.dependents}

    def run_steps(self) -> ApplyResult:
        with ThreadPoolExecutor(self.limits.concurrency + POLL_THREAD_COUNT) as executor:
            while (
                self.ready_queue or self.running_writes or any(watch.pending_waits for watch in self.watches.values())
            ):
                try:
                    self.report_progress(self._format_progress())
                except KubenodesError as error:
                    self.apply_result.abort_reason = str(error)
                    break
                self._start_writes(executor)
                self._collect_results(self._start_polls(executor))
        return self.apply_result

    def _format_progress(self) -> str:
        return ", ".join(
            f"{kind}s {self.completed_counts[kind]}/{self.total_counts[kind]}"
            for kind in PROGRESS_KINDS
            if self.total_counts[kind]
        )

    def _start_writes(self, executor: ThreadPoolExecutor) -> None:
        while self.ready_queue and len(self.running_writes) < self.limits.concurrency:
            step = self.steps[heapq.heappop(self.ready_queue)[1]]
            if step.call is None:
                self._handle_write_result(step, resolve_pending_ids(step.target, self.apply_result.ids))
                continue
            batch = [step, *self._pop_batchable_steps(step.call)]
            arguments = [
                resolve_pending_ids(member.call.arguments, self.apply_result.ids) for member in batch if member.call
            ]
            self.apply_result.has_written = True
            self.running_writes[executor.submit(_execute_call, self.cloud, step.call, arguments)] = batch

    def _pop_batchable_steps(self, first_call: Call) -> list[Step]:
        """Remove and return the ready steps that fit into one batch with `first_call`."""
        if first_call.batch_size == 1:
            return []
        candidates = [
            (priority, index)
            for priority, index in self.ready_queue
            if (call := self.steps[index].call) and call.function is first_call.function
        ]
        selected = heapq.nsmallest(first_call.batch_size - 1, candidates)
        self.ready_queue = sorted(set(self.ready_queue).difference(selected))
        return [self.steps[index] for _, index in selected]

    def _start_polls(self, executor: ThreadPoolExecutor) -> float:
        """Start the polls that are due, and return the seconds until the next one, at most 1."""
        next_poll_delay = 1.0
        has_blocked_steps = any(watch.pending_waits and watch.has_dependents for watch in self.watches.values())
        is_final_phase = not (self.ready_queue or self.running_writes or has_blocked_steps)
        for watch in self.watches.values():
            if watch.pending_waits and not watch.is_polling:
                extra_delay = 0 if watch.has_dependents or is_final_phase else MAX_POLL_INTERVAL
                remaining_seconds = watch.next_poll_time + extra_delay - time.monotonic()
                if remaining_seconds <= 0:
                    watch.is_polling = True
                    target_ids = watch.get_target_ids()
                    future = executor.submit(poll_targets, self.cloud, watch.condition, target_ids, watch.poll_count)
                    self.running_polls[future] = watch
                else:
                    next_poll_delay = min(next_poll_delay, remaining_seconds)
        return next_poll_delay

    def _collect_results(self, timeout: float) -> None:
        futures: list[Future[Any]] = [*self.running_writes, *self.running_polls]
        if not futures:
            time.sleep(timeout)
        for future in wait(futures, timeout, FIRST_COMPLETED).done:
            if future in self.running_writes:
                for step, result in zip(self.running_writes.pop(future), future.result(), strict=True):
                    self._handle_write_result(step, result)
            else:
                self._handle_poll_result(self.running_polls.pop(future), future)

    def _handle_poll_result(self, watch: Watch, future: Future[tuple[PollResults, float]]) -> None:
        try:
            poll_results, poll_seconds = future.result()
        except KubenodesError as error:
            poll_results, poll_seconds = dict.fromkeys(watch.get_target_ids(), error), 0
        for step, result in watch.process_poll_results(poll_results, poll_seconds):
            self._finish_step(step, result)

    def _handle_write_result(self, step: Step, result: StepResult) -> None:
        if step.change.action == Operation.CREATE and isinstance(result, str):
            self.cloud.deletion_guard.allow_ids([result])
        if step.condition is None or isinstance(result, KubenodesError | ReachedTarget):
            self._finish_step(step, result)
            return
        if step.condition not in self.watches:
            self.watches[step.condition] = self._create_watch(step.condition)
        self.watches[step.condition].add_step(step, result)

    def _create_watch(self, condition: WaitCondition) -> Watch:
        has_dependents = condition in self.blocking_conditions
        prefix = self.limits.variable_prefix
        if condition.kind == Kind.VOLUME:
            # A volume may have been created early, so its wait says nothing about the next one.
            durations = None if self.limits.wait_durations is None else dict[WaitCondition, float]()
            return Watch(condition, self.limits.volume_timeout, f"{prefix}volume_timeout", has_dependents, durations)
        return Watch(
            condition, self.limits.server_timeout, f"{prefix}timeout", has_dependents, self.limits.wait_durations
        )

    def _finish_step(self, step: Step, result: StepResult) -> None:
        """Record `result` and unblock the dependents of `step`. Those with a failed step in `needs` are skipped."""
        if isinstance(result, KubenodesError):
            self.apply_result.failures.append((step, str(result)))
        else:
            self.apply_result.ids[step.key] = result
            if not step.quiet:
                self.completed_counts[step.change.kind] += 1
        ended_steps = [step]
        while ended_steps:
            key = ended_steps.pop().key
            for index in self.dependents[key]:
                dependent = self.steps[index]
                self.blockers[dependent.key].remove(key)
                if self.blockers[dependent.key]:
                    continue
                if dependent.needs <= self.apply_result.ids.keys():
                    heapq.heappush(self.ready_queue, (not dependent.slow, index))
                else:
                    ended_steps.append(dependent)


def _execute_call(cloud: Cloud, call: Call, arguments: list[tuple[Any, ...]]) -> Sequence[StepResult]:
    try:
        if call.batch_size == 1:
            return [call.function(cloud, *arguments[0]) or ""]
        return list(call.function(cloud, [call_arguments[0] for call_arguments in arguments]))
    except KubenodesError as error:
        return [error] * len(arguments)
