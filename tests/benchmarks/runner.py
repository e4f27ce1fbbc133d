"""Shared by the suites: the command line options, and measuring, verifying and recording a phase."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .contenders import CollectionContender, Contender
from .measure import Metrics, measure_command, require_condition
from .results import Case, append_result
from .workload import Workload

MAX_REPEATED_SECONDS = 15


@dataclass(frozen=True)
class BenchmarkRunner:
    suite: str
    sizes: list[int]
    pacings: list[str]
    contenders: list[str]
    phases: list[str]
    repeat_count: int
    read_only_repeat_count: int
    foreign_count: int
    results_file: Path
    temp_directory: Path

    def select_contenders(self, *contenders: str) -> list[str]:
        return [name for name in contenders if not self.contenders or name in self.contenders]

    def is_phase_selected(self, phase: str) -> bool:
        return not self.phases or phase in self.phases

    def record_result(self, case: Case, metrics: Metrics) -> None:
        append_result(self.results_file, case, metrics)
        summary = ", ".join(f"{name} {round(value, 2):g}" for name, value in metrics.items())
        print(f"{' '.join(map(str, case))}: {summary}", flush=True)

    def repeat_measurement(self, case: Case, measure_phase: Callable[[], Metrics]) -> None:
        """Record a read-only phase repeatedly. Stop after a run that exceeds `MAX_REPEATED_SECONDS`."""
        for _ in range(self.read_only_repeat_count):
            self.record_result(case, metrics := measure_phase())
            if metrics["wall"] > MAX_REPEATED_SECONDS:
                break

    def run_phase(self, workload: Workload, pacing: str, name: str, contender: Contender, phase: str) -> None:
        case = Case(self.suite, workload.machine_count, pacing, name, phase)
        command = contender.build_command(phase)
        workload.set_pacing(pacing)

        def measure_read_only_phase() -> Metrics:
            metrics = measure_command(command, workload.project)
            workload.verify_no_writes(name, phase)
            if phase == "inventory":
                host_names = json.loads(command.output_file.read_text())["_meta"]["hostvars"]
                require_condition(
                    sorted(host_names) == sorted(workload.machine_names),
                    f"{name}: expected the hosts {workload.machine_names}, got {sorted(host_names)}.",
                )
            return metrics

        if phase not in ("create", "destroy"):
            self.repeat_measurement(case, measure_read_only_phase)
            return
        metrics = measure_command(command, workload.project)
        if phase == "create":
            workload.verify_created(tagged=name != "openstack.cloud")
        else:
            workload.verify_deleted()
        self.record_result(case, metrics)

    def ensure_persistent_workload(self, machine_count: int, suffix: str = "") -> Workload:
        """Return a workload whose machines are created once, unpaced, and reused until the sandbox stops."""
        workload = Workload(machine_count, self.temp_directory, f"bench-{machine_count}{suffix}")
        if [server["status"] for server in workload.list_servers()] != ["ACTIVE"] * machine_count:
            print(f"Creating {machine_count} machines in the project {workload.project.name}", flush=True)
            workload.set_pacing("instant")
            measure_command(CollectionContender(workload).build_command("create"))
            workload.verify_created()
        return workload
