"""The cluster's application credential in Keystone. It belongs to the user who created it."""

from __future__ import annotations

from .._marks import Mark
from .client import KEYSTONE, Cloud

KEY = "application_credential"


def get_credential_name(cluster: str, project_id: str) -> str:
    """A name is unique among all projects of a user."""
    return f"kubenodes-{cluster}-{project_id[:8]}"


def list_credential_ids(cloud: Cloud) -> list[str]:
    return [
        raw["id"]
        for raw in cloud.get_json(KEYSTONE, _build_path(cloud), f"{KEY}s")
        if raw["project_id"] == cloud.project_id
        and cloud.mark.is_same_cluster(Mark.from_description(raw["description"]))
    ]


def create_credential(cloud: Cloud) -> tuple[str, str]:
    """Return the ID and the secret. It is not retried, because only the response has the secret."""
    body = {"name": get_credential_name(cloud.cluster, cloud.project_id), "description": cloud.mark.to_description()}
    raw = cloud.send_request(KEYSTONE, "POST", _build_path(cloud), {KEY: body})[KEY]
    return raw["id"], raw["secret"]


def delete_credential(cloud: Cloud, credential_id: str) -> None:
    cloud.delete_resource(KEYSTONE, _build_path(cloud), credential_id)


def _build_path(cloud: Cloud) -> str:
    return f"/users/{cloud.user_id}/{KEY}s"
