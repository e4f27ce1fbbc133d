"""Creates the plan of a roll or scale_down, and refuses one that would fail or lose something."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from ...module_utils._cloud.client import CINDER
from ...module_utils._cloud.quotas import read_quotas
from ...module_utils._cloud.view import View
from ...module_utils._engine.converge import Run
from ...module_utils._engine.plan import Change, Plan, Resource
from ...module_utils._engine.quota import QuotaRequirement, check_quotas
from ...module_utils._errors import CloudError, KubenodesError, raise_if_errors
from ...module_utils._inventory import BASTION, MASTER, Access, list_hosts
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import Stage, check_unlisted_servers, index_machines
from .._cluster.provision import ProvisionJob
from .._kubernetes.hook_runner import HookError
from .._kubernetes.hooks import Hooks
from .._kubernetes.membership import CONNECT_TIMEOUT, Membership
from .._kubernetes.nodes import NodeStates
from .early_volumes import count_early_batches
from .guards import check_members_for_kubespray, get_machine_states
from .preview import Preview
from .replacement import Replacement, RollTask
from .resize import is_resizing
from .schedule import Schedule
from .settings import LifecycleSettings
from .slot_names import resolve_slot_names
from .state_machine import Strategy

NO_KUBECONFIG = (
    "openstack_kubeconfig: is needed to cordon and delete the machines' Nodes, whether or not pods are evicted."
    " If nothing is installed on them, set openstack_kubernetes: false."
)
Scheduler = Callable[[Plan, ProvisionJob, View, LifecycleSettings, Collection[str]], Schedule]


@dataclass(frozen=True)
class LifecyclePlan:
    plan: Plan
    needs: list[QuotaRequirement]
    schedule: Schedule
    # With machine names in place of slot names.
    settings: LifecycleSettings
    # The Nodes that an interrupted run left cordoned, and that return to service.
    uncordon_names: list[str]


@dataclass
class LifecyclePlanner:
    """Reads Kubernetes and the quotas, and passes them to the pure scheduler and preview."""

    run: Run
    job: ProvisionJob
    settings: LifecycleSettings
    hooks: Hooks
    scheduler: Scheduler
    # Takes the slot name of each machine that is replaced, and returns what its replacement would lose.
    check_identities: Callable[[Mapping[str, str]], list[str]]
    membership: Membership | None = None
    _is_api_down: bool = False

    def create_plan(self, view: View, runs_hooks: bool) -> LifecyclePlan:
        """Raise if the run has to be refused. The checks that run hooks are slow, so a run does them once."""
        plan = Plan(validation_errors=check_unlisted_servers(view))
        connection_errors: list[str] = []
        nodes = self._read_nodes(view, connection_errors)
        unready_names = nodes.list_unready_names(view) if nodes else ()
        settings = resolve_slot_names(plan, view, self.settings, nodes.names.difference(unready_names) if nodes else ())
        if self._is_api_down and any(
            is_resizing(host) and (host.role == MASTER or host.etcd) for host in list_hosts(view)
        ):
            settings = replace(settings, is_api_down=True)
            plan.warnings += [f"{error} So this run only finishes the resize." for error in connection_errors]
            connection_errors = []
        if self.membership:
            self.membership.dead_names = set(settings.dead)
        schedule = self.scheduler(plan, self.job, view, settings, unready_names)
        if schedule.batches:
            plan.validation_errors += connection_errors + _check_first_master(view, schedule, self.hooks.runner.access)
            plan.validation_errors += self._check_slot_identities(view, schedule)
            plan.validation_errors += self._check_pods(schedule, settings.dead) if nodes else []
            leaves = not all(task.is_resize for task in schedule.tasks)
            plan.notes += self.settings.describe_membership_steps(self.job.will_build and leaves, leaves)
            health_errors = self._read_etcd_health(view, schedule) if nodes and runs_hooks else {}
            preview = Preview(plan, schedule, nodes, health_errors)
            preview.simulate_schedule()
            schedule = self._allow_early_volumes(plan, schedule, preview.batch_usage)
            if nodes:
                plan.notes += self._describe_kubeconfig_change(view, schedule)
            if nodes and runs_hooks and not plan.validation_errors:
                plan.validation_errors += self._check_hooks(view, schedule, nodes, health_errors)
        else:
            plan.warnings += [error for error in connection_errors if error != NO_KUBECONFIG]
            Preview(plan, schedule, nodes, {}).simulate_schedule()
        uncordon_names = _plan_uncordon(plan, view, schedule, nodes) if nodes else []
        needs = check_quotas(self.run.cloud, plan)
        if self.run.check_mode and plan.changes:
            plan.validation_errors += self.run.create_lock().list_predicted_errors()
            if plan.validation_errors:
                self.run.report_plan(plan, needs)
        raise_if_errors(plan.validation_errors)
        return LifecyclePlan(plan, needs, schedule, settings, uncordon_names)

    def _allow_early_volumes(self, plan: Plan, schedule: Schedule, batch_usage: Counter[Resource]) -> Schedule:
        if len(schedule.batches) == 1 or not batch_usage[CINDER.title, "volumes"]:
            return schedule
        try:
            count = count_early_batches(read_quotas(self.run.cloud, CINDER.title), plan.quota_usage, batch_usage)
        except CloudError:  # Without the quota, an early volume could take the room of one that is needed first.
            return schedule
        plan.notes.append(f"Volumes: created up to {count} steps ahead, as far as the quota allows")
        return replace(schedule, early_batch_count=count)

    def _read_nodes(self, view: View, errors: list[str]) -> NodeStates | None:
        settings, report_progress = self.settings, self.run.report_progress
        if not settings.kubernetes:
            return None
        if not settings.kubeconfig:
            errors.append(NO_KUBECONFIG)
            return None
        try:
            if self.membership is None:
                self.membership = Membership.connect(settings, self.hooks, view, report_progress)
            states = self.membership.nodes.read_states(CONNECT_TIMEOUT)
        except KubenodesError as error:
            errors.append(str(error))
            self._is_api_down = self.membership is not None
            return None
        self._is_api_down = False
        if error_message := states.check_cluster(view):
            errors.append(error_message)
            return None
        return states

    def _check_hooks(
        self, view: View, schedule: Schedule, nodes: NodeStates, health_errors: Mapping[str, str]
    ) -> list[str]:
        if self.settings.kubespray_path and not self.settings.join_hook:
            states = get_machine_states(index_machines(view).values())
            if errors := check_members_for_kubespray(schedule.tasks, states, health_errors):
                return errors
        joins = any(isinstance(task, Replacement) and task.pool.role != BASTION for task in schedule.tasks)
        changes_control_plane = any(task.is_control_plane and not task.is_resize for task in schedule.tasks)
        try:
            if self.membership:
                self.membership.check_hooks(view, nodes.list_master_versions(view), joins, changes_control_plane)
        except HookError as error:
            return [str(error)]
        return []

    def _describe_kubeconfig_change(self, view: View, schedule: Schedule) -> list[str]:
        address = self.membership.api_address.hostname if self.membership else ""
        strategies = {task.old_name: task.strategy for task in schedule.tasks}
        # A surge keeps the floating IP, and deleting first keeps both addresses.
        return [
            f"Kubeconfig: its server changes from {host.name} to a master that stays"
            for host in list_hosts(view)
            if (strategies.get(host.name) is Strategy.SURGE and address == host.fixed_ip)
            or (strategies.get(host.name) is Strategy.REMOVE and address in (host.fixed_ip, host.floating_ip))
        ]

    def _check_slot_identities(self, view: View, schedule: Schedule) -> list[str]:
        slot_by_machine = {
            task.old_name: task.pool.get_slot_name(view.cluster, task.slot)
            for task in schedule.tasks
            if isinstance(task, Replacement) and not task.is_resumed
        }
        return self.check_identities(slot_by_machine) if slot_by_machine else []

    def _check_pods(self, schedule: Schedule, dead_names: Collection[str]) -> list[str]:
        if not self.membership or not self.settings.drain or self.settings.drain_force:
            return []
        return self.membership.nodes.check_unmanaged_pods(set(schedule.drained_names) - set(dead_names))

    def _read_etcd_health(self, view: View, schedule: Schedule) -> dict[str, str]:
        if not self.membership or not any(task.is_control_plane for task in schedule.tasks):
            return {}
        return self.membership.get_etcd_health_errors(view, [host.name for host in list_hosts(view) if host.etcd])


def _check_first_master(view: View, schedule: Schedule, access: Access) -> list[str]:
    """Once that name is gone the inventory plugin would fail, and with it every hook that is still to run."""
    keeps_slots = all(isinstance(task, RollTask) for task in schedule.tasks)
    return [
        f"openstack_first_master: this removes {host.name}. Name the slot of a master that stays or is replaced."
        for host in list_hosts(view)
        if host.name in schedule.retired_names
        and host.is_named(access.first_master)
        and not (host.slot_name == access.first_master and keeps_slots)
    ]


def _plan_uncordon(plan: Plan, view: View, schedule: Schedule, nodes: NodeStates) -> list[str]:
    """Name each Node that an interrupted run left cordoned, and return those that no transition handles."""
    uncordon_names, drained_names = [], set(schedule.drained_names)
    for name, machine in index_machines(view).items():
        if name in nodes.cordoned_names and name in drained_names:
            note = "an interrupted run left it cordoned"
            plan.findings.append(Change(Operation.ATTENTION, Kind.NODE, name, note=note, machine=name))
        elif name in nodes.cordoned_names:
            plan.add_change(
                Change(Operation.UPDATE, Kind.NODE, name, note="uncordon, after an interrupted run", machine=name)
            )
            if machine.stage not in (Stage.LEAVING, Stage.VACATING):
                uncordon_names.append(name)
    return uncordon_names
