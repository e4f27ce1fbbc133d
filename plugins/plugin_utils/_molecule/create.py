"""Names, records and provisions the cluster of a scenario."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from ansible.utils.display import Display

from ...module_utils._cloud import servers
from ...module_utils._cloud.client import Cloud
from ...module_utils._errors import KubenodesError, ValidationError, raise_if_errors
from ...module_utils._module import Result
from .._ansible.compat import mark_unsafe
from .._ansible.variables import override_variables
from .._commands.dispatch import Command
from . import key, markers, records, variables
from .action import MoleculeAction
from .owner import JOB_ID_ENV, Owner
from .records import Record
from .workspace import Workspace

display = Display()


def create_cluster(
    action: MoleculeAction, workspace: Workspace, owner: Owner, pools: dict[str, Any], task_vars: dict[str, Any]
) -> Result:
    stored_record, has_key = records.read_own_record(workspace.ephemeral_directory, owner), workspace.key.exists()
    private_key = workspace.key.read_bytes() if has_key else key.generate_private_key()
    public_key = key.derive_public_key(private_key)
    is_pinned = bool(owner.job_id) and not has_key
    new_name = variables.get_cluster_name(owner.scenario, owner.digest if is_pinned else public_key)
    cluster = stored_record.cluster if stored_record else new_name
    overrides = dict.fromkeys(variables.OVERRIDDEN_VARIABLES) | {
        "openstack_cluster_name": cluster,
        "openstack_pools": pools,
        "public_key": public_key,
        "ansible_ssh_private_key_file": str(workspace.key),
        "openstack_jump_ssh_args": workspace.ssh_args,
    }
    cluster_vars = override_variables(task_vars, mark_unsafe(overrides))
    cloud = action.connect_to_cloud(cluster_vars, cluster)
    record = stored_record or Record.from_cloud(cloud, owner, workspace.ephemeral_directory)
    raise_if_errors(record.check_target(cloud))
    if not has_key and (is_pinned or stored_record):
        _reject_existing_servers(cloud, workspace)
    if not action.is_check_mode:
        if not stored_record:
            records.claim_directory(workspace.ephemeral_directory, record)
        key.store_key(workspace.key, private_key)
        _store_backup(record)

    mark = markers.build_mark(cluster, owner.scenario, owner.digest, owner.label)
    invocation = replace(
        action.create_invocation({}, cluster_vars), extend_job=lambda job: markers.MarkerJob(job, mark)
    )
    result = action.run_invocation(Command.PROVISION, invocation, cluster_vars) | {"cluster": cluster}
    if action.is_check_mode:
        return result
    if result["changed"]:
        _warn_if_unmarked(cloud)
    elif result.get("failed") and not (stored_record or has_key):
        # Nothing exists, so the next attempt may use another cloud.
        workspace.delete_files()
        records.delete_backup(record)
    return result


def _reject_existing_servers(cloud: Cloud, workspace: Workspace) -> None:
    if any(cloud.mark.is_same_cluster(server.mark) for server in servers.list_tagged_servers(cloud)):
        error = (
            f"Cluster {cloud.cluster} has instances, but their key {workspace.key} is missing. Run `molecule destroy`"
            f" first. If another job uses them, give each job its own {JOB_ID_ENV}."
        )
        raise ValidationError([error])


def _store_backup(record: Record) -> None:
    try:
        records.store_backup(record)
    except KubenodesError as error:
        display.warning(f"{error} Set XDG_STATE_HOME, so that destroy does not depend on the ephemeral directory.")


def _warn_if_unmarked(cloud: Cloud) -> None:
    with suppress(KubenodesError):  # A failed read must not fail a finished create.
        if not markers.list_own_marker_ids(cloud):
            display.warning(
                f"Cannot create subnet pool {markers.NAME}, so molecule_leftovers will not list {cloud.cluster}."
            )
