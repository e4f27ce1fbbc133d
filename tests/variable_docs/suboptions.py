"""The `suboptions` of the volume options in the DOCUMENTATION of os_boot_volume_server."""

import re
import textwrap

import yaml
from ansible_collections.kubenodes.openstack.plugins.module_utils._servers.volume_spec import VOLUME_KEYS_BY_OPTION

MARKER = "    suboptions:  # generated from volume_spec.py by `make docs`\n"


def render_volume_suboptions(module_source):
    """Replace the block below `MARKER` in each volume option. A key that occurs again becomes a YAML alias."""
    anchors = {}
    for option, keys in VOLUME_KEYS_BY_OPTION.items():
        block = ""
        for key in keys:
            if key in anchors:
                block += f"{key.name}: *{anchors[key]}\n"
                continue
            anchors[key] = f"{option}_{key.name}"
            entry = {"description": key.description, **key.argument_spec}
            text = yaml.safe_dump(entry, sort_keys=False, default_flow_style=False, width=100)
            block += f"{key.name}: &{anchors[key]}\n{textwrap.indent(text, '  ')}"
        pattern = rf"(?m)^  {option}: .*\n(?:    .*\n)*?{re.escape(MARKER)}((?:      .*\n)*)"
        start, end = re.search(pattern, module_source).span(1)
        module_source = module_source[:start] + textwrap.indent(block, " " * 6) + module_source[end:]
    return module_source
