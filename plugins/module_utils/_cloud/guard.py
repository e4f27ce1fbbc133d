"""Limit the deletes of a run to the resources that its plan names."""

from __future__ import annotations

from collections.abc import Iterable

from .._errors import KubenodesError, format_names


class DeletionGuard:
    """The IDs that a run may delete: those in its printed plan, and those of resources that it created."""

    def __init__(self) -> None:
        self._allowed_ids: set[str] = set()

    def allow_ids(self, resource_ids: Iterable[str]) -> None:
        self._allowed_ids.update(resource_ids)

    def require_allowed(self, resource_ids: Iterable[str]) -> None:
        if unplanned_ids := [resource_id for resource_id in resource_ids if resource_id not in self._allowed_ids]:
            raise KubenodesError(
                f"Refusing to delete {format_names(unplanned_ids)}: the printed plan does not name it. The cloud"
                " changed during the run. Rerun to get a new plan."
            )
