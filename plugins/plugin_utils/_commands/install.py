"""Implements the install command of os_cluster: check, provision, then run kubespray."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._engine.converge import Outcome, converge_job, observe_and_plan
from ...module_utils._engine.plan import Plan
from ...module_utils._errors import KubenodesError, raise_if_errors
from ...module_utils._inventory import read_cluster
from ...module_utils._module import Result
from .._cluster.policy import parse_policy
from .._cluster.provision import ProvisionJob
from .._install.installer import Installer
from .._lifecycle.cancellation import Cancellation
from .._lifecycle.settings import parse_settings
from .._lifecycle.slot_names import resolve_slot_names
from .hooks import open_hooks
from .invocation import Invocation, build_result, describe_machines


def run_install(invocation: Invocation) -> Result:
    variables = invocation.variables
    settings = parse_settings(variables, parse_policy(variables))
    for name in ("openstack_kubespray_path", "openstack_kubeconfig"):
        if not variables.get_text(name):
            variables.add_error(name, "install needs it.")
    if not settings.kubernetes:
        variables.add_error("openstack_kubernetes", "is false, but install installs Kubernetes. Use provision.")
    spec = invocation.parse_cluster_spec()
    cancellation, job = Cancellation(invocation.progress), ProvisionJob(spec)
    run = replace(invocation.start_run(spec.name), report_progress=cancellation.report_progress)
    view, provision_plan, _ = observation = observe_and_plan(run, job, run.create_view())
    raise_if_errors(provision_plan.validation_errors)
    settings = resolve_slot_names(Plan(), view, settings)
    with cancellation.catch_signals(), open_hooks(invocation, run, settings) as hooks:
        installer = Installer(run, spec, settings, hooks)
        work = installer.check_prerequisites(view)
        # With work to do, the checks have run hooks, which can take minutes.
        outcome = converge_job(run, job, observation=None if work.names else observation)
        if (work.names or not installer.kubeconfig_path.exists()) and not outcome.failure:
            if work.names and not run.check_mode:
                plan = _install_under_lock(installer, cancellation, outcome)
            else:
                plan = installer.create_plan(outcome.view, work)
                run.report_plan(plan, [])
                if not run.check_mode:
                    installer.write_missing_kubeconfig()
            _merge_plan(outcome.plan, plan)
            outcome = replace(outcome, changed=outcome.changed or bool(plan.changes))
    return describe_machines(invocation, spec, outcome, outcome.plan.findings) | build_result(outcome)


def _install_under_lock(installer: Installer, cancellation: Cancellation, outcome: Outcome) -> Plan:
    """Errors go into the plan, so that the result still reports `changed`."""
    run, plan = installer.run, Plan()
    try:
        with run.create_lock() as lock:
            cancellation.lock = lock
            view = read_cluster(run.cloud, outcome.view)
            work = installer.select_work_under_lock(view)
            plan = installer.create_plan(view, work)
            run.report_plan(plan, [])
            installer.install_machines(view, work, plan, lock)
    except KubenodesError as error:
        plan.deferred_errors.append(f"{error}\n    Rerun to resume.")
    return plan


def _merge_plan(provision_plan: Plan, install_plan: Plan) -> None:
    provision_plan.stepless_changes += install_plan.changes
    provision_plan.deferred_errors += install_plan.deferred_errors
