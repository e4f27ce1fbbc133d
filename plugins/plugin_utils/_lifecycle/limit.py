"""Ansible's --limit, as a set of slots. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ...module_utils._errors import format_names
from ...module_utils._machines import Machine


@dataclass(frozen=True)
class Limit:
    # Empty without --limit.
    text: str = ""
    # The slots, and the other hosts, that it selects in Ansible's inventory.
    slot_names: frozenset[str] = frozenset()
    # The patterns that match nothing there, such as a slot whose machine a roll has deleted.
    unmatched_patterns: tuple[str, ...] = ()
    # All slots that have a host there.
    known_slot_names: frozenset[str] = frozenset()

    def includes_slot(self, slot_name: str) -> bool:
        if f"!{slot_name}" in self.unmatched_patterns:
            return False
        return not self.text or slot_name in self.slot_names or slot_name in self.unmatched_patterns

    def check_patterns(self, cluster: str, slot_names: Collection[str], may_be_empty: bool = False) -> list[str]:
        """Return an error for each pattern that names nothing, or if the limit selects none of `slot_names`."""
        errors = [
            f"--limit: {pattern!r} matches no host, group or slot. The slots: {format_names(slot_names)}."
            for pattern in self.unmatched_patterns
            if pattern.removeprefix("!") not in slot_names
        ]
        if self.text and not errors and not may_be_empty and not any(map(self.includes_slot, slot_names)):
            errors.append(f"--limit {self.text} selects no machine of the cluster {cluster}.")
        return errors

    def check_machines(self, cluster: str, machines: Iterable[Machine]) -> list[str]:
        """Return the errors of `check_patterns`, and one for an unfinished roll outside the limit."""
        if not self.text:
            return []
        slots = [(machine.get_slot_name(cluster), machine) for machine in machines if machine.mark.slot]
        # Such a slot cannot be selected by group while it has no host, so a run with any limit finishes it.
        hostless_names = {name for name, machine in slots if machine.stage} - self.known_slot_names
        return self.check_patterns(cluster, {name for name, _ in slots}, bool(hostless_names)) + [
            f"A roll began to replace {name}, which --limit {self.text} leaves out. Include it, to finish that first."
            for name, machine in slots
            if machine.stage and name not in hostless_names and not self.includes_slot(name)
        ]
