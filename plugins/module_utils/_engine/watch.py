"""Polls many resources for a wait condition, with list requests where possible."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field

from .._cloud.client import Cloud
from .._cloud.conditions import MAX_INDIVIDUAL_TARGETS, WaitCondition
from .._errors import KubenodesError
from .plan import Step

POLLS_PER_FAILURE_CHECK = 5
MIN_POLL_INTERVAL, FAST_POLL_INTERVAL, MAX_POLL_INTERVAL = 0.1, 1, 4
FIRST_POLL_FRACTION, MAX_FIRST_POLL_DELAY = 0.8, 20
# By target ID: None if it reached the condition, or its error. Targets that are still pending have no entry.
PollResults = dict[str, KubenodesError | None]


@dataclass(frozen=True)
class PendingWait:
    step: Step
    target_id: str
    start_time: float


@dataclass
class Watch:
    """The steps that wait for one `condition`. Only the runner's thread mutates it."""

    condition: WaitCondition
    timeout: float
    # The variable that sets `timeout`, for the error message.
    timeout_variable: str
    # Whether other steps depend on these steps. If False, they delay only the end of the run.
    has_dependents: bool
    # The seconds that the same wait last took in this run, if the run repeats its waits. Updated when it ends.
    durations: dict[WaitCondition, float] | None = None
    pending_waits: dict[str, PendingWait] = field(default_factory=dict)
    next_poll_time: float = 0
    poll_count: int = 0
    is_polling: bool = False
    has_recorded_duration: bool = False
    # The first of many repeated waits only has to find out roughly how long they take.
    is_first_of_many: bool = field(init=False)

    def __post_init__(self) -> None:
        self.is_first_of_many = self.durations is not None and self.condition not in self.durations

    def add_step(self, step: Step, target_id: str) -> None:
        if not self.pending_waits:
            self.next_poll_time = time.monotonic() + self._get_first_poll_delay()
        self.pending_waits[step.key] = PendingWait(step, target_id, time.monotonic())

    def _get_first_poll_delay(self) -> float:
        last_seconds = (self.durations or {}).get(self.condition, 0)
        return max(MIN_POLL_INTERVAL, min(FIRST_POLL_FRACTION * last_seconds, MAX_FIRST_POLL_DELAY, self.timeout))

    def get_target_ids(self) -> set[str]:
        return {wait.target_id for wait in self.pending_waits.values()}

    def process_poll_results(
        self, poll_results: PollResults, poll_seconds: float
    ) -> list[tuple[Step, str | KubenodesError]]:
        """Return the steps that have ended, each with its target ID or its error, and schedule the next poll."""
        now = time.monotonic()
        ended_steps: list[tuple[Step, str | KubenodesError]] = []
        for wait in self.pending_waits.values():
            elapsed = now - wait.start_time
            if wait.target_id in poll_results or elapsed > (self.condition.soft_timeout or math.inf):
                ended_steps.append((wait.step, poll_results.get(wait.target_id) or wait.target_id))
            elif elapsed > self.timeout:
                ended_steps.append((wait.step, self._create_timeout_error(wait.target_id)))
        ended_waits = [self.pending_waits.pop(step.key) for step, _ in ended_steps]
        if ended_waits and self.durations is not None and not self.has_recorded_duration:
            self.durations[self.condition] = now - max(wait.start_time for wait in ended_waits)
            self.has_recorded_duration = True
        # Many pending waits mean that the cloud is busy, and a shorter interval would only add to its load.
        min_elapsed = now - max((wait.start_time for wait in self.pending_waits.values()), default=now)
        min_interval = min(max(0.3, min_elapsed / 8), 1) if self.is_first_of_many else MIN_POLL_INTERVAL
        interval = max(min_interval, min_elapsed / 20, len(self.pending_waits) / 8)
        max_interval = (
            FAST_POLL_INTERVAL if ended_steps and self.condition.poll_faster_after_first else MAX_POLL_INTERVAL
        )
        self.next_poll_time = now + max(min(interval, max_interval), 2 * poll_seconds)
        self.is_polling = False
        self.poll_count += 1
        return ended_steps

    def _create_timeout_error(self, target_id: str) -> KubenodesError:
        return KubenodesError(
            f"Timed out after {self.timeout:g} s ({self.timeout_variable}) waiting for {self.condition.kind}"
            f" {target_id} to {self.condition.text}. Rerun to resume."
        )


def poll_targets(
    cloud: Cloud, condition: WaitCondition, target_ids: set[str], poll_count: int
) -> tuple[PollResults, float]:
    """Poll `target_ids` once. Return the results, and the duration of the list requests in seconds."""
    start_time = time.monotonic()
    poll_results: PollResults = {}
    individual_ids = target_ids
    if condition.list_ready_ids and len(target_ids) > MAX_INDIVIDUAL_TARGETS:
        poll_results = dict.fromkeys(target_ids & condition.list_ready_ids(cloud, target_ids))
        individual_ids = set()
        if condition.list_failed_ids and (poll_count + 1) % POLLS_PER_FAILURE_CHECK == 0:
            individual_ids = (target_ids - set(poll_results)) & condition.list_failed_ids(cloud)
    list_seconds = time.monotonic() - start_time
    for target_id in individual_ids:
        try:
            if condition.is_reached(cloud, target_id):
                poll_results[target_id] = None
        except KubenodesError as error:
            poll_results[target_id] = error
    return poll_results, list_seconds
