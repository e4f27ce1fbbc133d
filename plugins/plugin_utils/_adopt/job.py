"""Plan an adoption: mark the resources that Terraform built, then add the steps of provision, such as port tags."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...module_utils._cloud import neutron, security_groups, volumes
from ...module_utils._cloud.client import Cloud
from ...module_utils._cloud.view import View, read_resources, select_reader
from ...module_utils._engine import preview
from ...module_utils._engine.plan import Call, Change, Plan, Step, create_call
from ...module_utils._kinds import Kind, Operation
from ...module_utils._ports.request import apply_claims
from ...module_utils._ports.writes import converge_port
from .._cluster.balancer import get_balancer_name
from .._cluster.provision import ProvisionJob
from .access import check_widened_access
from .marking import Marking
from .matching import match_terraform_resources


@dataclass(frozen=True)
class AdoptJob:
    provision: ProvisionJob

    def read_state(self, cloud: Cloud, view: View) -> View:
        view = self.provision.read_state(cloud, replace(view, unfiltered=True))
        balancer_reader = select_reader(
            self.provision.spec.balancer,
            lambda client: self.provision.list_balancers(client, get_balancer_name(view.cluster)),
        )
        return read_resources(
            cloud,
            view,
            volumes=volumes.list_volumes,
            balancers=balancer_reader,
            security_groups=security_groups.list_groups,
        )

    def read_final_state(self, cloud: Cloud, view: View) -> View:
        return self.provision.read_final_state(cloud, view)

    def create_plan(self, view: View) -> Plan:
        marking = Marking(view)
        match_terraform_resources(marking, self.provision.spec)
        if marking.validation_errors:
            return Plan(validation_errors=marking.validation_errors)
        marked_view = marking.build_marked_view()
        plan = self.provision.create_plan(marked_view)
        plan.validation_errors += check_widened_access(marked_view, self.provision.spec)
        plan.warnings += marking.warnings
        plan.validation_errors += [
            f"Cannot adopt: the variables differ from what Terraform built, and would {preview.format_change(change)}."
            " Change them to match the existing resources."
            for change in plan.changes
            if (change.action == Operation.DELETE and change.kind != Kind.RULE)
            or change.kind == Kind.VOLUME
            or (change.action, change.kind) == (Operation.CREATE, Kind.SERVER)
        ]
        provision_steps = list(plan.steps)
        marking_writes = _add_port_claims(marking.writes, provision_steps)
        # A marked port on an unmarked server tells the other playbooks that the adoption is unfinished.
        phases = {Kind.PORT: 0, Kind.SERVER: 2}
        barrier = frozenset[str]()
        for phase in range(3):
            writes = [(change, write) for change, write in marking_writes if phases.get(change.kind, 1) == phase]
            barrier = frozenset([plan.add_step(change, write, needs=barrier) for change, write in writes]) or barrier
        plan.steps = [
            *plan.steps[len(provision_steps) :],
            *(replace(step, needs=step.needs | barrier) for step in provision_steps),
        ]
        return plan


def _add_port_claims(writes: Iterable[tuple[Change, Call]], steps: Iterable[Step]) -> list[tuple[Change, Call]]:
    """Put the claims that `steps` would add into each port's first mark, which saves a second update of the port."""
    requests = dict(step.call.arguments for step in steps if step.call and step.call.function is converge_port)

    def add_claims(write: Call) -> Call:
        if write.function is not neutron.set_mark or write.arguments[1] not in requests:
            return write
        kind, port_id, mark = write.arguments
        return create_call(neutron.set_mark, kind, port_id, apply_claims(requests[port_id], mark))

    return [(change, add_claims(write)) for change, write in writes]
