"""Decides which machines scale_down removes. Pure."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Plan
from ...module_utils._errors import format_names
from ...module_utils._inventory import MASTER, NODE, Host
from ...module_utils._machines import Machine, index_machines
from .._cluster.slots import SlotAssignment, assign_slots
from .._variables.cluster import ClusterSpec
from .settings import LifecycleSettings
from .slot_names import check_names


def choose_removals(
    plan: Plan,
    view: View,
    spec: ClusterSpec,
    hosts: Sequence[Host],
    settings: LifecycleSettings,
    unready_names: Collection[str] = (),
) -> list[Machine]:
    machines = index_machines(view)
    groups = {machine.mark.group for machine in machines.values() if machine.mark.slot} | {p.group for p in spec.pools}
    check_names(plan, view, "openstack_remove", settings.remove, groups)
    check_names(plan, view, "openstack_dead", settings.dead)
    assignment = assign_slots(view, spec.pools, settings.remove or settings.dead, unready_names)
    if assignment.rolling:
        names = format_names(machine.name for _, slot_machines in assignment.rolling for machine in slot_machines)
        plan.validation_errors.append(f"A roll is in progress for {names}. Run roll to finish it first.")
    removals = [m for m in assignment.surplus if not settings.remove or {m.name, m.mark.group} & set(settings.remove)]
    removal_names = {machine.name for machine in removals}
    for slot in assignment.slots:
        if slot.name in settings.remove and slot.name in machines:
            plan.validation_errors.append(
                f"openstack_remove: {slot.name} is not surplus. Lower {slot.pool.origin} to match."
            )
    origins_by_group = {pool.group: pool.origin for pool in spec.pools if pool.count}
    for group in sorted(origins_by_group.keys() & set(settings.remove) - {machine.mark.group for machine in removals}):
        plan.validation_errors.append(
            f"openstack_remove: the pool {group} has no surplus. Lower {origins_by_group[group]} to match."
        )
    for group in sorted(
        {m.mark.group for m in removals if m.name not in settings.remove}
        - origins_by_group.keys()
        - set(settings.remove)
    ):
        plan.validation_errors.append(
            f"This would empty the pool {group}. If that is intended, pass -e openstack_remove={group}."
            " If not, a pool was renamed or a variable is missing."
        )
    implicit_names = {m.name for m in removals if not {m.name, m.mark.group} & set(settings.remove)}
    plan.validation_errors += _check_unbuilt_slots(assignment, [host for host in hosts if host.name in implicit_names])
    ready_workers = {host.name for host in hosts if host.role == NODE and host.name not in unready_names}
    unready_workers = {host.name for host in hosts if host.role == NODE} - ready_workers - removal_names
    if unready_workers and ready_workers <= removal_names and ready_workers & implicit_names:
        plan.validation_errors.append(
            f"This would remove every Ready worker, and keep {format_names(unready_workers)}, which is not Ready."
            f" If that is intended, pass -e openstack_remove={','.join(sorted(removal_names))}"
        )
    for role_label, members in (
        ("master", [h for h in hosts if h.role == MASTER]),
        ("etcd member", [h for h in hosts if h.etcd]),
    ):
        if members and all(host.name in removal_names for host in members):
            plan.validation_errors.append(
                f"This would remove the last {role_label}. To delete the cluster, use destroy."
            )
    return removals


def _check_unbuilt_slots(assignment: SlotAssignment, hosts: Sequence[Host]) -> list[str]:
    """Return an error for each role of `hosts` that has a slot without a server, as after renaming a pool."""
    errors = []
    for role in sorted({host.role for host in hosts}):
        if unbuilt_names := [s.name for s in assignment.slots if s.pool.role == role and not s.machine.is_built]:
            errors.append(
                f"This would remove {format_names(host.name for host in hosts if host.role == role)} while"
                f" {format_names(unbuilt_names)} of the same role has no server, as after a rename."
                " Run provision and join the new machines first, or name the machines to delete in openstack_remove."
            )
    return errors
