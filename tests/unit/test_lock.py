"""The cluster lock, with an in-memory Neutron client and a fake clock."""

import os
from datetime import UTC, datetime
from itertools import count
from unittest.mock import Mock

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils import _wait
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.guard import DeletionGuard
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine import lock
from ansible_collections.kubenodes.openstack.plugins.module_utils._errors import (
    CloudError,
    KubenodesError,
    ValidationError,
)
from ansible_collections.kubenodes.openstack.plugins.module_utils._marks import Mark


class FakeClock:
    def __init__(self):
        self.now = 1_000_000.0

    def time(self):
        return self.now

    monotonic = time

    def sleep(self, seconds):
        self.now += seconds


class FakeClient:
    """The methods of `Cloud` that the lock calls, on subnet pools in memory."""

    def __init__(self, clock):
        self.clock = clock
        self.clock_offset = 0
        self.project_id = "project"
        self.mark = Mark.from_names("prod")
        self.deletion_guard = DeletionGuard()
        self.pools = {}
        self.pool_numbers = count(1)
        self.error_status_by_method = {}
        self.before_delete = lambda: None

    def raise_injected_error(self, method):
        if status := self.error_status_by_method.get(method):
            raise CloudError(f"HTTP {status}.", status)

    def update_pool(self, pool_id, attributes):
        pool = self.pools[pool_id]
        timestamp = datetime.fromtimestamp(self.clock.now + self.clock_offset, UTC).isoformat()
        pool.update(attributes, updated_at=timestamp, revision_number=pool["revision_number"] + 1)

    def list_items(self, api, path, key, **filters):
        self.raise_injected_error("GET")
        return [dict(pool) for pool in self.pools.values() if filters.items() <= pool.items()]

    def send_request(self, api, method, path, body):
        self.raise_injected_error(method)
        pool_id = f"pool-{next(self.pool_numbers)}"
        self.pools[pool_id] = {"id": pool_id, "project_id": self.project_id, "revision_number": 0}
        self.update_pool(pool_id, body["subnetpool"])
        return {"subnetpool": self.pools[pool_id]}

    def call_api(self, api, method, path, body, headers):
        pool_id = path.rpartition("/")[2]
        if pool_id not in self.pools:
            raise CloudError("HTTP 404.", 404)
        self.update_pool(pool_id, body["subnetpool"])

    def delete_resource(self, api, path, pool_id, headers=None):
        self.deletion_guard.require_allowed([pool_id])
        self.before_delete()
        if headers and headers["If-Match"] != f"revision_number={self.pools[pool_id]['revision_number']}":
            raise CloudError("HTTP 412.", 412)
        self.pools.pop(pool_id, None)


@pytest.fixture
def clock(monkeypatch):
    fake_clock = FakeClock()
    monkeypatch.setattr(lock, "time", fake_clock)
    monkeypatch.setattr(_wait, "time", fake_clock)
    return fake_clock


@pytest.fixture(autouse=True)
def thread_class(monkeypatch):
    """Replaces the renewal thread, so that a lock is renewed only when the test requests it."""
    fake_threading = Mock()
    monkeypatch.setattr(lock, "threading", fake_threading)
    return fake_threading.Thread


@pytest.fixture
def client(clock):
    return FakeClient(clock)


def create_lock(client, part="", timeout=0, is_required=True, report_progress=lambda _: None):
    return lock.Lock(client, part, timeout, report_progress, is_required)


def test_acquire_creates_a_pool_and_release_deletes_it(client):
    with create_lock(client):
        assert [pool["name"] for pool in client.pools.values()] == ["kubenodes-lock-prod"]
    assert client.pools == {}


@pytest.mark.parametrize(("held_part", "requested_part"), [("", ""), ("", "a"), ("a", ""), ("a", "a")])
def test_conflicting_lock_times_out_and_deletes_only_its_own_pool(client, held_part, requested_part):
    with create_lock(client, held_part) as holder:
        expected_message = r"holds the lock of cluster prod\. Timed out after 5 s \(openstack_lock_timeout\)"
        with pytest.raises(KubenodesError, match=expected_message), create_lock(client, requested_part, timeout=5):
            pass
        assert list(client.pools) == [holder.id]


def test_locks_of_different_parts_do_not_conflict(client):
    with create_lock(client, "a"), create_lock(client, "b"):
        assert len(client.pools) == 2


def test_waiting_run_acquires_the_lock_after_its_release(client):
    holder = create_lock(client).__enter__()
    release_holder = Mock(side_effect=lambda _: holder.__exit__())
    with create_lock(client, timeout=10, report_progress=release_holder) as successor:
        assert list(client.pools) == [successor.id]
    release_holder.assert_called_once_with(f"waiting for another run, by {holder.mark.group}")


@pytest.mark.parametrize("clock_offset", [-3600, 0, 3600])
def test_lock_is_taken_over_after_25_seconds_of_cloud_time(client, clock, clock_offset):
    client.clock_offset = clock_offset
    create_lock(client).__enter__()
    client.deletion_guard = DeletionGuard()  # The successor is another process.
    start_time = clock.now
    with create_lock(client, timeout=60) as successor:
        assert list(client.pools) == [successor.id]
        assert 25 < clock.now - start_time < 28


def test_renewal_between_list_and_delete_prevents_the_takeover(client, clock):
    with create_lock(client) as holder:
        clock.sleep(26)
        client.before_delete = holder.verify_ownership
        with pytest.raises(KubenodesError, match="Another run"), create_lock(client):
            pass
        assert list(client.pools) == [holder.id]


def test_renewal_thread_prevents_expiry(client, clock, thread_class):
    with create_lock(client) as holder:
        end_time = clock.now + 100

        def simulate_event_wait(seconds):
            clock.sleep(seconds)
            with pytest.raises(KubenodesError, match="Another run"):
                create_lock(client).wait_until_released()
            return clock.now > end_time

        holder.release_event.wait = simulate_event_wait
        thread_class.return_value.start.assert_called_once()
        thread_class.call_args.kwargs["target"]()
        assert clock.now > end_time


def test_verify_ownership_raises_after_a_takeover(client, clock):
    with create_lock(client) as holder:
        clock.sleep(26)
        with create_lock(client), pytest.raises(KubenodesError, match="lost its lock on cluster prod"):
            holder.verify_ownership()


def test_failed_renewal_makes_verify_ownership_raise_before_expiry(client, thread_class):
    with create_lock(client) as holder:
        client.pools.clear()
        holder.verify_ownership()
        holder.release_event.wait.side_effect = [False, True]
        thread_class.call_args.kwargs["target"]()
        with pytest.raises(KubenodesError, match="lost its lock"):
            holder.verify_ownership()


def test_wait_until_released_returns_whether_the_lock_was_held(client):
    assert not create_lock(client).wait_until_released()
    create_lock(client).__enter__()
    assert create_lock(client, timeout=60).wait_until_released()
    assert client.pools == {}


@pytest.mark.parametrize("error_statuses", [{"POST": 403}, {"POST": 409}, {"POST": 404, "GET": 404}], ids=str)
def test_unavailable_subnet_pools_fail_only_a_required_lock(client, error_statuses):
    client.error_status_by_method = error_statuses
    with pytest.raises(ValidationError, match="openstack_require_lock"), create_lock(client):
        pass
    with create_lock(client, is_required=False) as optional_lock:
        (warning,) = optional_lock.warnings
    assert warning.startswith("Running without a lock")


def test_optional_lock_still_waits_if_the_holder_exhausts_the_quota(client):
    with create_lock(client):
        client.error_status_by_method = {"POST": 409}
        with pytest.raises(KubenodesError, match="Another run"), create_lock(client, is_required=False):
            pass


def test_unexpected_create_error_fails_an_optional_lock(client):
    client.error_status_by_method = {"POST": 400}
    with pytest.raises(CloudError, match="400"), create_lock(client, is_required=False):
        pass


def test_user_without_a_name_is_identified_by_its_id(monkeypatch):
    def raise_unknown_user():
        raise OSError("No username set in the environment")

    monkeypatch.setattr(lock.getpass, "getuser", raise_unknown_user)
    assert lock._get_user_name() == f"uid{os.getuid()}"
