"""Finds out what is installed, and runs kubespray for what is not."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from ...module_utils._cloud.view import View
from ...module_utils._engine.converge import Run, raise_if_failed
from ...module_utils._engine.lock import Lock
from ...module_utils._engine.plan import Change, Plan
from ...module_utils._errors import KubenodesError, format_names, raise_if_errors
from ...module_utils._install_tags import is_installed, list_credential_users
from ...module_utils._inventory import ETCD, MASTER, Host, list_hosts, read_cluster
from ...module_utils._kinds import Kind, Operation
from .._kubernetes.hook_context import HookContext
from .._kubernetes.hooks import Hooks
from .._kubernetes.membership import Membership, create_hook_context
from .._kubernetes.nodes import NodeStates
from .._lifecycle.settings import LifecycleSettings
from .._private_file import can_create_file, write_private_file
from .._variables.cluster import ClusterSpec
from . import tags
from .credential import plan_credential, select_credential_users
from .kubeconfig import build_kubeconfig
from .work import InstallWork, has_established_master, select_work

CONNECT_TIMEOUT = 10
STALE_KUBECONFIG_HINT = "If it is left from an earlier cluster, delete it."


@dataclass
class Installer:
    run: Run
    spec: ClusterSpec
    settings: LifecycleSettings
    hooks: Hooks
    # None until the cluster's API exists.
    membership: Membership | None = None
    # The content for a missing openstack_kubeconfig, once a master has it.
    _kubeconfig_text: str = ""

    @property
    def kubeconfig_path(self) -> Path:
        return Path(self.settings.kubeconfig).expanduser()

    def check_prerequisites(self, view: View) -> InstallWork:
        """Return the work. Raise if it has to be refused."""
        nodes = self._connect_if_installed(view)
        work = self._select_work(view)
        errors = [*work.errors, *(self.create_plan(view, work).validation_errors if work.names else ())]
        if work.is_new_cluster and self.kubeconfig_path.exists():
            errors.append(f"openstack_kubeconfig: the file exists, but nothing is installed. {STALE_KUBECONFIG_HINT}")
        if not self.kubeconfig_path.exists() and not can_create_file(self.kubeconfig_path):
            errors.append(f"openstack_kubeconfig: cannot write {self.kubeconfig_path}.")
        raise_if_errors(errors)
        versions = nodes.list_master_versions(view) if nodes else ()
        if work.is_new_cluster:
            self.hooks.kubespray.check_settings(self._create_context(view, ()), versions, changes_control_plane=False)
        elif work.names and self.membership:
            self.membership.check_hooks(view, versions, True, work.changes_control_plane, work.names)
        return work

    def select_work_under_lock(self, view: View) -> InstallWork:
        """Another run may have installed the cluster since `check_prerequisites`."""
        if not self.membership and is_installed(view):
            self._connect_if_installed(view)
        return self._select_work(view)

    def _select_work(self, view: View) -> InstallWork:
        member_names: set[str] = set()
        if self.membership:
            etcd_names = [host.name for host in list_hosts(view) if host.role == ETCD and not tags.is_pending(host)]
            unhealthy_names = self.membership.get_etcd_health_errors(view, etcd_names).keys()
            member_names = {*self.membership.nodes.read_states().names, *etcd_names} - unhealthy_names
        return select_work(view, self.spec.pools, member_names, self.settings.dead)

    def create_plan(self, view: View, work: InstallWork) -> Plan:
        """Return the writes that precede kubespray, and a line for each of its results."""
        plan, hosts = Plan(), [host for host in list_hosts(view) if host.name in work.names]
        built_names = {host.name for host in hosts}
        ansible = self.hooks.runner.ansible
        credential_users = (
            select_credential_users(ansible, view) if work.is_new_cluster else list_credential_users(view)
        )
        has_settings = work.is_new_cluster or is_installed(view)
        tags.plan_start_tags(plan, hosts, tags.build_settings_tags(credential_users) if has_settings else ())
        if work.is_new_cluster and self.spec.balancer:
            tags.plan_api_port_tag(plan, view, self.spec.balancer.listener_port)
        if work.is_new_cluster and credential_users:
            plan_credential(plan, self.run.cloud, credential_users, ansible.inventory_directory)
        for name in work.names:
            if name not in built_names:
                plan.add_change(Change(Operation.UPDATE, Kind.PORT, name, note=tags.NOTE))
            plan.add_change(Change(Operation.CREATE, Kind.NODE, name))
        if work.is_new_cluster:
            plan.notes.append(f"Install: kubespray in {self.settings.kubespray_path}")
        elif work.names:
            plan.notes.append(self.settings.describe_join())
        if not self.kubeconfig_path.exists():
            plan.add_change(Change(Operation.CREATE, Kind.KUBECONFIG, str(self.kubeconfig_path)))
        return plan

    def install_machines(self, view: View, work: InstallWork, plan: Plan, lock: Lock) -> None:
        raise_if_errors([*work.errors, *plan.validation_errors])
        self.run.cloud.deletion_guard.allow_ids(plan.deleted_ids)
        view = self._apply_plan(view, plan, lock)
        if work.is_new_cluster:
            self.hooks.kubespray.install_cluster(self._create_context(view, work.names))
        elif work.names and self.membership:
            self.membership.join_machines(view, work.names)
            if work.changes_control_plane:
                self.membership.reconfigure_control_plane(view)
        finish_plan = Plan()
        tags.plan_finish_tags(finish_plan, [host for host in list_hosts(view) if host.name in work.names])
        view = self._apply_plan(view, finish_plan, lock)
        if work.is_new_cluster:
            self._fetch_kubeconfig(view)
        self.write_missing_kubeconfig()
        if work.names:
            Membership.connect(self.settings, self.hooks, view, self.run.report_progress).wait_until_ready(
                view, work.names
            )

    def write_missing_kubeconfig(self) -> None:
        if self._kubeconfig_text and not self.kubeconfig_path.exists():
            write_private_file(self.kubeconfig_path, self._kubeconfig_text)

    def _connect_if_installed(self, view: View) -> NodeStates | None:
        """A failure is never taken to mean that nothing is installed."""
        masters = [host for host in list_hosts(view) if host.role == MASTER]
        if all(map(tags.is_pending, masters)):
            return None
        settings = self.settings
        if not self.kubeconfig_path.exists():
            if not self._fetch_kubeconfig(view):
                _require_all_searched(self._create_context(view, ()), masters)
                return None
            settings = replace(settings, kubeconfig=str(self.hooks.runner.temp_directory / "kubeconfig"))
            write_private_file(Path(settings.kubeconfig), self._kubeconfig_text)
        try:
            self.membership = Membership.connect(settings, self.hooks, view, self.run.report_progress)
            nodes = self.membership.nodes.read_states(CONNECT_TIMEOUT)
        except KubenodesError as error:
            raise KubenodesError(f"{error}\nCheck openstack_kubeconfig. {STALE_KUBECONFIG_HINT}") from None
        if not (has_established_master(view, nodes.names) or any(map(tags.is_pending, masters))):
            raise KubenodesError(
                f"openstack_kubeconfig leads to another cluster, whose Nodes are: {format_names(nodes.names)}."
            )
        return nodes

    def _fetch_kubeconfig(self, view: View) -> bool:
        admin_conf = self.hooks.kubespray.fetch_kubeconfig(self._create_context(view, ()))
        self._kubeconfig_text = build_kubeconfig(admin_conf, view)
        return bool(admin_conf)

    def _create_context(self, view: View, names: Collection[str]) -> HookContext:
        return create_hook_context(view, names, self.settings.dead, self.hooks.runner.access.first_master)

    def _apply_plan(self, view: View, plan: Plan, lock: Lock) -> View:
        if not plan.steps:
            return view
        raise_if_failed(plan, self.run.apply_plan(plan, lock))
        return read_cluster(self.run.cloud, view)


def _require_all_searched(context: HookContext, masters: list[Host]) -> None:
    if names := [host.name for host in masters if host.name in context.hidden]:
        raise KubenodesError(
            f"Cannot tell whether Kubernetes is installed, because {format_names(names)} is stopped or named as dead."
        )
