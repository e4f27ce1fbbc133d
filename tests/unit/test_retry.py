"""Retries and at-most-once creation, with a fake clock."""

from unittest.mock import Mock

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud import retry
from ansible_collections.kubenodes.openstack.plugins.module_utils._errors import CloudError, KubenodesError


def create_error(status, retry_after=0):
    return CloudError(f"HTTP {status}", status, retry_after)


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    """The arguments of all sleep calls. The fake clock is their sum."""
    recorded_delays = []
    monkeypatch.setattr(retry, "time", Mock(sleep=recorded_delays.append, monotonic=lambda: sum(recorded_delays)))
    return recorded_delays


@pytest.mark.parametrize("status", [None, 408, 429, 500, 502, 503, 504])
def test_transient_error_is_retried(status):
    assert retry.call_with_retries(Mock(side_effect=[create_error(status), "result"])) == "result"


@pytest.mark.parametrize("error", [*map(create_error, (400, 401, 403, 404, 409, 413)), KubenodesError("TLS")], ids=str)
def test_permanent_error_is_not_retried(error):
    request = Mock(side_effect=error)
    with pytest.raises(KubenodesError) as raised:
        retry.call_with_retries(request)
    assert (raised.value, request.call_count) == (error, 1)


def test_backoff_doubles_up_to_5_seconds_for_10_attempts(delays):
    request = Mock(side_effect=create_error(503))
    with pytest.raises(CloudError):
        retry.call_with_retries(request)
    assert request.call_count == 10
    assert delays == pytest.approx([0.2, 0.4, 0.8, 1.6, 3.2, 5, 5, 5, 5], rel=0.25)


def test_retry_after_is_honored_until_the_deadline(delays):
    with pytest.raises(CloudError):
        retry.call_with_retries(Mock(side_effect=create_error(429, retry_after=120)))
    assert delays == [120, 120]


def test_successful_create_does_not_search():
    search = Mock()
    assert retry.create_at_most_once(lambda: "new-id", search) == "new-id"
    search.assert_not_called()


@pytest.mark.parametrize(
    ("status", "search_results"),
    [(500, ["first-id"]), (None, [None, None, "first-id"]), (504, [None, None, "first-id"])],
)
def test_create_is_not_resent_if_the_search_finds_the_resource(status, search_results):
    create = Mock(side_effect=[create_error(status), "duplicate-id"])
    assert retry.create_at_most_once(create, Mock(side_effect=search_results)) == "first-id"
    assert create.call_count == 1


@pytest.mark.parametrize(("status", "expected_search_count", "expected_delay"), [(503, 1, 0), (504, 3, 6)])
def test_create_is_resent_if_the_search_finds_nothing(delays, status, expected_search_count, expected_delay):
    search = Mock(return_value=None)
    assert retry.create_at_most_once(Mock(side_effect=[create_error(status), "new-id"]), search) == "new-id"
    assert search.call_count == expected_search_count
    assert sum(delays) == pytest.approx(expected_delay, abs=0.3)


def test_conflict_after_a_transient_error_returns_the_resource_of_the_first_request():
    create = Mock(side_effect=[create_error(500), create_error(409)])
    assert retry.create_at_most_once(create, Mock(side_effect=[None, "first-id"])) == "first-id"


def test_conflict_on_the_first_request_is_raised():
    with pytest.raises(CloudError, match="409"):
        retry.create_at_most_once(Mock(side_effect=create_error(409)), lambda: "foreign-id")


def test_ignore_not_found_suppresses_only_404():
    assert retry.ignore_not_found(lambda: "result") == "result"
    assert retry.ignore_not_found(Mock(side_effect=create_error(404))) is None
    with pytest.raises(CloudError, match="403"):
        retry.ignore_not_found(Mock(side_effect=create_error(403)))
