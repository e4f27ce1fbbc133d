"""The state machine of roll and scale_down: which transition each slot takes next. Pure.

A slot's state is what the cloud shows of its old and new machine. Progress that the cloud does not show, such as a
finished hook, is known only within one run, so every action is idempotent and a resumed run may repeat it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from ...module_utils._machines import Stage


class Strategy(Enum):
    SURGE = "surge"
    DELETE_FIRST = "delete first"
    # Discard the new machine, and keep the old one.
    ROLL_BACK = "roll back"
    # Delete the old machine, and build none.
    REMOVE = "remove"
    RESIZE = "resize in place"
    # Return a machine whose resize has begun to service, and revert the resize if it is unconfirmed.
    END_RESIZE = "end the resize"


RESIZE_STRATEGIES = (Strategy.RESIZE, Strategy.END_RESIZE)


class Action(Enum):
    BUILD = auto()
    JOIN = auto()
    WAIT_UNTIL_READY = auto()
    ADD_TO_BALANCER = auto()
    CLEAR_STAGE = auto()
    DRAIN = auto()
    MOVE_ADDRESS = auto()
    REMOVE_FROM_BALANCER = auto()
    LEAVE = auto()
    # Deletes the server and its volumes, and keeps the ports.
    DELETE_SERVER = auto()
    DELETE_MACHINE = auto()
    RECONFIGURE_CONTROL_PLANE = auto()
    RESIZE = auto()
    WAIT_AFTER_RESIZE = auto()
    CONFIRM_RESIZE = auto()
    REVERT_RESIZE = auto()
    WAIT_AFTER_REVERT = auto()
    MARK_RESIZING = auto()
    MARK_JOINING = auto()
    MARK_JOINED = auto()
    MARK_LEAVING = auto()
    MARK_VACATING = auto()
    # Puts an old machine back in service: clears its stage, and uncordons it.
    RESTORE = auto()


STAGE_BY_ACTION = {
    Action.MARK_JOINING: Stage.JOINING,
    Action.MARK_JOINED: Stage.JOINED,
    Action.MARK_LEAVING: Stage.LEAVING,
    Action.MARK_VACATING: Stage.VACATING,
    Action.MARK_RESIZING: Stage.RESIZING,
    Action.RESTORE: Stage.NONE,
}


@dataclass(frozen=True, kw_only=True)
class SlotTask:
    """What a run does with one slot."""

    strategy: Strategy
    # Empty when an earlier run has deleted the old machine.
    old_name: str
    new_name: str = ""
    is_control_plane: bool = False
    # Whether the old machine is named in openstack_dead.
    is_dead: bool = False
    # Whether the new machine of an earlier run is deleted and built again.
    rebuilds_new: bool = False
    # Whether the new machine is an etcd member, and whether it joins as soon as it boots.
    adds_etcd_member: bool = False
    joins_on_boot: bool = False
    # Whether Nova is resizing the server for an earlier run, or waits for the confirmation.
    has_begun_resize: bool = False

    @property
    def is_resize(self) -> bool:
        return self.strategy in RESIZE_STRATEGIES


@dataclass(frozen=True)
class MachineState:
    stage: Stage = Stage.NONE
    has_server: bool = True
    is_etcd_member: bool = False
    group: str = ""

    @property
    def is_in_service(self) -> bool:
        return self.has_server and self.stage is Stage.NONE


class SlotStep(NamedTuple):
    action: Action
    machine_name: str


@dataclass(frozen=True)
class Transition:
    """One action on one or more machines, each of a different slot."""

    action: Action
    tasks_by_machine: Mapping[str, SlotTask]

    @property
    def machine_names(self) -> list[str]:
        return list(self.tasks_by_machine)

    @property
    def steps(self) -> set[SlotStep]:
        return {SlotStep(self.action, name) for name in self.tasks_by_machine}


def get_next_transitions(
    tasks: Sequence[SlotTask], machines: Mapping[str, MachineState], completed: Set[SlotStep]
) -> list[Transition]:
    """Return the transitions that can run now, or none when all `tasks` are finished.

    The slots that are furthest behind come first, so that they catch up and share a hook run with the others.
    """
    pending = [(task, [step for step in list_steps(task, machines) if step not in completed]) for task in tasks]
    by_action: dict[Action, dict[str, SlotTask]] = defaultdict(dict)
    for task, steps in sorted(pending, key=lambda entry: -len(entry[1])):
        if steps:
            by_action[steps[0].action][steps[0].machine_name] = task
    return [Transition(action, tasks_by_machine) for action, tasks_by_machine in by_action.items()]


def list_steps(task: SlotTask, machines: Mapping[str, MachineState]) -> Iterator[SlotStep]:
    """Yield, in order, the steps of `task` that the state of `machines` does not show as done."""
    old, new = machines.get(task.old_name), machines.get(task.new_name)
    if task.strategy is Strategy.REMOVE:
        yield from _list_removal_steps(task, old)
    elif task.is_resize:
        yield from _list_resize_steps(task)
    elif task.strategy is Strategy.ROLL_BACK:
        yield from _list_rollback_steps(task, new)
    else:
        yield from _list_discard_steps(task, old, new)
        yield from _list_replacement_steps(task, old, new)


def _create_steps(machine_name: str, *actions: Action) -> list[SlotStep]:
    return [SlotStep(action, machine_name) for action in actions]


def _list_replacement_steps(task: SlotTask, old: MachineState | None, new: MachineState | None) -> Iterator[SlotStep]:
    has_joined = new is not None and new.has_server and new.stage is not Stage.JOINING
    build = [] if has_joined else _create_steps(task.new_name, Action.BUILD)
    join = [] if has_joined else _create_steps(task.new_name, Action.JOIN)
    # A machine that joined in an earlier run may have failed since, and then the old one has to stay.
    if not has_joined or (old and old.has_server):
        join += _create_steps(task.new_name, Action.WAIT_UNTIL_READY)
    if not has_joined:
        join += _create_steps(task.new_name, Action.MARK_JOINED)
    join += _create_steps(task.new_name, Action.ADD_TO_BALANCER)
    retire = list(_list_retirement_steps(task, old)) if old else []
    if task.strategy is Strategy.DELETE_FIRST:
        yield from (*retire, *build, *join)
    elif task.is_dead and task.is_control_plane:
        # A member that joins beside a dead one costs the quorum, so the dead one leaves first.
        if old and task.joins_on_boot:
            yield from _create_steps(task.old_name, Action.REMOVE_FROM_BALANCER, Action.LEAVE)
        yield from (*build, *retire, *join)
    else:
        yield from (*build, *join, *retire)
    if task.is_control_plane:
        yield SlotStep(Action.RECONFIGURE_CONTROL_PLANE, task.new_name)
    yield SlotStep(Action.CLEAR_STAGE, task.new_name)


def _list_retirement_steps(task: SlotTask, old: MachineState) -> Iterator[SlotStep]:
    keeps_ports = task.strategy is Strategy.DELETE_FIRST
    if old.has_server and old.stage in (Stage.NONE, Stage.RESIZING):
        yield from _create_steps(
            task.old_name, Action.DRAIN, Action.MARK_VACATING if keeps_ports else Action.MARK_LEAVING
        )
    yield from _create_steps(task.old_name, Action.MOVE_ADDRESS, Action.REMOVE_FROM_BALANCER, Action.LEAVE)
    yield SlotStep(Action.DELETE_SERVER if keeps_ports else Action.DELETE_MACHINE, task.old_name)


def _list_discard_steps(task: SlotTask, old: MachineState | None, new: MachineState | None) -> Iterator[SlotStep]:
    """Yield the steps that delete the new machine of an earlier run."""
    if not (task.rebuilds_new and new):
        return
    yield from _create_steps(task.new_name, Action.MARK_JOINING, Action.REMOVE_FROM_BALANCER, Action.LEAVE)
    yield SlotStep(Action.DELETE_SERVER, task.new_name)
    # Once the old machine is out of service, the new one's port is all that holds the slot.
    if old and old.is_in_service:
        yield SlotStep(Action.DELETE_MACHINE, task.new_name)


def _list_rollback_steps(task: SlotTask, new: MachineState | None) -> Iterator[SlotStep]:
    yield from _create_steps(task.old_name, Action.RESTORE, Action.WAIT_UNTIL_READY, Action.ADD_TO_BALANCER)
    if new:
        yield from _create_steps(task.new_name, Action.DRAIN, Action.MOVE_ADDRESS, Action.MARK_JOINING)
        yield from _list_deletion_steps(task, task.new_name)


def _list_resize_steps(task: SlotTask) -> Iterator[SlotStep]:
    """The confirmation follows the wait for the Node, because only an unconfirmed resize can be reverted."""
    name = task.old_name
    if task.strategy is Strategy.END_RESIZE:
        yield from _create_steps(name, Action.REVERT_RESIZE, Action.WAIT_AFTER_REVERT)
    else:
        if not task.has_begun_resize:
            yield from _create_steps(name, Action.DRAIN, Action.MARK_RESIZING, Action.REMOVE_FROM_BALANCER)
        yield from _create_steps(name, Action.RESIZE, Action.WAIT_AFTER_RESIZE, Action.CONFIRM_RESIZE)
    yield from _create_steps(name, Action.ADD_TO_BALANCER, Action.RESTORE)


def _list_removal_steps(task: SlotTask, old: MachineState | None) -> Iterator[SlotStep]:
    if old:
        yield SlotStep(Action.DRAIN, task.old_name)
        yield from _list_deletion_steps(task, task.old_name)


def _list_deletion_steps(task: SlotTask, machine_name: str) -> Iterator[SlotStep]:
    """The ports go last: while one exists, a resumed run knows that the machine's removal is unfinished."""
    yield from _create_steps(machine_name, Action.REMOVE_FROM_BALANCER, Action.LEAVE)
    if task.is_control_plane:
        yield from _create_steps(machine_name, Action.DELETE_SERVER, Action.RECONFIGURE_CONTROL_PLANE)
    yield SlotStep(Action.DELETE_MACHINE, machine_name)
