"""Start and stop the etcd and Kubernetes binaries, each on loopback with its own log file."""

import socket
import subprocess
import time
from functools import cache

from tests.sandbox import conda_prefix

LOOPBACK = "127.0.0.1"


@cache
def get_program_path(name):
    return str(conda_prefix("kubernetes", ["etcd", "kubernetes-client", "kubernetes-server"]) / "bin" / name)


def find_free_ports(count):
    listeners = [socket.create_server((LOOPBACK, 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def start_program(name, log_path, /, **options):
    flags = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
    with log_path.open("a") as output:
        # Do not inherit the environment, which may contain proxy or ETCD_* variables.
        return subprocess.Popen([get_program_path(name), *flags], stdout=output, stderr=output, env={"GOMAXPROCS": "1"})


def terminate_process(process):
    process.kill()
    process.wait()


def wait_until(predicate, description, timeout=120):
    deadline = time.monotonic() + timeout
    while not (result := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Timed out after timeout={timeout} s waiting for {description}.")
        time.sleep(0.2)
    return result
