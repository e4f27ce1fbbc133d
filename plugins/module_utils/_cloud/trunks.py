"""Neutron's trunks. Their marks name no machine, because a trunk goes wherever its parent port goes."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._marks import Mark
from . import neutron
from .client import NEUTRON, Cloud
from .retry import create_at_most_once

KIND = "trunk"


@dataclass(frozen=True)
class Trunk:
    id: str
    name: str
    mark: Mark | None
    subport_ids: tuple[str, ...] = ()


def index_trunks(cloud: Cloud, **filters: str) -> dict[str, Trunk]:
    """Return the trunks by the ID of their parent port."""
    return {
        raw["port_id"]: Trunk(
            raw["id"],
            raw["name"],
            neutron.parse_project_mark(cloud, raw),
            tuple(subport["port_id"] for subport in raw["sub_ports"]),
        )
        for raw in neutron.list_resources(cloud, KIND, **filters)
    }


def get_trunk_mark(cluster_mark: Mark) -> Mark:
    return replace(cluster_mark, purpose=KIND)


def create_trunk(cloud: Cloud, port_id: str, name: str) -> str:
    body = {KIND: {"name": name, "port_id": port_id, "description": get_trunk_mark(cloud.mark).to_description()}}
    return create_at_most_once(
        lambda: str(cloud.send_request(NEUTRON, "POST", neutron.build_path(KIND), body)[KIND]["id"]),
        lambda: next((trunk.id for trunk in index_trunks(cloud, port_id=port_id).values()), None),
    )


def rename_trunk(cloud: Cloud, trunk_id: str, name: str) -> None:
    neutron.update_resource(cloud, KIND, trunk_id, {"name": name})
