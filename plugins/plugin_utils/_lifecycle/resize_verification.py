"""Decides, from the cloud and Kubernetes, whether a resize is confirmed or reverted."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._cloud.view import View
from ...module_utils._errors import KubenodesError, format_bullet_list
from ...module_utils._inventory import list_hosts
from .._kubernetes.membership import Membership
from .observer import Observer
from .resize import find_failed_resizes, would_rewind_etcd
from .state_machine import Action, Transition


def is_unsafe_revert(view: View, membership: Membership | None, transition: Transition) -> bool:
    """Whether `transition` would restore older data of a running etcd member."""
    if transition.action is not Action.REVERT_RESIZE or not membership:
        return False
    hosts = (host for host in list_hosts(view) if host.name in transition.tasks_by_machine)
    names = [host.name for host in hosts if would_rewind_etcd(host.server)]
    return bool(names) and not membership.get_etcd_health_errors(view, names)


def verify_resizes(
    observer: Observer, membership: Membership | None, transition: Transition, write_errors: Mapping[str, str]
) -> dict[str, str]:
    """Return, by machine name, why its resize has to be reverted."""
    if transition.action is Action.RESIZE:
        return find_failed_resizes(observer.view, transition.tasks_by_machine.values(), write_errors)
    if transition.action not in (Action.WAIT_AFTER_RESIZE, Action.WAIT_AFTER_REVERT):
        return {}
    obstacles = membership.wait_for_restart(observer.view, transition.machine_names) if membership else {}
    observer.refresh_view()
    if not (membership and obstacles):
        return {}
    timeout_text = f"within {membership.settings.ready_timeout} s (openstack_ready_timeout)"
    if transition.action is Action.WAIT_AFTER_REVERT:
        lines = [f"{name}: {obstacle}" for name, obstacle in obstacles.items()]
        heading = f"These machines did not return {timeout_text}. Repair them, or name them in openstack_dead:"
        raise KubenodesError(format_bullet_list(heading, lines))
    return {name: f"it did not return {timeout_text}: {obstacle}" for name, obstacle in obstacles.items()}
