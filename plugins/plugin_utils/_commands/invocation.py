"""One call of os_cluster: its arguments and its result."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...module_utils._engine import preview
from ...module_utils._engine.converge import Job, Outcome, Run
from ...module_utils._engine.plan import Change, Plan
from ...module_utils._engine.quota import QuotaRequirement
from ...module_utils._errors import NonFatalError, raise_if_errors
from ...module_utils._fields import Fields
from ...module_utils._inventory import Host, build_inventory, list_hosts
from ...module_utils._module import Result, start_run
from .._inventory_update import compute_source_digest, shared_connections
from .._lifecycle.limit import Limit
from .._report import text as report
from .._report.exposure import describe_exposure
from .._variables.access import parse_access
from .._variables.cluster import ClusterSpec, parse_cluster, validate_etcd_count
from .._variables.layers import InventoryVariables
from .._variables.names import CONNECTION_OPTION_BY_VARIABLE

if TYPE_CHECKING:
    from .._kubernetes.ansible_context import AnsibleContext
    from .._report.attention import Attention

LIMIT_HINTS = {
    "scale_down": "Remove it, and name the machines in openstack_remove.",
    "destroy": "It deletes the whole cluster. To delete single machines, use scale_down with openstack_remove.",
}


@dataclass(frozen=True)
class Invocation:
    variables: Fields
    inventory: InventoryVariables
    # The task's own arguments, which override the equivalent variables.
    options: Fields
    check_mode: bool
    export_context: Callable[[], AnsibleContext]
    show: Callable[[str], None]
    progress: Callable[[str], None]
    limit: Limit
    # By scope, the `shared_settings` that the roles have returned earlier in this playbook.
    earlier_role_settings: Mapping[str, Any]
    check_identities: Callable[[Mapping[str, str]], list[str]]
    # Adds the caller's own steps to the job of provision.
    extend_job: Callable[[Job], Job] | None = None

    def start_run(self, cluster: str) -> Run:
        settings = self.options.merge_defaults(
            self.variables.rename_keys(**{option: name for name, option in CONNECTION_OPTION_BY_VARIABLE.items()})
        )
        cloud = None if "api_timeout" in settings else shared_connections.pop(self.compute_source_digest(), None)
        run = start_run(settings, cluster, self.check_mode, cloud)

        def report_plan(plan: Plan, needs: list[QuotaRequirement]) -> None:
            self.show(report.format_plan(cluster, run.cloud.describe_target(), plan, needs))

        return replace(run, report_progress=self.progress, report_plan=report_plan)

    def compute_source_digest(self) -> str:
        """Return the digest of the settings with which the inventory plugin would list the same hosts."""
        settings = self.options.merge_defaults(self.variables.rename_keys(cloud="openstack_cloud"))
        connection = {name: settings.get_raw_value(name) for name in settings.entries}
        return compute_source_digest(
            self.variables.get_text("openstack_cluster_name"), connection, parse_access(self.variables)
        )

    def parse_cluster_spec(self, validate: Callable[[ClusterSpec], list[str]] = validate_etcd_count) -> ClusterSpec:
        """Parse the variables. If all their errors are non-fatal, `validate` adds its own to the same message."""
        spec = parse_cluster(self.variables, self.inventory)
        parse_access(self.variables)
        self._check_report_path()
        if validation_errors := self.variables.validation_errors:
            is_spec_usable = all(isinstance(error, NonFatalError) for error in validation_errors)
            raise_if_errors(validation_errors + (validate(spec) if is_spec_usable else validate_etcd_count(spec)))
        return spec

    def _check_report_path(self) -> None:
        if text := self.variables.get_text("openstack_report"):
            path = Path(text).expanduser()
            if path.is_dir() or not (
                path.parent.is_dir() and os.access(path if path.exists() else path.parent, os.W_OK)
            ):
                message = f"cannot write {text}. Name a file in an existing, writable directory."
                self.variables.add_error("openstack_report", NonFatalError(message))

    def check_confirmation(self, cluster: str) -> None:
        """Add an error unless openstack_confirm equals `cluster`. In check mode it may be unset."""
        confirmed_name = self.variables.get_text("openstack_confirm")
        if confirmed_name != cluster and (confirmed_name or not self.check_mode):
            reason = f"{confirmed_name!r} is not this cluster's name" if confirmed_name else "this deletes machines"
            self.variables.add_error("openstack_confirm", f"{reason}. To continue, pass -e openstack_confirm={cluster}")

    def reject_limit(self, command: str) -> None:
        """Only roll and status keep to --limit. For provision, `--limit localhost` only selects the play."""
        limit = self.limit.text
        if limit and command not in ("roll", "status") and (command, limit) != ("provision", "localhost"):
            raise_if_errors(
                [f"--limit {limit}: {command} does not support --limit. {LIMIT_HINTS.get(command, 'Remove it.')}"]
            )


def build_result(outcome: Outcome) -> Result:
    return {
        "changed": outcome.changed,
        "failure": outcome.failure,
        "warnings": outcome.plan.warnings,
        "diff": preview.build_diff(outcome.plan),
        "summary": report.count_changes(outcome.plan),
        "findings": [preview.serialize_change(finding) for finding in outcome.plan.findings],
    }


def describe_machines(
    invocation: Invocation, spec: ClusterSpec, outcome: Outcome, findings: list[Change]
) -> dict[str, Any]:
    """Return the result's `machines`, `table` and inventory for `outcome.view`, and write openstack_report."""
    access = parse_access(invocation.variables)
    hosts = list_hosts(outcome.view)
    if any(host.is_named(access.first_master) for host in hosts):
        hosts = list_hosts(outcome.view, access.first_master)
    elif access.first_master and hosts:
        outcome.plan.warnings.append(f"openstack_first_master: there is no machine {access.first_master!r}.")
    machines = report.build_machine_entries(hosts, findings)
    exposure_lines = describe_exposure(outcome.view, hosts, spec.firewall.api_port)
    table = report.format_machines(machines, exposure_lines) if machines else ""
    if error := write_report(invocation, spec.name, machines, hosts):
        outcome.plan.deferred_errors.append(error)
    return {"machines": machines, "table": table, **build_inventory(outcome.view, hosts, access)}


def write_report(
    invocation: Invocation,
    cluster: str,
    machines: Sequence[Mapping[str, Any]],
    hosts: Sequence[Host],
    attention: Sequence[Attention] = (),
) -> str:
    """Write openstack_report if it is set. Return the error, or an empty string."""
    if invocation.check_mode or not (path := invocation.variables.get_text("openstack_report")):
        return ""
    from .._report.page import render_page  # Imported lazily: most runs write no report.

    tags = {host.name: sorted(host.port.tags) for host in hosts if host.port}
    try:
        Path(path).expanduser().write_text(render_page(cluster, machines, tags, attention), encoding="utf-8")
    except OSError as error:
        return f"openstack_report: cannot write {path}: {error.strerror}."
    return ""
