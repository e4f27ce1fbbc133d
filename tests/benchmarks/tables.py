"""The results as Markdown."""

from collections.abc import Iterable, Sequence

from .measure import Metrics
from .results import Medians
from .targets import TargetCheck

TITLES = {
    "floor": "The floor",
    "ours": "kubenodes.openstack",
    "ours-plugin": "kubenodes.openstack with inventory",
    "ours-crowded": "kubenodes.openstack, crowded project",
    "modules": "kubenodes.openstack modules",
    "terraform": "Terraform, parallelism 10",
    "terraform-n": "Terraform, parallelism N",
    "noop": "nothing to do",
    "install_noop": "install, nothing to do",
    "check": "--check",
    "plan_new": "parse, plan and report: new cluster",
    "plan_existing": "parse, plan and report: existing cluster",
    "result": "the result through Ansible",
    "refresh": "the same, with the inventory plugin read before and after",
    "add_host": "the same, with `add_host` instead",
    "surge": "roll with a surge of 25%",
    "grow": "grow every boot volume",
}
COLUMNS = {"wall": "Wall, s", "cpu": "Client CPU, s", "peak_mb": "Peak MB", "requests": "Requests", "runs": "Runs"}
DECIMAL_PLACES = {"wall": 1, "cpu": 1}


def get_title(name: str) -> str:
    return TITLES.get(name, name)


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _format_cells(metrics: Metrics) -> list[str]:
    return [f"{metrics[name]:.{DECIMAL_PLACES.get(name, 0)}f}" if name in metrics else "" for name in COLUMNS]


def format_metric_tables(medians: Medians) -> str:
    sections = []
    for suite, machines, pacing in dict.fromkeys(case[:3] for case in medians):
        cases = [case for case in medians if case[:3] == (suite, machines, pacing)]
        phases = [case.phase for case in cases]
        cases.sort(key=lambda case: phases.index(case.phase))
        rows = ([get_title(case.phase), get_title(case.contender), *_format_cells(medians[case])] for case in cases)
        sections += [
            f"### {suite}, N = {machines}, {pacing}",
            format_table(["Phase", "Contender", *COLUMNS.values()], rows),
        ]
    return "\n\n".join(sections)


def format_target_table(checks: Iterable[TargetCheck]) -> str:
    return format_table(
        ["Suite", "Phase", "Measure", "Value", "Target", ""], (check.format_cells() for check in checks)
    )
