"""Plans the repair of a volume that is attached to a deleted server."""

from __future__ import annotations

from collections.abc import Iterable

from .._cloud import attachments
from .._cloud.view import View
from .._cloud.volumes import Volume
from .._engine.plan import Change, Plan, create_call
from .._kinds import Kind, Operation


def plan_stale_attachment_removal(plan: Plan, view: View, volume: Volume, needs: Iterable[str] = ()) -> list[str]:
    """Return the steps that detach `volume` from deleted servers. Until then Cinder neither attaches nor deletes it."""
    machine_name = volume.mark.machine if volume.mark else ""
    return [
        plan.add_step(
            Change(
                Operation.UPDATE, Kind.VOLUME, volume.name, (), f"detach it from deleted server {id_}", machine_name
            ),
            create_call(attachments.remove_attachments, volume.id, id_),
            needs=needs,
        )
        for id_ in sorted(view.deleted_server_ids.intersection(volume.server_ids))
    ]
