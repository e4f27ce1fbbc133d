"""The suite for import_tfvars, adopt, volume growth, roll and scale_down, on one cluster that Terraform creates."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise, product
from typing import Any

import yaml

from tests.integration.harness import PUBLIC_KEY
from tests.sandbox import Project
from tests.terraform import Terraform

from .contenders import CollectionContender
from .measure import Metrics, measure_command, require_condition
from .results import Case
from .runner import BenchmarkRunner
from .workload import CLUSTER, IMAGE, NETWORK, ROOT_GIB, VOLUME_TYPE, Workload

ROLLED_MACHINE_COUNT = 3
UNUSED_MACHINE_CLASSES = """
    bastions etcd k8s_masters k8s_masters_no_etcd k8s_masters_no_floating_ip k8s_masters_no_floating_ip_no_etcd
    k8s_nodes k8s_nodes_no_floating_ip
""".split()
UNATTENDED_VARIABLES = {"openstack_kubernetes": False, "openstack_confirm": CLUSTER}


def run_operations_suite(runner: BenchmarkRunner) -> None:
    for _, machine_count, pacing in product(range(runner.repeat_count), runner.sizes, runner.pacings):
        for phase, metrics in _measure_operations(Workload(machine_count, runner.temp_directory), pacing):
            runner.record_result(Case(runner.suite, machine_count, pacing, "ours", phase), metrics)


def build_tfvars(machine_count: int, flavor_id: str, key_file: str) -> dict[str, Any]:
    """Return Terraform variables with one `k8s_nodes` entry per machine, so that the file grows with the cluster."""
    node = {"az": "az1", "flavor": flavor_id, "floating_ip": False}
    return {
        "cluster_name": CLUSTER,
        "image": IMAGE,
        "public_key_path": key_file,
        "external_net": "",
        "network_name": NETWORK,
        "use_existing_network": True,
        "use_neutron": 0,
        "node_root_volume_size_in_gb": ROOT_GIB,
        "node_volume_type": VOLUME_TYPE,
        **{f"number_of_{name}": 0 for name in UNUSED_MACHINE_CLASSES},
        "k8s_nodes": {f"n{index}": node for index in range(machine_count)},
    }


def _measure_operations(workload: Workload, pacing: str) -> Iterator[tuple[str, Metrics]]:
    terraform_directory = workload.create_directory()
    collection, terraform = CollectionContender(workload), Terraform(workload.project, terraform_directory)
    key_file, imported_file = terraform_directory / "key.pub", terraform_directory / "imported.yml"
    key_file.write_text(PUBLIC_KEY)
    terraform.set_variables(build_tfvars(workload.machine_count, workload.parameters["flavor_id"], str(key_file)))
    terraform.apply_configuration(parallelism=30)
    original_ids = {server["id"] for server in workload.list_servers()}
    workload.set_pacing(pacing)

    def measure_playbook(playbook: str, **extra_vars: object) -> Metrics:
        return measure_command(collection.build_playbook_command(playbook, **extra_vars), workload.project)

    metrics = measure_playbook("import_tfvars", tfvars_file=str(terraform.tfvars), tfvars_dest=str(imported_file))
    collection.cluster.variables = yaml.safe_load(imported_file.read_text())
    nodes = collection.cluster.set_variables().variables["k8s_nodes"]
    require_condition(
        len(nodes) == workload.machine_count,
        f"import_tfvars: expected {workload.machine_count} k8s_nodes, got {len(nodes)}.",
    )
    yield "import_tfvars", metrics

    metrics = measure_playbook("adopt")
    adopted_ids = {server["id"] for server in workload.list_servers() if "kubenodes.cluster" in server["metadata"]}
    require_condition(
        adopted_ids == original_ids, f"adopt: expected marks on the servers {original_ids}, got {adopted_ids}."
    )
    yield "adopt", metrics

    collection.cluster.set_variables(node_root_volume_size_in_gb=ROOT_GIB + 10)
    metrics = measure_playbook("provision")
    sizes = {volume["size"] for volume in workload.list_volumes()}
    require_condition(
        sizes == {ROOT_GIB + 10}, f"provision: expected only volumes of {ROOT_GIB + 10} GiB, got {sizes}."
    )
    yield "grow", metrics

    drifted = {key: nodes[key] | {"flavor": "diskless.large"} for key in list(nodes)[:ROLLED_MACHINE_COUNT]}
    collection.cluster.set_variables(k8s_nodes=nodes | drifted)
    with _record_write_times(workload.project) as writes:
        metrics = measure_playbook("roll", **UNATTENDED_VARIABLES)
    current_ids = {server["id"] for server in workload.list_servers()}
    created_count, deleted_count = len(current_ids - original_ids), len(original_ids - current_ids)
    require_condition(
        created_count == deleted_count == len(drifted),
        f"roll: expected {len(drifted)} replaced servers, got {created_count} created and {deleted_count} deleted.",
    )
    yield "roll", metrics | {"between_steps": _compute_max_step_gap(writes)}

    remaining_nodes = dict(list((nodes | drifted).items())[: workload.machine_count // 2])
    collection.cluster.set_variables(k8s_nodes=remaining_nodes)
    metrics = measure_playbook("scale_down", **UNATTENDED_VARIABLES)
    server_count, volume_count = len(workload.list_servers()), len(workload.list_volumes())
    require_condition(
        server_count == volume_count == len(remaining_nodes),
        f"scale_down: expected {len(remaining_nodes)} servers and volumes, got {server_count} and {volume_count}.",
    )
    yield "scale_down", metrics


@contextmanager
def _record_write_times(project: Project) -> Iterator[list[tuple[float, str]]]:
    """Yield a list of (time, write request). The request log has no timestamps, so a thread polls it."""
    writes: list[tuple[float, str]] = []
    stop_event = threading.Event()

    def poll_request_log() -> None:
        while not stop_event.wait(0.1):
            writes.extend([(time.monotonic(), line) for line in project.writes()[len(writes) :]])

    project.forget_requests()
    poller = threading.Thread(target=poll_request_log)
    poller.start()
    try:
        yield writes
    finally:
        stop_event.set()
        poller.join()


def _compute_max_step_gap(writes: list[tuple[float, str]]) -> float:
    """Return the maximum seconds from the last DELETE of a step to the next POST, including the deletion time."""
    pattern = re.compile(r"(DELETE .*/(servers|ports|volumes)/[^/]+|POST .*/(servers|ports|volumes))$")
    events = [(timestamp, line.split()[0]) for timestamp, line in writes if pattern.match(line)]
    gaps = (
        end - start
        for (start, method), (end, next_method) in pairwise(events)
        if (method, next_method) == ("DELETE", "POST")
    )
    return max(gaps, default=0)
