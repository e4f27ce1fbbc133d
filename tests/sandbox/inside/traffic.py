"""The gateway's state for one project: its requests, faults and tokens."""

import contextlib
import random
import re
import threading
from dataclasses import dataclass

from . import knobs


@dataclass
class Fault:
    match: str
    status: int | str = 503
    rate: float = 1
    seed: int = 0
    skip: int = 0
    times: int | None = None
    after: bool | None = None
    retry_after: int | str | None = None
    seconds: float = 600

    def __post_init__(self):
        if self.status not in ("drop", "hang", *range(400, 600)):
            raise ValueError(f'A fault\'s status is 400 to 599, "drop" or "hang", not {self.status!r}')
        if self.after is None:
            self.after = self.status == "hang"
        self._pattern, self._random = re.compile(self.match), random.Random(self.seed)
        self._match_count = self._trigger_count = 0

    def try_trigger(self, request):
        """Count `request` if it matches, and return whether it triggers this fault."""
        if not self._pattern.search(request):
            return False
        self._match_count += 1
        if self._match_count <= self.skip or self._trigger_count == self.times or self._random.random() >= self.rate:
            return False
        self._trigger_count += 1
        return True


class Traffic:
    def __init__(self, project_id):
        self.project_id = project_id
        self.knobs = knobs.read_knobs(project_id)
        self.faults = [Fault(**fault) for fault in self.knobs["faults"]]
        self.requests, self.faulted, self.in_flight, self.held = [], [], [], []
        self.tokens, self.expired_tokens = set(), set()
        self._lock = threading.Lock()

    def record_request(self, request):
        """Log `request`, and return the first fault that it triggers, or None."""
        with self._lock:
            self.requests.append(request)
            fault = next((fault for fault in self.faults if fault.try_trigger(request)), None)
            if fault:
                self.faulted.append(request)
            return fault

    def run_control_command(self, command, argument):
        with self._lock:
            match command:
                case "knobs":
                    faults = [Fault(**fault) for fault in argument.get("faults", [])]
                    knobs.write_knobs(self.project_id, argument)
                    self.knobs, self.faults = knobs.read_knobs(self.project_id), faults
                case "expire_tokens":
                    self.expired_tokens |= self.tokens
                case "forget_requests":
                    self.requests, self.faulted = [], []
                case "requests" | "faulted" | "in_flight" | "held":
                    return list(getattr(self, command))
                case _:
                    raise ValueError(f"Unknown command {command}")
        return None


@contextlib.contextmanager
def track_request(requests, request):
    """Keep `request` in the list `requests` for the duration of the context."""
    requests.append(request)
    try:
        yield
    finally:
        requests.remove(request)
