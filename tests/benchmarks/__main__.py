"""Benchmark the collection and its peers on the sandbox. Each run is verified, then added to the results file."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.sandbox import up

from . import suites
from .contenders import CONTENDERS
from .interfaces import MEASUREMENTS, run_interfaces_suite
from .measure import BenchmarkError
from .offline import run_offline_suite
from .operations import run_operations_suite
from .results import DEFAULT_FILE, read_medians
from .roll import run_roll_suite
from .runner import MAX_REPEATED_SECONDS, BenchmarkRunner
from .tables import format_target_table
from .targets import check_targets
from .workload import PACINGS


class Suite(NamedTuple):
    run: Callable[[BenchmarkRunner], None]
    sizes: list[int]
    pacings: list[str]
    description: str


SUITES = {
    "prepare": Suite(
        suites.prepare_suites, [], [], "measures nothing: creates the resources that steady and crowded reuse"
    ),
    "table": Suite(suites.run_table_suite, [30], [*PACINGS], "create, no-op run and destroy, for every contender"),
    "steady": Suite(
        suites.run_steady_suite, suites.STEADY_SIZES, ["paced"], "no-op run and inventory, on reused machines"
    ),
    "roll": Suite(run_roll_suite, [6, 20], ["paced"], "replace every worker, one at a time and with a surge of 25%"),
    "modules": Suite(suites.run_modules_suite, [1], ["instant"], "one port and one server through the modules"),
    "crowded": Suite(
        suites.run_foreign_resource_suite,
        [suites.FOREIGN_SUITE_SIZE],
        ["paced"],
        "no-op run in a project with foreign resources",
    ),
    "offline": Suite(
        run_offline_suite, [5000], ["instant"], "planner, report, Ansible's templating and import, with no cloud"
    ),
    "operations": Suite(
        run_operations_suite, [3, 300], ["instant"], "import, adopt, grow, roll three machines, remove half"
    ),
    "interfaces": Suite(
        run_interfaces_suite, [3, 300], ["instant"], "the other playbooks, the inventory, and the modules with lists"
    ),
    "scale": Suite(
        suites.run_scale_suite, [30, 300], ["instant"], "a large cluster in one run; it restarts the sandbox"
    ),
}
PHASES = (
    "create",
    "noop",
    "check",
    "inventory",
    "destroy",
    "roll",
    "surge",
    "result",
    "refresh",
    "add_host",
    "import_tfvars",
)


def parse_arguments() -> argparse.Namespace:
    suite_lines = (
        f"  {name:11} {suite.description} {suite.sizes or ''} {' '.join(suite.pacings)}"
        for name, suite in SUITES.items()
    )
    parser = argparse.ArgumentParser(
        prog="python -m tests.benchmarks",
        description=__doc__,
        epilog="suites, with their default sizes and pacing:\n" + "\n".join(suite_lines),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--suites", nargs="+", choices=SUITES, default=list(SUITES), metavar="SUITE", help="default: all"
    )
    parser.add_argument("--contenders", nargs="+", choices=list(CONTENDERS | MEASUREMENTS), default=[])
    parser.add_argument(
        "--phases", nargs="+", choices=PHASES, default=[], help="create also runs if a selected phase depends on it"
    )
    parser.add_argument("--machines", "-n", nargs="+", type=int, metavar="N")
    parser.add_argument(
        "--pacing", nargs="+", choices=PACINGS, help="paced: 50 ms per request, 20 s per image copy, 10 s per boot"
    )
    parser.add_argument("--repeat", type=int, default=1, help="runs of each phase that writes (default: 1)")
    parser.add_argument(
        "--cheap-repeat",
        type=int,
        default=3,
        help=f"runs of each read-only phase that takes under {MAX_REPEATED_SECONDS} s (default: 3)",
    )
    parser.add_argument(
        "--foreign",
        type=int,
        default=1000,
        help="number of foreign ports, and of foreign volumes, in the suite crowded (default: 1000)",
    )
    parser.add_argument(
        "--results",
        type=Path,
        default=DEFAULT_FILE,
        help="medians cover every run in this file, so delete it to reset them",
    )
    return parser.parse_args()


def main() -> int:
    options, exit_status = parse_arguments(), 0
    if options.suites != ["offline"]:
        up()
    for name in options.suites:
        suite = SUITES[name]
        with tempfile.TemporaryDirectory(prefix="kubenodes-bench-") as temp_directory:
            runner = BenchmarkRunner(
                suite=name,
                sizes=options.machines or suite.sizes,
                pacings=options.pacing or suite.pacings,
                contenders=options.contenders,
                phases=options.phases,
                repeat_count=options.repeat,
                read_only_repeat_count=options.cheap_repeat,
                foreign_count=options.foreign,
                results_file=options.results,
                temp_directory=Path(temp_directory),
            )
            try:
                suite.run(runner)
            except BenchmarkError as error:
                print(f"The suite {name} failed: {error}", file=sys.stderr)
                exit_status = 1
        if checks := [check for check in check_targets(read_medians(options.results)) if check.case.suite == name]:
            print(f"\n{format_target_table(checks)}\n", flush=True)
    return exit_status


if __name__ == "__main__":
    sys.exit(main())
