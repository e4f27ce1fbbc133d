"""Plans the application credential of the cloud controller and Cinder CSI."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...module_utils._cloud import credentials
from ...module_utils._cloud.client import Cloud
from ...module_utils._cloud.view import View
from ...module_utils._engine.converge import Job
from ...module_utils._engine.plan import Change, Plan, create_call
from ...module_utils._errors import CloudError, raise_if_errors
from ...module_utils._install_tags import list_credential_users
from ...module_utils._kinds import Kind, Operation
from .._kubernetes.ansible_context import AnsibleContext
from .._private_file import can_create_file, write_private_file
from .cloud_variables import CONTROLLER, CREDENTIAL_FILE, CSI, PREFIXES

SWITCH_VARIABLES = ("external_cloud_provider", "cinder_csi_enabled")
OWN_CREDENTIAL_SUFFIXES = ("username", "application_credential_name", "application_credential_id")


def select_credential_users(ansible: AnsibleContext, view: View) -> list[str]:
    """Return the prefixes of the components that are switched on, and for which the operator sets no credential."""
    names = [f"{prefix}_{suffix}" for prefix in PREFIXES for suffix in OWN_CREDENTIAL_SUFFIXES]
    variables = ansible.read_master_variables([*SWITCH_VARIABLES, *names])
    is_enabled = {
        CONTROLLER: variables.get_text("external_cloud_provider") == "openstack",
        CSI: variables.get_bool("cinder_csi_enabled"),
    }
    raise_if_errors(variables.validation_errors)
    # After an interrupted run, the inventory plugin sets the credential's variables.
    recorded_prefixes = list_credential_users(view)
    return [
        prefix
        for prefix in PREFIXES
        if prefix in recorded_prefixes
        or (is_enabled[prefix] and not any(variables.get_text(f"{prefix}_{s}") for s in OWN_CREDENTIAL_SUFFIXES))
    ]


def plan_credential(plan: Plan, cloud: Cloud, prefixes: list[str], inventory_directory: str) -> None:
    """Create the credential, unless an interrupted run has stored its secret."""
    path = Path(inventory_directory, CREDENTIAL_FILE)
    if not cloud.can_manage_credentials:
        plan.validation_errors.append(
            "The cluster needs an application credential, and this run's own is not allowed to create one. Set"
            f" {prefixes[0]}_application_credential_id, _name and _secret, or run install with a password."
        )
        return
    existing_ids = credentials.list_credential_ids(cloud)
    if path.is_file() and any(each in path.read_text(encoding="utf-8") for each in existing_ids):
        return
    if not can_create_file(path):
        plan.validation_errors.append(f"Cannot write the cluster's application credential to {path}.")
    name = credentials.get_credential_name(cloud.cluster, cloud.project_id)
    # The steps so far write the tags by which destroy knows of the credential.
    needs = [*(step.key for step in plan.steps), *_plan_deletions(plan, name, existing_ids)]
    change = Change(Operation.CREATE, Kind.CREDENTIAL, name, note=f"stored in {path}")
    plan.add_step(change, create_call(_create_and_store, str(path)), needs=needs)


def _create_and_store(cloud: Cloud, path: str) -> None:
    credential_id, secret = credentials.create_credential(cloud)
    write_private_file(Path(path), json.dumps({"id": credential_id, "secret": secret}))


def _plan_deletions(plan: Plan, name: str, credential_ids: list[str]) -> list[str]:
    return [
        plan.add_step(
            Change(Operation.DELETE, Kind.CREDENTIAL, name, resource_id=credential_id),
            create_call(credentials.delete_credential, credential_id),
        )
        for credential_id in credential_ids
    ]


@dataclass
class CredentialRemovalJob:
    """Adds the removal of the credential to the job that destroys the cluster."""

    destroy_job: Job
    _deletable_ids: tuple[str, ...] = ()

    def read_state(self, cloud: Cloud, view: View) -> View:
        view = self.destroy_job.read_state(cloud, view)
        if list_credential_users(view) and cloud.can_manage_credentials:
            self._deletable_ids = tuple(credentials.list_credential_ids(cloud))
        elif not view.filter_owned(view.ports) and cloud.can_manage_credentials:
            # The tags are gone after a run that failed to delete only the credential. A cloud may forbid the list.
            with suppress(CloudError):
                self._deletable_ids = tuple(credentials.list_credential_ids(cloud))
        return view

    def create_plan(self, view: View) -> Plan:
        plan, name = self.destroy_job.create_plan(view), credentials.get_credential_name(view.cluster, view.project_id)
        if not _plan_deletions(plan, name, list(self._deletable_ids)) and list_credential_users(view):
            note = "only the user who ran install can delete it, with a password"
            plan.findings.append(Change(Operation.ATTENTION, Kind.CREDENTIAL, name, note=note))
        return plan

    def read_final_state(self, cloud: Cloud, view: View) -> View:
        return self.destroy_job.read_final_state(cloud, view)
