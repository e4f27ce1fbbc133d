"""Parse input values leniently, and track the variable that each value came from."""

from __future__ import annotations

import difflib
import ipaddress
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ._errors import NonFatalError, format_names

T = TypeVar("T")
D = TypeVar("D")
TRUE_STRINGS, FALSE_STRINGS = {"true", "yes", "on", "1"}, {"false", "no", "off", "0"}
MAX_MACHINE_COUNT = 5000
SECONDS_PER_DAY = 24 * 3600
MAX_VOLUME_SIZE_GIB = 1024 * 1024


@dataclass(frozen=True)
class Ref:
    """The name or ID of a cloud resource (`value`), and the variable that holds it (`origin`)."""

    value: str
    origin: str

    def __str__(self) -> str:
        return f"{self.origin}: {self.value!r}"


@dataclass(frozen=True)
class Fields:
    """A mapping of input values. An invalid value is reported in `validation_errors` and treated as unset."""

    entries: Mapping[str, tuple[Any, str]]
    validation_errors: list[str]
    path: str = ""
    # The origin of each key whose value is null or blank. It counts as unset, but must still be a known key.
    blank_keys: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_mapping(cls, values: Mapping[Any, Any], validation_errors: list[str], path: str = "") -> Fields:
        prefix = f"{path}." if path else ""
        entries = {str(key): (value, f"{prefix}{key}") for key, value in values.items() if not is_blank(value)}
        if path:
            validation_errors += [f"{path}: {error}" for error in list_missing_space_errors(values)]
        blank_keys = {key: f"{prefix}{key}" for key in map(str, values) if key not in entries and ":" not in key}
        return cls(entries, validation_errors, path, blank_keys)

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def merge_defaults(self, defaults: Fields) -> Fields:
        blank_keys = {**defaults.blank_keys, **self.blank_keys}
        return replace(self, entries={**defaults.entries, **self.entries}, blank_keys=blank_keys)

    def rename_keys(self, **sources: str) -> Fields:
        entries = {key: self.entries[source_key] for key, source_key in sources.items() if source_key in self}
        return replace(self, entries=entries, blank_keys={})

    def omit_keys(self, *keys: str) -> Fields:
        entries = {key: entry for key, entry in self.entries.items() if key not in keys}
        blank_keys = {key: origin for key, origin in self.blank_keys.items() if key not in keys}
        return replace(self, entries=entries, blank_keys=blank_keys)

    def get_origin(self, key: str) -> str:
        return self.entries[key][1] if key in self else self.blank_keys.get(key, f"{self.path}.{key}".lstrip("."))

    def get_raw_value(self, key: str) -> Any:
        return self.entries[key][0] if key in self else None

    def add_error(self, key: str, text: str) -> None:
        self.validation_errors.append(type(text)(f"{self.get_origin(key)}: {text}"))

    def reject_unknown_keys(self, keys: Collection[str]) -> Fields:
        for key in {**self.entries, **self.blank_keys}:
            if key not in keys:
                close_matches = difflib.get_close_matches(key, keys, 1)
                hint = (
                    f"Did you mean {close_matches[0]}?" if close_matches else f"Valid keys: {', '.join(sorted(keys))}."
                )
                self.add_error(key, NonFatalError(f"unknown key. {hint}"))
        return self

    def read_value(self, key: str, convert: Callable[[Any], T], default: D) -> T | D:
        if key not in self:
            return default
        try:
            return convert(self.get_raw_value(key))
        except ValueError as error:
            self.add_error(key, str(error))
            return default

    def get_text(self, key: str, default: str = "") -> str:
        return self.read_value(key, parse_text, default)

    def get_ref(self, key: str) -> Ref | None:
        value = self.get_text(key)
        return Ref(value, self.get_origin(key)) if value else None

    def get_bool(self, key: str, default: bool = False) -> bool:
        return self.read_value(key, parse_bool, default)

    def has_bool(self, key: str) -> bool:
        return str(self.get_raw_value(key)).strip().lower() in TRUE_STRINGS | FALSE_STRINGS

    def get_optional_bool(self, key: str) -> bool | None:
        return self.read_value(key, parse_bool, None)

    def get_int(self, key: str, default: int, minimum: int = 0, maximum: int = MAX_MACHINE_COUNT) -> int:
        return self.read_value(key, lambda value: parse_int(value, minimum, maximum), default)

    def get_choice(self, key: str, choices: Collection[str], default: str = "") -> str:
        def parse_choice(value: Any) -> str:
            if (word := parse_text(value).lower()) not in choices:
                raise ValueError(f"{format_input_value(value)} is not one of {format_names(choices)}.")
            return word

        return self.read_value(key, parse_choice, default)

    def get_list(self, key: str, convert: Callable[[Any], T], default: Iterable[T] = ()) -> tuple[T, ...]:
        return self.read_value(key, lambda value: tuple(convert(item) for item in parse_list(value)), tuple(default))

    def get_texts(self, key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.get_list(key, parse_text)))

    def get_refs(self, key: str) -> tuple[Ref, ...]:
        return tuple(Ref(value, self.get_origin(key)) for value in self.get_texts(key))

    def get_text_mapping(self, key: str) -> dict[str, str]:
        return self.read_value(key, parse_text_mapping, {})

    def get_section(self, key: str) -> Fields:
        return Fields.from_mapping(
            self.read_value(key, parse_mapping, {}), self.validation_errors, self.get_origin(key)
        )

    def get_named_sections(self, key: str) -> dict[str, Fields]:
        section = self.get_section(key)
        return {name: section.get_section(name) for name in section.entries}

    def get_sections(self, key: str, shorthand: str = "") -> list[Fields]:
        """Return the list of mappings at `key`. With `shorthand`, a scalar item is read as `{shorthand: item}`."""

        def parse_section(item: Any) -> Mapping[Any, Any]:
            return {shorthand: item} if shorthand and not isinstance(item, Mapping) else parse_mapping(item)

        items = self.get_list(key, parse_section)
        return [
            Fields.from_mapping(item, self.validation_errors, f"{self.get_origin(key)}[{index}]")
            for index, item in enumerate(items)
        ]


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def list_missing_space_errors(values: Mapping[Any, Any]) -> list[str]:
    """YAML reads `{size:1}` as the key "size:1" with a null value. The value is omitted, as it may be a secret."""
    names = [str(key).partition(":")[0] for key, value in values.items() if value is None and ":" in str(key)]
    return [f"the space after '{name}:' is missing, so YAML reads no value. Write '{name}: VALUE'." for name in names]


def format_input_value(value: Any) -> str:
    """Format `value` for an error message. For a container, return only its type, because it may hold secrets."""
    if isinstance(value, Mapping | list | tuple):
        return "a mapping" if isinstance(value, Mapping) else "a list"
    return repr(value if len(str(value)) <= 80 else str(value)[:77] + "...")


def parse_text(value: Any) -> str:
    if isinstance(value, bool | float):
        raise ValueError(f"{format_input_value(value)} is not a string. Put it in quotes to make it a string.")
    if not isinstance(value, str | int):
        raise ValueError(f"{format_input_value(value)} is not a string.")
    return str(value).strip()


def parse_bool(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in TRUE_STRINGS | FALSE_STRINGS:
        raise ValueError(f"{format_input_value(value)} is not a boolean. Use true or false.")
    return word in TRUE_STRINGS


def parse_int(value: Any, minimum: int, maximum: int) -> int:
    # The dot in "1.000" may be a thousands separator, so only ".0" and ".00" are accepted as a fraction.
    match = re.fullmatch(r"\+?([0-9]{1,18})(\.00?)?", str(value).strip())
    if not match or not minimum <= int(match[1]) <= maximum:
        raise ValueError(f"{format_input_value(value)} is not an integer from {minimum} to {maximum}.")
    return int(match[1])


def parse_gibibytes(value: Any) -> int:
    number = re.sub(r"(?i)(?<=\d)\s*g(i?b|i)?$", "", str(value).strip())
    try:
        return parse_int(number, 0, MAX_VOLUME_SIZE_GIB)
    except ValueError:
        raise ValueError(
            f"{format_input_value(value)} is not a size. Use an integer in GiB, at most {MAX_VOLUME_SIZE_GIB}."
        ) from None


def parse_list(value: Any) -> list[Any]:
    if isinstance(value, str) and re.match(r"\s*\[?\s*\{", value):
        value = parse_json(value, "a list")
    if isinstance(value, str):
        value = [word.strip().strip("\"'") for word in re.split(r"[,\n]", value.strip().strip("[]"))]
    return [item for item in (value if isinstance(value, list | tuple) else [value]) if not is_blank(item)]


def parse_mapping(value: Any) -> Mapping[Any, Any]:
    mapping = parse_json(value, "a mapping") if isinstance(value, str) else value
    if mapping == []:
        return {}
    if not isinstance(mapping, Mapping):
        raise ValueError(f"{format_input_value(mapping)} is not a mapping of keys to values.")
    return mapping


def parse_json(text: str, expected: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise ValueError(f"expected {expected}, got a string. Write it as YAML, or as valid JSON.") from None


def parse_text_mapping(value: Any) -> dict[str, str]:
    def parse_value(item: Any) -> str:
        if item is None:
            return ""
        return str(item).lower() if isinstance(item, bool) else parse_text(item)

    mapping = parse_mapping(value)
    if errors := list_missing_space_errors(mapping):
        raise ValueError(errors[0])
    return {parse_text(key): parse_value(item) for key, item in mapping.items()}


def parse_address(value: Any) -> str:
    try:
        return str(ipaddress.ip_address(parse_text(value)))
    except ValueError:
        raise ValueError(f"{format_input_value(value)} is not an IP address.") from None


def parse_cidr(value: Any) -> str:
    """Host bits are refused: in 203.0.113.7/2 the prefix length is more likely a typing error than the address."""
    try:
        interface = ipaddress.ip_interface(parse_text(value))
    except ValueError:
        raise ValueError(f"{format_input_value(value)} is not a CIDR such as 203.0.113.0/24.") from None
    if interface.ip != interface.network.network_address:
        raise ValueError(
            f"{format_input_value(value)} has host bits set. Write {interface.ip}/{interface.max_prefixlen} for that"
            f" address, or {interface.network} for the whole network."
        )
    return str(interface.network)


def has_astral_character(text: str) -> bool:
    """Whether `text` has a character such as an emoji, which the 3-byte UTF-8 of OpenStack's databases cannot store."""
    return any(ord(character) > 0xFFFF for character in text)
