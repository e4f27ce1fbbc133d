"""Scheduling, batching and waiting in the Runner, with a fake clock."""

import threading
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.conditions import WaitCondition
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.guard import DeletionGuard
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine import runner, watch
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine.plan import (
    Change,
    Plan,
    create_batched_call,
    create_call,
)
from ansible_collections.kubenodes.openstack.plugins.module_utils._errors import KubenodesError
from ansible_collections.kubenodes.openstack.plugins.module_utils._kinds import Kind, Operation


class FakeClock:
    def __init__(self):
        self.now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        assert self.now < 10_000, "The run did not end within 10000 simulated seconds."


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    fake_clock = FakeClock()
    monkeypatch.setattr(runner, "time", fake_clock)
    monkeypatch.setattr(watch, "time", fake_clock)
    return fake_clock


@pytest.fixture
def client():
    return SimpleNamespace(deletion_guard=DeletionGuard(), calls=[])


@pytest.fixture
def plan():
    return Plan()


def write_resource(client, name):
    client.calls.append(name)
    if name == "invalid":
        raise KubenodesError("rejected")
    return f"{name}-id"


def add_write(plan, name, operation=Operation.CREATE, kind=Kind.SERVER, **options):
    return plan.add_step(Change(operation, kind, name), create_call(write_resource, name), **options)


def add_batched_writes(plan, function, names):
    return [
        plan.add_step(Change(Operation.CREATE, Kind.PORT, name), create_batched_call(function, name, 2))
        for name in names
    ]


def run_plan(client, plan, report_progress=lambda _: None, concurrency=1, **timeouts):
    limits = runner.RunnerLimits(concurrency, **timeouts)
    return runner.Runner(client, plan.steps, limits, report_progress).run_steps()


def get_errors_by_name(result):
    return {step.change.name: message for step, message in result.failures}


def test_slow_step_starts_before_other_ready_steps(client, plan):
    add_write(plan, "fast")
    add_write(plan, "slow", slow=True)
    run_plan(client, plan)
    assert client.calls == ["slow", "fast"]


@pytest.mark.parametrize("relation", ["needs", "after"])
def test_step_starts_after_its_dependency_reaches_the_condition(client, plan, clock, relation):
    condition = WaitCondition(Kind.SERVER, "become active", lambda *_: clock.now >= 30)
    dependency = add_write(plan, "first", condition=condition)
    read_clock = create_call(lambda _: str(clock.now))
    dependent = plan.add_step(Change(Operation.UPDATE, Kind.PORT, "second"), read_clock, **{relation: [dependency]})
    assert 30 <= float(run_plan(client, plan, concurrency=2).ids[dependent]) < 35


def test_pending_id_in_arguments_is_resolved(client, plan):
    add_write(plan, add_write(plan, "port"), slow=True)
    run_plan(client, plan)
    assert client.calls == ["port", "port-id"]


def test_failure_skips_only_the_steps_that_need_it(client, plan):
    failed = add_write(plan, "invalid")
    skipped = add_write(plan, "direct", needs=[failed])
    add_write(plan, "transitive", needs=[skipped])
    add_write(plan, "after-failed", after=[failed])
    add_write(plan, "after-skipped", after=[skipped])
    add_write(plan, "independent")
    result = run_plan(client, plan)
    assert client.calls == ["invalid", "after-failed", "after-skipped", "independent"]
    assert get_errors_by_name(result) == {"invalid": "rejected"}


def test_calls_of_one_function_are_batched_with_a_result_per_step(client, plan):
    def create_ports(client, names):
        client.calls.append(names)
        return [KubenodesError("rejected") if name == "b" else f"{name}-id" for name in names]

    add_batched_writes(plan, create_ports, "a")
    add_write(plan, "server")
    keys = add_batched_writes(plan, create_ports, "bcde")
    result = run_plan(client, plan)
    assert client.calls == [["a", "b"], "server", ["c", "d"], ["e"]]
    assert [result.ids.get(key) for key in keys] == [None, "c-id", "d-id", "e-id"]
    assert get_errors_by_name(result) == {"b": "rejected"}


def test_exception_fails_every_step_of_the_batch(client, plan):
    add_batched_writes(plan, Mock(side_effect=KubenodesError("rejected")), "ab")
    assert get_errors_by_name(run_plan(client, plan)) == {"a": "rejected", "b": "rejected"}


def test_number_of_parallel_writes_equals_concurrency(client, plan, monkeypatch):
    # Each write blocks until 3 are running, and the spy records how many the runner has submitted.
    barrier = threading.Barrier(3, timeout=10)
    wait_spy = Mock(wraps=runner.wait)
    monkeypatch.setattr(runner, "wait", wait_spy)
    for index in range(9):
        plan.add_step(Change(Operation.UPDATE, Kind.PORT, str(index)), create_call(lambda _: str(barrier.wait())))
    assert len(run_plan(client, plan, concurrency=3).ids) == 9
    assert max(len(call.args[0]) for call in wait_spy.call_args_list) == 3


@pytest.mark.parametrize(
    ("kind", "timeout", "variable"),
    [(Kind.SERVER, 60, "openstack_timeout"), (Kind.VOLUME, 200, "openstack_volume_timeout")],
)
def test_wait_fails_after_the_timeout_of_its_kind(client, plan, clock, kind, timeout, variable):
    condition = WaitCondition(kind, "become ready", lambda *_: False)
    add_write(plan, "dependent", needs=[add_write(plan, "a", kind=kind, condition=condition)])
    result = run_plan(client, plan, server_timeout=60, volume_timeout=200)
    assert get_errors_by_name(result) == {
        "a": f"Timed out after {timeout} s ({variable}) waiting for {kind} a-id to become ready. Rerun to resume."
    }
    assert timeout < clock.now < timeout + 5
    assert client.calls == ["a"]


def test_wait_succeeds_after_the_soft_timeout_and_is_not_a_write(client, plan, clock):
    condition = WaitCondition(Kind.SERVER, "finish building", lambda *_: False, soft_timeout=10)
    key = plan.add_wait(Kind.SERVER, "a", "a-id", condition)
    assert run_plan(client, plan) == runner.ApplyResult(ids={key: "a-id"}, has_written=False)
    assert 10 < clock.now < 15


def test_many_targets_are_polled_by_list_and_only_failed_ones_individually(client, plan):
    is_reached = Mock(side_effect=KubenodesError("status is ERROR"))
    failed_ids = {"b", "c", "d"}
    condition = WaitCondition(Kind.SERVER, "become active", is_reached, lambda *_: {"a"}, lambda _: failed_ids)
    for name in "abcd":
        plan.add_wait(Kind.SERVER, name, name, condition)
    result = run_plan(client, plan)
    assert list(result.ids.values()) == ["a"]
    assert get_errors_by_name(result) == dict.fromkeys(failed_ids, "status is ERROR")


def test_abort_by_the_progress_callback_preserves_the_partial_result(client, plan):
    def abort_after_first_server(progress):
        if progress == "servers 1/2":
            raise KubenodesError("cancelled")

    key = add_write(plan, "a")
    add_write(plan, "b")
    result = run_plan(client, plan, abort_after_first_server)
    assert result == runner.ApplyResult(ids={key: "a-id"}, has_written=True, abort_reason="cancelled")
    assert client.calls == ["a"]


def test_only_created_ids_become_deletable(client, plan):
    add_write(plan, "created")
    add_write(plan, "timed-out", condition=WaitCondition(Kind.SERVER, "become active", lambda *_: False))
    add_write(plan, "updated", Operation.UPDATE)
    run_plan(client, plan, server_timeout=1)
    client.deletion_guard.require_allowed(["created-id", "timed-out-id"])
    with pytest.raises(KubenodesError, match="updated-id"):
        client.deletion_guard.require_allowed(["updated-id"])
