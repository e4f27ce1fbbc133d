"""The suites that compare contenders on the standard workload."""

from itertools import product

from tests.sandbox import down, up

from .contenders import CONTENDERS, CollectionContender, TerraformContender
from .measure import BenchmarkError, require_condition
from .peer_venv import install_peer_venv
from .runner import BenchmarkRunner
from .workload import Workload

STEADY_SIZES, FOREIGN_SUITE_SIZE = [3, 100], 30


def run_table_suite(runner: BenchmarkRunner) -> None:
    _run_lifecycles(
        runner, runner.select_contenders("floor", "ours", "ours-plugin", "terraform", "terraform-n", "openstack.cloud")
    )


def run_modules_suite(runner: BenchmarkRunner) -> None:
    _run_lifecycles(runner, runner.select_contenders("modules", "openstack.cloud"))


def run_scale_suite(runner: BenchmarkRunner) -> None:
    for name in runner.select_contenders("ours", "floor"):
        # The sandbox gets slower as its databases grow, so restart it for each contender.
        down()
        up()
        _run_lifecycles(runner, [name])


def _run_lifecycles(runner: BenchmarkRunner, names: list[str]) -> None:
    failures = []
    for _, machine_count, pacing, name in product(range(runner.repeat_count), runner.sizes, runner.pacings, names):
        workload = Workload(machine_count, runner.temp_directory)
        contender = CONTENDERS[name](workload)
        later_phases = ("noop", "check", "destroy") if name == "ours" else ("noop", "destroy")
        try:
            for phase in ("create", *filter(runner.is_phase_selected, later_phases)):
                runner.run_phase(workload, pacing, name, contender, phase)
        except BenchmarkError as error:
            failures.append(f"{name}: {error}")
    require_condition(not failures, "\n".join(failures))


def run_steady_suite(runner: BenchmarkRunner) -> None:
    phases = {
        "floor": ("noop",),
        "ours": ("noop", "check", "inventory"),
        "ours-plugin": ("noop",),
        "terraform": ("noop",),
        "terraform-n": ("noop",),
        "openstack.cloud": ("inventory",),
    }
    for machine_count in runner.sizes:
        workload = runner.ensure_persistent_workload(machine_count)
        for name in runner.select_contenders(*phases):
            contender = CONTENDERS[name](workload)
            if isinstance(contender, TerraformContender):
                workload.set_pacing("instant")
                contender.import_state()
            for pacing, phase in product(runner.pacings, filter(runner.is_phase_selected, phases[name])):
                runner.run_phase(workload, pacing, name, contender, phase)


def run_foreign_resource_suite(runner: BenchmarkRunner) -> None:
    for machine_count in runner.sizes:
        workloads = {
            "ours": runner.ensure_persistent_workload(machine_count),
            "ours-crowded": _ensure_workload_with_foreign_resources(runner, machine_count),
        }
        for pacing, (name, workload) in product(runner.pacings, workloads.items()):
            runner.run_phase(workload, pacing, name, CollectionContender(workload), "noop")


def _ensure_workload_with_foreign_resources(runner: BenchmarkRunner, machine_count: int) -> Workload:
    workload = runner.ensure_persistent_workload(machine_count, f"-crowded-{runner.foreign_count}")
    workload.create_foreign_resources(runner.foreign_count)
    return workload


def prepare_suites(runner: BenchmarkRunner) -> None:
    """Run the slow setup of the other suites in advance. It measures nothing, so the host need not be idle."""
    install_peer_venv()
    for machine_count in (*STEADY_SIZES, FOREIGN_SUITE_SIZE):
        runner.ensure_persistent_workload(machine_count)
    _ensure_workload_with_foreign_resources(runner, FOREIGN_SUITE_SIZE)
