"""The transitions of roll and scale_down, over a model of what each action does to a cluster."""

from dataclasses import dataclass, field, replace

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._machines import Stage
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._lifecycle.guards import (
    check_capacity,
    check_quorum,
    get_quorum_requirement,
    reduces_capacity,
)
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._lifecycle.state_machine import (
    STAGE_BY_ACTION,
    Action,
    MachineState,
    SlotTask,
    Strategy,
    get_next_transitions,
)
from hypothesis import given, settings
from hypothesis import strategies as st

property_settings = settings(derandomize=True, max_examples=300, deadline=None, database=None)
STRATEGIES = st.sampled_from([Strategy.SURGE, Strategy.DELETE_FIRST])
# The number of transitions after which each run is killed.
KILL_POINTS = st.lists(st.integers(0, 14), max_size=6)


class GuardError(Exception):
    pass


@dataclass
class ClusterModel:
    machines: dict
    is_etcd: bool = False
    unhealthy: set = field(default_factory=set)
    max_unavailable: int = 1
    history: list = field(default_factory=list)

    def __post_init__(self):
        # The machines that are in Kubernetes and etcd, and those of them that are schedulable.
        self.members = {name for name, machine in self.machines.items() if machine.stage is not Stage.JOINING}
        self.serving = self.members - self.unhealthy
        self.min_serving_count, self.max_server_count, self.has_kept_quorum = len(self.serving), 0, True

    @classmethod
    def create_cluster(cls, count, is_etcd=False, **fields):
        return cls({f"old{index}": MachineState(is_etcd_member=is_etcd) for index in range(count)}, is_etcd, **fields)

    def create_task(self, index, strategy, **fields):
        control_plane = {
            "is_control_plane": self.is_etcd,
            "adds_etcd_member": self.is_etcd and strategy in REPLACING_STRATEGIES,
        }
        return SlotTask(strategy=strategy, old_name=f"old{index}", new_name=f"new{index}", **control_plane | fields)

    def run_tasks(self, tasks, transition_limit=None):
        """Return whether the tasks finished. Each call is a new run, with no state from earlier calls."""
        completed, count = set(), 0
        while transitions := get_next_transitions(tasks, self.machines, completed):
            if count == transition_limit:
                return False
            self.check_guards(transitions[0])
            for name, task in transitions[0].tasks_by_machine.items():
                self.apply_action(transitions[0].action, name, task)
            completed |= transitions[0].steps
            count += 1
        return True

    def check_guards(self, transition):
        error = ""
        if requirement := get_quorum_requirement(transition, self.machines):
            error = check_quorum(transition, requirement, dict.fromkeys(self.unhealthy, "down"))
        elif reduces_capacity(transition):
            error = check_capacity(transition, self.machines, self.unhealthy, self.max_unavailable)
        if error:
            raise GuardError(error)

    def apply_action(self, action, name, task):
        self.history.append(f"{action.name} {name}")
        if action is Action.BUILD:
            self.machines[name] = MachineState(Stage.JOINING, True, self.is_etcd)
            if task.strategy is Strategy.DELETE_FIRST:
                self.machines.pop(task.old_name, None)
        elif action in STAGE_BY_ACTION or action is Action.CLEAR_STAGE:
            self.machines[name] = replace(self.machines[name], stage=STAGE_BY_ACTION.get(action, Stage.NONE))
        elif action is Action.DELETE_SERVER:
            self.machines[name] = replace(self.machines[name], has_server=False, is_etcd_member=False)
        elif action is Action.DELETE_MACHINE:
            del self.machines[name]
        self.apply_membership(action, name)

    def apply_membership(self, action, name):
        if action is Action.JOIN and name not in self.members:
            # etcd counts a member from its announcement, before it runs. Beside a single one, it joins as a learner.
            voter_count = 1 if len(self.members) == 1 else len(self.members) + 1
            self.has_kept_quorum &= len(self.members - self.unhealthy) > voter_count // 2
            self.members.add(name)
        if action is Action.RESIZE and len(self.members) > 1:
            self.has_kept_quorum &= len(self.members - self.unhealthy - {name}) > len(self.members) // 2
        if action in (Action.JOIN, Action.RESTORE):
            self.serving.add(name)
        elif action in (Action.DRAIN, Action.LEAVE):
            self.serving.discard(name)
        if action is Action.LEAVE and name in self.members:
            self.members.remove(name)
            self.has_kept_quorum &= len(self.members - self.unhealthy) > len(self.members) // 2
        if action in (Action.DELETE_SERVER, Action.DELETE_MACHINE):
            assert name not in self.members
        self.min_serving_count = min(self.min_serving_count, len(self.serving))
        self.max_server_count = max(self.max_server_count, sum(item.has_server for item in self.machines.values()))

    def run_with_kills(self, tasks, kill_points):
        for limit in (*kill_points, None):
            # The scheduler gives no task to a slot that is finished.
            remaining = [
                task
                for task in tasks
                if task.old_name in self.machines or self.machines.get(task.new_name, FINISHED_STATE).stage
            ]
            if self.run_tasks(remaining, limit):
                return


FINISHED_STATE = MachineState()
REPLACING_STRATEGIES = (Strategy.SURGE, Strategy.DELETE_FIRST)
JOIN_HISTORY = "JOIN new0, WAIT_UNTIL_READY new0, MARK_JOINED new0, ADD_TO_BALANCER new0"
LEAVE_HISTORY = "MOVE_ADDRESS old0, REMOVE_FROM_BALANCER old0, LEAVE old0"


@pytest.mark.parametrize(
    ("strategy", "fields", "expected"),
    [
        (
            Strategy.SURGE,
            {},
            f"BUILD new0, {JOIN_HISTORY}, DRAIN old0, MARK_LEAVING old0, {LEAVE_HISTORY},"
            " DELETE_MACHINE old0, CLEAR_STAGE new0",
        ),
        (
            Strategy.DELETE_FIRST,
            {},
            f"DRAIN old0, MARK_VACATING old0, {LEAVE_HISTORY}, DELETE_SERVER old0,"
            f" BUILD new0, {JOIN_HISTORY}, CLEAR_STAGE new0",
        ),
        (
            Strategy.SURGE,
            {"is_dead": True, "is_control_plane": True},
            f"BUILD new0, DRAIN old0, MARK_LEAVING old0, {LEAVE_HISTORY}, DELETE_MACHINE old0, {JOIN_HISTORY},"
            " RECONFIGURE_CONTROL_PLANE new0, CLEAR_STAGE new0",
        ),
        (
            Strategy.RESIZE,
            {},
            "DRAIN old0, MARK_RESIZING old0, REMOVE_FROM_BALANCER old0, RESIZE old0, WAIT_AFTER_RESIZE old0,"
            " CONFIRM_RESIZE old0, ADD_TO_BALANCER old0, RESTORE old0",
        ),
        (Strategy.END_RESIZE, {}, "REVERT_RESIZE old0, WAIT_AFTER_REVERT old0, ADD_TO_BALANCER old0, RESTORE old0"),
        (Strategy.REMOVE, {}, "DRAIN old0, REMOVE_FROM_BALANCER old0, LEAVE old0, DELETE_MACHINE old0"),
        (
            Strategy.REMOVE,
            {"is_control_plane": True},
            "DRAIN old0, REMOVE_FROM_BALANCER old0, LEAVE old0, DELETE_SERVER old0, RECONFIGURE_CONTROL_PLANE old0,"
            " DELETE_MACHINE old0",
        ),
    ],
)
def test_order_of_transitions(strategy, fields, expected):
    model = ClusterModel.create_cluster(1)
    model.run_tasks([model.create_task(0, strategy, **fields)])
    assert ", ".join(model.history) == expected


def test_slots_in_different_states_share_the_transitions_that_both_need():
    model = ClusterModel.create_cluster(2)
    model.machines["new0"] = MachineState(Stage.JOINED)
    tasks = [model.create_task(index, Strategy.SURGE) for index in range(2)]
    ready = get_next_transitions(tasks, model.machines, set())
    assert [(item.action, item.machine_names) for item in ready] == [
        (Action.BUILD, ["new1"]),
        (Action.WAIT_UNTIL_READY, ["new0"]),
    ]
    model.run_tasks(tasks)
    assert "LEAVE old0, LEAVE old1" in ", ".join(model.history)


@property_settings
@given(st.integers(1, 6), st.integers(1, 3), STRATEGIES, KILL_POINTS)
def test_killed_roll_resumes_within_its_capacity_limits(count, batch_size, strategy, kill_points):
    model = ClusterModel.create_cluster(count, max_unavailable=batch_size)
    for start in range(0, count, batch_size):
        indexes = range(start, min(count, start + batch_size))
        model.run_with_kills([model.create_task(index, strategy) for index in indexes], kill_points)
    surge, unavailable = (batch_size, 0) if strategy is Strategy.SURGE else (0, batch_size)
    assert model.machines == {f"new{index}": MachineState() for index in range(count)}
    assert model.serving == model.members == set(model.machines)
    assert model.min_serving_count >= count - unavailable
    assert model.max_server_count <= count + surge


@property_settings
@given(
    st.sampled_from([1, 3, 5]),
    st.sets(st.integers(0, 4), max_size=2),
    st.sampled_from([*REPLACING_STRATEGIES, Strategy.REMOVE]),
    KILL_POINTS,
)
def test_quorum_holds_or_the_transition_is_refused(count, unhealthy_indexes, strategy, kill_points):
    unhealthy = {f"old{index}" for index in unhealthy_indexes if index < count}
    model = ClusterModel.create_cluster(count, is_etcd=True, unhealthy=unhealthy)
    try:
        model.run_with_kills([model.create_task(0, strategy, is_dead="old0" in unhealthy)], kill_points)
    except GuardError:
        assert (count == 1 and (unhealthy or strategy is not Strategy.SURGE)) or unhealthy - {"old0"}
    else:
        assert "old0" not in model.machines
    assert model.has_kept_quorum


@property_settings
@given(st.booleans(), st.integers(1, 9), KILL_POINTS)
def test_rollback_restores_the_slot_from_any_state_before_the_old_machine_leaves(is_etcd, progress, kill_points):
    model = ClusterModel.create_cluster(3, is_etcd)
    expected = dict(model.machines)
    model.run_tasks([model.create_task(0, Strategy.SURGE)], progress)
    model.run_with_kills([model.create_task(0, Strategy.ROLL_BACK)], kill_points)
    assert (model.machines, model.serving, model.members) == (expected, set(expected), set(expected))
    assert (model.min_serving_count, model.has_kept_quorum) == (3, True)


@property_settings
@given(st.sampled_from([1, 3, 5]), st.sets(st.integers(0, 4), max_size=3), KILL_POINTS)
def test_resize_of_an_etcd_member_keeps_the_quorum_or_is_refused(count, unhealthy_indexes, kill_points):
    unhealthy = {f"old{index}" for index in unhealthy_indexes if index < count}
    model = ClusterModel.create_cluster(count, is_etcd=True, unhealthy=unhealthy)
    expected = dict(model.machines)
    try:
        model.run_with_kills([model.create_task(0, Strategy.RESIZE)], kill_points)
    except GuardError:
        assert len(unhealthy | {"old0"}) > count // 2
    assert (model.machines, model.has_kept_quorum) == (expected, True)


@pytest.mark.parametrize("strategy", [Strategy.DELETE_FIRST, Strategy.RESIZE])
def test_taking_a_worker_out_of_service_counts_those_that_are_not_ready(strategy):
    model = ClusterModel.create_cluster(3, unhealthy={"old1"})
    with pytest.raises(GuardError, match="old1 is not Ready"):
        model.run_tasks([model.create_task(0, strategy)])
    assert model.history == []
    assert model.run_tasks([model.create_task(1, strategy)])
