"""Requests common to all Neutron resources. `kind` is the API's singular name, such as `security_group`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._errors import CloudError
from .._marks import Mark
from .client import NEUTRON, Cloud, Json
from .retry import create_at_most_once

# The resource kind is forbidden by policy (403) or its extension is disabled (404).
UNSUPPORTED_STATUS_CODES = (403, 404)
# As above, or its quota is exhausted (409).
UNAVAILABLE_STATUS_CODES = (*UNSUPPORTED_STATUS_CODES, 409)


def build_path(kind: str, *parts: str) -> str:
    return "/".join([f"/{kind.replace('_', '-')}s", *parts])


def list_resources(cloud: Cloud, kind: str, **filters: Any) -> list[Json]:
    return cloud.list_items(NEUTRON, build_path(kind), f"{kind}s", **filters)


def list_resources_if_supported(cloud: Cloud, kind: str, **filters: Any) -> list[Json]:
    try:
        return list_resources(cloud, kind, **filters)
    except CloudError as error:
        if error.status not in UNSUPPORTED_STATUS_CODES:
            raise
        return []


def create_resource(cloud: Cloud, kind: str, mark: Mark, attributes: Mapping[str, Any]) -> str:
    set_attributes = {key: value for key, value in attributes.items() if value is not None}
    description = {"description": mark.to_description()}

    def find_created_id() -> str | None:
        # Compare the description again, because the database filter may be case-insensitive.
        candidates = list_resources(cloud, kind, project_id=cloud.project_id, **description)
        return next((raw["id"] for raw in candidates if raw["description"] == mark.to_description()), None)

    body = {kind: set_attributes | description}
    return create_at_most_once(
        lambda: str(cloud.send_request(NEUTRON, "POST", build_path(kind), body)[kind]["id"]), find_created_id
    )


def update_resource(
    cloud: Cloud, kind: str, resource_id: str, attributes: Mapping[str, Any], revision: int | None = None
) -> str:
    """Update `attributes`. With `revision`, Neutron returns HTTP 412 if the resource has another revision number."""
    cloud.call_api(
        NEUTRON, "PUT", build_path(kind, resource_id), {kind: attributes}, headers=_build_if_match_header(revision)
    )
    return resource_id


def _build_if_match_header(revision: int | None) -> dict[str, str]:
    return {} if revision is None else {"If-Match": f"revision_number={revision}"}


def set_mark(cloud: Cloud, kind: str, resource_id: str, mark: Mark) -> str:
    return update_resource(cloud, kind, resource_id, {"description": mark.to_description()})


def delete_resource(cloud: Cloud, kind: str, resource_id: str) -> None:
    cloud.delete_resource(NEUTRON, build_path(kind), resource_id)


def delete_resource_if_unchanged(cloud: Cloud, kind: str, raw: Json) -> bool:
    """Delete the resource and return True, or return False if its revision number differs from that in `raw`."""
    try:
        cloud.delete_resource(
            NEUTRON, build_path(kind), raw["id"], headers=_build_if_match_header(raw.get("revision_number"))
        )
    except CloudError as error:
        if error.status != 412:
            raise
        return False
    return True


def parse_project_mark(cloud: Cloud, raw: Json) -> Mark | None:
    """Return the mark of `raw`, or None in another project, which may have a cluster of the same name."""
    return Mark.from_description(raw.get("description")) if raw["project_id"] == cloud.project_id else None
