"""The polling loop for everything that is not a step of a plan."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
BACKOFF_FACTOR = 1.3


def wait_until(
    read_value: Callable[[], T],
    is_done: Callable[[T], object],
    timeout: float,
    on_pending: Callable[[T], None] = lambda _: None,
    min_interval: float = 0.2,
    max_interval: float = 5,
) -> T:
    """Poll `read_value` until `is_done` accepts its result or `timeout` seconds pass, and return the last result.

    `on_pending` is called before each sleep, and can raise to cancel the wait.
    """
    deadline, interval = time.monotonic() + timeout, min_interval
    while not is_done(value := read_value()) and time.monotonic() < deadline:
        on_pending(value)
        # The jitter separates runs that wait for the same lock.
        time.sleep(interval * random.uniform(0.75, 1.25))
        interval = min(max_interval, interval * BACKOFF_FACTOR)
    return value
