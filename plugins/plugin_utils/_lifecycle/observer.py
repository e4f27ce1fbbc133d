"""Keeps the view of the cluster current while a roll or scale_down changes it."""

from __future__ import annotations

import operator
import time
from collections.abc import Collection
from dataclasses import dataclass, replace

from ...module_utils._cloud import balancers, neutron, ports, volumes
from ...module_utils._cloud.view import View, select_reader
from ...module_utils._engine.converge import Run
from ...module_utils._engine.plan import Plan
from ...module_utils._errors import KubenodesError, format_bullet_list
from ...module_utils._kinds import Operation
from ...module_utils._machines import check_unlisted_servers, has_ports, index_machines, read_machines
from ...module_utils._ports.writes import converge_port
from ...module_utils._wait import wait_until

UNBIND_TIMEOUT = 60
# Seconds for which a read is recent enough to decide a deletion, unless a hook or a drain has run since.
MAX_VIEW_AGE = 2
PORT_ONLY_WRITES = (neutron.set_mark, ports.change_tags, converge_port)


@dataclass
class Observer:
    run: Run
    view: View
    _view_expiry: float = 0

    def expire_view(self) -> None:
        self._view_expiry = 0

    def refresh_expired_view(self) -> None:
        if time.monotonic() > self._view_expiry:
            self.refresh_view()

    def refresh_after_plan(self, plan: Plan, machine_names: Collection[str]) -> None:
        """`machine_names` are all the machines whose ports `plan` can have changed."""
        if machine_names and all(step.call and step.call.function in PORT_ONLY_WRITES for step in plan.steps):
            self._refresh_ports(machine_names)
        elif self._deletes_whole_machines(plan):
            deleted_ids = plan.deleted_ids
            self.view = self.view.map_resources(lambda resources: (r for r in resources if r.id not in deleted_ids))
        else:
            self.refresh_view()

    def refresh_view(self) -> None:
        """Read the machines again. A port can stay bound for a moment after its server is deleted."""

        def read_errors() -> list[str]:
            self.view = read_machines(
                self.run.cloud,
                self.view,
                has_ports,
                balancers=select_reader(self.view.filter_owned(self.view.balancers), balancers.list_balancers),
                snapshots=volumes.list_snapshots,
            )
            # From the end of the read: in a large cluster it takes longer than that, and so would the next one.
            self._view_expiry = time.monotonic() + MAX_VIEW_AGE
            return check_unlisted_servers(self.view)

        progress = "waiting for Neutron and Cinder to release the resources of a deleted server"
        if errors := wait_until(
            read_errors, operator.not_, UNBIND_TIMEOUT, lambda _: self.run.report_progress(progress)
        ):
            raise KubenodesError(format_bullet_list(f"Timed out after {UNBIND_TIMEOUT} s {progress}:", errors))

    def _deletes_whole_machines(self, plan: Plan) -> bool:
        """Whether nothing is left whose state the deletions could have changed, so that a read would add nothing."""
        machines, deleted_ids = index_machines(self.view), plan.deleted_ids
        deleted_machines = [machines[name] for name in {change.machine for change in plan.changes} & machines.keys()]
        resources = [r for m in deleted_machines for part in (m.servers, m.ports, m.volumes) for r in part]
        return (
            bool(deleted_machines)
            and all(change.action == Operation.DELETE for change in plan.changes)
            and all(resource.id in deleted_ids for resource in resources)
            and not any(address.port_id in deleted_ids for address in self.view.floating_ips)
        )

    def _refresh_ports(self, machine_names: Collection[str]) -> None:
        own_ports = self.view.filter_owned(self.view.ports)
        port_ids = {port.id for port in own_ports if port.mark and port.mark.machine in machine_names}
        ports_by_id = {port.id: port for port in self.view.ports if port.id not in port_ids}
        ports_by_id |= {port.id: port for port in ports.list_named_ports(self.run.cloud, port_ids)}
        self.view = replace(self.view, ports=tuple(ports_by_id.values()))
