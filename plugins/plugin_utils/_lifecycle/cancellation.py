"""Stops a roll or scale_down at its next progress report, so that it can still uncordon and end its hooks."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ...module_utils._engine.lock import Lock
from ...module_utils._errors import KubenodesError

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass
class Cancellation:
    show_progress: Callable[[str], None]
    lock: Lock | None = None
    _signal_name: str = ""

    def report_progress(self, line: str) -> None:
        """Show `line`. Raises if the run has received a signal or lost its lock."""
        if self._signal_name:
            raise KubenodesError(f"Interrupted by {self._signal_name}.")
        if self.lock:
            self.lock.verify_ownership()
        self.show_progress(line)

    @contextmanager
    def catch_signals(self) -> Iterator[None]:
        def record_signal(number: int, _: object) -> None:
            self._signal_name = signal.Signals(number).name

        previous_handlers = {number: signal.signal(number, record_signal) for number in SIGNALS}
        try:
            yield
        finally:
            for number, handler in previous_handlers.items():
                signal.signal(number, handler)
