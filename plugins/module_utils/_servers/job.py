"""The job of os_boot_volume_server: read state, plan, and build the results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._batch import group_findings
from .._cloud import keypairs, networks, ports, server_groups, volumes
from .._cloud.client import Cloud
from .._cloud.references import resolve_name, resolve_ref
from .._cloud.view import Reader, View, read_resources, select_reader
from .._deletion import DeletionPolicy
from .._engine.converge import Outcome
from .._engine.plan import Plan
from .._kinds import Kind
from .._machines import Machine, check_unlisted_servers, index_machines, read_machines
from .._unowned import report_undeleted
from .build import ServerDependencies, plan_build
from .item import ServerItem
from .item_checks import check_disk_options
from .item_update import plan_item_update
from .nics import NicPlanner
from .readers import can_change_delete_flag, select_build_readers, select_comparison_readers
from .record import Record
from .removal import plan_server_removal
from .results import apply_final_findings, build_server_result, omit_deleted_servers


@dataclass(frozen=True)
class ServersJob:
    items: Sequence[ServerItem]
    present: bool
    wait: bool
    policy: DeletionPolicy
    check_mode: bool = False

    def read_state(self, cloud: Cloud, view: View) -> View:
        if not self.present:
            readers = {"snapshots": volumes.list_snapshots, "can_change_delete_flag": can_change_delete_flag}
            return self._read_machines(cloud, view, ports=None, **readers)
        port_names = {ref.value for item in self.items for ref in item.ports or ()}
        view = self._read_machines(
            cloud,
            view,
            ports=select_reader(port_names, lambda c: ports.list_named_ports(c, port_names)),
            networks=select_reader(any(item.network for item in self.items), networks.list_networks),
            server_groups=select_reader(any(i.server_group for i in self.items), server_groups.list_server_groups),
            **select_comparison_readers([item.spec for item in self.items]),
        )
        pairs = self._match_machines(view)
        new_specs = [item.spec for item, machine in pairs if not machine.is_built]
        built = [(item, machine.server) for item, machine in pairs if machine.server and machine.is_built]
        compared_ids = [server.id for item, server in built if item.network or item.ports is not None]
        key_names = {item.spec.name: server.key_name for item, server in built}
        has_new_key = any(i.key_name and i.key_name.value != key_names.get(i.spec.name) for i in self.items)
        has_supplied_volumes = any(Record.from_server(server).supplied_volume_ids for _, server in built)
        return read_resources(
            cloud,
            view,
            ports=_select_port_reader(view, port_names, compared_ids),
            keypairs=select_reader(has_new_key, keypairs.list_keypairs),
            volumes=select_reader(has_supplied_volumes and not self._needs_all_volumes, volumes.list_volumes),
            **select_build_readers(view, new_specs, any(spec.zone for spec in new_specs)),
        )

    def read_final_state(self, cloud: Cloud, view: View) -> View:
        return self.read_state(cloud, replace(view, unfiltered=False)) if self.present else view

    @property
    def _needs_all_volumes(self) -> bool:
        specs = [item.spec for item in self.items]
        return any((spec.image and spec.root.snapshot) or any(each.volume for each in spec.volumes) for spec in specs)

    def _read_machines(self, cloud: Cloud, view: View, **extra_readers: Reader | None) -> View:
        def has_all_servers(filtered_view: View) -> bool:
            return all(machine.server for _, machine in self._match_machines(filtered_view))

        read_volumes = volumes.list_volumes if self._needs_all_volumes else volumes.list_marked_volumes
        if extra_readers.get("ports") is None:
            view = replace(view, ports=())  # Without named ports, a server's plan involves none.
        return read_machines(cloud, view, has_all_servers, floating_ips=None, volumes=read_volumes, **extra_readers)

    def _match_machines(self, view: View) -> list[tuple[ServerItem, Machine]]:
        """Pair each item with its machine. With state=absent, `name` can also be the ID of an owned server."""
        machines = index_machines(view)
        by_id = {} if self.present else {each.id: machine for machine in machines.values() for each in machine.servers}
        return [
            (item, machines.get(item.spec.mark.machine) or by_id.get(item.spec.name) or Machine(item.spec.mark))
            for item in self.items
        ]

    def create_plan(self, view: View) -> Plan:
        return self._plan_present(view) if self.present else self._plan_absent(view)

    def _plan_absent(self, view: View) -> Plan:
        plan, pairs = Plan(), self._match_machines(view)
        policy = replace(self.policy, kept_purposes={machine.name: item.spec.kept_purposes for item, machine in pairs})
        plan.validation_errors += [
            f"servers: {name!r} is listed both by name and by ID."
            for name, count in Counter(machine.name for _, machine in pairs).items()
            if count > 1
        ]
        for item, machine in pairs:
            if len(machine.servers) > 1 and item.spec.name in view.servers_by_id:
                plan.validation_errors.append(
                    f"Cannot delete only server {item.spec.name}: another server has the same mark, {machine.name}."
                    f" Use that name to delete both, or run: openstack server delete {item.spec.name}"
                )
            else:
                plan_server_removal(plan, view, machine, policy)
        unmatched_names = {item.spec.name for item, machine in pairs if not machine.server}
        report_undeleted(plan, view, Kind.SERVER, unmatched_names, view.servers)
        return plan

    def _plan_present(self, view: View) -> Plan:
        plan = Plan()
        plan.validation_errors += [*check_unlisted_servers(view), *self._check_exclusive_refs()]
        nic_planner = NicPlanner(plan, view, self.check_mode)
        for item, machine in self._match_machines(view):
            mark = replace(machine.mark, group=item.spec.mark.group or machine.mark.group)
            item = replace(item, spec=replace(item.spec, mark=mark))
            if machine.server and machine.is_built:
                plan_item_update(plan, view, item, machine, machine.server, nic_planner, self.wait)
            elif server := view.servers_by_id.get(item.spec.name):
                plan.validation_errors.append(
                    f"name: {server.id} is the ID of server {server.name}. Only state=absent takes an ID. Use the name."
                )
            else:
                self._plan_new_server(plan, view, item, machine, nic_planner)
        return plan

    def _check_exclusive_refs(self) -> list[str]:
        refs = [ref for item in self.items for ref in item.ports or ()]
        refs += [each.volume for item in self.items for each in item.spec.volumes if each.volume]
        use_counts = Counter(ref.value for ref in refs)
        return [
            f"{ref} is referenced {use_counts[ref.value]} times. A port or volume can be attached to only one server."
            for ref in refs
            if use_counts[ref.value] > 1
        ]

    def _plan_new_server(
        self, plan: Plan, view: View, item: ServerItem, machine: Machine, nic_planner: NicPlanner
    ) -> None:
        check_disk_options(plan.validation_errors, view, item.spec, Record())
        nics, unbind_steps = nic_planner.plan_nics(item, machine.server.id if machine.server else "")
        dependencies = ServerDependencies(
            nics=nics,
            listed_port_ids=tuple(nic.id for nic in nics if nic.kind == "port"),
            key_name=resolve_name(plan.validation_errors, "keypair", item.key_name, view.keypairs),
            server_group=resolve_ref(plan.validation_errors, "server group", item.server_group, view.server_groups),
            wait=self.wait,
            needs=unbind_steps,
        )
        plan_build(plan, view, item.spec, machine, dependencies)

    def review_outcome(self, outcome: Outcome) -> Outcome:
        if not outcome.applied.ids:
            return outcome
        if not self.present:
            return omit_deleted_servers(outcome)
        # Plan again: a retype that Cinder refused is drift only in the final state.
        return apply_final_findings(outcome, self.create_plan(outcome.view).findings)

    def build_results(self, outcome: Outcome) -> list[dict[str, Any]]:
        findings = group_findings(outcome.plan)
        return [
            build_server_result(outcome, item.spec.name, machine, findings[item.spec.name])
            for item, machine in self._match_machines(outcome.view)
        ]


def _select_port_reader(view: View, port_names: set[str], server_ids: Sequence[str]) -> Reader | None:
    """Return the reader that completes `view.ports` with the ports of `server_ids`, and with renamed ports."""
    if port_names - {name for port in view.ports for name in (port.name, port.id)}:
        return ports.list_ports

    def list_further_ports(cloud: Cloud) -> tuple[ports.Port, ...]:
        return tuple({port.id: port for port in (*view.ports, *ports.list_attached_ports(cloud, server_ids))}.values())

    return select_reader(server_ids, list_further_ports)
