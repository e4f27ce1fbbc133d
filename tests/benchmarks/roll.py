"""The suite for a roll of all workers, one at a time and with a surge of a quarter."""

import math
import shlex
from itertools import product

from .contenders import BaselineContender, CollectionContender, TerraformContender
from .measure import Command, measure_command, require_condition
from .results import Case
from .runner import BenchmarkRunner
from .workload import Workload

SURGE_PERCENT = 25


def run_roll_suite(runner: BenchmarkRunner) -> None:
    names = runner.select_contenders("floor", "ours-plugin", "terraform")
    for _, machine_count, pacing, name in product(range(runner.repeat_count), runner.sizes, runner.pacings, names):
        workload = Workload(machine_count, runner.temp_directory)
        create_command, commands = COMMAND_BUILDERS[name](workload)
        measure_command(create_command)
        workload.set_pacing(pacing)
        for phase in filter(runner.is_phase_selected, commands):
            old_ids = {server["id"] for server in workload.list_servers()}
            metrics = measure_command(commands[phase], workload.project)
            workload.verify_created(is_renamed=name != "terraform")
            remaining_ids = old_ids & {server["id"] for server in workload.list_servers()}
            require_condition(not remaining_ids, f"{name} did not replace the servers {remaining_ids}.")
            runner.record_result(Case(runner.suite, machine_count, pacing, name, phase), metrics)


def _build_floor_commands(workload: Workload) -> tuple[Command, dict[str, Command]]:
    floor, surge = BaselineContender(workload), math.ceil(workload.machine_count * SURGE_PERCENT / 100)
    commands = {"roll": floor.build_command("roll", "1"), "surge": floor.build_command("roll", str(surge))}
    return floor.build_command("create"), commands


def _build_collection_commands(workload: Workload) -> tuple[Command, dict[str, Command]]:
    collection = CollectionContender(workload, with_plugin=True)
    collection.cluster.set_variables(openstack_kubernetes=False)
    commands = {
        "roll": collection.build_playbook_command("roll", image="rocky-9"),
        "surge": collection.build_playbook_command(
            "roll", image="ubuntu-26.04", openstack_max_surge=f"{SURGE_PERCENT}%"
        ),
    }
    return collection.build_command("create"), commands


def _build_terraform_commands(workload: Workload) -> tuple[Command, dict[str, Command]]:
    """Terraform deletes first, and has no surge."""
    contender = TerraformContender(workload, max(10, workload.machine_count))
    addresses = (f"openstack_compute_instance_v2.node[{index}]" for index in range(workload.machine_count))
    applies = (contender.terraform.build_command("apply", f"-replace={address}") for address in addresses)
    script = " && ".join(map(shlex.join, applies))
    command = Command(["/bin/sh", "-c", script], contender.terraform.env, contender.working_directory)
    return contender.build_command("create"), {"roll": command}


COMMAND_BUILDERS = {
    "floor": _build_floor_commands,
    "ours-plugin": _build_collection_commands,
    "terraform": _build_terraform_commands,
}
