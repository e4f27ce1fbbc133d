"""Runs a command in a new network namespace that reaches only the sandbox: python -m tests.cluster COMMAND..."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.sandbox import up
from tests.sandbox.layout import APIS, GATEWAY_PORT

from .image import build_root_disk
from .kubespray import install_requirements
from .mirror import build_mirror

PORTS = (GATEWAY_PORT, *(api.port for api in APIS.values()))
# Unix sockets cross network namespaces, and carry only what is sent to the sandbox's loopback ports.
NAMESPACE_SCRIPT = """\
set -eu
ip link set lo up
for socket in "$0"/*; do
    socat "TCP-LISTEN:${socket##*/},bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=256" "UNIX-CONNECT:$socket" &
done
"$@"
"""


def run_in_namespace(command):
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        for port in PORTS:
            listener = f"UNIX-LISTEN:{directory}/{port},fork,backlog=256"
            stack.callback(subprocess.Popen(["socat", listener, f"TCP:127.0.0.1:{port},nodelay"]).terminate)
        while len(list(Path(directory).iterdir())) < len(PORTS):
            os.sched_yield()
        # The PID namespace ends every guest and SSH connection when `command` exits.
        unshare = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
        return subprocess.run([*unshare, "sh", "-c", NAMESPACE_SCRIPT, directory, *command], check=False).returncode


if __name__ == "__main__":
    # Everything that downloads comes first.
    install_requirements(Path(os.environ["KUBESPRAY"]))
    build_root_disk()
    build_mirror()
    up()
    sys.exit(run_in_namespace(sys.argv[1:]))
