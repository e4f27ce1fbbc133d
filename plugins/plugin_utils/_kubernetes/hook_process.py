"""Runs one command in its own process group, which never outlives this process."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...module_utils._wait import wait_until

# Seconds between SIGTERM and SIGKILL, in which Ansible terminates its workers: each has its own session.
TERMINATE_TIMEOUT = 5
# `read` returns when this process has died and its end of the pipe is closed.
WATCHDOG_SCRIPT = 'read -r _; kill -s TERM -- "-$0"; rm -rf -- "$1"'


def wait_for_exit(
    process: subprocess.Popen[bytes], timeout: float, on_pending: Callable[[], None], temp_directory: Path
) -> int | None:
    """Return the exit status, or None after `timeout`. `on_pending` can raise to cancel the wait.

    If this process is killed meanwhile, a watchdog terminates `process` and deletes the secrets in `temp_directory`.
    """
    watchdog_command = ["/bin/sh", "-c", WATCHDOG_SCRIPT, str(process.pid), str(temp_directory)]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(watchdog_command, start_new_session=True, **streams) as watchdog:  # type: ignore[call-overload]
        try:
            return wait_until(process.poll, _has_exited, timeout, lambda _: on_pending(), 0.02, 0.25)
        finally:
            if process.returncode is None:
                _kill_process_group(process)
            watchdog.kill()


def _has_exited(status: int | None) -> bool:
    return status is not None


def _kill_process_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
        wait_until(process.poll, _has_exited, TERMINATE_TIMEOUT)
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
