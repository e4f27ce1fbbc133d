"""The roles' argument specs."""

import re

import yaml
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.registry import SECTIONS
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.schema import ValueType

HEADER = """\
---
# Generated from plugins/plugin_utils/_variables/declarations/ by `make docs`.
# An option is raw if Ansible's type would reject valid input, such as a blank value. The role checks every value
# itself, and reports all errors in one message.
# Variables that may hold secrets are in the description instead, as validation prints a template that fails.
"""
ROLES = ("cluster", "master", "node", "network")
# Ansible validates before the parser runs. Its int, bool and dict reject blank text, which means unset. Its list
# rejects a single mapping, which is a valid list of rules or volumes, and in ansible-core 2.18 a `!vault` value.
ANSIBLE_TYPES = {ValueType.TEXT: "str", ValueType.POLICY: "str"}


class Dumper(yaml.SafeDumper):
    def increase_indent(self, flow=False, indentless=False):
        super().increase_indent(flow, False)


def format_description(variable):
    return f"{variable.type.capitalize()}. " + re.sub(r"`([^`]+)`", r"C(\1)", variable.description)


def build_option(variable):
    spec = {"description": format_description(variable), "type": ANSIBLE_TYPES.get(variable.type, "raw")}
    if variable.default is None:
        return spec
    if spec["type"] == "raw":
        return spec | {"default": variable.default}
    # ansible-core 2.18 rejects null, which means unset, for a str option that has a `default`.
    return spec | {"description": f"{spec['description']} The default is C({variable.default})."}


def render_argument_specs(role, role_metadata):
    summary = yaml.safe_load(role_metadata)["galaxy_info"]["description"]
    variables = [variable for section in SECTIONS if role in section.roles for variable in section.variables]
    main = {
        "short_description": summary.rstrip("."),
        "description": [
            f"{summary} docs/variables.md explains the types, and what is accepted for each.",
            "It also reads the following. Set them in the inventory or under C(vars), not as role parameters.",
            *(
                f"C({variable.name}) - {format_description(variable)}"
                for variable in variables
                if variable.is_sensitive
            ),
        ],
        "options": {variable.name: build_option(variable) for variable in variables if not variable.is_sensitive},
    }
    return HEADER + yaml.dump({"argument_specs": {"main": main}}, Dumper=Dumper, sort_keys=False, width=110)
