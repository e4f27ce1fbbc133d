"""Plans the trunk of a port. Open vSwitch can neither add one to a port in use nor remove one, so that is drift."""

from __future__ import annotations

from collections.abc import Iterable

from .._cloud import neutron, trunks
from .._cloud.client import NEUTRON
from .._cloud.ports import Port
from .._cloud.view import View
from .._engine.plan import Change, Difference, Plan, create_call, list_differences
from .._kinds import Kind, Operation
from .request import PortRequest


def list_trunk_drift(request: PortRequest, port: Port) -> tuple[Difference, ...]:
    if request.trunk is None or not port.device_id:
        return ()
    return list_differences(trunk=(port.trunk is not None, request.trunk))


def plan_trunk(plan: Plan, view: View, request: PortRequest, port: Port | None, port_id: str) -> str:
    """Return the port's ID, pending until its trunk is as requested, because a server has to wait for that."""
    trunk, machine_name = port.trunk if port else None, request.mark.machine if request.mark else ""
    is_own, is_in_use = trunk and view.mark.is_same_cluster(trunk.mark), port and port.device_id
    steps: list[str] = []
    if request.trunk and not trunk and not is_in_use:
        plan.add_quota_usage(NEUTRON.title, trunk=1)
        change = Change(Operation.CREATE, Kind.TRUNK, request.name, machine=machine_name)
        steps = [plan.add_step(change, create_call(trunks.create_trunk, port_id, request.name))]
    elif port and trunk and request.trunk is False and not is_in_use:
        if not is_own:
            plan.validation_errors.append(
                f"trunk: false cannot take effect on port {request.name}, because this cluster does not own its trunk"
                f" {trunk.id}. Delete that trunk, or remove the setting."
            )
        steps = plan_trunk_removal(plan, port, [port_id])
    elif trunk and is_own and (differences := list_differences(name=(trunk.name, request.name))):
        change = Change(Operation.UPDATE, Kind.TRUNK, request.name, differences, machine=machine_name)
        plan.add_step(change, create_call(trunks.rename_trunk, trunk.id, request.name), needs=[port_id])
    return plan.add_wait(Kind.PORT, request.name, port_id, None, steps) if steps else port_id


def plan_trunk_removal(plan: Plan, port: Port, needs: Iterable[str]) -> list[str]:
    if not (trunk := port.trunk):
        return []
    note = f"its {len(trunk.subport_ids)} subports stay, unbound" if trunk.subport_ids else ""
    machine_name = port.mark.machine if port.mark else ""
    plan.add_quota_usage(NEUTRON.title, trunk=-1)
    change = Change(Operation.DELETE, Kind.TRUNK, trunk.name, note=note, machine=machine_name, resource_id=trunk.id)
    return [plan.add_step(change, create_call(neutron.delete_resource, trunks.KIND, trunk.id), needs=needs)]
