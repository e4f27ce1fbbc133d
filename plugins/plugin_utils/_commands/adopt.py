"""Implements the adopt command of os_cluster."""

from __future__ import annotations

from ...module_utils._engine.converge import converge_job
from ...module_utils._module import Result
from .._adopt.job import AdoptJob
from .._cluster.provision import ProvisionJob
from .invocation import Invocation, build_result, describe_machines


def run_adopt(invocation: Invocation) -> Result:
    spec = invocation.parse_cluster_spec()
    outcome = converge_job(invocation.start_run(spec.name), AdoptJob(ProvisionJob(spec, is_adopting=True)))
    return describe_machines(invocation, spec, outcome, outcome.plan.findings) | build_result(outcome)
