"""The results file: one entry for each run of a command."""

import json
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from .measure import BENCHMARK_DIRECTORY, Metrics

DEFAULT_FILE = BENCHMARK_DIRECTORY.parents[1] / ".build/benchmarks.json"


class Case(NamedTuple):
    suite: str
    machines: int
    pacing: str
    contender: str
    phase: str


Medians = dict[Case, Metrics]


def _read_entries(path: Path) -> list[dict[str, Any]]:
    return list(json.loads(path.read_text())) if path.exists() else []


def append_result(path: Path, case: Case, metrics: Metrics) -> None:
    entry = case._asdict() | {"figures": {name: round(value, 3) for name, value in metrics.items()}}
    path.parent.mkdir(parents=True, exist_ok=True)
    temp_file = path.with_suffix(".new")
    temp_file.write_text("[\n" + ",\n".join(map(json.dumps, [*_read_entries(path), entry])) + "\n]\n")
    temp_file.replace(path)


def read_medians(path: Path) -> Medians:
    """Return the median of each metric by case, with the number of runs under the key `runs`."""
    runs: dict[Case, list[Metrics]] = defaultdict(list)
    for entry in _read_entries(path):
        runs[Case(*(entry[name] for name in Case._fields))].append(entry["figures"])
    return {
        case: {name: statistics.median(run[name] for run in case_runs) for name in case_runs[0]}
        | {"runs": len(case_runs)}
        for case, case_runs in runs.items()
    }
