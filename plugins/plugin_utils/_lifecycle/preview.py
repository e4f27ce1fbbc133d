"""Runs the state machine over a simulated cluster, to find every write, error and quota peak of the real run. Pure."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Change, Plan, Resource
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import Machine, index_machines
from .._kubernetes.nodes import NodeStates
from .guards import check_capacity, check_quorum, get_machine_states, get_quorum_requirement, reduces_capacity
from .schedule import Schedule
from .simulation import create_placeholder_id, simulate_plan
from .state_machine import Action, MachineState, SlotStep, SlotTask, Transition, get_next_transitions
from .transitions import plan_transition


class Preview:
    """Adds the changes of `schedule` to `plan`. New machines are taken to become Ready and healthy."""

    def __init__(
        self, plan: Plan, schedule: Schedule, nodes: NodeStates | None, health_errors: Mapping[str, str]
    ) -> None:
        self.plan, self.schedule, self.health_errors = plan, schedule, dict(health_errors)
        self.view = schedule.context.view
        self.machines = index_machines(self.view)
        self.machines_by_slot: dict[tuple[str, str], list[Machine]] = defaultdict(list)
        for machine in self.machines.values():
            self.machines_by_slot[machine.mark.group, machine.mark.slot].append(machine)
        self.states: dict[str, MachineState] = get_machine_states(self.machines.values())
        self.unready_names = set(nodes.list_unready_names(self.view)) if nodes else None
        self.reported_findings: set[Change] = set()
        self.usage: Counter[Resource] = Counter()
        # The most that the build of one batch needs.
        self.batch_usage: Counter[Resource] = Counter()

    def simulate_schedule(self) -> None:
        shared_plan = self.schedule.context.plan
        self._collect_results(shared_plan)
        ids = {str(step.key): create_placeholder_id(step.change.kind, step.key) for step in shared_plan.steps}
        schedule = self.schedule.resolve_ids(ids)
        for index, batch in enumerate(schedule.batches):
            view, completed = self._create_batch_view(batch), set[SlotStep]()
            while transitions := get_next_transitions(batch, self.states, completed):
                transition = transitions[0]
                if error := self._check_guards(transition):
                    self.plan.validation_errors.append(error)
                plan = plan_transition(schedule.get_batch_context(index), view, schedule.policy, transition)
                self._collect_results(plan)
                if plan.validation_errors or plan.deferred_errors:
                    break
                view = self._apply_transition(view, transition, plan)
                completed |= transition.steps

    def _create_batch_view(self, batch: Sequence[SlotTask]) -> View:
        """Return a view with only the machines of these slots, so that a preview takes linear time."""
        marks = [self.machines[n].mark for task in batch for n in (task.old_name, task.new_name) if n in self.machines]
        machines = [m for slot in {(mark.group, mark.slot) for mark in marks} for m in self.machines_by_slot[slot]]
        return replace(
            self.view,
            servers=tuple(server for machine in machines for server in machine.servers),
            ports=tuple(port for machine in machines for port in machine.ports),
            volumes=tuple(volume for machine in machines for volume in machine.volumes),
        )

    def _check_guards(self, transition: Transition) -> str:
        if self.unready_names is None:
            return ""
        if requirement := get_quorum_requirement(transition, self.states):
            return check_quorum(transition, requirement, self.health_errors)
        if reduces_capacity(transition):
            limit = self.schedule.get_max_unavailable(transition)
            return check_capacity(transition, self.states, self.unready_names, limit)
        return ""

    def _apply_transition(self, view: View, transition: Transition, plan: Plan) -> View:
        if transition.action is Action.JOIN:
            for name in transition.machine_names:
                self.health_errors.pop(name, None)
                if self.unready_names:
                    self.unready_names.discard(name)
        if not plan.steps:
            return view
        for name in index_machines(view):
            self.states.pop(name, None)
        view = simulate_plan(view, plan)
        self.states |= get_machine_states(index_machines(view).values())
        return view

    def _collect_results(self, plan: Plan) -> None:
        for change in plan.changes:
            # A port's mark holds the stage, and the line of its slot stands for those writes.
            if (change.action, change.kind) != (Operation.UPDATE, Kind.PORT) or change.differences:
                self.plan.add_change(change)
        kept_findings = [each for each in plan.findings if each.action == Operation.KEPT]
        # A machine that is deleted in two transitions reports its kept volumes in both.
        self.plan.findings += [each for each in kept_findings if each not in self.reported_findings]
        self.reported_findings.update(kept_findings)
        self.plan.validation_errors += plan.validation_errors + plan.deferred_errors
        self.plan.warnings += plan.warnings
        self.batch_usage |= plan.quota_usage
        self.usage.update(plan.quota_usage)
        self.plan.quota_usage |= self.usage
        self.plan.quota_peaks |= plan.quota_peaks
