"""Octavia's load balancers. Each listener of a cluster's balancer has one pool."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from .._errors import CloudError, KubenodesError
from .._kinds import Kind
from .._marks import Mark
from . import ports
from .client import OCTAVIA, Cloud, Json, omit_empty
from .conditions import WaitCondition
from .retry import create_at_most_once, ignore_not_found

PATH = "/lbaas/loadbalancers"
LISTENER, POOL = "api-listener", "api-pool"
# The purpose in the marks of further listeners.
EXTRA_LISTENER = "listener"
MONITOR = {"name": "api-monitor", "type": "TCP", "delay": 10, "timeout": 5, "max_retries": 5}
MEMBER_TAG = "kubenodes"
ALGORITHMS = ("least_connections", "round_robin", "source_ip", "source_ip_port")


@dataclass(frozen=True)
class Member:
    id: str
    name: str
    address: str
    port: int
    has_member_tag: bool


@dataclass(frozen=True)
class Listener:
    id: str
    port: int
    pool_id: str
    allowed_cidrs: frozenset[str]
    members: tuple[Member, ...]
    name: str = LISTENER
    # The pool's. Empty if it was not read.
    algorithm: str = ""
    monitor_id: str = ""


@dataclass(frozen=True)
class BalancerFlavor:
    id: str
    name: str


@dataclass(frozen=True)
class Balancer:
    id: str
    name: str
    mark: Mark | None
    status: str
    provider: str
    vip_port_id: str
    vip_network_id: str
    # Read only for the cluster's own balancer.
    listener: Listener | None
    listener_ids: frozenset[str] = frozenset()
    pool_ids: frozenset[str] = frozenset()
    # Those of k8s_master_loadbalancer_extra_listener_ports. One that a killed run created may have no pool.
    extra_listeners: tuple[Listener, ...] = ()
    flavor_id: str = ""
    zone: str = ""

    @property
    def own_listeners(self) -> list[Listener]:
        return [*filter(None, [self.listener]), *self.extra_listeners]


@dataclass(frozen=True)
class BalancerCreateRequest:
    name: str
    mark: Mark
    vip_port_id: str
    port: int
    allowed_cidrs: tuple[str, ...]
    provider: str
    algorithm: str
    # In place of vip_port_id: the address of the port that Octavia creates.
    vip: ports.FixedIp | None = None
    flavor_id: str = ""
    zone: str = ""


def list_balancers(cloud: Cloud, own_name: str = "", reads_algorithm: bool = False) -> tuple[Balancer, ...]:
    raw_balancers = cloud.list_items(OCTAVIA, PATH, "loadbalancers") if cloud.has_service(OCTAVIA) else []

    def read_balancer(raw: Json) -> Balancer:
        mark = Mark.from_description(raw["description"])
        is_owned = cloud.mark.is_same_cluster(mark) or raw["name"].lower() == (own_name or None)
        is_deleting = raw["provisioning_status"] == "PENDING_DELETE"
        listeners = _list_own_listeners(cloud, raw["id"]) if is_owned and not is_deleting else []
        if listeners and (reads_algorithm or len(listeners) > 1):
            listeners = _add_pool_details(cloud, raw["id"], listeners)
        return Balancer(
            id=raw["id"],
            name=raw["name"],
            mark=mark,
            status=raw["provisioning_status"],
            provider=raw["provider"],
            vip_port_id=raw["vip_port_id"],
            vip_network_id=raw["vip_network_id"],
            listener=next((each for each in listeners if each.name == LISTENER), None),
            extra_listeners=tuple(each for each in listeners if each.name != LISTENER),
            flavor_id=raw.get("flavor_id") or "",
            zone=raw.get("availability_zone") or "",
            listener_ids=frozenset(listener["id"] for listener in raw.get("listeners", ())),
            pool_ids=frozenset(pool["id"] for pool in raw.get("pools", ())),
        )

    return tuple(read_balancer(raw) for raw in raw_balancers if raw["provisioning_status"] != "DELETED")


def list_flavors(cloud: Cloud) -> tuple[BalancerFlavor, ...]:
    raw_flavors = cloud.list_items(OCTAVIA, "/lbaas/flavors", "flavors") if cloud.has_service(OCTAVIA) else []
    return tuple(BalancerFlavor(raw["id"], raw["name"]) for raw in raw_flavors if raw["enabled"])


def list_zones(cloud: Cloud) -> tuple[str, ...]:
    path = "/lbaas/availabilityzones"
    raw_zones = (
        ignore_not_found(lambda: cloud.list_items(OCTAVIA, path, "availability_zones"))
        if cloud.has_service(OCTAVIA)
        else []
    )
    return tuple(raw["name"] for raw in raw_zones or () if raw["enabled"])


def get_extra_listener_name(port: int) -> str:
    return f"{LISTENER}-{port}"


def list_raw_listeners(cloud: Cloud, balancer_id: str) -> dict[str, Json]:
    """Return the cluster's listeners by name. The API's has no mark, as Terraform and release 0.2 created it."""
    listeners = {}
    for raw in cloud.list_items(OCTAVIA, "/lbaas/listeners", "listeners", load_balancer_id=balancer_id):
        if Mark.from_description(raw["description"]) == replace(cloud.mark, purpose=EXTRA_LISTENER):
            listeners[get_extra_listener_name(raw["protocol_port"])] = raw
        elif raw["name"] == LISTENER and raw["default_pool_id"]:
            listeners.setdefault(LISTENER, raw)
    return listeners


def _list_own_listeners(cloud: Cloud, balancer_id: str) -> list[Listener]:
    return [
        Listener(
            raw["id"],
            raw["protocol_port"],
            raw["default_pool_id"] or "",
            frozenset(raw.get("allowed_cidrs") or ()),
            _list_members(cloud, raw["default_pool_id"]) if raw["default_pool_id"] else (),
            name,
        )
        for name, raw in list_raw_listeners(cloud, balancer_id).items()
    ]


def _add_pool_details(cloud: Cloud, balancer_id: str, listeners: list[Listener]) -> list[Listener]:
    pools = {raw["id"]: raw for raw in cloud.list_items(OCTAVIA, "/lbaas/pools", "pools", loadbalancer_id=balancer_id)}
    return [
        replace(each, algorithm=pool["lb_algorithm"], monitor_id=pool.get("healthmonitor_id") or "")
        if (pool := pools.get(each.pool_id))
        else each
        for each in listeners
    ]


def _list_members(cloud: Cloud, pool_id: str) -> tuple[Member, ...]:
    return tuple(
        Member(raw["id"], raw["name"], raw["address"], raw["protocol_port"], MEMBER_TAG in raw.get("tags", ()))
        for raw in cloud.list_items(OCTAVIA, f"/lbaas/pools/{pool_id}/members", "members")
    )


def create_balancer(cloud: Cloud, request: BalancerCreateRequest) -> str:
    pool = {"name": POOL, "protocol": "TCP", "lb_algorithm": request.algorithm, "healthmonitor": MONITOR}
    listener: Json = {"name": LISTENER, "protocol": "TCP", "protocol_port": request.port, "default_pool": pool}
    if request.allowed_cidrs:
        listener["allowed_cidrs"] = request.allowed_cidrs
    body = {"name": request.name, "description": request.mark.to_description()}
    if request.vip:
        body |= {"vip_subnet_id": request.vip.subnet_id, "vip_address": request.vip.ip_address}
    else:
        body["vip_port_id"] = request.vip_port_id
    options = {"provider": request.provider, "flavor_id": request.flavor_id, "availability_zone": request.zone}
    request_body = {"loadbalancer": {**body, "listeners": [listener], **omit_empty(options)}}
    return create_at_most_once(
        lambda: str(cloud.send_request(OCTAVIA, "POST", PATH, request_body)["loadbalancer"]["id"]),
        lambda: next((balancer.id for balancer in list_balancers(cloud) if balancer.mark == request.mark), None),
    )


def retry_on_conflict(send_request: Callable[[], object]) -> None:
    """Retry `send_request` on HTTP 409: the balancer is applying a change, possibly one whose response was lost."""

    def send_once() -> Json:
        try:
            send_request()
        except CloudError as error:
            raise (CloudError(str(error), 503, retry_after=3) if error.status == 409 else error) from None
        return {}

    create_at_most_once(send_once, lambda: None)


def require_pool_id(cloud: Cloud, balancer_id: str, listener_name: str) -> str:
    if not (pool_id := list_raw_listeners(cloud, balancer_id).get(listener_name, {}).get("default_pool_id")):
        raise KubenodesError(f"Load balancer {balancer_id} has no listener {listener_name} with a pool.")
    return str(pool_id)


def add_member(cloud: Cloud, balancer_id: str, listener_name: str, name: str, port_id: str, port: int) -> str:
    pool_id = require_pool_id(cloud, balancer_id, listener_name)
    machine_port = ports.get_port(cloud, port_id)
    fixed_ip = next(
        entry
        for entry in machine_port.fixed_ips
        if entry.ip_address == (machine_port.get_address(4) or machine_port.get_address(6))
    )
    member = {"name": name, "address": fixed_ip.ip_address, "subnet_id": fixed_ip.subnet_id, "protocol_port": port}

    def add_if_missing() -> None:
        if not any(
            (existing.address, existing.port) == (fixed_ip.ip_address, port)
            for existing in _list_members(cloud, pool_id)
        ):
            body = {"member": member | {"tags": [MEMBER_TAG]}}
            cloud.send_request(OCTAVIA, "POST", f"/lbaas/pools/{pool_id}/members", body)

    retry_on_conflict(add_if_missing)
    return balancer_id


def remove_member(cloud: Cloud, balancer_id: str, pool_id: str, member_id: str) -> str:
    retry_on_conflict(lambda: cloud.delete_resource(OCTAVIA, f"/lbaas/pools/{pool_id}/members", member_id))
    return balancer_id


def set_allowed_cidrs(cloud: Cloud, balancer_id: str, listener_id: str, cidrs: tuple[str, ...]) -> str:
    body = {"listener": {"allowed_cidrs": cidrs}}
    retry_on_conflict(lambda: cloud.send_request(OCTAVIA, "PUT", f"/lbaas/listeners/{listener_id}", body))
    return balancer_id


def set_algorithm(cloud: Cloud, balancer_id: str, pool_id: str, algorithm: str) -> str:
    body = {"pool": {"lb_algorithm": algorithm}}
    retry_on_conflict(lambda: cloud.send_request(OCTAVIA, "PUT", f"/lbaas/pools/{pool_id}", body))
    return balancer_id


def set_mark(cloud: Cloud, balancer_id: str, mark: Mark) -> str:
    body = {"loadbalancer": {"description": mark.to_description()}}
    retry_on_conflict(lambda: cloud.send_request(OCTAVIA, "PUT", f"{PATH}/{balancer_id}", body))
    return balancer_id


def delete_balancer(cloud: Cloud, balancer_id: str, member_ids: tuple[str, ...]) -> str:
    """Delete the balancer with its listener, its pool and the members in `member_ids`."""
    cloud.deletion_guard.require_allowed(member_ids)

    def delete_if_present() -> None:
        if _get_status(cloud, balancer_id) not in ("DELETED", "PENDING_DELETE"):
            cloud.delete_resource(OCTAVIA, PATH, balancer_id, params={"cascade": "true"})

    retry_on_conflict(delete_if_present)
    return balancer_id


def _get_status(cloud: Cloud, balancer_id: str) -> str:
    raw = cloud.find_json(OCTAVIA, f"{PATH}/{balancer_id}", "loadbalancer")
    return raw["provisioning_status"] if raw else "DELETED"


def _build_status_predicate(status: str) -> Callable[[Cloud, str], bool]:
    def has_status(cloud: Cloud, balancer_id: str) -> bool:
        current_status = _get_status(cloud, balancer_id)
        if current_status != status and current_status in ("ERROR", "DELETED"):
            raise KubenodesError(
                f"Load balancer {balancer_id} has provisioning status {current_status}, expected {status}."
            )
        return current_status == status

    return has_status


ACTIVE = WaitCondition(Kind.LOAD_BALANCER, "become active", _build_status_predicate("ACTIVE"))
IDLE = WaitCondition(
    Kind.LOAD_BALANCER,
    "leave its PENDING status",
    lambda cloud, balancer_id: not _get_status(cloud, balancer_id).startswith("PENDING"),
)
DELETED = WaitCondition(Kind.LOAD_BALANCER, "be deleted", _build_status_predicate("DELETED"))
