"""Runs the state machine's transitions against the cloud and Kubernetes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from ...module_utils._cloud import neutron, roll_markers
from ...module_utils._cloud.view import View
from ...module_utils._engine.converge import Run, raise_if_failed
from ...module_utils._engine.lock import Lock
from ...module_utils._engine.plan import Plan
from ...module_utils._errors import CloudError, KubenodesError, format_bullet_list, format_names
from ...module_utils._inventory import list_hosts
from ...module_utils._machines import index_machines
from .._kubernetes.membership import Membership, is_dead
from .checks import plan_full_removal
from .detachment import list_foreign_volume_ids, wait_for_detachment
from .early_volumes import plan_early_volumes
from .guards import check_capacity, check_quorum, get_machine_states, get_quorum_requirement, reduces_capacity
from .observer import Observer
from .resize_verification import is_unsafe_revert, verify_resizes
from .schedule import Schedule
from .settings import LifecycleSettings
from .state_machine import STAGE_BY_ACTION, Action, MachineState, SlotStep, Strategy, Transition, get_next_transitions
from .transitions import plan_transition

# These end within seconds, so an etcd health check from before them still holds.
QUICK_ACTIONS = (*STAGE_BY_ACTION, Action.MOVE_ADDRESS, Action.REMOVE_FROM_BALANCER)
SLOW_ACTIONS = (Action.JOIN, Action.WAIT_UNTIL_READY, Action.DRAIN, Action.LEAVE, Action.RECONFIGURE_CONTROL_PLANE)
OUT_OF_SERVICE_ACTIONS = (Action.MARK_LEAVING, Action.MARK_VACATING, Action.MARK_RESIZING, Action.LEAVE)
DESTRUCTIVE_ACTIONS = (Action.DRAIN, Action.DELETE_SERVER, Action.DELETE_MACHINE)


@dataclass
class LifecycleExecutor:
    run: Run
    lock: Lock
    settings: LifecycleSettings
    observer: Observer
    # None when openstack_kubernetes is false.
    membership: Membership | None
    show_line: Callable[[str], None]
    has_written: bool = False
    warnings: list[str] = field(default_factory=list)
    # The machines that this run has begun to drain, and that can still return to service.
    _drained_names: set[str] = field(default_factory=set)
    # By machine name, why the last plan's optional step for it failed.
    _optional_errors: dict[str, str] = field(default_factory=dict)

    def execute_schedule(self, schedule: Schedule, keeps_marker: bool) -> None:
        """With `keeps_marker`, a new roll marker stays for the run that replaces the remaining machines."""
        new_marker_ids = self._create_marker(schedule)
        try:
            schedule = schedule.resolve_ids(self._apply_plan(schedule.context.plan))
            for index in range(len(schedule.batches)):
                self._execute_batch(schedule, index)
        except KubenodesError:
            if self.membership:
                self.membership.nodes.uncordon_nodes(self._drained_names)
            # It would make a later roll skip machines that this one never replaced.
            if not self.has_changed:
                self._delete_markers(new_marker_ids)
            raise
        self._delete_markers([*schedule.marker_ids, *(() if keeps_marker else new_marker_ids)])
        self.has_written |= bool(schedule.marker_ids)

    @property
    def view(self) -> View:
        return self.observer.view

    @property
    def has_changed(self) -> bool:
        return self.has_written or (self.membership is not None and self.membership.has_changed)

    def _create_marker(self, schedule: Schedule) -> list[str]:
        if not schedule.new_marker_selection:
            return []
        try:
            marker_id = roll_markers.create_marker(
                self.run.cloud, schedule.new_marker_selection, schedule.context.generation
            )
        except CloudError as error:
            if error.status not in neutron.UNAVAILABLE_STATUS_CODES:
                raise
            self.warnings.append(
                f"Cannot create the roll marker, which is a subnet pool: {error} If this roll is interrupted, name only"
                " the machines that remain, or the next one replaces the new machines of a selected pool again."
            )
            return []
        self.run.cloud.deletion_guard.allow_ids([marker_id])
        return [marker_id]

    def _delete_markers(self, marker_ids: Sequence[str]) -> None:
        for marker_id in marker_ids:
            neutron.delete_resource(self.run.cloud, roll_markers.KIND, marker_id)

    def _execute_batch(self, schedule: Schedule, index: int) -> None:
        batch, completed = schedule.batches[index], set[SlotStep]()
        names = format_names(task.new_name or task.old_name for task in batch)
        self.show_line(f"Step {index + 1} of {len(schedule.batches)}: {names}")
        machine_names = {name for task in batch for name in (task.old_name, task.new_name) if name}
        failures: dict[str, str] = {}
        while transitions := get_next_transitions(batch, self._get_states(), completed):
            transition = transitions[0]
            self.run.report_progress("")
            if transition.action in DESTRUCTIVE_ACTIONS:
                self._check_deletable(schedule, transition)
            self._check_guards(schedule, transition)
            context = schedule.get_batch_context(index)
            plan = plan_transition(context, self.view, schedule.policy, self._protect_etcd_data(transition))
            self._apply_plan(plan, self._add_optional_steps(plan, schedule, index, transition.action), machine_names)
            self._run_kubernetes_action(transition)
            failures |= verify_resizes(self.observer, self.membership, transition, self._optional_errors)
            batch = [replace(t, strategy=Strategy.END_RESIZE) if t.old_name in failures else t for t in batch]
            completed |= transition.steps
        if failures:
            lines = [f"{name}: {reason}" for name, reason in failures.items()]
            raise KubenodesError(
                format_bullet_list("The resize failed, and these machines are back in service:", lines)
            )

    def _protect_etcd_data(self, transition: Transition) -> Transition:
        if not is_unsafe_revert(self.view, self.membership, transition):
            return transition
        self.warnings.append(
            f"The resize of {transition.machine_names[0]} is confirmed, because a revert would restore older data of"
            " its etcd member."
        )
        return replace(transition, action=Action.CONFIRM_RESIZE)

    def _add_optional_steps(self, plan: Plan, schedule: Schedule, index: int, action: Action) -> list[str]:
        """Return the steps of `plan` whose failure a later transition makes up for."""
        if action is Action.BUILD:
            return plan_early_volumes(plan, schedule, self.view, index)
        return [step.key for step in plan.steps] if action is Action.RESIZE else []

    def _get_states(self) -> dict[str, MachineState]:
        return get_machine_states(index_machines(self.view).values())

    def _check_deletable(self, schedule: Schedule, transition: Transition) -> None:
        """Read the cloud again, because a hook can take long enough for someone to lock or attach something."""
        self.observer.refresh_expired_view()
        if transition.action is not Action.DRAIN:
            return
        machines = index_machines(self.view)
        for name in (
            name for name, task in transition.tasks_by_machine.items() if name in machines and not task.is_resize
        ):
            _raise_plan_errors(plan_full_removal(self.view, machines[name], schedule.policy))

    def _check_guards(self, schedule: Schedule, transition: Transition) -> None:
        if not (membership := self.membership):
            return
        states, error = self._get_states(), ""
        if requirement := get_quorum_requirement(transition, states):
            health_errors = membership.get_etcd_health_errors(self.view, requirement.member_names)
            error = check_quorum(transition, requirement, health_errors)
        elif reduces_capacity(transition):
            unready_names = set(membership.nodes.read_states().list_unready_names(self.view))
            error = check_capacity(transition, states, unready_names, schedule.get_max_unavailable(transition))
        if error:
            raise KubenodesError(error)
        if transition.action not in QUICK_ACTIONS:
            membership.clear_health_cache()

    def _run_kubernetes_action(self, transition: Transition) -> None:
        names, action = transition.machine_names, transition.action
        if self.membership:
            self.membership.select_api_servers(self.view)
        if action is Action.DRAIN:
            self._drain_machines(names)
        elif action in OUT_OF_SERVICE_ACTIONS:
            self._drained_names.difference_update(names)
        if not (membership := self.membership):
            return
        if action in SLOW_ACTIONS:
            self.observer.expire_view()
        match action:
            case Action.BUILD:
                # A replacement that is built again keeps its name.
                membership.dead_names.difference_update(names)
            case Action.JOIN:
                membership.join_machines(self.view, names)
            case Action.WAIT_UNTIL_READY:
                membership.dead_names.difference_update(names)
                membership.wait_until_ready(self.view, names)
            case Action.LEAVE:
                membership.remove_machines(self.view, names)
            case Action.RECONFIGURE_CONTROL_PLANE:
                membership.reconfigure_control_plane(self.view)
            case Action.RESTORE:
                membership.nodes.uncordon_nodes(names)

    def _drain_machines(self, names: Sequence[str]) -> None:
        """Evict the pods, and wait until volumes that are not the cluster's are detached."""
        hosts = [host for host in list_hosts(self.view) if host.name in names and host.name not in self.settings.dead]
        if self.membership:
            self._drained_names.update(host.name for host in hosts)
            self.membership.drain_machines([host.name for host in hosts])
        else:  # Nothing has run since `_check_deletable`, so the view is recent.
            hosts = [host for host in hosts if list_foreign_volume_ids(host, host.server)]
        running_hosts = [host for host in hosts if not is_dead(host, self.settings.dead)]
        wait_for_detachment(self.run, running_hosts, self.settings.detach_timeout)

    def _apply_plan(
        self, plan: Plan, optional_steps: Collection[str] = (), machine_names: Collection[str] = ()
    ) -> dict[str, str]:
        """Return the ID that each step yielded. A failure of one of `optional_steps` does not raise."""
        _raise_plan_errors(plan)
        if not plan.steps:
            return {}
        self.run.cloud.deletion_guard.require_allowed(plan.deleted_ids)
        applied = self.run.apply_plan(plan, self.lock)
        self.has_written |= applied.has_written
        self._optional_errors = {s.change.machine: reason for s, reason in applied.failures if s.key in optional_steps}
        applied.failures = [(step, reason) for step, reason in applied.failures if step.key not in optional_steps]
        raise_if_failed(plan, applied)
        self.observer.refresh_after_plan(plan, machine_names)
        return applied.ids


def _raise_plan_errors(plan: Plan) -> None:
    if errors := list(dict.fromkeys(plan.validation_errors + plan.deferred_errors)):
        raise KubenodesError(format_bullet_list("Cannot continue, because:", errors))
