"""Decides whether a machine can be resized in place, and plans the cloud's part of a resize. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from ...module_utils._cloud import resizing
from ...module_utils._cloud.catalog import Flavor
from ...module_utils._cloud.client import NOVA
from ...module_utils._cloud.references import find_matches, resolve_ref
from ...module_utils._cloud.resizing import RESIZE_STATUSES, UNCONFIRMED
from ...module_utils._cloud.servers import Server
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Change, Plan, create_call, list_differences
from ...module_utils._inventory import MASTER, Host, list_hosts
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import Stage
from ...module_utils._servers.record import Record
from ...module_utils._servers.volume_spec import LOCAL
from .._variables.pools import Pool
from .replacement import RollTask
from .state_machine import Action, SlotTask, Strategy


@dataclass(frozen=True, kw_only=True)
class Resize(RollTask):
    # None if the variables no longer name a flavor of this cloud.
    flavor: Flavor | None


def select_resize(plan: Plan, view: View, pool: Pool, host: Host, is_control_plane: bool) -> Resize | None:
    """Return the task for a machine whose only drift is its flavor, or report why Nova would refuse it."""
    flavor = resolve_ref(plan.validation_errors, "flavor", pool.template.flavor, view.flavors)
    if flavor is None:
        return None
    if obstacle := _find_obstacle(host.server, flavor):
        message = f"{host.name} cannot be resized, because {obstacle}. To replace it, name it in openstack_replace."
        (plan.validation_errors if host.machine.stage else plan.deferred_errors).append(message)
        return None
    return Resize(
        strategy=Strategy.RESIZE,
        old_name=host.name,
        is_control_plane=is_control_plane,
        pool=pool,
        reason="drift in flavor",
        flavor=flavor,
    )


def resume_resize(plan: Plan, view: View, pool: Pool, host: Host, is_control_plane: bool) -> Resize | None:
    """Return the task for a machine in the stage `resizing`. The variables may have changed since."""
    server, ref = host.server, pool.template.flavor
    flavor = next(iter(find_matches(ref, view.flavors) if ref else ()), None)
    has_other_flavor = flavor is not None and flavor.name != server.flavor
    if has_other_flavor and server.status not in RESIZE_STATUSES:
        task = select_resize(plan, view, pool, host, is_control_plane)
        return task and replace(task, is_resumed=True)
    # Until a resize has ended, Nova may still report the old flavor.
    continues = flavor and (server.status == "RESIZE" or (server.status == UNCONFIRMED and not has_other_flavor))
    return Resize(
        strategy=Strategy.RESIZE if continues else Strategy.END_RESIZE,
        old_name=host.name,
        is_control_plane=is_control_plane,
        has_begun_resize=True,
        pool=pool,
        reason="a roll began it",
        is_resumed=True,
        flavor=flavor,
    )


def is_resizing(host: Host | None) -> bool:
    return host is not None and host.machine.stage is Stage.RESIZING


def would_rewind_etcd(server: Server) -> bool:
    """A revert restores the local disks from before the resize, so an etcd member would lose what it wrote since."""
    record = Record.from_server(server)
    has_local_disk = any(disk.storage == LOCAL for disk in record.disks)
    return server.status == UNCONFIRMED and bool(record.host.get("etcd")) and has_local_disk


def _find_obstacle(server: Server, flavor: Flavor) -> str:
    if server.locked or server.task or server.status != "ACTIVE":
        return f"it is {'locked' if server.locked else server.task or server.status}"
    if server.image_id and flavor.disk < server.disk:
        return f"Nova cannot shrink its root disk of {server.disk} GiB to {flavor.disk} GiB"
    if flavor.ephemeral < server.ephemeral:
        return f"Nova cannot shrink its ephemeral disk of {server.ephemeral} GiB to {flavor.ephemeral} GiB"
    return ""


def find_failed_resizes(view: View, tasks: Iterable[SlotTask], errors: Mapping[str, str]) -> dict[str, str]:
    """Return, by machine name, why its server lacks the new flavor. `errors` has those of the requests."""
    servers = {host.name: host.server for host in list_hosts(view)}
    return {
        task.old_name: errors.get(task.old_name)
        or f"Nova did not resize it to {task.flavor.name}, as when no host has room. For the reason, run: openstack"
        f" server event list {server.id}"
        for task in tasks
        if isinstance(task, Resize) and task.flavor and (server := servers.get(task.old_name))
        if server.flavor != task.flavor.name or server.status not in ("ACTIVE", UNCONFIRMED)
    }


def describe_downtime(resized_names: Collection[str], hosts: Iterable[Host]) -> list[str]:
    hosts = list(hosts)
    names_by_title = {
        "master": [host.name for host in hosts if host.role == MASTER],
        "etcd member": [host.name for host in hosts if host.etcd],
    }
    titles = {names[0]: title for title, names in reversed(names_by_title.items()) if len(names) == 1}
    return [
        f"Downtime: {name} is the only {title}, so the Kubernetes API is down while it restarts"
        for name, title in titles.items()
        if name in resized_names
    ]


def plan_resize_step(plan: Plan, action: Action, task: Resize, server: Server) -> None:
    """Nova can confirm a resize by itself, so each step looks at the server's status."""

    def describe_step(note: str) -> Change:
        return Change(Operation.UPDATE, Kind.SERVER, server.name, note=note, machine=server.name)

    if action is Action.RESIZE and task.flavor and not task.has_begun_resize:
        plan.add_quota_usage(NOVA.title, cores=task.flavor.vcpus - server.vcpus, ram=task.flavor.ram - server.ram)
        change = replace(
            describe_step("it restarts"), differences=list_differences(flavor=(server.flavor, task.flavor.name))
        )
        plan.add_step(change, create_call(resizing.resize_server, server.id, task.flavor.id), condition=resizing.IDLE)
    elif server.status == UNCONFIRMED and action is Action.CONFIRM_RESIZE:
        call = create_call(resizing.confirm_resize, server.id)
        plan.add_step(
            describe_step("confirm the resize, or revert it if the Node does not return"),
            call,
            condition=resizing.SETTLED,
        )
    elif server.status == UNCONFIRMED and action is Action.REVERT_RESIZE:
        note = "revert the resize" + (", or confirm it if its etcd member runs" if would_rewind_etcd(server) else "")
        plan.add_step(describe_step(note), create_call(resizing.revert_resize, server.id), condition=resizing.SETTLED)
    elif server.task:
        plan.add_wait(Kind.SERVER, server.name, server.id, resizing.IDLE)
