"""Detached processes, with their PIDs recorded so that a later command can check or stop exactly these."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from .config import CODE, ETC
from .layout import APIS, CACHE, GATEWAY_PORT, LOGS, RUN, VENV

PIDS = RUN / "pids"
START_TIMEOUT_S = 300


class SandboxError(Exception):
    """A sandbox operation failed. The message has the relevant log lines or HTTP response."""


def start_process(name: str, *command: object, **env: object) -> subprocess.Popen:
    """Start a process in a new session, with its output in log/NAME.log."""
    with (LOGS / f"{name}.log").open("a") as log:
        process = subprocess.Popen(
            [str(argument) for argument in command],
            env={key: str(value) for key, value in (_build_environment() | env).items()},
            cwd=RUN,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    PIDS.mkdir(exist_ok=True)
    (PIDS / name).write_text(f"{process.pid} {_read_identity(process.pid)}")
    return process


def run_process(name: str, *command: object) -> None:
    """Run `command` to completion, and raise `SandboxError` if its exit code is not 0."""
    exit_code = start_process(name, *command).wait()
    (PIDS / name).unlink()
    if exit_code:
        raise _build_error(name, f"failed with exit code {exit_code}")


def stop_processes(*names: str, signal_number: signal.Signals = signal.SIGKILL) -> None:
    for name in names:
        if pid := _get_live_pid(name):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, signal_number)
    for name in names:
        while _get_live_pid(name):
            time.sleep(0.05)
        (PIDS / name).unlink()


def get_statuses() -> dict[str, bool]:
    """Return whether each started process is still alive, by name."""
    return {path.name: bool(_get_live_pid(path.name)) for path in sorted(PIDS.glob("*"))}


def wait_until_ready(name: str, is_ready: Callable[[], object]) -> None:
    """Poll `is_ready` for at most `START_TIMEOUT_S` seconds. An `OSError` counts as not ready."""
    deadline = time.monotonic() + START_TIMEOUT_S
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if is_ready():
                return
        for process_name, alive in get_statuses().items():
            if not alive:
                raise _build_error(process_name, "has exited")
        time.sleep(0.2)
    raise _build_error(name, f"was not ready after {START_TIMEOUT_S} s")


def _build_error(name: str, reason: str) -> SandboxError:
    log = LOGS / f"{name}.log"
    return SandboxError("\n".join([f"{name} {reason}. Last lines of {log}:", *log.read_text().splitlines()[-15:]]))


def _build_environment() -> dict[str, object]:
    # Nothing is inherited: the caller's OS_* or proxy variables would redirect the services' requests.
    return {
        "PATH": f"{VENV}/bin:{os.defpath}",
        "HOME": RUN,
        "LANG": "C.UTF-8",
        "PYTHONPATH": CODE,
        "PYTHONWARNINGS": "ignore",
        "PYTHONUNBUFFERED": 1,
        "KUBENODES_SANDBOX_CACHE": CACHE,
        "KUBENODES_SANDBOX_PORT": GATEWAY_PORT,
        "OS_NEUTRON_CONFIG_FILES": "neutron.conf",
        "OS_NOVA_DISABLE_EVENTLET_PATCHING": 1,
        "OS_CINDER_DISABLE_EVENTLET_PATCHING": 1,
        **{f"OS_{name.upper()}_CONFIG_DIR": ETC / name for name in APIS},
    }


def _get_live_pid(name: str) -> int | None:
    pid, _, identity = (PIDS / name).read_text().partition(" ")
    return int(pid) if pid and _read_identity(int(pid)) == identity else None


def _read_identity(pid: int) -> str | None:
    """Return the boot ID and start time, which distinguish a process from a later one that reuses `pid`."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    state, thread_count, start_time = fields[0], fields[17], fields[19]
    if state == "Z" and thread_count == "1":
        return None
    return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {start_time}"
