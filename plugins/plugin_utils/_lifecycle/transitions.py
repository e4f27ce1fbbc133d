"""Plans the cloud's part of each transition. Pure: the executor applies these plans, and the preview simulates them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...module_utils._cloud import floating_ips, neutron, ports
from ...module_utils._cloud.balancers import LISTENER
from ...module_utils._cloud.ports import Port
from ...module_utils._cloud.view import View
from ...module_utils._deletion import DeletionPolicy
from ...module_utils._engine.plan import Change, Plan, create_call
from ...module_utils._install_tags import INHERITANCE_TAG
from ...module_utils._inventory import MASTER
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import Machine, Stage, index_machines
from ...module_utils._ports.floating import get_address_mark, plan_address_release
from ...module_utils._tags import diff_tags
from .._cluster.balancer import PURPOSE
from .._cluster.context import PlanningContext
from .._cluster.foreign_entries import plan_foreign_entries
from .._cluster.listeners import index_member_ports, plan_member_creation, plan_member_deletion
from .._cluster.machine import plan_machine
from .._cluster.machine_ports import list_port_purposes, plan_ports
from .._cluster.slots import Slot
from .._cluster.teardown import plan_machine_removal
from .inheritance import InheritedSettings
from .replacement import Replacement, RollTask, describe_new_machine, list_mount_conflicts
from .resize import Resize, plan_resize_step
from .state_machine import STAGE_BY_ACTION, Action, SlotTask, Strategy, Transition


def plan_transition(context: PlanningContext, view: View, policy: DeletionPolicy, transition: Transition) -> Plan:
    """Return the writes of `transition` on `view`. The plan is empty for one that concerns only Kubernetes."""
    plan, machines = Plan(), index_machines(view)
    context = replace(context, plan=plan, view=view)
    context = replace(context, server_groups=replace(context.server_groups, plan=plan))
    for name, task in transition.tasks_by_machine.items():
        if transition.action is Action.BUILD and isinstance(task, Replacement):
            _plan_build(context, task, machines)
        elif machine := machines.get(name):
            _plan_machine_step(context, policy, transition.action, task, machine, machines)
    return plan


def _plan_machine_step(
    context: PlanningContext,
    policy: DeletionPolicy,
    action: Action,
    task: SlotTask,
    machine: Machine,
    machines: Mapping[str, Machine],
) -> None:
    plan, view = context.plan, context.view
    match action, task:
        case Action.DELETE_MACHINE, _:
            plan_machine_removal(plan, view, machine, policy)
        case Action.DELETE_SERVER, Replacement(strategy=Strategy.DELETE_FIRST):
            plan_machine_removal(plan, view, machine, policy, list_port_purposes(task.pool))
        case Action.DELETE_SERVER, _:
            plan_machine_removal(
                plan, view, machine, policy, [port.mark.purpose for port in machine.ports if port.mark]
            )
        case Action.REMOVE_FROM_BALANCER, _:
            _plan_member_removal(context, machine)
        case Action.ADD_TO_BALANCER, RollTask() if task.pool.role == MASTER:
            _plan_member_addition(context, machine)
        case Action.MOVE_ADDRESS, Replacement():
            target_name = task.old_name if task.strategy is Strategy.ROLL_BACK else task.new_name
            _plan_address_move(context, policy, task, machine, machines.get(target_name))
            _plan_carry_over(context, task, machines)
        case Action.JOIN, Replacement():
            _plan_carry_over(context, task, machines)
        case Action.CLEAR_STAGE, Replacement():
            _plan_final_ports(context, task, machine)
        case ((Action.RESIZE | Action.CONFIRM_RESIZE | Action.REVERT_RESIZE), Resize()) if machine.server:
            plan_resize_step(plan, action, task, machine.server)
        case _ if action in STAGE_BY_ACTION:
            _plan_stage(plan, machine, STAGE_BY_ACTION[action])


def _plan_build(context: PlanningContext, task: Replacement, machines: Mapping[str, Machine]) -> None:
    slot, spec = describe_new_machine(context, task, machines)
    context.plan.validation_errors += list_mount_conflicts(task, spec)
    group = context.server_groups.ensure_group(task.pool.placement) if task.pool.placement else None
    if group and task.strategy is Strategy.DELETE_FIRST:
        # The group's members were read before the old server was deleted.
        context.plan.new_member_counts[group.id] -= 1
    plan_machine(context, slot, spec, Stage.JOINING, with_floating_ip=False)


def _plan_carry_over(context: PlanningContext, task: Replacement, machines: Mapping[str, Machine]) -> None:
    """Planned before the join, and again when the old machine leaves, for what was added during the join."""
    if task.strategy is Strategy.SURGE and task.old_name in machines and task.new_name in machines:
        for old_port in machines[task.old_name].ports:
            if old_port.mark and (new_port := machines[task.new_name].find_port(old_port.mark.purpose)):
                plan_foreign_entries(context.plan, context.view, old_port, new_port)


def _plan_stage(plan: Plan, machine: Machine, stage: Stage) -> None:
    port = machine.find_port()
    if port is None or port.mark is None or machine.stage is stage:
        return
    steps = (
        _plan_inheritance_tags(plan, port, InheritedSettings.from_machine(machine).to_port_tags())
        if stage is Stage.VACATING
        else []
    )
    write = create_call(neutron.set_mark, ports.KIND, port.id, replace(port.mark, stage=stage))
    step = plan.add_step(Change(Operation.UPDATE, Kind.PORT, port.name), write, needs=steps, quiet=True)
    if machine.stage is Stage.VACATING:
        _plan_inheritance_tags(plan, port, (), step)


def _plan_inheritance_tags(plan: Plan, port: Port, tags: tuple[str, ...], *needs: str) -> list[str]:
    change = diff_tags(port.tags, tags, lambda tag: bool(INHERITANCE_TAG.fullmatch(tag)))
    if not (change.add or change.remove):
        return []
    write = create_call(ports.change_tags, port.id, change)
    return [plan.add_step(Change(Operation.UPDATE, Kind.PORT, port.name), write, needs=needs, quiet=True)]


def _plan_final_ports(context: PlanningContext, task: Replacement, machine: Machine) -> None:
    """The stage goes last, after which no run would remove the inheritance tags."""
    port = machine.find_port()
    steps = _plan_inheritance_tags(context.plan, port, ()) if port else []
    plan_ports(context, Slot(task.pool, machine), Stage.NONE, with_floating_ip=True, needs=steps)


def _plan_address_move(
    context: PlanningContext, policy: DeletionPolicy, task: Replacement, source: Machine, target: Machine | None
) -> None:
    view, source_port, target_port = context.view, source.find_port(), target.find_port() if target else None
    address = view.find_floating_ip(source.name, source_port)
    if not source_port or not address or address.port_id not in ("", source_port.id):
        return
    is_owned = view.mark.is_same_cluster(address.mark)
    if is_owned and not task.pool.floating:
        plan_address_release(context.plan, view, address, policy, source_port.id)
    elif target_port and target_port.mark:
        mark = get_address_mark(target_port.mark) if is_owned else None
        move = create_call(floating_ips.bind_address, address, target_port.id, mark, len(target_port.fixed_ips) > 1)
        change = Change(
            Operation.UPDATE, Kind.FLOATING_IP, address.address, note="moves within its slot", machine=source.name
        )
        context.plan.add_step(change, move)


def _plan_member_removal(context: PlanningContext, machine: Machine) -> None:
    if balancer := context.view.find_by_purpose(context.view.balancers, PURPOSE):
        addresses = {entry.ip_address for port in machine.ports for entry in port.fixed_ips}
        needs = [step.key for step in context.plan.steps]
        plan_member_deletion(context.plan, context.view, balancer, lambda _, member: member.address in addresses, needs)


def _plan_member_addition(context: PlanningContext, machine: Machine) -> None:
    """A further listener that the balancer lacks is left to provision."""
    balancer, port = context.view.find_by_purpose(context.view.balancers, PURPOSE), machine.find_port()
    if not (balancer and context.spec.balancer and port):
        return
    names = {LISTENER, *(listener.name for listener in balancer.extra_listeners if listener.pool_id)}
    member_ports = {name: each for name, each in index_member_ports(context.spec.balancer).items() if name in names}
    address = port.get_address(4) or port.get_address(6)
    plan_member_creation(context.plan, balancer, member_ports, machine.name, port.id, address, balancer.id)
