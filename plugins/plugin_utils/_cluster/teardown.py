"""Plans the removal of a machine, for destroy, roll and scale_down."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...module_utils._cloud.ports import Port
from ...module_utils._cloud.view import View
from ...module_utils._deletion import DeletionPolicy
from ...module_utils._engine.plan import Plan
from ...module_utils._machines import Machine, Stage
from ...module_utils._ports.plan import plan_port_removal
from ...module_utils._servers.removal import plan_server_removal
from .routes import plan_port_route_removal


def plan_machine_removal(
    plan: Plan,
    view: View,
    machine: Machine,
    policy: DeletionPolicy,
    retained_port_purposes: Collection[str] = (),
    needs: Sequence[str] = (),
) -> None:
    """Plan the deletion of the servers, volumes and ports, in that order. The first port, with the stage, is last."""
    steps = plan_server_removal(plan, view, machine, policy, needs)
    if steps is None:
        return
    # Without a stage, nothing has to wait for the volumes.
    steps = [*needs, *(steps if machine.stage else steps[: len(machine.servers)])]
    first_port = machine.find_port()
    for port in sorted(machine.ports, key=lambda port: port is first_port):
        is_deleted = port.mark is not None and port.mark.purpose not in retained_port_purposes
        # The next machine takes over the port of a vacating one, but gets another pod network.
        if is_deleted or machine.stage is Stage.VACATING:
            steps += plan_port_route_removal(plan, view, port, steps)
        if is_deleted:
            # The port may have been attached to another server that the plan deletes.
            holder_step = plan.deletion_steps.get(port.server_id, "")
            steps += plan_port_removal(plan, view, port, policy, [*steps, holder_step])
            _report_unmarked_address(plan, view, port)


def _report_unmarked_address(plan: Plan, view: View, port: Port) -> None:
    """An address whose description was overwritten cannot be told from one that the operator bound."""
    address = view.floating_ips_by_port.get(port.id)
    if address and not address.mark and port.mark and not port.mark.has_claim("f", address.address):
        plan.warnings.append(
            f"Floating IP {address.address} ({address.id}) of port {port.name} stays allocated, because its"
            " description is not the cluster's mark. If you do not need it, release it."
        )
