"""The plan of a run as data: its steps, findings, errors and quota usage."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Concatenate, ParamSpec, TypeVar

from .._cloud.client import Cloud
from .._cloud.conditions import WaitCondition
from .._cloud.servers import ServerCreateRequest
from .._errors import KubenodesError
from .._kinds import Kind, Operation

P = ParamSpec("P")
T = TypeVar("T")
Resource = tuple[str, str]  # service name, quota name


class PendingId(str):
    """A placeholder for the ID that a step returns. A step with one in its arguments depends on that step."""


@dataclass(frozen=True)
class Difference:
    field: str
    old: object
    new: object


@dataclass(frozen=True)
class Change:
    """One line of the preview."""

    action: Operation
    kind: Kind
    name: str
    differences: tuple[Difference, ...] = ()
    note: str = ""
    machine: str = ""
    # Set for each deletion. A run deletes no resource whose ID is not in its plan.
    resource_id: str = ""


@dataclass(frozen=True)
class Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    # If above 1, up to this many ready calls of `function` are merged into one call with a list of their arguments.
    batch_size: int = 1


def create_call(
    function: Callable[Concatenate[Cloud, P], str | None], *arguments: P.args, **keywords: P.kwargs
) -> Call:
    if keywords:
        raise TypeError(f"create_call accepts only positional arguments, got the keywords {sorted(keywords)}.")
    return Call(function, arguments)


def create_batched_call(
    function: Callable[[Cloud, Sequence[T]], Sequence[str | KubenodesError]], item: T, batch_size: int
) -> Call:
    return Call(function, (item,), batch_size)


@dataclass(frozen=True)
class Step:
    key: PendingId
    change: Change
    # None for a step that only waits for `target`.
    call: Call | None
    target: str
    condition: WaitCondition | None
    needs: frozenset[str]  # Keys of the steps that must have succeeded.
    after: frozenset[str]  # Keys of the steps that must have ended, with any result.
    # If True, the step starts before the other ready steps.
    slow: bool
    # If True, the step is part of another step's change, and the preview omits it.
    quiet: bool


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    # Changes without a step here: side effects of a step, and those of a command that runs several plans.
    stepless_changes: list[Change] = field(default_factory=list)
    findings: list[Change] = field(default_factory=list)
    # Any of these stops the run before its first write.
    validation_errors: list[str] = field(default_factory=list)
    # These fail the run after all steps have ended.
    deferred_errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    quota_usage: Counter[Resource] = field(default_factory=Counter)
    # For limits that apply per server, group or volume: the maximum usage by any single one.
    quota_peaks: Counter[Resource] = field(default_factory=Counter)
    # By server group ID, how many members the plan adds.
    new_member_counts: Counter[str] = field(default_factory=Counter)
    # By server name, the create request for Nova.
    server_requests: dict[str, ServerCreateRequest] = field(default_factory=dict)
    # By resource ID, the step that deletes it. Empty for a deletion without a step of its own.
    deletion_steps: dict[str, str] = field(default_factory=dict)
    # Further lines of the printed plan.
    notes: list[str] = field(default_factory=list)
    _queues: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add_step(
        self,
        change: Change,
        call: Call,
        *,
        condition: WaitCondition | None = None,
        needs: Iterable[str] = (),
        after: Iterable[str] = (),
        slow: bool = False,
        quiet: bool = False,
    ) -> PendingId:
        key = PendingId(f"(new {len(self.steps)})")
        self._record_deletion(change, key)
        dependencies = frozenset(find_pending_ids((call.arguments, tuple(needs))))
        self.steps.append(
            Step(key, change, call, "", condition, dependencies, frozenset(find_pending_ids(tuple(after))), slow, quiet)
        )
        return key

    def add_change(self, change: Change) -> None:
        """List a change that has no step of its own."""
        self._record_deletion(change, "")
        self.stepless_changes.append(change)

    def _record_deletion(self, change: Change, step_key: str) -> None:
        if change.action == Operation.DELETE:
            if not change.resource_id:
                raise ValueError(f"The deletion of {change.kind} {change.name} has no resource_id.")
            self.deletion_steps[change.resource_id] = step_key

    def add_wait(
        self, kind: Kind, name: str, target: str, condition: WaitCondition | None, needs: Iterable[str] = ()
    ) -> PendingId:
        """Add a step that yields `target` once `needs` have succeeded and `condition` holds."""
        key = PendingId(f"(new {len(self.steps)})")
        dependencies = frozenset(find_pending_ids((target, tuple(needs))))
        change = Change(Operation.WAIT, kind, name)
        self.steps.append(Step(key, change, None, target, condition, dependencies, frozenset(), slow=False, quiet=True))
        return key

    def add_quota_usage(self, service: str, **amounts: int) -> None:
        self.quota_usage.update({(service, name): amount for name, amount in amounts.items()})

    def record_quota_peak(self, service: str, name: str, amount: int) -> None:
        self.quota_peaks[service, name] = max(self.quota_peaks[service, name], amount)

    def get_queue_predecessors(self, queue_name: str, max_parallel: int) -> list[str]:
        """Return the steps that must end first, so that at most `max_parallel` entries of the queue run at once."""
        entries = self._queues[queue_name]
        return [entries[-max_parallel]] if len(entries) >= max_parallel else []

    def append_to_queue(self, queue_name: str, last_step: str) -> None:
        self._queues[queue_name].append(last_step)

    @property
    def changes(self) -> list[Change]:
        return [*self.stepless_changes, *(step.change for step in self.steps if not step.quiet)]

    @property
    def deleted_ids(self) -> Set[str]:
        return self.deletion_steps.keys()

    @property
    def writes(self) -> bool:
        return any(step.call for step in self.steps)


def find_pending_ids(value: Any) -> Iterator[PendingId]:
    if isinstance(value, str):
        if isinstance(value, PendingId):
            yield value
    elif isinstance(value, tuple | list):
        for item in value:
            yield from find_pending_ids(item)
    elif isinstance(value, dict):
        yield from find_pending_ids(tuple(value.values()))
    elif is_dataclass(value):
        yield from find_pending_ids(tuple(vars(value).values()))


def resolve_pending_ids(value: Any, ids: Mapping[str, str]) -> Any:
    """Return `value` with each PendingId replaced by its entry in `ids`, or by None if it has none."""
    if isinstance(value, PendingId):
        return ids.get(value)
    if isinstance(value, tuple | list):
        return type(value)(resolve_pending_ids(item, ids) for item in value)
    if isinstance(value, dict):
        return {key: resolve_pending_ids(item, ids) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        names = [value_field.name for value_field in fields(value)]
        return replace(value, **{name: resolve_pending_ids(getattr(value, name), ids) for name in names})
    return value


def list_differences(**pairs: tuple[object, object]) -> tuple[Difference, ...]:
    """Return a Difference for each (old, new) pair whose values differ."""
    return tuple(Difference(name, old, new) for name, (old, new) in pairs.items() if old != new)


def list_attributes(**values: object) -> tuple[Difference, ...]:
    """Return the non-empty `values` of a new resource as differences, for the preview."""
    return tuple(Difference(name, None, value) for name, value in values.items() if value)
