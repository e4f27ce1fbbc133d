"""Plans the port tags that record which machines are joining, and the settings of a new cluster. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ...module_utils._cloud import ports
from ...module_utils._cloud.ports import Port
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Change, Plan, create_call
from ...module_utils._install_tags import API_PORT_KEY, CREDENTIAL_USER_KEY, PENDING_TAG, SETTINGS_TAG
from ...module_utils._inventory import VIP, Host
from ...module_utils._kinds import Kind, Operation
from ...module_utils._tags import TagChange

NOTE = "records the installation"


def is_pending(host: Host) -> bool:
    return host.port is not None and PENDING_TAG in host.port.tags


def build_settings_tags(credential_users: Iterable[str]) -> list[str]:
    return [SETTINGS_TAG, *(f"{CREDENTIAL_USER_KEY}={prefix}" for prefix in credential_users)]


def plan_start_tags(plan: Plan, hosts: Iterable[Host], settings_tags: Collection[str]) -> None:
    for host in hosts:
        _plan_tags(plan, host.port, add=(PENDING_TAG, *settings_tags))


def plan_api_port_tag(plan: Plan, view: View, listener_port: int) -> None:
    _plan_tags(plan, view.find_by_purpose(view.ports, VIP), add=(f"{API_PORT_KEY}={listener_port}",))


def plan_finish_tags(plan: Plan, hosts: Iterable[Host]) -> None:
    for host in hosts:
        _plan_tags(plan, host.port, remove=(PENDING_TAG,))


def _plan_tags(plan: Plan, port: Port | None, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
    if port is None:
        return
    change = TagChange(tuple(sorted(set(add) - port.tags)), tuple(sorted(port.tags.intersection(remove))))
    if change.add or change.remove:
        write = create_call(ports.change_tags, port.id, change)
        plan.add_step(Change(Operation.UPDATE, Kind.PORT, port.name, note=NOTE), write)
