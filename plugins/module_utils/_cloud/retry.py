"""Retry idempotent requests, and send create requests with at-most-once semantics."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from typing import TypeVar

from .._errors import CloudError

T = TypeVar("T")
TRANSIENT_STATUS_CODES = {None, 408, 429, 500, 502, 503, 504}
# After these status codes (None is no response), the cloud may still be processing the request.
IN_PROGRESS_STATUS_CODES = {None, 504}
MAX_ATTEMPTS = 10
RETRY_TIMEOUT = 300


def call_with_retries(request: Callable[[], T]) -> T:
    """Call `request`, retrying `TRANSIENT_STATUS_CODES` with exponential backoff.

    Stops after `MAX_ATTEMPTS` calls or `RETRY_TIMEOUT` seconds.
    """
    deadline = time.monotonic() + RETRY_TIMEOUT
    for attempt_index in range(MAX_ATTEMPTS - 1):
        try:
            return request()
        except CloudError as error:
            if error.status not in TRANSIENT_STATUS_CODES or time.monotonic() + error.retry_after > deadline:
                raise
            time.sleep(max(error.retry_after, min(5, 0.2 * 2**attempt_index) * random.uniform(0.75, 1.25)))
    return request()


def create_at_most_once(create: Callable[[], T], find_existing: Callable[[], T | None]) -> T:
    """Call `create`, and call `find_existing` before each retry, because OpenStack has no idempotency keys."""
    previous_error: CloudError | None = None

    def find_or_create() -> T:
        nonlocal previous_error
        if previous_error is not None:
            for delay in (0, 2, 4) if previous_error.status in IN_PROGRESS_STATUS_CODES else (0,):
                time.sleep(delay)
                if (existing := find_existing()) is not None:
                    return existing
        try:
            return create()
        except CloudError as error:
            # A conflict after a lost response usually means that the first request succeeded.
            if (
                previous_error
                and error.status not in TRANSIENT_STATUS_CODES
                and (existing := find_existing()) is not None
            ):
                return existing
            previous_error = error
            raise

    return call_with_retries(find_or_create)


def ignore_not_found(request: Callable[[], T]) -> T | None:
    try:
        return request()
    except CloudError as error:
        if error.status != 404:
            raise
        return None
