"""Assigns existing machines to the slots of the pools, and determines the empty slots and the surplus machines."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...module_utils._cloud.view import View
from ...module_utils._cloud.volumes import Volume
from ...module_utils._duplicates import format_conflict
from ...module_utils._errors import format_names
from ...module_utils._fields import Ref
from ...module_utils._inventory import get_slot_sort_key
from ...module_utils._machines import Machine, index_machines
from ...module_utils._marks import Mark, compute_digest
from ...module_utils._servers.volume_spec import ROOT
from .._variables.cluster import MAX_HOST_NAME_LENGTH, ClusterSpec
from .._variables.pools import Pool

HASH_LENGTH = 5


@dataclass(frozen=True)
class Slot:
    """One slot of `pool` and the existing server, ports and volumes of its machine."""

    pool: Pool
    machine: Machine
    zone: Ref | None = None
    inherited_volumes: Mapping[str, Volume] = field(default_factory=dict)
    # The name of this slot's last machine, if its server was deleted externally.
    deleted_machine_name: str = ""
    # Errors that prevent planning this machine.
    conflicts: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.machine.name

    @property
    def key(self) -> str:
        return self.machine.mark.slot


@dataclass
class SlotAssignment:
    slots: list[Slot] = field(default_factory=list)
    surplus: list[Machine] = field(default_factory=list)
    # The slots that a roll is working on, each with its old and new machine, or one of them.
    rolling: list[tuple[Pool, list[Machine]]] = field(default_factory=list)
    # The machines of which a stopped roll has created only the volumes, in a slot that another machine holds.
    prepared: list[Machine] = field(default_factory=list)


def check_configured_hosts(view: View, spec: ClusterSpec, assignment: SlotAssignment) -> list[str]:
    """Return an error for each host with settings of its own that is no slot."""
    if not spec.configured_hosts:
        return []
    machines = [*index_machines(view).values(), *(slot.machine for slot in assignment.slots)]
    slot_by_machine = {machine.name: machine.get_slot_name(view.cluster) for machine in machines}
    slot_names = set(slot_by_machine.values())
    return [
        f"{origin}: the next roll changes the name {name}. Use that of its slot, {slot_by_machine[name]}."
        if name in slot_by_machine
        else f"{origin}: the cluster has no slot {name}. Rename or remove it. The slots: {format_names(slot_names)}."
        for name, origin in spec.configured_hosts.items()
        if name not in slot_names
    ]


def get_replacement_name(cluster: str, pool: Pool, old: Machine) -> str:
    """Return a deterministic name, so that a resumed run finds the resources that a killed run created."""
    port = old.find_port()
    prefix = pool.get_slot_name(cluster, old.mark.slot)[: MAX_HOST_NAME_LENGTH - HASH_LENGTH - 1].rstrip("-.")
    return f"{prefix}-{compute_digest(old.name + (port.id if port else ''), HASH_LENGTH)}"


def assign_slots(
    view: View, pools: Sequence[Pool], leaving_names: Collection[str] = (), unready_names: Collection[str] = ()
) -> SlotAssignment:
    """Assign machines to slots. `leaving_names` become surplus first, and `unready_names` before healthy machines."""
    machines = index_machines(view)
    pools_by_key = {(pool.group, pool.key): pool for pool in pools}
    machines_by_slot: dict[tuple[str, str], dict[str, list[Machine]]] = defaultdict(lambda: defaultdict(list))
    inherited_volumes: dict[tuple[str, str], list[Volume]] = defaultdict(list)
    assignment = SlotAssignment()
    held_slots = {(each.mark.group, each.mark.slot) for each in machines.values() if each.servers or each.ports}
    for machine in machines.values():
        group, slot_key = machine.mark.group, machine.mark.slot
        if not machine.server:
            inherited_volumes[group, slot_key] += [
                v for v in machine.volumes if (v.kept or not v.is_marked_unused) and v.status != "deleting"
            ]
        if not slot_key or machine.is_only_kept_volumes:
            continue
        if machine.is_only_unused_volumes and (group, slot_key) in held_slots:
            assignment.prepared.append(machine)
            continue
        key = (group, slot_key) if (group, slot_key) in pools_by_key else (group, "")
        if key in pools_by_key and (key[1] or slot_key.isdigit()):
            machines_by_slot[key][slot_key].append(machine)
        else:
            assignment.surplus.append(machine)
    for key, pool in pools_by_key.items():
        slots = _assign_pool_slots(
            view, assignment, pool, machines_by_slot[key], machines, leaving_names, unready_names
        )
        assignment.slots += [
            s if s.machine.is_built else inherit_volumes(s, inherited_volumes[pool.group, s.key]) for s in slots
        ]
    assigned_names = {slot.name for slot in assignment.slots}
    assignment.surplus = [machine for machine in assignment.surplus if machine.name not in assigned_names]
    assignment.prepared = [machine for machine in assignment.prepared if machine.name not in assigned_names]
    return assignment


def inherit_volumes(slot: Slot, candidates: Iterable[Volume]) -> Slot:
    """Return `slot` with the data volumes in `candidates`. Two volumes with the same purpose are a conflict."""
    by_purpose: dict[str, list[Volume]] = defaultdict(list)
    for volume in candidates:
        if volume.purpose != ROOT:
            by_purpose[volume.purpose].append(volume)
    conflicts = tuple(format_conflict("volume", volumes) for volumes in by_purpose.values() if len(volumes) > 1)
    return replace(
        slot, inherited_volumes={purpose: volumes[0] for purpose, volumes in by_purpose.items()}, conflicts=conflicts
    )


def _select_slot_variant(view: View, pool: Pool, slot_key: str) -> Pool:
    """Return `pool` with the slot's zones, without the default zone `nova` if the cloud has no such zone."""
    pool = pool.select_variant(pool.get_slot_name(view.cluster, slot_key), None)
    is_zone_missing = (
        pool.nova_optional and [each.value for each in pool.zones] == ["nova"] and "nova" not in view.compute_zones
    )
    return replace(pool, zones=()) if is_zone_missing else pool


def _assign_pool_slots(
    view: View,
    assignment: SlotAssignment,
    pool: Pool,
    machines_by_slot: Mapping[str, list[Machine]],
    machines: Mapping[str, Machine],
    leaving_names: Collection[str],
    unready_names: Collection[str],
) -> list[Slot]:
    assigned_machines, rolling = [], []
    for slot_machines in machines_by_slot.values():
        if any(machine.stage for machine in slot_machines):
            rolling.append(slot_machines)
            continue
        assigned_machine, *extra_machines = sorted(
            slot_machines, key=lambda machine: (not machine.is_built, not machine.ports, machine.name)
        )
        assigned_machines.append(assigned_machine)
        assignment.surplus += extra_machines
    assignment.rolling += [(_select_slot_variant(view, pool, each[0].mark.slot), each) for each in rolling]
    slots = [
        _create_slot(view, _select_slot_variant(view, pool, machine.mark.slot), machine, machines)
        for machine in assigned_machines
    ]
    zones_by_slot = {slot.key: slot.pool.zones for slot in slots}
    excess_count = len(machines_by_slot) - pool.count
    surplus = choose_surplus(zones_by_slot, assigned_machines, excess_count, leaving_names, unready_names)
    assignment.surplus += surplus
    surplus_keys = {machine.mark.slot for machine in surplus}
    slots = [slot for slot in slots if slot.key not in surplus_keys]
    free_slot_keys = (
        [pool.key]
        if pool.key
        else (slot_key for slot_key in map(str, itertools.count(1)) if slot_key not in machines_by_slot)
    )
    for slot_key in itertools.islice(free_slot_keys, max(0, pool.count - len(machines_by_slot))):
        mark = Mark.from_names(view.cluster, pool.group, slot_key, pool.get_slot_name(view.cluster, slot_key))
        machine = replace(machines.get(mark.machine) or Machine(mark), mark=mark)
        slots.append(Slot(_select_slot_variant(view, pool, slot_key), machine))
    slots.sort(key=lambda slot: get_slot_sort_key(pool.group, slot.key))
    return _place_slots(view, slots, [slot_machines[0].zone for slot_machines in rolling])


def _place_slots(view: View, slots: Sequence[Slot], rolling_zone_names: Sequence[str]) -> list[Slot]:
    """Balance the slots that have the same list of zones, and give each the settings of its zone."""
    slots_by_zones = defaultdict(list)
    for slot in slots:
        slots_by_zones[tuple(zone.value for zone in slot.pool.zones)].append(slot)
    placed = {}
    for members in slots_by_zones.values():
        for slot in assign_zones(members[0].pool, members, rolling_zone_names):
            pool = slot.pool.select_zone_variant(view.cluster, slot.key, slot.zone)
            placed[slot.key] = slot if pool is slot.pool else replace(slot, pool=pool)
    return [placed[slot.key] for slot in slots]


def _create_slot(view: View, pool: Pool, machine: Machine, machines: Mapping[str, Machine]) -> Slot:
    port = machine.find_port()
    if machine.server or port is None:
        return Slot(pool, machine)
    if not any(s.name == machine.name and s.launched and s.updated > port.created for s in view.deleted_servers):
        return Slot(pool, machine)
    # Kubernetes still has a Node with the old name, so the new server gets a new name and the old ports.
    mark = replace(machine.mark, machine=get_replacement_name(view.cluster, pool, machine))
    replacement = machines.get(mark.machine) or Machine(mark)
    return Slot(pool, replace(replacement, ports=machine.ports), deleted_machine_name=machine.name)


def choose_surplus(
    zones_by_slot: Mapping[str, Sequence[Ref]],
    machines: Iterable[Machine],
    excess_count: int,
    leaving_names: Collection[str],
    unready_names: Collection[str] = (),
) -> list[Machine]:
    """Choose `excess_count` machines: `leaving_names`, then unhealthy ones, then the fullest zone's highest slot."""
    if excess_count <= 0:
        return []

    def get_removal_priority(machine: Machine) -> tuple[bool, ...]:
        zone_names = [zone.value for zone in zones_by_slot[machine.mark.slot]]
        is_zone_unlisted = bool(zone_names) and machine.zone not in ("", *zone_names)
        return (
            machine.name in leaving_names,
            not machine.is_built,
            not machine.is_healthy,
            machine.name in unready_names,
            is_zone_unlisted,
        )

    def get_sort_key(machine: Machine) -> tuple[object, ...]:
        return get_slot_sort_key(machine.mark.group, machine.mark.slot)

    ordered = sorted(machines, key=lambda machine: (get_removal_priority(machine), get_sort_key(machine)), reverse=True)
    chosen = [machine for machine in ordered[:excess_count] if any(get_removal_priority(machine))]
    zones: dict[str, list[Machine]] = defaultdict(list)
    for machine in reversed(ordered[len(chosen) :]):
        zones[machine.zone].append(machine)
    while len(chosen) < min(excess_count, len(ordered)):
        chosen.append(max(filter(None, zones.values()), key=lambda zone: (len(zone), get_sort_key(zone[-1]))).pop())
    return chosen


def assign_zones(pool: Pool, slots: Sequence[Slot], rolling_zone_names: Iterable[str] = ()) -> list[Slot]:
    """Set the zone of each slot. A machine in one of `pool.zones` keeps its zone.

    The other slots fill the least used zones, in kubespray's round-robin order where that is equally balanced.
    """
    zones_by_name = {zone.value: zone for zone in pool.zones}
    if not zones_by_name:
        return list(slots)
    zone_names = list(zones_by_name)
    used_counts = Counter([*rolling_zone_names, *(slot.machine.zone for slot in slots)])
    unassigned_slots = [slot for slot in slots if slot.machine.zone not in zones_by_name]
    preferred_zones = {
        slot.name: zone_names[(int(slot.key) - 1 if not pool.key else 0) % len(zone_names)] for slot in unassigned_slots
    }
    preferred_counts, free_counts = Counter(preferred_zones.values()), Counter[str]()
    for _ in unassigned_slots:
        least_used_zone = min(
            zone_names,
            key=lambda name: (used_counts[name] + free_counts[name], free_counts[name] >= preferred_counts[name]),
        )
        free_counts[least_used_zone] += 1
    assigned_zones = {}
    for slot in unassigned_slots:
        if free_counts[preferred_zones[slot.name]]:
            assigned_zones[slot.name] = preferred_zones[slot.name]
            free_counts[preferred_zones[slot.name]] -= 1
    remaining_zones = free_counts.elements()
    assigned_zones |= {slot.name: next(remaining_zones) for slot in unassigned_slots if slot.name not in assigned_zones}
    return [replace(slot, zone=zones_by_name[assigned_zones.get(slot.name, slot.machine.zone)]) for slot in slots]
