"""Start the OpenStack services and wait until they are ready."""

from . import processes
from .config import get_config_path
from .layout import APIS, ARRAYS, COMPUTE_ZONES, GATEWAY_PORT
from .rest import send_admin_request, send_request
from .stores import is_listening


def start_api(name: str) -> None:
    processes.start_process(
        name,
        "gunicorn",
        f"sandbox.inside.api:load_application({name!r}, {str(get_config_path(name))!r})",
        f"--bind=127.0.0.1:{APIS[name].port}",
        "--threads=32",
        "--timeout=0",
        "--keep-alive=600",
        "--limit-request-line=8190",
        "--no-control-socket",
    )


def start_gateway() -> None:
    processes.start_process("gateway", "python", "-m", "sandbox.inside.gateway")


def start_daemon(binary: str) -> None:
    processes.start_process(binary, binary, "--config-file", get_config_path(binary.split("-")[0]))


def start_compute(host: str) -> None:
    configs = ["--config-file", get_config_path("nova"), "--config-file", get_config_path(host)]
    processes.start_process(host, "python", "-m", "sandbox.inside.nova_compute", *configs)


def start_api_services() -> None:
    """Start the services that need only MySQL and RabbitMQ, and wait for the APIs."""
    for name in APIS:
        start_api(name)
    for binary in ("nova-conductor", "cinder-scheduler"):
        start_daemon(binary)
    start_gateway()
    processes.wait_until_ready("gateway", lambda: is_listening(GATEWAY_PORT))
    for name, api in APIS.items():
        processes.wait_until_ready(name, lambda api=api: send_request(api.port, "GET", "/").status < 500)


def start_backend_services() -> None:
    """Start the services that need the catalog and the APIs, and wait until they consume their queues."""
    for binary in ("cinder-volume", "nova-scheduler", "octavia-worker"):
        start_daemon(binary)
    for host in COMPUTE_ZONES:
        start_compute(host)
    processes.run_process("queues", "python", "-m", "sandbox.inside.await_queues")
    processes.wait_until_ready("cinder-volume", lambda: len(_list_storage_pools()) == len(ARRAYS))


def _list_storage_pools() -> list:
    return send_admin_request("cinder", "GET", "/scheduler-stats/get_pools")["pools"]
