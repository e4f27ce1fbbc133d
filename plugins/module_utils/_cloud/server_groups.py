"""Nova's server groups, whose only mark is their name."""

from __future__ import annotations

from dataclasses import dataclass

from .._marks import Mark
from .client import NOVA, Cloud
from .retry import create_at_most_once

HARD_POLICIES = ("affinity", "anti-affinity")
POLICIES = (*HARD_POLICIES, "soft-affinity", "soft-anti-affinity")


@dataclass(frozen=True)
class ServerGroup:
    id: str
    name: str
    mark: Mark | None
    policy: str
    members: frozenset[str]


def list_server_groups(cloud: Cloud) -> tuple[ServerGroup, ...]:
    # This list is paginated by offset and has no next link, so only an empty page ends it.
    groups: list[ServerGroup] = []
    while page := cloud.get_json(NOVA, "/os-server-groups", "server_groups", offset=len(groups)):
        groups += [
            ServerGroup(
                raw["id"], raw["name"], Mark.from_description(raw["name"]), raw["policy"], frozenset(raw["members"])
            )
            for raw in page
        ]
    return tuple(groups)


def create_server_group(cloud: Cloud, mark: Mark, policy: str) -> str:
    body = {"server_group": {"name": mark.to_description(), "policy": policy}}
    return create_at_most_once(
        lambda: str(cloud.send_request(NOVA, "POST", "/os-server-groups", body)["server_group"]["id"]),
        lambda: next(
            (group.id for group in list_server_groups(cloud) if group.mark == mark and group.policy == policy), None
        ),
    )


def delete_server_group(cloud: Cloud, group_id: str) -> None:
    cloud.delete_resource(NOVA, "/os-server-groups", group_id)
