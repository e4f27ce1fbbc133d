"""Gives hooks the operator's group_vars and host_vars, without the operator's hosts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

FILE_SUFFIXES = ("", ".yml", ".yaml", ".json")


@dataclass(frozen=True)
class VariableSources:
    # The directories that can have group_vars and host_vars, in ascending precedence.
    directories: Sequence[Path]
    temp_directory: Path

    def link_sources(self, slot_by_host: Mapping[str, str]) -> list[Path]:
        """Return inventory sources without hosts, next to links to the variables. A host gets those of its slot."""
        sources = []
        for index, directory in enumerate(self.directories):
            slot_links = {
                f"host_vars/{host}{suffix}": directory / f"host_vars/{slot}{suffix}"
                for host, slot in slot_by_host.items()
                for suffix in (FILE_SUFFIXES if host != slot else ())
            }
            sources += self._create_source(f"slot-variables-{index}", slot_links)
            sources += self._create_source(
                f"variables-{index}", {name: directory / name for name in ("group_vars", "host_vars")}
            )
        return sources

    def _create_source(self, name: str, targets_by_link: Mapping[str, Path]) -> list[Path]:
        source = self.temp_directory / name / "hosts.json"
        links = {source.parent / link: target for link, target in targets_by_link.items() if target.exists()}
        for link, target in links.items():
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.is_symlink():
                link.symlink_to(target)
        if not links:
            return []
        source.write_text('{"all": {}}', encoding="utf-8")
        return [source]
