"""Plans the port of a replacement whose old machine was deleted first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._cloud import floating_ips
from ...module_utils._cloud.ports import Port
from ...module_utils._cloud.view import View
from ...module_utils._deletion import CONVERGING
from ...module_utils._engine.plan import Change, Plan, create_call
from ...module_utils._kinds import Kind, Operation
from ...module_utils._marks import PREFIX
from ...module_utils._ports.floating import get_address_mark
from ...module_utils._ports.plan import plan_port, plan_port_removal
from ...module_utils._ports.request import PortRequest, has_fixed_ips, predict_new_port
from .foreign_entries import plan_foreign_entries


def plan_port_handover(
    plan: Plan, view: View, request: PortRequest, ports: Sequence[Port], needs: Sequence[str]
) -> str:
    """Return the ID of the one of `ports` that is in the requested network and subnets, or else of a new port.

    The others are deleted last, because until then their stage and tags tell a resumed roll what to build.
    """
    usable_port = next((port for port in ports if _is_usable(view, port, request)), None)
    obsolete_ports = [port for port in ports if not _is_usable(view, port, request)]
    inheritance_tags = [tag for port in obsolete_ports for tag in sorted(port.tags) if tag.startswith(PREFIX)]
    request = replace(request, cluster_tags=(*request.cluster_tags, *inheritance_tags))
    port_id = plan_port(plan, view, request, usable_port, needs)
    new_port = replace(usable_port, id=port_id) if usable_port else predict_new_port(request, port_id)
    if new_port.port_security is None and any(
        n.id == new_port.network_id and n.port_security is False for n in view.networks
    ):
        new_port = replace(new_port, port_security=False)
    for port in obsolete_ports:
        steps = [port_id, *plan_foreign_entries(plan, view, port, new_port)]
        if (address := view.floating_ips_by_port.get(port.id)) and request.mark:
            mark = get_address_mark(request.mark) if view.mark.is_same_cluster(address.mark) else None
            move = create_call(floating_ips.bind_address, address, port_id, mark, len(request.fixed_ips or ()) > 1)
            note = "moves within its slot"
            change = Change(Operation.UPDATE, Kind.FLOATING_IP, address.address, (), note, request.mark.machine)
            steps.append(plan.add_step(change, move))
        plan_port_removal(plan, view, port, CONVERGING, steps)
    return port_id


def _is_usable(view: View, port: Port, request: PortRequest) -> bool:
    """The IPv4 address in use must be in a requested subnet too: an update would leave a further one on the port."""
    if any(entry.ip_address and entry in port.fixed_ips for entry in request.fixed_ips or ()):
        return True  # No new port could get that address.
    ipv4_subnet_ids = {subnet.id for subnet in view.subnets if subnet.version == 4}
    desired_ids = ipv4_subnet_ids.intersection(entry.subnet_id for entry in request.fixed_ips or ())
    used_id = next((entry.subnet_id for entry in port.fixed_ips if entry.subnet_id in ipv4_subnet_ids), "")
    return (
        request.network_id in ("", port.network_id)
        and has_fixed_ips(port, request.fixed_ips or ())
        and (not desired_ids or used_id in desired_ids)
    )
