"""The base class of the Molecule actions, which run the commands of os_cluster on clusters that they name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...action.os_cluster import ActionModule as ClusterAction
from ...action.os_cluster import report_failure
from ...module_utils._cloud.client import Cloud
from ...module_utils._errors import KubenodesError
from ...module_utils._module import Result
from .._ansible.action import set_environment
from .._ansible.variables import override_variables
from .._commands.dispatch import Command


class MoleculeAction(ClusterAction):
    def run_task(self, task_vars: dict[str, Any]) -> Result:
        try:
            with set_environment(self.get_task_environment()):
                return self.run_molecule_task(task_vars)
        except (KubenodesError, OSError) as error:
            return report_failure(str(error), changed=False)

    def run_molecule_task(self, task_vars: dict[str, Any]) -> Result:
        raise NotImplementedError

    def connect_to_cloud(self, task_vars: dict[str, Any], cluster: str = "") -> Cloud:
        return self.create_invocation({}, task_vars).start_run(cluster).cloud

    def destroy_cluster(self, cluster: str, task_vars: dict[str, Any]) -> Result:
        # No later run has this cluster's name and key, so kept volumes would be orphaned.
        overrides = {
            "openstack_cluster_name": cluster,
            "openstack_confirm": cluster,
            "openstack_delete_kept_volumes": True,
        }
        invocation = self.create_invocation({}, override_variables(task_vars, overrides))
        return self.run_invocation(Command.DESTROY, invocation, task_vars) | {"cluster": cluster}


def merge_results(results: Mapping[str, Result], errors: list[str]) -> Result:
    """Return `changed`, `diff` and the failures of `results`, which is by cluster name, together with `errors`."""
    failures = [f"{cluster}: {result['msg']}" for cluster, result in results.items() if result.get("failed")]
    diff = "".join(result.get("diff", {}).get("prepared", "") for result in results.values())
    changed = any(result["changed"] for result in results.values())
    merged = {"changed": changed} | ({"diff": {"prepared": diff}} if diff else {})
    return merged | (report_failure("\n".join([*failures, *errors]), changed) if failures or errors else {})
