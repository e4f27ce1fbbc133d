"""The suite that times each playbook, module and plugin which the suite `operations` does not, at several sizes."""

import json
from collections.abc import Callable, Iterator
from itertools import product

from tests.kubernetes.control_plane import run_control_plane
from tests.kubernetes.installation import Installation
from tests.molecule.runner import MoleculeUser

from .contenders import BIN_DIRECTORY, CollectionContender, ModuleContender
from .measure import Metrics, measure_command, require_condition
from .results import Case
from .runner import BenchmarkRunner
from .workload import FLAVOR, ROOT_GIB, VOLUME_TYPE, Workload

Measurements = Iterator[tuple[str, Metrics]]
READ_ONLY_PHASE_SUFFIXES = ("noop", "inventory", "status", "leftovers")


def run_interfaces_suite(runner: BenchmarkRunner) -> None:
    names = runner.select_contenders(*MEASUREMENTS)
    for _, machine_count, pacing, name in product(range(runner.repeat_count), runner.sizes, runner.pacings, names):
        workload = Workload(machine_count, runner.temp_directory)
        workload.set_pacing(pacing)
        for phase, metrics in MEASUREMENTS[name](workload):
            if phase.endswith(READ_ONLY_PHASE_SUFFIXES):
                workload.verify_no_writes(name, phase)
            runner.record_result(Case(runner.suite, machine_count, pacing, name, phase), metrics)
        workload.verify_deleted()


def _measure_playbooks(workload: Workload) -> Measurements:
    """One of the machines is a master. A recorder stands in for kubespray, and the API server is real."""
    collection, machine_count = CollectionContender(workload, with_plugin=True), workload.machine_count
    collection.cluster.set_variables(
        number_of_k8s_masters_no_floating_ip=1,
        number_of_k8s_nodes_no_floating_ip=machine_count - 1,
        flavor_k8s_master=FLAVOR,
        master_root_volume_size_in_gb=ROOT_GIB,
    )
    for phase in ("create", "noop", "inventory"):
        yield phase, measure_command(command := collection.build_command(phase), workload.project)
    host_count = len(json.loads(command.output_file.read_text())["_meta"]["hostvars"])
    _require_count("hosts", host_count, machine_count)

    with run_control_plane(workload.create_directory()) as control_plane:
        kubernetes = Installation(control_plane, collection.cluster, workload.cloud)
        kubernetes.after_hook = lambda _: kubernetes.kubelets.report_status(kubernetes.list_nodes())
        kubernetes.configure_cluster(
            openstack_kubeconfig=str(collection.working_directory / "kubeconfig"),
            **kubernetes.hooks.build_variables() | kubernetes.build_kubespray_variables(),
        )
        try:
            for phase in ("install", "install_noop"):
                yield phase, measure_command(collection.build_playbook_command("install"), workload.project)
            _require_count("Nodes", len(kubernetes.list_nodes()), machine_count)
            command = collection.build_playbook_command("status", openstack_fail_on_drift=True)
            yield "status", measure_command(command, workload.project)
        finally:
            kubernetes.stop_services()
    yield "destroy", measure_command(collection.build_command("destroy"), workload.project)


def _measure_modules(workload: Workload) -> Measurements:
    """Each module is called once, with a list."""
    for phase, name in product(("create", "noop"), ("port", "server")):
        yield f"{name}_{phase}", _measure_module(workload, name, phase)
    workload.verify_created()
    for name in ("server", "port"):
        yield f"{name}_destroy", _measure_module(workload, name, "destroy")


def _measure_module(workload: Workload, name: str, phase: str) -> Metrics:
    contender = ModuleContender(workload, BIN_DIRECTORY, f"{name}_list.yml")
    return measure_command(contender.build_command(phase), workload.project)


def _measure_molecule(workload: Workload) -> Measurements:
    """The playbooks get the variables that Molecule gives them, so its own start is not included."""
    collection = CollectionContender(workload)
    platform = {"flavor": FLAVOR, "floating_ip": False, "root_volume": {"size": ROOT_GIB, "type": VOLUME_TYPE}}
    platforms = [{"name": f"instance-{index}", **platform} for index in range(workload.machine_count)]
    user = MoleculeUser(collection.cluster, platforms)

    def measure_step(step: str) -> Metrics:
        command = collection.build_playbook_command(f"molecule_{step}", f"--inventory={user.inventory}")
        return measure_command(command, workload.project)

    yield "create", measure_step("create")
    _require_count("servers", len(workload.list_servers()), workload.machine_count)
    yield "noop", measure_step("create")
    yield "leftovers", measure_step("leftovers")
    yield "destroy", measure_step("destroy")


def _require_count(label: str, count: int, expected_count: int) -> None:
    require_condition(count == expected_count, f"Expected {expected_count} {label}, got {count}.")


MEASUREMENTS: dict[str, Callable[[Workload], Measurements]] = {
    "ours-plugin": _measure_playbooks,
    "modules": _measure_modules,
    "molecule": _measure_molecule,
}
