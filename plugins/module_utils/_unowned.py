"""Reports a resource that `state: absent` names, but does not delete because the cluster does not own it."""

from __future__ import annotations

from collections.abc import Iterable, Set
from urllib.parse import unquote

from ._cloud.ports import Port
from ._cloud.servers import Server
from ._cloud.view import View
from ._engine.plan import Change, Plan
from ._kinds import Kind, Operation
from ._marks import NO_CLUSTER


def report_undeleted(plan: Plan, view: View, kind: Kind, names: Set[str], resources: Iterable[Port | Server]) -> None:
    """Report the `resources` whose ID, name or marked name is in `names`, which match nothing to delete.

    A resource that only shares the name is a warning, so that a rerun after the deletion of the owned one succeeds.
    """
    for resource in resources:
        marked_name = unquote(resource.mark.machine) if resource.mark else resource.name
        if resource.id in plan.deleted_ids or names.isdisjoint((resource.id, resource.name, marked_name)):
            continue
        reason = describe_owner(view, resource)
        is_cluster_omitted = not view.cluster and resource.mark and resource.mark.cluster != NO_CLUSTER
        if resource.id in names or is_cluster_omitted:
            plan.validation_errors.append(f"Cannot delete {kind} {resource.name} ({resource.id}): {reason}.")
        else:
            note = f"{resource.id} is not deleted: {reason}"
            plan.findings.append(Change(Operation.ATTENTION, kind, resource.name, note=note))


def describe_owner(view: View, resource: Port | Server) -> str:
    if resource.mark is None:
        return "it has no mark, so this collection did not create it"
    if view.mark.is_same_cluster(resource.mark):
        return f"it is marked as {unquote(resource.mark.machine or resource.mark.purpose)}. Use its ID"
    if resource.mark.cluster == NO_CLUSTER:
        return "it belongs to no cluster. To manage it, leave out `cluster`"
    cluster = unquote(resource.mark.cluster)
    return f"it belongs to cluster {cluster}. To manage it, set `cluster: {cluster}`"
