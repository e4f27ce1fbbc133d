"""The sandbox's paths and ports. Imported by both the tests and the services, so standard library only."""

import os
from pathlib import Path
from typing import NamedTuple

CACHE = Path(os.environ.get("KUBENODES_SANDBOX_CACHE") or Path.home() / ".cache/kubenodes-sandbox").absolute()
VENV = CACHE / "venv"
RUN = CACHE / "run"
STATE = RUN / "state"  # Saved by the first start and restored by later starts.
LOGS = RUN / "log"
KNOBS = RUN / "knobs"
CA_FILE, CA_KEY_FILE, GATEWAY_PEM = STATE / "ca.pem", STATE / "ca.key", STATE / "gateway.pem"

GATEWAY_PORT = int(os.environ.get("KUBENODES_SANDBOX_PORT") or 25000)
TLS_PORT, DB_PORT, MQ_PORT, MQ_CLUSTER_PORT, EPMD_PORT = range(GATEWAY_PORT + 1, GATEWAY_PORT + 6)
GATEWAY_URL = f"http://127.0.0.1:{GATEWAY_PORT}"
TLS_URL = f"https://127.0.0.1:{TLS_PORT}"


class Api(NamedTuple):
    catalog_type: str
    port: int
    path: str
    wsgi_module: str


APIS = {
    "keystone": Api("identity", GATEWAY_PORT + 10, "/v3", "keystone.wsgi.api"),
    "glance": Api("image", GATEWAY_PORT + 11, "", "glance.wsgi.api"),
    "placement": Api("placement", GATEWAY_PORT + 12, "", "placement.wsgi.api"),
    "neutron": Api("network", GATEWAY_PORT + 13, "", "neutron.wsgi.api"),
    "cinder": Api("block-storage", GATEWAY_PORT + 14, "/v3", "cinder.wsgi.api"),
    "nova": Api("compute", GATEWAY_PORT + 15, "/v2.1", "nova.wsgi.osapi_compute"),
    "octavia": Api("load-balancer", GATEWAY_PORT + 16, "", "octavia.wsgi.api"),
}
COMPUTE_ZONES = {"hv1": "az1", "hv2": "az2", "hv3": "az3"}
# Array: (zone, backend name). The zones intentionally differ from `COMPUTE_ZONES`.
ARRAYS = {"array1": ("nova", "ceph"), "array2": ("az1", "ceph"), "array3": ("nova", "archive")}

REGION = "RegionOne"
PASSWORD = "sandbox-Pa55word"  # Distinctive, so that a test can search output for it.


def get_internal_url(service: str) -> str:
    """Return the URL of `service` that bypasses the gateway's log, delays and faults."""
    return f"http://127.0.0.1:{APIS[service].port}{APIS[service].path}"


def get_public_url(service: str, project_id: str = "$(project_id)s", gateway: str = GATEWAY_URL) -> str:
    """Return the gateway URL of `service`. The `project_id` prefix identifies the project even without a token."""
    return f"{gateway}/{project_id}/{service}{APIS[service].path}"


def build_password_auth(name: str, auth_url: str) -> dict[str, str]:
    """Return the password credentials for `name`, which is both the user name and the project name."""
    return {
        "auth_url": auth_url,
        "username": name,
        "password": PASSWORD,
        "project_name": name,
        "user_domain_id": "default",
        "project_domain_id": "default",
    }


ADMIN_AUTH = build_password_auth("admin", get_internal_url("keystone"))
