"""Measurement of one command's time, memory and API requests."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.sandbox import Project

BENCHMARK_DIRECTORY = Path(__file__).parent
Metrics = dict[str, float]


class BenchmarkError(Exception):
    """A contender failed, or its result failed verification."""


@dataclass(frozen=True)
class Command:
    argv: Sequence[str | Path]
    env: Mapping[str, str]
    working_directory: Path

    @property
    def output_file(self) -> Path:
        return self.working_directory / "output"


def measure_command(command: Command, project: Project | None = None) -> Metrics:
    """Run `command` and return its metrics. With `project`, they include the counts of requests and writes."""
    metrics_file = command.working_directory / "metrics.json"
    env = {name: value for name, value in command.env.items() if name != "PYTHONDONTWRITEBYTECODE"}
    if project:
        project.forget_requests()
    with command.output_file.open("w") as output:
        process = subprocess.run(
            [sys.executable, "-IS", BENCHMARK_DIRECTORY / "time_command.py", metrics_file, *command.argv],
            env=env,
            cwd=command.working_directory,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
    if process.returncode:
        stdout, stderr = command.output_file.read_text()[-3000:], process.stderr[-3000:]
        raise BenchmarkError(f"{command.argv[0]} exited with status {process.returncode}:\n{stdout}\n{stderr}")
    metrics: Metrics = json.loads(metrics_file.read_text())
    return metrics | ({"requests": len(project.requests()), "writes": len(project.writes())} if project else {})


def require_condition(condition: object, message: str) -> None:
    if not condition:
        raise BenchmarkError(message)
