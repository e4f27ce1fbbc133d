"""Nova's actions that change the flavor of a server."""

from __future__ import annotations

from collections.abc import Callable

from .._errors import KubenodesError
from .._kinds import Kind
from .client import NOVA, Cloud, Json
from .conditions import WaitCondition
from .retry import create_at_most_once
from .servers import Server, find_server

UNCONFIRMED = "VERIFY_RESIZE"
RESIZE_STATUSES = ("RESIZE", UNCONFIRMED, "REVERT_RESIZE")


def resize_server(cloud: Cloud, server_id: str, flavor_id: str) -> str:
    body = {"resize": {"flavorRef": flavor_id}}
    return _send_action(cloud, server_id, body, lambda server: server.status in RESIZE_STATUSES)


def confirm_resize(cloud: Cloud, server_id: str) -> str:
    return _send_action(cloud, server_id, {"confirmResize": None}, lambda server: server.status != UNCONFIRMED)


def revert_resize(cloud: Cloud, server_id: str) -> str:
    return _send_action(cloud, server_id, {"revertResize": None}, lambda server: server.status != UNCONFIRMED)


def _send_action(cloud: Cloud, server_id: str, body: Json, has_begun: Callable[[Server], bool]) -> str:
    create_at_most_once(
        lambda: cloud.send_request(NOVA, "POST", f"/servers/{server_id}/action", body),
        lambda: {} if has_begun(_get_server(cloud, server_id)) else None,
    )
    return server_id


def _get_server(cloud: Cloud, server_id: str) -> Server:
    if (server := find_server(cloud, server_id)) is None:
        raise KubenodesError(f"Server {server_id} was deleted during its resize.")
    return server


def _is_idle(cloud: Cloud, server_id: str) -> bool:
    return not _get_server(cloud, server_id).task


def _has_left_resize(cloud: Cloud, server_id: str) -> bool:
    server = _get_server(cloud, server_id)
    return not server.task and server.status not in RESIZE_STATUSES


# A resize that finds no host ends like this too, with the old flavor.
IDLE = WaitCondition(Kind.SERVER, "finish resizing", _is_idle)
SETTLED = WaitCondition(Kind.SERVER, f"leave status {UNCONFIRMED}", _has_left_resize)
