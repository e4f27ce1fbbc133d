"""Options and control flow shared by the port and server modules, for a single item or a list of items."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from ._cloud.catalog import UUID
from ._engine import preview
from ._engine.converge import Job, Outcome, converge_job
from ._engine.plan import Change, Plan
from ._errors import raise_if_errors
from ._fields import MAX_MACHINE_COUNT, Fields
from ._module import Result, start_run
from ._options import CONNECTION, Options

S = TypeVar("S")
BATCH: Options = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "cluster": {"type": "str"},
}


class BatchJob(Job, Protocol):
    def review_outcome(self, outcome: Outcome) -> Outcome:
        """Return `outcome`, corrected by what the writes have really done."""

    def build_results(self, outcome: Outcome) -> list[Result]: ...


def group_findings(plan: Plan) -> defaultdict[str, list[Change]]:
    """Return the findings by machine name. Their differences are the options that were not applied: the `drift`."""
    findings = defaultdict(list)
    for finding in plan.findings:
        findings[finding.machine].append(finding)
    return findings


def build_batch_options(plural: str, item: Options) -> Options:
    return CONNECTION | BATCH | item | {plural: {"type": "list", "elements": "dict", "options": item}}


def remove_suboptions(options: Options, names: Collection[str]) -> Options:
    """Return a copy of `options` in which the options in `names` have no suboptions, at any depth."""
    result = {name: dict(spec) for name, spec in options.items()}
    for name, spec in result.items():
        if name in names:
            del spec["options"]
        elif "options" in spec:
            spec["options"] = remove_suboptions(spec["options"], names)
    return result


def run_batch(
    params: Fields,
    check_mode: bool,
    kind: str,
    parse_item: Callable[[Fields], S],
    create_job: Callable[[list[S]], BatchJob],
) -> Result:
    """Converge the items of `kind` in `params` and return the module result. A single item is a batch of size 1."""
    plural = f"{kind}s"
    items = _read_items(params, plural)
    job = create_job([parse_item(item) for item in items])
    names = [item.get_text("id") or item.get_text("name") for item in items]
    params.validation_errors.extend(
        f"{plural}: {name!r} is listed {count} times." for name, count in Counter(names).items() if count > 1
    )
    run = start_run(params, params.get_text("cluster"), check_mode)
    run = replace(run, limits=replace(run.limits, variable_prefix=""))
    # A lock on an ID would not exclude a run that uses the resource's name.
    lock_part = names[0] if len(names) == 1 and not UUID.fullmatch(names[0]) else ""
    outcome = job.review_outcome(converge_job(run, job, lock_part))
    results = job.build_results(outcome)
    return {
        "changed": outcome.changed,
        "failure": outcome.failure,
        "warnings": [*outcome.plan.warnings, *map(preview.format_change, outcome.plan.findings)],
        "diff": preview.build_diff(outcome.plan),
        plural: results,
        **({} if plural in params else {kind: results[0]}),
    }


def _read_items(params: Fields, plural: str) -> Sequence[Fields]:
    if plural not in params:
        return [params]
    if "name" in params or "id" in params:
        params.add_error(plural, "cannot be combined with a top-level `name` or `id`. Set only one of them.")
    if (item_count := len(params.get_raw_value(plural))) > MAX_MACHINE_COUNT:
        raise_if_errors([f"{plural}: {item_count} items exceed the limit of {MAX_MACHINE_COUNT}."])
    return [_apply_defaults(item, params) for item in params.get_sections(plural)]


def _apply_defaults(item: Fields, defaults: Fields) -> Fields:
    """Return `item` merged over `defaults`. Mappings, such as volume settings and tags, are merged key by key."""
    merged = {
        key: ({**value, **defaults.get_raw_value(key), **{k: v for k, v in value.items() if v is not None}}, origin)
        for key, (value, origin) in item.entries.items()
        if isinstance(value, Mapping) and isinstance(defaults.get_raw_value(key), Mapping)
    }
    return Fields(merged, item.validation_errors, item.path).merge_defaults(item).merge_defaults(defaults)
