"""Plain HTTP to the sandbox. Importing openstacksdk and discovering versions would cost more than the calls."""

import functools
import http.client
import json
from typing import Any, NamedTuple
from urllib.parse import quote

from .layout import APIS, PASSWORD
from .processes import SandboxError


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def send_request(port: int, method: str, path: str, body: object = None, token: str = "") -> Reply:
    is_binary = isinstance(body, bytes)
    headers = {"Content-Type": "application/octet-stream" if is_binary else "application/json"}
    if token:
        headers["X-Auth-Token"] = token
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
    try:
        connection.request(method, path, body if is_binary or body is None else json.dumps(body), headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
    finally:
        connection.close()


def parse_reply(reply: Reply) -> Any:
    if reply.status >= 400:
        raise SandboxError(f"HTTP {reply.status}: {reply.body.decode()}")
    return json.loads(reply.body) if reply.body else None


def send_admin_request(service: str, method: str, path: str, body: object = None) -> Any:
    api = APIS[service]
    reply = send_request(api.port, method, api.path + path, body, _get_admin_token())
    if reply.status == 401:  # The token has expired, or the sandbox was rebuilt.
        _get_admin_token.cache_clear()
        reply = send_request(api.port, method, api.path + path, body, _get_admin_token())
    return parse_reply(reply)


@functools.cache
def _get_admin_token() -> str:
    admin = {"name": "admin", "domain": {"id": "default"}}
    identity = {"methods": ["password"], "password": {"user": {**admin, "password": PASSWORD}}}
    body = {"auth": {"identity": identity, "scope": {"project": admin}}}
    reply = send_request(APIS["keystone"].port, "POST", "/v3/auth/tokens?nocatalog", body)
    parse_reply(reply)
    return reply.headers["X-Subject-Token"]


def find_keystone_id(kind: str, name: str) -> str:
    """Return the ID of the role, user or project `name`."""
    matches = send_admin_request("keystone", "GET", f"/{kind}s?name={quote(name)}")[f"{kind}s"]
    if not matches:
        raise SandboxError(f"Keystone has no {kind} named {name}.")
    return matches[0]["id"]
