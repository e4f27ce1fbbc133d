"""Reads group_vars and host_vars, also of groups and hosts that the inventory does not have."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.vars.plugins import get_vars_from_path

from .._variables.layers import Layer

GROUP_VARS, HOST_VARS = "group_vars", "host_vars"
FILE_SUFFIXES = ("", *constants.YAML_FILENAME_EXTENSIONS)


def create_group(name: str) -> Any:
    """Ansible would warn about a hyphen in `name`, or replace it."""
    group = Group("placeholder")
    group.name = name
    return group


def list_source_directories(sources: Iterable[str]) -> list[Path]:
    """Return the directories in which Ansible looks for the variables of the inventory `sources`."""
    paths = [Path(str(source)).absolute() for source in sources]
    return list(dict.fromkeys(path if path.is_dir() else path.parent for path in paths if path.exists()))


@dataclass(frozen=True)
class VarsFiles:
    loader: Any
    # In ascending precedence.
    directories: Sequence[Path]

    @cached_property
    def _indexes_by_owner(self) -> dict[str, dict[str, list[int]]]:
        """For each of group_vars and host_vars, the indexes of the `directories` that have each owner."""
        indexes: dict[str, dict[str, list[int]]] = {GROUP_VARS: {}, HOST_VARS: {}}
        for kind, indexes_by_owner in indexes.items():
            for index, directory in enumerate(self.directories):
                paths = (directory / kind).glob("[!.]*")
                for owner in {path.stem if path.suffix in FILE_SUFFIXES else path.name for path in paths}:
                    indexes_by_owner.setdefault(owner, []).append(index)
        return indexes

    def list_owners(self, kind: str) -> list[str]:
        return sorted(self._indexes_by_owner[kind])

    def read_layers(self, kind: str, owner: str) -> list[Layer]:
        return [self._read_layer(kind, owner, index) for index in self._indexes_by_owner[kind].get(owner, ())]

    def _read_layer(self, kind: str, owner: str, index: int) -> Layer:
        directory, is_host = self.directories[index], kind == HOST_VARS
        files = self.loader.find_vars_files(str(directory.resolve() / kind), owner)
        source = _format_path(files[0] if len(files) == 1 else directory / kind / owner)
        entity, values = Host(owner) if is_host else create_group(owner), dict[str, Any]()
        try:
            # A vars plugin runs in one of these stages, depending on its configuration.
            for stage in ("inventory", "task"):
                values |= get_vars_from_path(self.loader, str(directory), [entity], stage)
            file_by_name = {
                name: _format_path(file)
                for file in (files if len(files) > 1 else ())
                for name in self.loader.load_from_file(file, unsafe=True) or ()
            }
        except AnsibleError:
            # Ansible's message may quote the file, and so a secret.
            error = f"{source}: cannot be loaded. It is not a YAML mapping, or its vault password is missing."
            return Layer(owner, is_host, index + 1, source, {}, load_error=error)
        return Layer(owner, is_host, index + 1, source, values, file_by_name)


def _format_path(path: str | Path) -> str:
    return str(path).removeprefix(os.getcwd() + os.sep)  # noqa: PTH109
