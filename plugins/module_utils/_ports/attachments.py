"""Plans the repair of a port that is detached, or bound to a deleted server."""

from __future__ import annotations

from collections.abc import Iterable

from .._cloud import attachments
from .._cloud.ports import Port
from .._cloud.servers import Server
from .._cloud.view import View
from .._engine.plan import Change, Plan, create_call
from .._kinds import Kind, Operation


def plan_stale_port_unbinding(plan: Plan, view: View, port: Port, needs: Iterable[str] = ()) -> list[str]:
    """Return the step that unbinds `port` if it names a deleted server. Until then it cannot be used or deleted."""
    if port.server_id not in view.deleted_server_ids or not view.mark.is_same_cluster(port.mark):
        return []
    note = f"unbind it from deleted server {port.server_id}"
    change = Change(Operation.UPDATE, Kind.PORT, port.name, note=note, machine=port.mark.machine if port.mark else "")
    return [plan.add_step(change, create_call(attachments.unbind_port, port.id, port.server_id), needs=needs)]


def plan_port_attachment(plan: Plan, view: View, port: Port, server: Server, needs: Iterable[str]) -> None:
    """Attach `port` to `server` again if it is detached."""
    if server.can_attach and (not port.device_id or port.server_id in view.deleted_server_ids):
        plan.add_step(
            Change(Operation.UPDATE, Kind.PORT, port.name, note="attach it again", machine=server.name),
            create_call(attachments.attach_port, server.id, port.id),
            needs=[*needs, *plan_stale_port_unbinding(plan, view, port, needs)],
        )
