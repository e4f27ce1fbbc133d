"""Implements the status command of os_cluster. It sends no write."""

from __future__ import annotations

import shlex

from ...module_utils._cloud import catalog
from ...module_utils._cloud.client import Cloud
from ...module_utils._cloud.view import View, is_read
from ...module_utils._engine.converge import Outcome, Run
from ...module_utils._engine.plan import Plan
from ...module_utils._errors import KubenodesError, raise_if_errors
from ...module_utils._inventory import Host, list_hosts
from ...module_utils._machines import index_machines
from ...module_utils._module import Result
from .._cluster.provision import ProvisionJob
from .._cluster.slots import assign_slots
from .._kubernetes.membership import CONNECT_TIMEOUT, connect_to_api
from .._kubernetes.nodes import NodeStates
from .._report.attention import Attention, list_host_attention, list_orphaned_nodes, list_plan_attention
from .._report.status import describe_node, format_status
from .._report.text import build_machine_entries
from .._variables.cluster import ClusterSpec
from .._variables.registry import read_bool
from .invocation import Invocation, build_result, write_report


def run_status(invocation: Invocation) -> Result:
    variables, limit = invocation.variables, invocation.limit
    fails_on_drift = read_bool(variables, "openstack_fail_on_drift")
    kubeconfig = variables.get_text("openstack_kubeconfig") if read_bool(variables, "openstack_kubernetes") else ""
    build_command = "install" if variables.get_text("openstack_kubespray_path") else "provision"
    spec = invocation.parse_cluster_spec()
    run, job = invocation.start_run(spec.name), ProvisionJob(spec)
    view = job.read_state(run.cloud, run.create_view())
    plan, hosts, slot_names = job.create_plan(view), list_hosts(view), _index_slot_names(view, spec)
    raise_if_errors(limit.check_patterns(spec.name, set(slot_names.values())))

    attention = list_plan_attention(spec.name, plan, {host.name: host for host in hosts}, build_command)
    nodes, node_errors = _read_nodes(run, kubeconfig, view) if kubeconfig and hosts else (None, [])
    attention += list_host_attention(hosts, nodes)
    prefixes = tuple(pool.get_slot_name(spec.name, pool.key) for pool in spec.pools)
    attention += list_orphaned_nodes(nodes.names - slot_names.keys() if nodes else (), prefixes)
    if limit.text:
        names = {name for name, slot_name in slot_names.items() if limit.includes_slot(slot_name)}
        hosts = [host for host in hosts if host.name in names]
        attention = [item for item in attention if item.machine in names]
        plan = Plan(
            stepless_changes=[change for change in plan.changes if change.machine in names],
            findings=[finding for finding in plan.findings if finding.machine in names],
        )
    attention = sorted([*node_errors, *attention], key=lambda item: item.machine)

    machines = _describe_machines(run.cloud, view, hosts, plan, nodes)
    failure = write_report(invocation, spec.name, machines, hosts, attention)
    if fails_on_drift and attention and not failure:
        failure = f"openstack_fail_on_drift: cluster {spec.name} is not as declared. See the lines above."
    return build_result(Outcome(plan, view, [], changed=False)) | {
        "failure": failure,
        "diff": {},
        "machines": machines,
        "attention": [item.to_json() for item in attention],
        "hosts": [],
        "table": format_status(spec.name, run.cloud.describe_target(), machines, attention),
    }


def _index_slot_names(view: View, spec: ClusterSpec) -> dict[str, str]:
    """Return the slot name of each machine that exists or is missing."""
    machines = [*index_machines(view).values(), *(slot.machine for slot in assign_slots(view, spec.pools).slots)]
    return {machine.name: machine.get_slot_name(view.cluster) for machine in machines if machine.mark.slot}


def _read_nodes(run: Run, kubeconfig: str, view: View) -> tuple[NodeStates | None, list[Attention]]:
    try:
        node_api, _ = connect_to_api(kubeconfig, view, (), run.report_progress)
    except KubenodesError as error:
        return None, [Attention("", str(error), "install")]
    check_command = f"kubectl --kubeconfig {shlex.quote(kubeconfig)} get nodes"
    try:
        nodes = node_api.read_states(CONNECT_TIMEOUT)
    except KubenodesError as error:
        return None, [Attention("", str(error), check_command)]
    if error_message := nodes.check_cluster(view):
        return None, [Attention("", error_message, check_command)]
    return nodes, []


def _describe_machines(
    cloud: Cloud, view: View, hosts: list[Host], plan: Plan, nodes: NodeStates | None
) -> list[Result]:
    machines = build_machine_entries(hosts, plan.findings)
    image_names = {image.id: image.name for image in (view.images if is_read(view.images) else ())}
    for image_id in sorted({machine["image_id"] for machine in machines} - image_names.keys() - {""}):
        image = catalog.find_image(cloud, image_id)
        image_names[image_id] = image.name if image else f"{image_id} (deleted)"
    return [
        machine | {"image": image_names.get(machine["image_id"]) or machine["image_id"]} | describe_node(machine, nodes)
        for machine in machines
    ]
