"""Decides what an install has to do. Pure."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...module_utils._cloud.view import View
from ...module_utils._errors import format_names
from ...module_utils._inventory import BASTION, MASTER, list_hosts
from .._cluster.slots import assign_slots
from .._kubernetes.membership import is_dead
from .._variables.pools import Pool
from .tags import is_pending


@dataclass(frozen=True)
class InstallWork:
    is_new_cluster: bool
    # The machines to join, also those that provision has yet to build.
    names: Sequence[str]
    changes_control_plane: bool
    errors: Sequence[str]


def has_established_master(view: View, member_names: Collection[str]) -> bool:
    return any(host.role == MASTER and host.name in member_names and not is_pending(host) for host in list_hosts(view))


def select_work(
    view: View, pools: Sequence[Pool], member_names: Collection[str], dead_names: Collection[str]
) -> InstallWork:
    """`member_names` are the machines that are a Node, or a healthy etcd member without being a Node."""
    assignment, hosts = assign_slots(view, pools), {host.name: host for host in list_hosts(view)}
    is_new_cluster = not has_established_master(view, member_names)
    slots = [
        slot
        for slot in assignment.slots
        if slot.pool.role != BASTION
        and (is_new_cluster or slot.name not in hosts or slot.name not in member_names or is_pending(hosts[slot.name]))
    ]
    errors = []
    if stopped_names := [slot.name for slot in slots if slot.name in hosts and is_dead(hosts[slot.name], dead_names)]:
        errors.append(f"Cannot join {format_names(stopped_names)}: stopped, or named in openstack_dead.")
    if slots and assignment.rolling:
        errors.append("A roll is unfinished. Run roll before install joins machines.")
    if is_new_cluster and not any(slot.pool.role == MASTER for slot in slots):
        errors.append("number_of_k8s_masters: install needs at least one master.")
    changes_control_plane = any(slot.pool.role == MASTER or slot.pool.template.etcd for slot in slots)
    return InstallWork(is_new_cluster, [slot.name for slot in slots], changes_control_plane, errors)
