"""The tables of docs/variables.md, each between `<!-- NAME -->` and `<!-- end -->`."""

import json
import re

from ansible_collections.kubenodes.openstack.plugins.plugin_utils._tfvars.kubespray import DEFAULTS
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.declarations.pool_keys import (
    COMMON_MAP_ATTRIBUTES,
    MASTER_MAP_ATTRIBUTES,
    NODE_MAP_ATTRIBUTES,
    POOL_ATTRIBUTES,
)
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.registry import SECTIONS


def format_table(header, rows):
    return "\n".join(
        [f"| {' | '.join(header)} |", "|---" * len(header) + "|", *(f"| {' | '.join(row)} |" for row in rows)]
    )


def format_code(value):
    if value is None:
        return "unset"
    return f"`{value if value and isinstance(value, str) else json.dumps(value)}`"


def format_rule(protocol, port_range_min, port_range_max, remote_ip_prefix):
    ports = f" {port_range_min}-{port_range_max}" if port_range_min else ""
    return f"{protocol}{ports} from `{remote_ip_prefix}`"


def format_kubespray_default(name):
    if name == "openstack_cluster_name":
        return f"{format_code(DEFAULTS['cluster_name'])}, as `cluster_name`"
    if name == "external_net":
        return "required"
    if name not in DEFAULTS:
        return "n/a"
    if "_allowed_ports" in name and DEFAULTS[name]:
        return ", ".join(format_rule(**rule) for rule in DEFAULTS[name])
    return format_code(DEFAULTS[name])


def render_variable_tables():
    header = ("Variable", "Type", "kubespray's default", "Our default", "Meaning")
    sections = []
    for section in SECTIONS:
        rows = [
            (
                format_code(variable.name),
                f"{variable.type}, per machine" if variable.machine_roles else variable.type,
                format_kubespray_default(variable.name),
                format_code(variable.default),
                variable.description,
            )
            for variable in section.variables
        ]
        sections.append(f"### {section.title}\n\n{format_table(header, rows)}")
    return "\n\n".join(sections)


def render_pool_key_table():
    return format_table(
        ("Key", "Type", "Meaning"), [(format_code(key.name), key.type, key.description) for key in POOL_ATTRIBUTES]
    )


def render_map_attribute_table():
    keys_by_map = {
        "both": COMMON_MAP_ATTRIBUTES,
        "`k8s_masters`": MASTER_MAP_ATTRIBUTES,
        "`k8s_nodes`": NODE_MAP_ATTRIBUTES,
    }
    rows = [
        (format_code(key.name), label, key.type, key.description) for label, keys in keys_by_map.items() for key in keys
    ]
    return format_table(("Attribute", "In", "Type", "Meaning"), rows)


def replace_tables(page):
    renderers = {
        "variables": render_variable_tables,
        "pool_keys": render_pool_key_table,
        "map_attributes": render_map_attribute_table,
    }
    for marker, render in renderers.items():
        before, _, after = re.split(rf"(?s)(?<=<!-- {marker} -->)(.*?)(?=<!-- end -->)", page)
        page = f"{before}\n\n{render()}\n\n{after}"
    return page
