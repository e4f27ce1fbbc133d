"""Implements the provision command of os_cluster."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._engine.converge import converge_job, observe_and_plan
from ...module_utils._errors import KubenodesError, raise_if_errors
from ...module_utils._kinds import Operation
from ...module_utils._module import Result
from .._cluster.provision import ProvisionJob
from .._variables.cluster import ClusterSpec, validate_etcd_count
from .._variables.shared_settings import check_shared_settings, describe_shared_settings
from .invocation import Invocation, build_result, describe_machines


def run_provision(invocation: Invocation) -> Result:
    def create_job(spec: ClusterSpec) -> ProvisionJob:
        return ProvisionJob(
            spec, invocation.options.get_text("scope", "cluster"), invocation.options.get_bool("wait", True)
        )

    def validate_against_cloud(spec: ClusterSpec) -> list[str]:
        invocation_without_errors = replace(invocation, options=replace(invocation.options, validation_errors=[]))
        try:
            run = invocation_without_errors.start_run(spec.name)
            return observe_and_plan(run, create_job(spec), run.create_view())[1].validation_errors
        except KubenodesError:  # Raised again once the variables are valid.
            return validate_etcd_count(spec)

    spec = invocation.parse_cluster_spec(validate_against_cloud)
    job = create_job(spec)
    shared_settings = describe_shared_settings(invocation.variables, invocation.compute_source_digest())
    raise_if_errors(check_shared_settings(job.scope, shared_settings, invocation.earlier_role_settings))
    run = invocation.start_run(spec.name)
    outcome = converge_job(run, invocation.extend_job(job) if invocation.extend_job else job)
    # A retype that Cinder rejected appears as drift only in a new read.
    has_retype = any(
        difference.field == "type"
        for change in outcome.plan.changes
        if change.action == Operation.UPDATE
        for difference in change.differences
    )
    findings = outcome.plan.findings
    if has_retype and outcome.applied.has_written and not outcome.failure:
        findings = job.create_plan(job.read_state(run.cloud, outcome.view)).findings
    result = describe_machines(invocation, spec, outcome, findings) | build_result(outcome)
    return result if job.scope == "cluster" else result | {"shared_settings": shared_settings}
