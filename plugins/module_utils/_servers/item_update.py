"""Compares an existing server with an item of os_boot_volume_server: `plan_update`, and what the roles lack."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from .._cloud import servers
from .._cloud.references import find_matches, resolve_name, resolve_ref
from .._cloud.servers import Server
from .._cloud.view import View
from .._engine.plan import Change, Difference, Plan, create_call, list_differences
from .._kinds import Kind, Operation
from .._machines import Machine
from .item import ServerItem
from .item_checks import check_build_sources, check_disk_options
from .nics import NicPlanner
from .record import Record
from .spec import ServerSpec
from .supplied_volumes import plan_supplied_volume_changes
from .update import plan_server_change, plan_update
from .volume_spec import KUBELET, NONE, ROOT, VolumeSpec


def plan_item_update(
    plan: Plan, view: View, item: ServerItem, machine: Machine, server: Server, nic_planner: NicPlanner, wait: bool
) -> None:
    spec, record = item.spec, Record.from_server(server)
    check_disk_options(plan.validation_errors, view, spec, record)
    check_build_sources(plan.validation_errors, view, spec, machine, server, record)
    plan_update(plan, view, _add_unlisted_disks(spec, record) if item.has_volume_list else spec, machine, server, wait)
    drift = (*nic_planner.detect_drift(item, server, record), *_detect_drift(plan, view, item, server, record))
    if drift:
        plan.findings.append(Change(Operation.DRIFT, Kind.SERVER, spec.name, drift, machine=spec.name))
    if server.status != "BUILD":
        plan_supplied_volume_changes(plan, view, spec, server, record)
    if differences := list_differences(name=(server.name, spec.name)):
        plan_server_change(
            plan, spec.name, server, differences, create_call(servers.rename_server, server.id, spec.name)
        )


def _add_unlisted_disks(spec: ServerSpec, record: Record) -> ServerSpec:
    """Return `spec` with `storage: none` for each additional disk in `record` that it does not list."""
    listed_names = {ROOT, KUBELET, *(each.name for each in spec.data)}
    unlisted = (VolumeSpec(disk.name, "volumes", NONE) for disk in record.disks if disk.name not in listed_names)
    return replace(spec, data=(*spec.data, *unlisted))


def _detect_drift(plan: Plan, view: View, item: ServerItem, server: Server, record: Record) -> Iterator[Difference]:
    # The server's own keypair may be deleted, or another user's.
    if item.key_name and item.key_name.value != server.key_name:
        key_name = resolve_name(plan.validation_errors, "keypair", item.key_name, view.keypairs)
        yield Difference("key_name", server.key_name or None, key_name)
    if ref := item.server_group:
        current_groups = [group for group in view.server_groups if server.id in group.members]
        if not find_matches(ref, current_groups):
            resolve_ref(plan.validation_errors, "server group", ref, view.server_groups)
            yield Difference("server_group", current_groups[0].name if current_groups else None, ref.value)
    if item.config_drive is False and record.config_drive:
        yield Difference("config_drive", True, False)
