"""Destroys each cluster of a scenario that its records, its key or its job ID name."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ansible.utils.display import Display

from ...module_utils._cloud.client import Cloud
from ...module_utils._errors import KubenodesError, format_names
from ...module_utils._module import Result
from . import key, markers, records, variables
from .action import MoleculeAction, merge_results
from .owner import JOB_ID_ENV, Owner
from .workspace import Workspace

display = Display()


def destroy_instances(action: MoleculeAction, workspace: Workspace, owner: Owner, task_vars: dict[str, Any]) -> Result:
    own_record = records.read_own_record(workspace.ephemeral_directory, owner)
    all_records = list(dict.fromkeys(filter(None, (own_record, *records.list_orphaned_records(owner)))))
    # Release 0.2.0 stored only the key.
    legacy_name = ""
    if workspace.key.exists() and not own_record:
        legacy_name = variables.get_cluster_name(owner.scenario, key.derive_public_key(workspace.key.read_bytes()))
    pinned_name = variables.get_cluster_name(owner.scenario, owner.digest) if owner.job_id else ""
    if not (all_records or legacy_name or pinned_name):
        with suppress(KubenodesError):  # With nothing to destroy, no credentials are required.
            _warn_about_unrecorded_clusters(action.connect_to_cloud(task_vars), owner)
        return {"changed": False}

    cloud = action.connect_to_cloud(task_vars)
    errors = [error for record in all_records for error in record.check_target(cloud)]
    reachable_records = [record for record in all_records if not record.check_target(cloud)]
    names = dict.fromkeys(filter(None, (*(each.cluster for each in reachable_records), legacy_name, pinned_name)))
    results = {name: action.destroy_cluster(name, task_vars) for name in names}
    destroyed_names = {name for name, result in results.items() if not result.get("failed")}
    if legacy_name in destroyed_names and not results[legacy_name]["changed"]:
        destroyed_names.remove(legacy_name)
        errors.append(
            f"Cluster {legacy_name}, of the key {workspace.key}, is not in {cloud.describe_target()}. Set OS_CLOUD"
            " or openstack_cloud to the cloud that it was created in. If it is deleted, run `molecule reset`."
        )
    if not action.is_check_mode:
        destroyed_records = [record for record in reachable_records if record.cluster in destroyed_names]
        if own_record in destroyed_records or legacy_name in destroyed_names:
            workspace.delete_files()
        for record in destroyed_records:
            records.delete_backup(record)
    return next(iter(results.values()), {}) | merge_results(results, errors)


def _warn_about_unrecorded_clusters(cloud: Cloud, owner: Owner) -> None:
    """They are not deleted, because a running job on another machine can have a checkout of the same path."""
    if names := [marker.cluster for marker in markers.list_markers(cloud) if marker.owner_digest == owner.digest]:
        display.warning(
            f"Not destroying {format_names(names)}: created for {owner.description}, but by another run. If that has"
            f" ended, use kubenodes.openstack.molecule_leftovers. In CI, set {JOB_ID_ENV} for create and destroy."
        )
