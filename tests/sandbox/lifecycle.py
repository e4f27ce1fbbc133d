"""Start and stop the sandbox."""

import contextlib
import fcntl
import hashlib
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from . import processes, services, stores
from .config import write_configs
from .install import install_dependencies
from .layout import APIS, CACHE, EPMD_PORT, GATEWAY_PORT, KNOBS, LOGS, RUN, STATE
from .project import Project, write_clouds_file
from .schemas import create_schemas, run_manage_commands
from .seed import seed_catalog, seed_content
lazy from .certificates import create_certificates

READY_FILE = RUN / "ready"
SAVED_STATES = CACHE / "saved"


def is_up() -> bool:
    """Return whether a sandbox that was started from the same source code is running."""
    return READY_FILE.exists() and READY_FILE.read_text() == _hash_sources() and all(processes.get_statuses().values())


def up() -> None:
    """Start an empty cloud, unless one is running."""
    with _acquire_lock():
        if is_up():
            return
        _remove_sandbox()
        _check_ports()
        for directory in (LOGS, KNOBS):
            directory.mkdir(parents=True)
        try:
            start_steps = _RESTORE_STEPS if _get_saved_state_path().exists() else _FIRST_START_STEPS
            for step in (install_dependencies, *start_steps, _create_demo_project):
                _run_timed_step(step)
        except BaseException:
            processes.stop_processes(*processes.get_statuses())  # Keep the logs.
            raise
        READY_FILE.write_text(_hash_sources())


def down() -> None:
    with _acquire_lock():
        _remove_sandbox()


@contextlib.contextmanager
def _acquire_lock() -> Iterator[None]:
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _run_timed_step(step: Callable[[], None]) -> None:
    start_time = time.monotonic()
    step()
    print(f"sandbox: {step.__name__.replace('_', ' ').strip()}: {time.monotonic() - start_time:.0f} s", file=sys.stderr)


def _remove_sandbox() -> None:
    READY_FILE.unlink(missing_ok=True)
    processes.stop_processes(*processes.get_statuses())
    shutil.rmtree(RUN, ignore_errors=True)


def _check_ports() -> None:
    ports = [*range(GATEWAY_PORT, EPMD_PORT + 1), *(api.port for api in APIS.values())]
    deadline = time.monotonic() + 5  # Children of processes that were just killed may still hold their ports.
    while used_ports := [port for port in ports if stores.is_listening(port)]:
        if time.monotonic() > deadline:
            raise processes.SandboxError(f"Ports {used_ports} are in use. Set KUBENODES_SANDBOX_PORT to another port.")
        time.sleep(0.2)


def _hash_sources(names: Iterable[str] = ("**/*",)) -> str:
    """Hash the sandbox's modules that match the glob patterns in `names`, with its directory and port."""
    sources = [path.read_text() for name in names for path in sorted(Path(__file__).parent.glob(f"{name}.py"))]
    return hashlib.sha256(repr([sources, str(CACHE), GATEWAY_PORT]).encode()).hexdigest()[:16]


def _get_saved_state_path() -> Path:
    """Return a path named by the hash of the modules that determine the saved database, so a change rebuilds it."""
    return SAVED_STATES / _hash_sources(("certificates", "install", "layout", "schemas", "seed"))


def _create_state() -> None:
    write_configs()
    create_certificates()
    stores.create_databases()


def _restore_state() -> None:
    shutil.copytree(_get_saved_state_path(), STATE)
    write_configs()


def _save_state() -> None:
    processes.stop_processes("mysql", signal_number=signal.SIGTERM)
    temp_directory = RUN / "saving"
    shutil.copytree(STATE, temp_directory)
    shutil.rmtree(SAVED_STATES, ignore_errors=True)  # The states of other checkouts.
    SAVED_STATES.mkdir()
    temp_directory.rename(_get_saved_state_path())
    stores.start_mysql()
    stores.wait_for_mysql()


def _start_stores() -> None:
    stores.start_mysql()
    stores.start_rabbitmq()
    stores.wait_for_mysql()
    stores.wait_for_rabbitmq()


def _discover_hosts() -> None:
    run_manage_commands("nova-manage", "cell_v2 discover_hosts")


def _create_demo_project() -> None:
    write_clouds_file(Project.create("demo"))


_FIRST_START_STEPS = (
    _create_state,
    _start_stores,
    create_schemas,
    services.start_api_services,
    seed_catalog,
    services.start_backend_services,
    _discover_hosts,
    seed_content,
    _save_state,
)
_RESTORE_STEPS = (_restore_state, _start_stores, services.start_api_services, services.start_backend_services)
