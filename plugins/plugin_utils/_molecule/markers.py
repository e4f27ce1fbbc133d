"""Molecule markers: subnet pools that record who created a cluster with Molecule, and when. See docs/marks.md."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from datetime import datetime

from ...module_utils._cloud import neutron
from ...module_utils._cloud.client import Cloud
from ...module_utils._cloud.view import View
from ...module_utils._engine.converge import Job
from ...module_utils._engine.plan import Change, Plan, create_call
from ...module_utils._errors import CloudError
from ...module_utils._kinds import Kind, Operation
from ...module_utils._marks import Mark, encode_mark_value

KIND = "subnetpool"
NAME = "kubenodes-molecule"
PURPOSE = "molecule"
CLUSTER_PREFIX = "molecule-"
MAX_OWNER_LABEL_BYTES = 100


@dataclass(frozen=True)
class Marker:
    id: str
    cluster: str
    scenario: str
    owner_digest: str
    owner_label: str
    age_seconds: float


def list_markers(cloud: Cloud) -> list[Marker]:
    """Return the markers of all clusters in the project, oldest first."""
    markers = []
    for raw in neutron.list_resources_if_supported(cloud, KIND, name=NAME):
        mark = neutron.parse_project_mark(cloud, raw)
        if mark and mark.purpose == PURPOSE and mark.cluster.startswith(CLUSTER_PREFIX):
            age_seconds = time.time() + cloud.clock_offset - datetime.fromisoformat(raw["created_at"]).timestamp()
            markers.append(Marker(raw["id"], mark.cluster, mark.group, mark.slot, mark.machine, max(0, age_seconds)))
    return sorted(markers, key=lambda marker: -marker.age_seconds)


def list_own_marker_ids(cloud: Cloud) -> list[str]:
    if not cloud.cluster.startswith(CLUSTER_PREFIX):
        return []
    return [marker.id for marker in list_markers(cloud) if marker.cluster == cloud.mark.cluster]


def build_mark(cluster: str, scenario: str, owner_digest: str, owner_label: str) -> Mark:
    # Neutron's database cannot store every character of a path.
    scenario, owner_label = (text.encode("ascii", "replace").decode() for text in (scenario, owner_label))
    mark = Mark.from_names(cluster, scenario, owner_digest, purpose=PURPOSE)
    return replace(mark, machine=encode_mark_value(owner_label, MAX_OWNER_LABEL_BYTES))


def _create_marker(cloud: Cloud, mark: Mark) -> str | None:
    """On a cloud that forbids subnet pools, return None: only the search for leftovers depends on the marker."""
    try:
        return neutron.create_resource(cloud, KIND, mark, {"name": NAME, "prefixes": ["192.0.2.0/24"]})
    except CloudError as error:
        if error.status not in neutron.UNAVAILABLE_STATUS_CODES:
            raise
        return None


@dataclass
class MarkerJob:
    """Adds the marker to `job`: its creation with `new_mark`, or its deletion if that is None."""

    job: Job
    new_mark: Mark | None = None
    _marker_ids: tuple[str, ...] = ()

    def read_state(self, cloud: Cloud, view: View) -> View:
        self._marker_ids = tuple(list_own_marker_ids(cloud))
        return self.job.read_state(cloud, view)

    def create_plan(self, view: View) -> Plan:
        """The marker is created first and deleted last, so that a killed run leaves no resource without it."""
        plan = self.job.create_plan(view)
        if self.new_mark is None:
            self._plan_deletion(plan, view.cluster)
        elif plan.writes and not self._marker_ids:
            change = Change(Operation.CREATE, Kind.MOLECULE_MARKER, view.cluster)
            key = plan.add_step(change, create_call(_create_marker, self.new_mark))
            *other_steps, marker_step = plan.steps
            plan.steps = [marker_step, *(replace(step, needs=step.needs | {key}) for step in other_steps)]
        return plan

    def read_final_state(self, cloud: Cloud, view: View) -> View:
        return self.job.read_final_state(cloud, view)

    def _plan_deletion(self, plan: Plan, cluster: str) -> None:
        if plan.deferred_errors or any(finding.action == Operation.KEPT for finding in plan.findings):
            return
        needs = [step.key for step in plan.steps]
        for marker_id in self._marker_ids:
            change = Change(Operation.DELETE, Kind.MOLECULE_MARKER, cluster, resource_id=marker_id)
            plan.add_step(change, create_call(neutron.delete_resource, KIND, marker_id), needs=needs)
