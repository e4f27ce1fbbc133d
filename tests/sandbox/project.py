"""An isolated project on the running sandbox, with its own request log and knobs."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import yaml
lazy import openstack

from .layout import (
    ADMIN_AUTH,
    CA_FILE,
    GATEWAY_PORT,
    PASSWORD,
    REGION,
    RUN,
    TLS_URL,
    build_password_auth,
    get_internal_url,
    get_public_url,
)
from .quotas import set_quotas
from .rest import find_keystone_id, parse_reply, send_admin_request, send_request


class Tls(NamedTuple):
    """A project's connection settings for HTTPS."""

    env: dict[str, str]
    auth: dict[str, str]
    clouds_file: Path
    ca_file: Path


@dataclass(frozen=True)
class Project:
    """A project and a user of the same name with the role `member`."""

    name: str
    id: str

    @classmethod
    def create(cls, name: str | None = None, **quotas: int) -> Self:
        name = name or f"test-{secrets.token_hex(5)}"
        attributes = {"name": name, "domain_id": "default"}
        project = cls(
            name, send_admin_request("keystone", "POST", "/projects", {"project": attributes})["project"]["id"]
        )
        user_id = send_admin_request("keystone", "POST", "/users", {"user": {**attributes, "password": PASSWORD}})[
            "user"
        ]["id"]
        send_admin_request(
            "keystone", "PUT", f"/projects/{project.id}/users/{user_id}/roles/{find_keystone_id('role', 'member')}"
        )
        project.set_quotas(**quotas)
        _write_clouds(project.clouds_file, {name: {"auth": project.auth}})
        return project

    @classmethod
    def named(cls, name: str) -> Self:
        """Return the existing project `name`."""
        return cls(name, find_keystone_id("project", name))

    @property
    def auth(self) -> dict[str, str]:
        return build_password_auth(self.name, get_public_url("keystone", self.id))

    @property
    def clouds_file(self) -> Path:
        return RUN / "projects" / self.id / "clouds.yaml"

    @property
    def env(self) -> dict[str, str]:
        return {"OS_CLIENT_CONFIG_FILE": str(self.clouds_file), "OS_CLOUD": self.name}

    def tls(self) -> Tls:
        auth = build_password_auth(self.name, get_public_url("keystone", self.id, TLS_URL))
        path = self.clouds_file.with_name("clouds-tls.yaml")
        _write_clouds(path, {self.name: {"auth": auth, "cacert": str(CA_FILE)}})
        return Tls({**self.env, "OS_CLIENT_CONFIG_FILE": str(path)}, auth, path, CA_FILE)

    def connect(self):
        """Return an openstacksdk connection as the member, bypassing the gateway: not logged, delayed or faulted."""
        return _connect(build_password_auth(self.name, get_internal_url("keystone")))

    def set_quotas(self, **quotas: int) -> None:
        set_quotas(self.id, quotas)

    def knobs(self, **knobs: Any) -> None:
        """Replace all knobs. Resets the fault counters and releases held replies."""
        self._send_control_command("knobs", knobs)

    def expire_tokens(self) -> None:
        """Invalidate every token issued through the gateway so far."""
        self._send_control_command("expire_tokens")

    def requests(self) -> list[str]:
        """Return the clients' requests in order of arrival, each as "METHOD service /uri"."""
        return self._send_control_command("requests")

    def writes(self) -> list[str]:
        requests = ((request, *request.split()) for request in self.requests())
        return [
            line for line, method, service, _ in requests if method not in ("GET", "HEAD") and service != "keystone"
        ]

    def faulted(self) -> list[str]:
        """Return the requests that triggered a fault."""
        return self._send_control_command("faulted")

    def forget_requests(self) -> None:
        self._send_control_command("forget_requests")

    def wait_idle(self, timeout: float = 120) -> None:
        """Wait until no client request is in flight. The services may still be working on accepted ones."""
        _wait_until(lambda: not self._send_control_command("in_flight"), timeout, "Requests are still in flight")

    def held(self) -> list[str]:
        """Return the requests whose reply a "hang" fault is holding now."""
        return self._send_control_command("held")

    def wait_held(self, timeout: float = 120) -> str:
        """Wait until a "hang" fault holds a reply, and return that request."""
        return _wait_until(self.held, timeout, "No reply was held")[0]

    def _send_control_command(self, command: str, argument: object = None) -> Any:
        return parse_reply(send_request(GATEWAY_PORT, "POST", f"/{self.id}/control/{command}", argument))


def admin():
    """Return an openstacksdk connection as the cloud's administrator."""
    return _connect(ADMIN_AUTH)


def clouds_file() -> Path:
    """Return the path of the clouds.yaml with the clouds `demo` and `admin`."""
    return RUN / "clouds.yaml"


def write_clouds_file(demo: Project) -> None:
    _write_clouds(clouds_file(), {"demo": {"auth": demo.auth}, "admin": {"auth": ADMIN_AUTH, "interface": "internal"}})


def _write_clouds(path: Path, clouds: dict[str, dict]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    entries = {name: {**cloud, "region_name": REGION} for name, cloud in clouds.items()}
    path.write_text(yaml.safe_dump({"clouds": entries}))


def _connect(auth: dict[str, str]):
    return openstack.connect(
        auth=dict(auth), interface="internal", region_name=REGION, load_envvars=False, load_yaml_config=False
    )


def _wait_until(predicate: Callable[[], Any], timeout: float, error_message: str) -> Any:
    deadline = time.monotonic() + timeout
    while not (result := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{error_message} after {timeout} s")
        time.sleep(0.05)
    return result
