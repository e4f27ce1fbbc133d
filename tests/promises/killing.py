"""Kill a playbook at a chosen request, which the cloud has executed and whose reply the gateway withholds."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from tests.integration.harness import wait_until

WRITE_PATTERN = r"^(POST|PUT|DELETE) (?!keystone)(?!.*/subnetpools)"


def read_state_and_parent(pid):
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return "X", 0
    return state, int(parent)


def has_ended(pid):
    return read_state_and_parent(pid)[0] in "XZ"


def list_descendants(pid):
    parents = {int(path.name): read_state_and_parent(path.name)[1] for path in Path("/proc").glob("[0-9]*")}
    tree_pids = [pid]
    for tree_pid in tree_pids:
        tree_pids += [child for child, parent in parents.items() if parent == tree_pid]
    return tree_pids[1:]


def kill_process_tree(process):
    """Kill each process by PID: since ansible-core 2.19 each worker has its own session, so killpg misses it."""
    for pid in (*list_descendants(process.pid), process.pid):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.communicate()


def kill_playbook_at(cluster, playbook, match=WRITE_PATTERN, skip=0, concurrency=1, **knobs):
    """Kill `playbook` at `match`. Return the pending requests, which are empty if the playbook finished first."""
    project = cluster.project
    project.knobs(faults=[{"match": match, "status": "hang", "skip": skip}], **knobs)
    process = cluster.start_playbook(playbook, openstack_confirm="prod", openstack_concurrency=concurrency)
    wait_until(lambda: project.held() or process.poll() is not None, timeout=600)
    if held := project.held():
        kill_process_tree(process)
    else:
        output = process.communicate()[0]
        assert process.returncode == 0, output
    project.wait_idle()
    project.knobs(**knobs)
    return held
