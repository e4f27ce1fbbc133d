"""Implements the destroy command of os_cluster."""

from __future__ import annotations

from ...module_utils._engine.converge import converge_job
from ...module_utils._module import Result
from .._cluster.destroy import DestroyJob
from .._cluster.policy import parse_policy
from .._install.credential import CredentialRemovalJob
from .._molecule.markers import MarkerJob
from .._variables.cluster import parse_name
from .._variables.variants import parse_pools
from .invocation import Invocation, build_result


def run_destroy(invocation: Invocation) -> Result:
    variables = invocation.variables
    cluster_name, policy = parse_name(variables), parse_policy(variables)
    invocation.check_confirmation(cluster_name)
    # The pools determine which volumes are kept.
    pools = () if policy.delete_kept else parse_pools(cluster_name, variables, invocation.inventory)
    job = DestroyJob(policy, pools, variables.get_ref("router_id"))
    run = invocation.start_run(cluster_name)
    outcome = converge_job(run, MarkerJob(CredentialRemovalJob(job)), delete_expired_lock=True)
    return build_result(outcome) | {"machines": [], "hosts": [], "table": ""}
