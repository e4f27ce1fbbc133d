"""Comparison of the medians with the performance targets. A target is skipped if a median that it needs is missing."""

from collections.abc import Iterator
from typing import NamedTuple

from .results import Case, Medians

ANSIBLE_STARTUP_SECONDS = 3


class TargetCheck(NamedTuple):
    case: Case
    description: str
    value: float
    minimum: float | None = None
    maximum: float | None = None

    def format_cells(self) -> list[str]:
        case = self.case
        cells = [
            f"{case.suite}, N = {case.machines}, {case.pacing}",
            case.phase if case.contender in ("ours", "modules") else f"{case.phase}, {case.contender}",
            self.description,
            f"{round(self.value, 2):g}",
        ]
        if self.minimum is not None:
            return [*cells, f"≥ {self.minimum:g}", "holds" if self.value >= self.minimum else "MISSED"]
        if self.maximum is not None:
            return [*cells, f"≤ {self.maximum:g}", "holds" if self.value <= self.maximum else "MISSED"]
        return [*cells, "", ""]


def check_targets(medians: Medians) -> Iterator[TargetCheck]:
    for case in medians:
        if case.contender in ("ours", "ours-plugin", "modules"):
            yield from _compare_with_peers(medians, case)
            yield from _check_foreign_resource_overhead(medians, case)
            yield from _check_limits(medians, case)
        if case.suite == "scale":
            yield from _check_scaling(medians, case)


def _compare_with_peers(medians: Medians, case: Case) -> Iterator[TargetCheck]:
    wall, phase = medians[case]["wall"], "noop" if case.phase == "check" else case.phase
    if phase in ("create", "destroy") and (baseline := medians.get(case._replace(contender="floor"))):
        yield TargetCheck(
            case, "times the floor, less 3 s", (wall - ANSIBLE_STARTUP_SECONDS) / baseline["wall"], maximum=1.15
        )
    if case.suite == "roll" and (baseline := medians.get(case._replace(contender="floor"))):
        yield TargetCheck(case, "times the floor", wall / baseline["wall"], maximum=1.2)
    if case.suite == "roll" and (terraform := medians.get(case._replace(contender="terraform"))):
        yield TargetCheck(
            case, "times Terraform's requests", medians[case]["requests"] / terraform["requests"], maximum=1
        )
    for peer in ("terraform", "terraform-n", "openstack.cloud"):
        if peer_metrics := medians.get(case._replace(contender=peer, phase=phase)):
            yield TargetCheck(
                case, f"speed over {peer}", peer_metrics["wall"] / wall, minimum=_get_min_speedup(case, peer)
            )


def _get_min_speedup(case: Case, peer: str) -> float | None:
    if case.suite == "modules":
        return 2
    if case.suite == "roll":
        return 2.5
    if case.phase == "inventory":
        return 1
    if case.phase in ("noop", "check"):
        return (
            {30: 4 if case.contender == "ours-plugin" else 2, 100: 5}.get(case.machines)
            if peer == "terraform"
            else None
        )
    return {"terraform": 2, "openstack.cloud": 3}.get(peer) if (case.machines, case.pacing) == (30, "paced") else None


def _check_foreign_resource_overhead(medians: Medians, case: Case) -> Iterator[TargetCheck]:
    if case.contender == "ours" and (with_foreign := medians.get(case._replace(contender="ours-crowded"))):
        yield TargetCheck(case, "times as long when crowded", with_foreign["wall"] / medians[case]["wall"], maximum=1.2)


def _check_scaling(medians: Medians, case: Case) -> Iterator[TargetCheck]:
    """Compare the cost per machine with the smallest size. `floor` has no target: it shows the sandbox's share."""
    smallest_case = min(other for other in medians if other._replace(machines=case.machines) == case)
    if smallest_case != case and case.phase == "create":
        for name in ("wall", "requests"):
            growth = medians[case][name] / medians[smallest_case][name] * smallest_case.machines / case.machines
            limit = 1 if case.contender == "ours" else None
            yield TargetCheck(case, f"{name} a machine, over N = {smallest_case.machines}", growth, maximum=limit)


def _check_limits(medians: Medians, case: Case) -> Iterator[TargetCheck]:
    metrics = medians[case]
    if case.contender == "ours" and case.phase == "create":
        # Below 30 machines, the constant number of requests per run dominates.
        limit = 7 if case.machines >= 30 else None
        yield TargetCheck(case, "requests a machine", metrics["requests"] / case.machines, maximum=limit)
    if case.contender == "ours" and (max_requests := {"noop": 25, "check": 25, "inventory": 10}.get(case.phase)):
        yield TargetCheck(case, "requests", metrics["requests"], maximum=max_requests)
    if (case.contender, case.phase) == ("ours-plugin", "noop"):
        yield TargetCheck(case, "requests", metrics["requests"], maximum=16)
    if case.suite == "scale":
        yield TargetCheck(case, "MB a process", metrics["peak_mb"], maximum=200)
    if case.suite == "offline" and case.phase != "import_tfvars":
        startup_seconds = 0 if case.phase.startswith("plan") else ANSIBLE_STARTUP_SECONDS
        yield TargetCheck(case, "seconds", metrics["wall"], maximum=2 + startup_seconds)
    if "between_steps" in metrics:
        yield TargetCheck(case, "seconds between steps", metrics["between_steps"], maximum=3)
