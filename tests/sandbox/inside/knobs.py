"""A project's knobs. The gateway writes them to a file, and the services read it at each use."""

import json
import re

from ..layout import KNOBS

DEFAULTS = {
    "latency_s": 0,
    "image_copy_s": 0,
    "spawn_s": 0,
    "fail_spawn": None,
    "fail_volume": None,
    "faults": [],
    "cross_az_attach": True,
    "tags_on_create": False,
    "train": False,
    "page_size": None,
    "soft_delete": False,
    "octavia": True,
    "hidden_extensions": [],
}


def read_knobs(project_id):
    try:
        return json.loads((KNOBS / f"{project_id}.json").read_text())
    except FileNotFoundError:
        return DEFAULTS


def write_knobs(project_id, knobs):
    if unknown := knobs.keys() - DEFAULTS.keys():
        raise ValueError(f"Unknown knobs {sorted(unknown)}. Known: {', '.join(DEFAULTS)}")
    temp_file = KNOBS / f"{project_id}.new"
    temp_file.write_text(json.dumps(DEFAULTS | knobs))
    temp_file.replace(temp_file.with_suffix(".json"))


def is_match(pattern, name):
    return pattern is not None and re.search(pattern, name or "") is not None
