"""Parse the values of a tfvars file.

This module walks the syntax tree, because `hcl2.loads` drops duplicate keys and returns expressions as strings.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from ...module_utils._errors import KubenodesError

LITERALS = {"true": True, "false": False, "null": None}
TEMPLATE = re.compile(r"(?<!\$)\$\{|(?<!%)%\{")
ESCAPE = re.compile(r'\\(?:[nrt"\\]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})')
MISSING_LIBRARY_MESSAGE = (
    "import_tfvars needs python-hcl2 in the Python that runs Ansible: pip install 'python-hcl2>=8.4,<9'"
)
EXPRESSION_REASON = "is an expression, which cannot be evaluated here. Write its result (text goes in double quotes)."


@dataclass(frozen=True)
class UnparsedValue:
    """A value that cannot be parsed. It is an error only if the cluster depends on it."""

    line: int
    reason: str = EXPRESSION_REASON


@dataclass
class Tfvars:
    values: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_tfvars(text: str) -> Tfvars:
    try:
        import hcl2
        from lark import UnexpectedInput
    except ImportError:
        raise KubenodesError(MISSING_LIBRARY_MESSAGE) from None
    if not hasattr(hcl2, "SerializationOptions"):
        raise KubenodesError(MISSING_LIBRARY_MESSAGE)
    tfvars = Tfvars()
    try:
        (body,) = _list_children(hcl2.parses_to_tree(text))
        tfvars.values = _parse_mapping(_list_children(body), "", tfvars.notes)
    except UnexpectedInput as error:
        raise KubenodesError(_format_syntax_error(text, error.line, error.column)) from None
    except RecursionError:
        raise KubenodesError("tfvars_file: brackets are nested too deeply to parse.") from None
    return tfvars


def _format_syntax_error(text: str, line: int, column: int) -> str:
    """Name the location and the variable without quoting the line, which may contain a password."""
    lines = text.rstrip().split("\n")
    location = f"line {line}, column {column}" if 0 < line <= len(lines) else "end of file"
    names = re.findall(r"(?m)^([\w-]+)[ \t]*=", "\n".join(lines[:line] if line > 0 else lines))
    context = f", in or after {names[-1]}" if names else ""
    hint = "Look for a missing quote, comma or bracket, a curly quote or a no-break space."
    return f"tfvars_file: not valid HCL at {location}{context}. {hint}"


def _list_children(node: Any) -> list[Any]:
    """Return the children of `node`, without punctuation and comments."""
    return [child for child in node.children if getattr(child, "data", "new_line_or_comment") != "new_line_or_comment"]


def _parse_mapping(elements: Iterable[Any], prefix: str, notes: list[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    line_by_key: dict[str, int] = {}
    for element in elements:
        key_node, *_, value_node = _list_children(element)
        key, line = _parse_key(key_node), element.meta.line
        if key is None:
            values[f"(line {line})"] = UnparsedValue(line)
            continue
        if key in values:
            notes.append(
                f"{prefix}{key}: set on line {line_by_key[key]} and again on line {line}. The later one is used."
            )
        line_by_key[key] = line
        if element.data == "block":
            values[key] = UnparsedValue(line, "is a block. Put '=' after its name.")
        else:
            values[key] = _parse_value(value_node, prefix + key, notes)
    return values


def _parse_key(node: Any) -> str | None:
    while node.data in ("object_elem_key", "expr_term"):
        (node,) = _list_children(node)
    if node.data in ("identifier", "keyword", "literal_value"):
        return str(node.children[0])
    key = _parse_value(node, "", [])
    return str(key) if isinstance(key, str | int) else None


def _parse_value(node: Any, path: str, notes: list[str]) -> Any:
    match node.data:
        case "expr_term":
            return _parse_value(_list_children(node)[0], path, notes)
        case "object":
            return _parse_mapping(_list_children(node), f"{path}.", notes)
        case "tuple":
            return [_parse_value(item, f"{path}[{index}]", notes) for index, item in enumerate(_list_children(node))]
        case "literal_value":
            return LITERALS[node.children[0]]
        case "int_lit" | "float_lit":
            return _parse_number(node.children[0])
        case "unary_op" if (
            node.children[0] == "-" and type(number := _parse_value(node.children[1], path, notes)) is int
        ):
            return -number
        case "string" if not any(map(_list_children, _list_children(node))):
            return _parse_quoted_string("".join(part.children[0] for part in _list_children(node)), node.meta.line)
        case "heredoc_template" | "heredoc_template_trim" if not TEMPLATE.search(node.children[0]):
            return _decode_string(node.children[0])
    return UnparsedValue(node.meta.line)


def _parse_number(digits: str) -> int | str:
    """Return an integer, or else a string: no variable takes a float, and Terraform reads `image = 22.04` as a name."""
    if not re.fullmatch(r"[\d.]{1,20}([eE][+-]?\d)?", digits):
        return str(digits)
    number = Decimal(digits)
    return int(number) if number == int(number) else f"{number.normalize():f}"


def _parse_quoted_string(source: str, line: int) -> str | UnparsedValue:
    if "\n" in source:
        return UnparsedValue(line, "has no closing quote on its line.")
    if "\\" in ESCAPE.sub("", source):
        return UnparsedValue(line, "has a backslash that starts no valid escape sequence. Double the backslash.")
    return _decode_string(f'"{source}"') if re.search(r"\\|[$%]\{", source) else source


def _decode_string(source: str) -> str:
    import hcl2

    options = hcl2.SerializationOptions(strip_string_quotes=True, with_comments=False, preserve_heredocs=False)
    return str(hcl2.loads(f"text = {source}", serialization_options=options)["text"])
