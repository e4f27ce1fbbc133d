"""Roll markers: subnet pools from which a resumed roll determines which selected machines are already replaced."""

from __future__ import annotations

from dataclasses import dataclass, replace

from . import neutron
from .client import Cloud

KIND = "subnetpool"


@dataclass(frozen=True)
class RollMarker:
    id: str
    # A digest of the machine selection.
    selection: str
    first_generation: int


def _build_marker_name(cloud: Cloud) -> str:
    return f"kubenodes-roll-{cloud.mark.cluster}"


def list_markers(cloud: Cloud) -> tuple[RollMarker, ...]:
    marks = {
        raw["id"]: neutron.parse_project_mark(cloud, raw)
        for raw in neutron.list_resources_if_supported(cloud, KIND, name=_build_marker_name(cloud))
    }
    return tuple(
        RollMarker(marker_id, mark.group, int(mark.slot))
        for marker_id, mark in marks.items()
        if mark and cloud.mark.is_same_cluster(mark)
    )


def create_marker(cloud: Cloud, selection: str, first_generation: int) -> str:
    mark = replace(cloud.mark, group=selection, slot=str(first_generation), purpose="roll")
    return neutron.create_resource(cloud, KIND, mark, {"name": _build_marker_name(cloud), "prefixes": ["192.0.2.0/24"]})
