"""Decides which slots a roll works on, and with which strategy. Pure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ...module_utils._cloud.view import View
from ...module_utils._deletion import DeletionPolicy, is_kept
from ...module_utils._engine.plan import Change, Plan
from ...module_utils._inventory import MASTER, Host, describe_host
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import Machine, Stage, index_machines
from ...module_utils._marks import compute_digest
from ...module_utils._servers.volume_spec import ROOT
from .._cluster.slots import Slot, SlotAssignment, get_replacement_name
from .._variables.pools import Pool
from .inheritance import InheritedSettings
from .replacement import Replacement, RollTask
from .resize import is_resizing, resume_resize, select_resize
from .settings import LifecycleSettings
from .slot_names import NEW_MACHINE_STAGES, check_names
from .state_machine import Strategy


@dataclass(frozen=True)
class RollInputs:
    view: View
    assignment: SlotAssignment
    # In the inventory's order.
    hosts: Mapping[str, Host]
    # By machine name, the fields that have drifted.
    drift: Mapping[str, Sequence[str]]
    settings: LifecycleSettings
    policy: DeletionPolicy
    # The machines whose Node is missing or not Ready.
    unready_names: Collection[str] = ()


def compute_selection_digest(settings: LifecycleSettings) -> str:
    """Empty when drift alone decides, which needs no marker: a new machine has none."""
    if not (settings.replace or settings.expression):
        return ""
    return compute_digest(repr((sorted(settings.replace), settings.expression)), 10)


def find_first_generation(view: View, settings: LifecycleSettings) -> int | None:
    """Return the generation of the first machine that an unfinished roll with the same selection built."""
    selection = compute_selection_digest(settings)
    return next((marker.first_generation for marker in view.roll_markers if marker.selection == selection), None)


def count_slots(assignment: SlotAssignment) -> Counter[str]:
    """Return the number of slots of each pool."""
    return Counter([*(slot.pool.group for slot in assignment.slots), *(pool.group for pool, _ in assignment.rolling)])


def select_tasks(plan: Plan, inputs: RollInputs) -> list[RollTask]:
    """Return the task for each slot that an earlier roll began, or that drift or the variables select."""
    view, assignment, settings = inputs.view, inputs.assignment, inputs.settings
    _check_requested_names(plan, inputs)
    requested_names = {*settings.replace, *settings.dead}
    plan.validation_errors += [
        f"{machine.name} is surplus, so use scale_down for it."
        for machine in assignment.surplus
        if requested_names & {machine.name, machine.get_slot_name(view.cluster)}
    ]
    resumed = list(filter(None, (_resume_slot(plan, inputs, pool, machines) for pool, machines in assignment.rolling)))
    plan.validation_errors += [
        f"A roll began to {'resize' if task.is_resize else 'replace'} {task.old_name or task.new_name}."
        " Finish it with openstack_roll_control_plane: true."
        for task in resumed
        if task.is_control_plane and not settings.control_plane
    ]
    plan.validation_errors += [
        f"{name} has no server to replace. Run provision, which builds one."
        for slot in assignment.slots
        for name in requested_names & {slot.name, slot.deleted_machine_name, slot.machine.get_slot_name(view.cluster)}
        if not slot.machine.is_built
    ]
    if settings.is_api_down:
        return [task for task in resumed if task.is_resize]
    return [*resumed, *filter(None, (_select_slot(plan, inputs, slot) for slot in assignment.slots))]


def _check_requested_names(plan: Plan, inputs: RollInputs) -> None:
    view, settings = inputs.view, inputs.settings
    check_names(plan, view, "openstack_dead", settings.dead)
    deleted_names = check_names(plan, view, "openstack_replace", settings.replace, count_slots(inputs.assignment))
    if not inputs.assignment.rolling and find_first_generation(view, settings) is None:
        plan.validation_errors += [
            f"openstack_replace: {name} is deleted. Name its slot, to replace the machine that holds it now."
            for name in deleted_names
        ]
    plan.validation_errors += settings.limit.check_machines(view.cluster, index_machines(view).values())
    plan.validation_errors += [
        f"{host.name} is named in openstack_replace or openstack_dead, but --limit {settings.limit.text} leaves it out."
        for host in inputs.hosts.values()
        if (host.is_named(*settings.replace) or host.name in settings.dead)
        and not settings.limit.includes_slot(host.slot_name)
    ]


def _is_control_plane(pool: Pool, host: Host | None) -> bool:
    return pool.role == MASTER or pool.template.etcd or (host is not None and (host.role == MASTER or host.etcd))


def split_slot(machines: Sequence[Machine]) -> tuple[Machine | None, Machine | None]:
    """Return the old and the new machine of a slot that a roll began."""
    new = next((machine for machine in machines if machine.stage in NEW_MACHINE_STAGES), None)
    others = (machine for machine in machines if machine.stage not in NEW_MACHINE_STAGES)
    return next((machine for machine in others if machine.server or machine.ports), None), new


def _resume_slot(plan: Plan, inputs: RollInputs, pool: Pool, machines: Sequence[Machine]) -> RollTask | None:
    old, new = split_slot(machines)
    host = inputs.hosts.get(old.name) if old and not new else None
    if host is None or not is_resizing(host):
        return _resume_replacement(inputs, pool, machines)
    zone = next((zone for zone in pool.zones if zone.value == host.machine.zone), next(iter(pool.zones), None))
    slot = Slot(pool.select_zone_variant(inputs.view.cluster, host.machine.mark.slot, zone), host.machine, zone)
    if host.name in inputs.settings.dead or host.is_named(*inputs.settings.replace):
        return _create_replacement(plan, inputs, slot, host, _get_reason(inputs, host))
    return resume_resize(plan, inputs.view, slot.pool, host, _is_control_plane(pool, host))


def _resume_replacement(inputs: RollInputs, pool: Pool, machines: Sequence[Machine]) -> Replacement:
    settings, (old, new) = inputs.settings, split_slot(machines)
    holder = new or old or machines[0]
    saved = InheritedSettings.from_port_tags(holder.find_port())
    zones = {zone.value: zone for zone in pool.zones}
    used_zones = [holder.zone, old.zone if old else "", saved.zone if saved else ""]
    zone_counts = Counter(slot.zone for slot in inputs.assignment.slots if slot.pool.group == pool.group)
    emptiest_zone = min(pool.zones, key=lambda zone: zone_counts[zone], default=None)
    is_old_in_service = old is not None and old.is_built and not old.stage
    is_joining = holder.stage is Stage.JOINING
    # A surge that never joined is abandoned once the slot has to be deleted first.
    abandons_surge = is_old_in_service and is_joining and (pool.has_fixed_address or not settings.surge.amount)
    is_new_dead = holder.name in settings.dead and (is_joining or is_old_in_service)
    is_new_outdated = is_joining and bool(inputs.drift.get(holder.name))
    if old and can_roll_back(inputs, old):
        strategy = Strategy.ROLL_BACK
    elif abandons_surge or holder.stage is Stage.VACATING or (new and saved):
        strategy = Strategy.DELETE_FIRST
    else:
        strategy = Strategy.SURGE
    is_rollback = strategy is Strategy.ROLL_BACK
    zone = next((zones[name] for name in used_zones if name in zones), emptiest_zone)
    return Replacement(
        strategy=strategy,
        old_name=old.name if old else "",
        new_name=new.name if new else get_replacement_name(inputs.view.cluster, pool, holder),
        is_control_plane=_is_control_plane(pool, inputs.hosts.get(old.name) if old else None),
        is_dead=old is not None and old.name in settings.dead,
        rebuilds_new=new is not None and not is_rollback and (abandons_surge or is_new_dead or is_new_outdated),
        adds_etcd_member=pool.template.etcd and not is_rollback,
        joins_on_boot=settings.joins_by_user_data,
        pool=pool.select_zone_variant(inputs.view.cluster, holder.mark.slot, zone),
        slot=holder.mark.slot,
        zone=zone,
        reason="the old machine matches the variables" if is_rollback else "a roll began it",
        is_resumed=is_rollback or not abandons_surge,
    )


def can_roll_back(inputs: RollInputs, old: Machine) -> bool:
    """Whether `old` is intact, and nothing asks for its replacement any more."""
    host = inputs.hosts.get(old.name)
    if host is None or inputs.drift.get(old.name) or old.name in inputs.settings.dead:
        return False
    if _get_selection_reason(host, inputs.settings) or _has_marker_for(inputs.view, host):
        return False
    # A Node that is missing or not Ready may have been reset by the leave hook.
    return old.is_healthy and old.name not in inputs.unready_names


def _has_marker_for(view: View, host: Host) -> bool:
    """Whether an unfinished roll with openstack_replace or openstack_select may have selected `host`."""
    return any(host.facts.get("generation", 0) < marker.first_generation for marker in view.roll_markers)


def _select_slot(plan: Plan, inputs: RollInputs, slot: Slot) -> RollTask | None:
    settings, host, pool = inputs.settings, inputs.hosts.get(slot.name), slot.pool
    reason = _get_reason(inputs, host) if host else ""
    if not (host and reason):
        return None
    is_control_plane = _is_control_plane(pool, host)
    if is_control_plane and not settings.control_plane:
        note = "is not rolled without openstack_roll_control_plane: true"
        is_named = host.is_named(*settings.replace) or pool.group in settings.replace
        if is_named or slot.name in settings.dead or settings.limit.text:
            plan.validation_errors.append(f"{slot.name} {note}.")
        plan.findings.append(Change(Operation.ATTENTION, Kind.MACHINE, slot.name, note=note, machine=slot.name))
        return None
    is_chosen = settings.replace or settings.selector or settings.dead
    if settings.resizes_in_place and not is_chosen and set(inputs.drift[slot.name]) == {"flavor"}:
        return select_resize(plan, inputs.view, pool, host, is_control_plane)
    return _create_replacement(plan, inputs, slot, host, reason)


def _create_replacement(plan: Plan, inputs: RollInputs, slot: Slot, host: Host, reason: str) -> Replacement:
    settings, pool = inputs.settings, slot.pool
    has_kept_volume = any(v.purpose != ROOT and is_kept(v, inputs.view, inputs.policy) for v in slot.machine.volumes)
    deletes_first = has_kept_volume or pool.has_fixed_address or not settings.surge.amount
    if not deletes_first and settings.kubernetes and not settings.joins_by_user_data:
        plan.validation_errors += _check_access_address(host, pool)
    return Replacement(
        strategy=Strategy.DELETE_FIRST if deletes_first else Strategy.SURGE,
        old_name=slot.name,
        new_name=get_replacement_name(inputs.view.cluster, pool, slot.machine),
        is_control_plane=_is_control_plane(pool, host),
        is_dead=slot.name in settings.dead,
        adds_etcd_member=pool.template.etcd,
        joins_on_boot=settings.joins_by_user_data,
        pool=pool,
        slot=slot.key,
        zone=slot.zone,
        reason=reason,
    )


def _check_access_address(host: Host, pool: Pool) -> list[str]:
    if not (pool.floating and (pool.template.host or {}).get("access_ip")):
        return []
    return [
        f"use_access_ip: with 1, the replacement of {host.name} has to join with its floating IP, which a surge gives"
        " it only afterwards. Set openstack_max_surge: 0 and openstack_max_unavailable: 1."
    ]


def _get_reason(inputs: RollInputs, host: Host) -> str:
    """Return why `host` is replaced, or an empty string."""
    settings = inputs.settings
    if not settings.limit.includes_slot(host.slot_name):
        return ""
    if host.name in settings.dead:
        return "named as dead"
    if not (settings.replace or settings.selector or settings.dead):
        drifted_fields = inputs.drift.get(host.name)
        return f"drift in {', '.join(drifted_fields)}" if drifted_fields else ""
    first_new_generation = find_first_generation(inputs.view, settings)
    if first_new_generation is not None and host.facts.get("generation", 0) >= first_new_generation:
        return ""
    return _get_selection_reason(host, settings)


def _get_selection_reason(host: Host, settings: LifecycleSettings) -> str:
    if host.is_named(*settings.replace) or host.machine.mark.group in settings.replace:
        return "named in openstack_replace"
    return "chosen by openstack_select" if settings.selector and settings.selector(describe_host(host)) else ""
