"""Run a command and write its wall time, CPU time and peak memory to FILE: time_command.py FILE COMMAND...

This is a separate process because a child inherits its parent's peak memory.
"""

import ctypes
import json
import os
import sys
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def main(metrics_file: str, *command: str) -> int:
    # Ansible does not wait for all of its workers. A subreaper inherits them, so their CPU time is counted.
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError("prctl(PR_SET_CHILD_SUBREAPER) failed.")
    started_at = time.monotonic()
    command_pid = os.posix_spawnp(command[0], command, os.environ)
    exit_status, wall, cpu, peak_kib = 1, 0.0, 0.0, 0
    while True:
        try:
            pid, wait_status, usage = os.wait4(-1, 0)
        except ChildProcessError:
            break
        cpu, peak_kib = cpu + usage.ru_utime + usage.ru_stime, max(peak_kib, usage.ru_maxrss)
        if pid == command_pid:
            exit_status, wall = os.waitstatus_to_exitcode(wait_status), time.monotonic() - started_at
    Path(metrics_file).write_text(json.dumps({"wall": wall, "cpu": cpu, "peak_mb": peak_kib * 1024 / 1e6}))
    return exit_status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
