"""Copies the address pairs, security groups and tags that others added from an old machine's ports to the new one's."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._cloud import ports
from ...module_utils._cloud.client import Cloud
from ...module_utils._cloud.ports import AddressPair, Port, PortSettings
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Change, Plan, create_call, list_attributes
from ...module_utils._install_tags import INHERITANCE_TAG, PENDING_TAG
from ...module_utils._kinds import Kind, Operation
from ...module_utils._marks import Mark
from ...module_utils._ports.request import DEFAULT_GROUP
from ...module_utils._ports.writes import update_current_port
from ...module_utils._tags import CLUSTER_KEYS, MAX_TAG_COUNT, TagChange, get_tag_key


@dataclass(frozen=True)
class PortEntries:
    security_group_ids: tuple[str, ...]
    pairs: tuple[AddressPair, ...]
    tags: tuple[str, ...]

    def build_settings(self, port: Port) -> PortSettings:
        groups = tuple(sorted({*port.security_group_ids, *self.security_group_ids}))
        pairs = tuple(dict.fromkeys((*port.pairs, *self.pairs)))
        return PortSettings(
            security_group_ids=groups if self.security_group_ids else None, pairs=pairs if self.pairs else None
        )


def plan_foreign_entries(plan: Plan, view: View, old: Port, new: Port) -> list[str]:
    """Return the step, if `new` lacks anything. Its ID may be pending."""
    entries = _list_missing_entries(view, old, old.mark or view.mark, new)
    if len(new.tags) + len(entries.tags) > MAX_TAG_COUNT:
        plan.validation_errors.append(
            f"Port {new.name} cannot take the tags of {old.name}: Neutron allows {MAX_TAG_COUNT}."
        )
    attributes = list_attributes(
        security_group_ids=list(entries.security_group_ids),
        pairs=[str(pair) for pair in entries.pairs],
        tags=list(entries.tags),
    )
    if not attributes:
        return []
    machine_name = new.mark.machine if new.mark else ""
    change = Change(Operation.UPDATE, Kind.PORT, new.name, attributes, "as on the old port", machine_name)
    return [plan.add_step(change, create_call(add_port_entries, new.id, entries))]


def _list_missing_entries(view: View, old: Port, mark: Mark, new: Port) -> PortEntries:
    default_ids = {group.id for group in view.security_groups if group.name == DEFAULT_GROUP}
    own_group_ids = default_ids if mark.has_claim("g", DEFAULT_GROUP) else set()
    group_ids = set(old.security_group_ids) - own_group_ids - set(new.security_group_ids)
    pairs = [pair for pair in old.pairs if pair not in new.pairs and not mark.has_claim("p", str(pair))]
    own_keys = {*CLUSTER_KEYS, *(get_tag_key(tag) for tag in new.tags if new.mark and new.mark.has_claim("t", tag))}
    tags = [
        tag
        for tag in sorted(old.tags - new.tags - {PENDING_TAG})
        if not (mark.has_claim("t", tag) or INHERITANCE_TAG.fullmatch(tag) or get_tag_key(tag) in own_keys - {None})
    ]
    if new.port_security is False:
        return PortEntries((), (), tuple(tags))
    return PortEntries(
        tuple(sorted(each for each in group_ids if not mark.has_claim("g", each))), tuple(pairs), tuple(tags)
    )


def add_port_entries(cloud: Cloud, port_id: str, entries: PortEntries) -> None:
    update_current_port(cloud, ports.get_port(cloud, port_id), entries.build_settings)
    ports.change_tags(cloud, port_id, TagChange(entries.tags, ()))
