"""The job of os_port_tagged: reads the ports, plans their changes and builds the results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._batch import group_findings
from .._cloud import floating_ips, networks, ports, security_groups
from .._cloud.client import Cloud
from .._cloud.ports import Port
from .._cloud.view import View, is_read, read_resources, select_reader
from .._deletion import DeletionPolicy
from .._engine.converge import Outcome
from .._engine.plan import Change, Plan
from .._engine.preview import serialize_difference
from .._fields import Ref
from .._kinds import Kind
from .._marks import Mark
from .._unowned import report_undeleted
from .floating import plan_address_release, report_floating_ip_drift
from .foreign import plan_tag_removal
from .plan import plan_duplicate_port_removal, plan_port, plan_port_removal, reserve_fixed_addresses
from .resolve import resolve_port, select_feature_readers
from .spec import PortSpec


@dataclass(frozen=True)
class PortsJob:
    specs: Sequence[PortSpec]
    present: bool
    check_mode: bool = False

    def read_state(self, cloud: Cloud, view: View) -> View:
        needs_references = self.present and not is_read(view.ports)
        view = read_resources(
            cloud,
            view,
            ports=ports.list_ports if view.unfiltered else self._list_named_ports,
            floating_ips=floating_ips.list_floating_ips,
            networks=select_reader(needs_references, networks.list_networks),
            subnets=select_reader(
                needs_references and any(spec.fixed_ips for spec in self.specs), networks.list_subnets
            ),
            security_groups=select_reader(
                needs_references and any(spec.security_groups is not None for spec in self.specs),
                security_groups.list_groups,
            ),
            **select_feature_readers([spec.features for spec in self.specs if self.present]),
        )
        if view.unfiltered or all(port for _, port in self._match_ports(view)):
            return view
        # A renamed port appears only in the unfiltered list.
        return read_resources(cloud, replace(view, unfiltered=True), ports=ports.list_ports)

    def read_final_state(self, cloud: Cloud, view: View) -> View:
        has_floating_ip_option = self.present and any(spec.floating_ip is not None for spec in self.specs)
        return read_resources(
            cloud,
            view,
            ports=self._list_named_ports,
            floating_ips=select_reader(has_floating_ip_option, floating_ips.list_floating_ips),
        )

    def create_plan(self, view: View) -> Plan:
        plan = Plan()
        address_counts = Counter(str(ref.value) for spec in self.specs if (ref := spec.floating_ip) and ref is not True)
        plan.validation_errors += [
            f"floating_ip: {value} is set for {count} ports. A floating IP can be bound to only one."
            for value, count in address_counts.items()
            if count > 1 and value.replace(".", "").isdigit()
        ]
        names = {Mark.from_names("", machine=spec.name).machine for spec in self.specs}
        named_ports = [port for port in view.filter_owned(view.ports) if port.mark and port.mark.machine in names]
        duplicate_ids = plan_duplicate_port_removal(plan, view, named_ports)
        view = replace(view, ports=tuple(port for port in view.ports if port.id not in duplicate_ids))
        pairs = self._match_ports(view)
        plan.validation_errors += [
            f"ports: port {port_id} is listed both by name and by ID."
            for port_id, count in Counter(port.id for _, port in pairs if port).items()
            if count > 1
        ]
        for spec, port in pairs:
            if not self.present:
                _plan_absent_port(plan, view, spec, port, self.check_mode)
            elif spec.id and not port:
                plan.validation_errors.append(f"{spec.id} is not a port of this project.")
            else:
                request = resolve_port(plan.validation_errors, view, spec, port)
                plan_port(plan, view, request, port)
                if port:
                    report_floating_ip_drift(plan, view, request, port)
        if not self.present:
            unmatched_names = {spec.name for spec, port in pairs if not (port or spec.id)}
            report_undeleted(plan, view, Kind.PORT, unmatched_names, view.ports)
        reserve_fixed_addresses(plan)
        return plan

    def review_outcome(self, outcome: Outcome) -> Outcome:
        """Return `outcome` as it is: Neutron applies a write or fails it."""
        return outcome

    def build_results(self, outcome: Outcome) -> list[dict[str, Any]]:
        findings = group_findings(outcome.plan)
        return [_build_result(outcome.view, spec, port, findings) for spec, port in self._match_ports(outcome.view)]

    def _list_named_ports(self, cloud: Cloud) -> tuple[Port, ...]:
        return ports.list_named_ports(cloud, [spec.id.value if spec.id else spec.name for spec in self.specs])

    def _match_ports(self, view: View) -> list[tuple[PortSpec, Port | None]]:
        """Pair each spec with its port, or None. Among duplicates, an attached port takes precedence."""
        by_id = {port.id: port for port in view.ports}
        sorted_ports = sorted(view.filter_owned(view.ports), key=lambda port: (bool(port.device_id), port.id))
        by_mark = {port.mark.machine: port for port in sorted_ports if port.mark and not port.mark.purpose}

        def match_port(spec: PortSpec) -> tuple[PortSpec, Port | None]:
            if spec.id:
                return spec, by_id.get(spec.id.value)
            if spec.name in by_id:
                return replace(spec, name="", id=Ref(spec.name, "name")), by_id[spec.name]
            return spec, by_mark.get(Mark.from_names("", machine=spec.name).machine)

        return [match_port(spec) for spec in self.specs]


def _plan_absent_port(plan: Plan, view: View, spec: PortSpec, port: Port | None, check_mode: bool) -> None:
    if port is None:
        machine_name = Mark.from_names("", machine=spec.name).machine
        if machine_name and (address := view.floating_ips_by_machine.get(machine_name)):
            plan_address_release(plan, view, address, DeletionPolicy(), "")
    elif not view.mark.is_same_cluster(port.mark):
        plan_tag_removal(plan, view, spec, port)
    elif port.server_id and check_mode:
        plan.warnings.append(
            f"Port {port.name} is in use by server {port.server_id}."
            " Check mode assumes that an earlier task deletes that server."
        )
        plan_port_removal(plan, view, replace(port, device_id=""), DeletionPolicy())
    elif port.device_id:
        plan.validation_errors.append(
            f"Cannot delete port {port.name} ({port.id}): it is in use by device {port.device_id}."
            " Detach the port or delete the device first."
        )
    else:
        plan_port_removal(plan, view, port, DeletionPolicy())


def _build_result(
    view: View, spec: PortSpec, port: Port | None, findings: Mapping[str, list[Change]]
) -> dict[str, Any]:
    if port is None:
        return {"id": None, "name": spec.name, "drift": []}
    # The ports of a pool's machine share the machine's name in their marks.
    machine_findings = findings[port.mark.machine] if port.mark and view.mark.is_same_cluster(port.mark) else []
    own_findings = [finding for finding in machine_findings if finding.name == (spec.name or port.name)]
    address = view.floating_ips_by_port.get(port.id)
    return {
        "id": port.id,
        "name": port.name,
        "network_id": port.network_id,
        "mac_address": port.mac_address,
        "fixed_ips": [entry.to_json() for entry in port.fixed_ips],
        "floating_ip": address.address if address else None,
        "security_groups": list(port.security_group_ids),
        "allowed_address_pairs": [
            {"ip_address": pair.ip_address, "mac_address": pair.mac_address or port.mac_address} for pair in port.pairs
        ],
        "port_security_enabled": port.port_security,
        "qos_policy_id": port.qos_policy_id or None,
        "trunk_id": port.trunk.id if port.trunk else None,
        "tags": sorted(port.tags),
        "drift": [serialize_difference(each) for finding in own_findings for each in finding.differences],
    }
