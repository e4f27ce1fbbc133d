"""Render the imported variables as commented YAML for manual editing."""

from __future__ import annotations

import re
import textwrap
from typing import Any

import yaml

from .convert import Conversion
from .kubespray import SECTIONS

COMMENT_WIDTH = 118
HEADER = "Imported from kubespray's Terraform variables. docs/variables.md of kubenodes.openstack explains each one."
# The variables to write at the position of a Terraform variable, by its name.
OUTPUT_NAMES = {
    "cluster_name": ("openstack_cluster_name",),
    "image_master_uuid": ("image_master_uuid", "image_newest"),
    "az_list": ("az_list", "az_nova_optional"),
    "dns_nameservers": ("dns_nameservers", "openstack_network_mtu", "openstack_subnet_host_routes"),
}
COMMENTS = {
    "az_nova_optional": "on a cloud without the zone nova, the scheduler chooses",
    "openstack_cluster_name": "cluster_name in Terraform",
    "image_newest": "as in Terraform, the newest image with the name is used",
}
SECTION_COMMENTS = {"Firewall": "0.0.0.0/0 and ::/0 match every address. Restrict the rules that use them."}
JINJA = re.compile(r"\{[{%#]|^#jinja2:")


class Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        tag = "!unsafe" if JINJA.search(text) else "tag:yaml.org,2002:str"
        is_plain_scalar = re.fullmatch(r"[A-Za-z/][A-Za-z0-9_./-]+", text) and not self.has_implicit_type(text)
        return self.represent_scalar(tag, text, None if is_plain_scalar else '"')

    def has_implicit_type(self, text: str) -> bool:
        """Return whether YAML would parse unquoted `text` as a type other than string."""
        return any(pattern.match(text) for _, pattern in self.yaml_implicit_resolvers.get(text[0], ()))

    def represent_items(self, items: list[Any]) -> yaml.SequenceNode:
        use_flow_style = len(items) < 5 and all(isinstance(item, str) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, use_flow_style)


Dumper.add_representer(str, Dumper.represent_text)
Dumper.add_representer(list, Dumper.represent_items)


def render_variables(conversion: Conversion) -> str:
    lines = ["---", f"# {HEADER}"]
    if conversion.notes:
        lines += ["#", "# To review:", *map(_format_note, conversion.notes)]
    for title, section in SECTIONS.items():
        names = [
            name
            for terraform_name in section
            for name in OUTPUT_NAMES.get(terraform_name, (terraform_name,))
            if name in conversion.variables
        ]
        if names:
            lines += ["", f"# {title}. {SECTION_COMMENTS[title]}" if title in SECTION_COMMENTS else f"# {title}"]
            lines += [_format_variable(name, conversion) for name in names]
    return "\n".join(lines) + "\n"


def _format_note(note: str) -> str:
    # `note` may quote the tfvars file, and a line break would end the YAML comment.
    printable = "".join(char if char.isprintable() else " " for char in note)
    return textwrap.fill(
        printable, COMMENT_WIDTH, initial_indent="# - ", subsequent_indent="#   ", break_on_hyphens=False
    )


def _format_variable(name: str, conversion: Conversion) -> str:
    value = conversion.variables[name]
    text = yaml.dump({name: value}, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=2**30)
    comments = [COMMENTS.get(name, "")]
    if name in conversion.defaulted:
        comments.append("kubespray's default")
    if name.endswith("_root_volume_size_in_gb") and value == 0:
        comments.append("0 is the flavor's own disk")
    first_line, *other_lines = text.rstrip("\n").split("\n")
    comment = "; ".join(filter(None, comments))
    return "\n".join([f"{first_line}  # {comment}" if comment else first_line, *other_lines])
