"""The suite that needs no cloud: it measures the collection and Ansible with a large number of machines."""

import json
import sys
from functools import partial
from pathlib import Path

import yaml

from tests.integration.harness import COLLECTIONS, ROOT

from .contenders import BIN_DIRECTORY
from .measure import BENCHMARK_DIRECTORY, Command, measure_command, require_condition
from .operations import build_tfvars
from .results import Case
from .runner import BenchmarkRunner


def run_offline_suite(runner: BenchmarkRunner) -> None:
    for machine_count in runner.sizes:
        _measure_offline_phases(runner, machine_count)


def _measure_offline_phases(runner: BenchmarkRunner, machine_count: int) -> None:
    env = {
        "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
        "PYTHONPATH": f"{ROOT}:{COLLECTIONS}",
        "ANSIBLE_INVENTORY_PLUGINS": str(BENCHMARK_DIRECTORY / "playbooks/inventory_plugins"),
        "HOME": str(runner.temp_directory),
        "LC_ALL": "C.UTF-8",
    }

    def build_case(phase: str) -> Case:
        return Case(runner.suite, machine_count, "instant", "ours", phase)

    def build_playbook_command(name: str | Path, *arguments: str, **extra_vars: object) -> Command:
        argv = [BIN_DIRECTORY / "ansible-playbook", name, *arguments, "-e", json.dumps(extra_vars)]
        return Command(argv, env, runner.temp_directory)

    simulation = Command(
        [sys.executable, "-m", f"{__package__}.simulation", str(machine_count)], env, runner.temp_directory
    )
    for _ in range(runner.read_only_repeat_count):
        measure_command(simulation)
        for phase, seconds in json.loads(simulation.output_file.read_text()).items():
            runner.record_result(build_case(phase), {"wall": seconds})
    (runner.temp_directory / "kubenodes.yml").write_text("{plugin: replay, cluster: bench}")
    play, plugin = BENCHMARK_DIRECTORY / "playbooks/replay_result.yml", "--inventory=kubenodes.yml"
    replay_commands = {
        "result": build_playbook_command(play, expected_host_count=0),
        "refresh": build_playbook_command(play, plugin, expected_host_count=machine_count, update="refresh_inventory"),
        "add_host": build_playbook_command(play, expected_host_count=machine_count, update="add_host"),
    }
    for phase in filter(runner.is_phase_selected, replay_commands):
        runner.repeat_measurement(build_case(phase), partial(measure_command, replay_commands[phase]))
    if runner.is_phase_selected("import_tfvars"):
        source, dest = runner.temp_directory / "cluster.tfvars", runner.temp_directory / f"{machine_count}.yml"
        tfvars = build_tfvars(machine_count, "3", "~/key.pub")
        source.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in tfvars.items()))
        metrics = measure_command(
            build_playbook_command("kubenodes.openstack.import_tfvars", tfvars_file=str(source), tfvars_dest=str(dest))
        )
        node_count = len(yaml.safe_load(dest.read_text())["k8s_nodes"])
        require_condition(
            node_count == machine_count, f"import_tfvars: expected {machine_count} k8s_nodes, got {node_count}."
        )
        runner.record_result(build_case("import_tfvars"), metrics)
