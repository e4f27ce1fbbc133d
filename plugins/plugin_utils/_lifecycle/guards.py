"""The conditions that a transition has to meet: etcd's quorum, and a pool's capacity. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass

from ...module_utils._errors import format_names
from ...module_utils._machines import Machine, Stage
from ...module_utils._servers.record import Record
from .state_machine import Action, MachineState, SlotTask, Strategy, Transition

REMOVAL_ACTIONS = (Action.DRAIN, Action.MARK_LEAVING, Action.MARK_VACATING, Action.LEAVE)


@dataclass(frozen=True)
class QuorumRequirement:
    # The members that stay, and how many of them have to be healthy.
    member_names: tuple[str, ...]
    healthy_count: int


def get_machine_states(machines: Iterable[Machine]) -> dict[str, MachineState]:
    """Return the state of each machine, apart from those of which only kept volumes remain."""
    return {
        machine.name: MachineState(
            stage=machine.stage,
            has_server=machine.server is not None,
            is_etcd_member=bool(
                machine.server and machine.is_built and Record.from_server(machine.server).host.get("etcd")
            ),
            group=machine.mark.group,
        )
        for machine in machines
        if not machine.is_only_kept_volumes
    }


def get_quorum_requirement(transition: Transition, machines: Mapping[str, MachineState]) -> QuorumRequirement | None:
    """Return what `transition` needs of etcd: a quorum of the members that it will have once the slot is finished."""
    if any(task.is_resize for task in transition.tasks_by_machine.values()):
        return _get_resize_requirement(transition, machines)
    leaving_names, adding_count, changes_etcd = set(), 0, False
    for name, task in transition.tasks_by_machine.items():
        machine, new = machines.get(name), machines.get(task.new_name)
        is_adding = task.adds_etcd_member and not (new and new.stage is Stage.JOINED)
        adding_count += is_adding
        if transition.action in REMOVAL_ACTIONS:
            leaving_names.add(name)
            # A machine that never finished joining is not counted as a member.
            changes_etcd |= bool(machine and machine.is_etcd_member and machine.stage is not Stage.JOINING)
        elif transition.action in (Action.BUILD, Action.JOIN):
            changes_etcd |= is_adding
            if task.is_dead:
                leaving_names.add(task.old_name)
    if not changes_etcd:
        return None
    members = [name for name, each in machines.items() if each.is_etcd_member and each.stage is not Stage.JOINING]
    remaining_names = tuple(name for name in members if name not in leaving_names)
    # A single member can never be a quorum of two. kubespray's new member has no vote until it runs.
    member_count = 1 if len(remaining_names) == 1 else len(remaining_names) + adding_count
    return QuorumRequirement(remaining_names, member_count // 2 + 1)


def _get_resize_requirement(transition: Transition, machines: Mapping[str, MachineState]) -> QuorumRequirement | None:
    """The member stays in etcd while it is down. A single one has no quorum to keep, only a downtime."""
    members = [name for name, each in machines.items() if each.is_etcd_member and each.stage is not Stage.JOINING]
    stopping_names = {name for name, task in transition.tasks_by_machine.items() if not task.has_begun_resize}
    if (
        transition.action not in (Action.DRAIN, Action.RESIZE)
        or len(members) == 1
        or stopping_names.isdisjoint(members)
    ):
        return None
    return QuorumRequirement(tuple(name for name in members if name not in stopping_names), len(members) // 2 + 1)


def check_quorum(transition: Transition, requirement: QuorumRequirement, health_errors: Mapping[str, str]) -> str:
    """Return an error if too few members are healthy. `health_errors` has an entry for each unhealthy member."""
    unhealthy_names = [name for name in requirement.member_names if name in health_errors]
    healthy_count = len(requirement.member_names) - len(unhealthy_names)
    if healthy_count >= requirement.healthy_count:
        return ""
    tasks = transition.tasks_by_machine.values()
    lines = [
        f"Continuing with {format_names(task.old_name or task.new_name for task in tasks)} would lose etcd's quorum:"
        f" it needs {requirement.healthy_count} healthy members, and {healthy_count} would be there.",
        *(f"{name} is not healthy: {health_errors[name]}" for name in unhealthy_names),
        "Repair that, or name the machine in openstack_dead." if unhealthy_names else "Add members first.",
    ]
    return "\n    ".join(lines)


def reduces_capacity(transition: Transition) -> bool:
    """Whether `transition` takes workers out of service with no replacement in their place."""
    return transition.action is Action.DRAIN and any(
        task.strategy in (Strategy.DELETE_FIRST, Strategy.RESIZE) and not task.is_control_plane
        for task in transition.tasks_by_machine.values()
    )


def check_capacity(
    transition: Transition, machines: Mapping[str, MachineState], unready_names: Set[str], max_unavailable: int
) -> str:
    """Return an error if draining would leave more than `max_unavailable` Nodes of the pool out of service."""
    names = set(transition.machine_names)
    groups = {machines[name].group for name in names}
    others = [name for name in unready_names - names if name in machines and machines[name].group in groups]
    if names <= unready_names or len(others) + len(names) <= max_unavailable:
        return ""
    return (
        f"{format_names(others)} is not Ready, so draining {format_names(names)} would exceed openstack_max_unavailable"
        f" ({max_unavailable}). Repair the Node, or name it in openstack_dead."
    )


def check_members_for_kubespray(
    tasks: Iterable[SlotTask], machines: Mapping[str, MachineState], health_errors: Mapping[str, str]
) -> list[str]:
    """kubespray joins an etcd member only while all others are healthy. One dead member can leave before that."""
    joining_tasks = [task for task in tasks if task.adds_etcd_member]
    leaving_names = [task.old_name for task in joining_tasks[:1] if task.is_dead]
    return [
        f"kubespray cannot join an etcd member while {name} is not healthy: {error.rstrip('.')}. Repair it, or name it"
        " as the only etcd member in openstack_dead."
        for name, error in health_errors.items()
        if joining_tasks and name not in leaving_names and machines[name].stage is Stage.NONE
    ]
