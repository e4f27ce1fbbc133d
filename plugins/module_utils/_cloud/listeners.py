"""Creates and deletes a balancer's further listeners. Each write returns the balancer's ID, to wait until it is ACTIVE.

The listener is created first and deleted last, so that its mark leads to whatever a killed run has left.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .balancers import (
    EXTRA_LISTENER,
    MONITOR,
    POOL,
    get_extra_listener_name,
    list_raw_listeners,
    require_pool_id,
    retry_on_conflict,
)
from .client import OCTAVIA, Cloud, Json, omit_empty


def create_listener(cloud: Cloud, balancer_id: str, port: int, allowed_cidrs: tuple[str, ...]) -> str:
    name, mark = get_extra_listener_name(port), replace(cloud.mark, purpose=EXTRA_LISTENER)
    body = {"name": name, "description": mark.to_description(), "protocol": "TCP", "protocol_port": port}
    body |= omit_empty({"loadbalancer_id": balancer_id, "allowed_cidrs": allowed_cidrs})
    _create_if_missing(cloud, "listener", body, lambda: name in list_raw_listeners(cloud, balancer_id))
    return balancer_id


def create_pool(cloud: Cloud, balancer_id: str, port: int, algorithm: str) -> str:
    listener_id = list_raw_listeners(cloud, balancer_id).get(get_extra_listener_name(port), {}).get("id")
    body = {"name": f"{POOL}-{port}", "protocol": "TCP", "lb_algorithm": algorithm, "listener_id": listener_id}
    path = f"/lbaas/listeners/{listener_id}"
    _create_if_missing(cloud, "pool", body, lambda: cloud.get_json(OCTAVIA, path, "listener")["default_pool_id"])
    return balancer_id


def create_monitor(cloud: Cloud, balancer_id: str, port: int) -> str:
    pool_id = require_pool_id(cloud, balancer_id, get_extra_listener_name(port))
    body, path = {**MONITOR, "pool_id": pool_id}, f"/lbaas/pools/{pool_id}"
    _create_if_missing(
        cloud, "healthmonitor", body, lambda: cloud.get_json(OCTAVIA, path, "pool").get("healthmonitor_id")
    )
    return balancer_id


def _create_if_missing(cloud: Cloud, kind: str, body: Json, exists: Callable[[], object]) -> None:
    retry_on_conflict(lambda: exists() or cloud.send_request(OCTAVIA, "POST", f"/lbaas/{kind}s", {kind: body}))


def delete_pool(cloud: Cloud, balancer_id: str, pool_id: str, cascade_ids: tuple[str, ...]) -> str:
    """Octavia deletes the pool's members and monitor, `cascade_ids`, with it."""
    cloud.deletion_guard.require_allowed(cascade_ids)
    retry_on_conflict(lambda: cloud.delete_resource(OCTAVIA, "/lbaas/pools", pool_id))
    return balancer_id


def delete_listener(cloud: Cloud, balancer_id: str, listener_id: str) -> str:
    retry_on_conflict(lambda: cloud.delete_resource(OCTAVIA, "/lbaas/listeners", listener_id))
    return balancer_id
