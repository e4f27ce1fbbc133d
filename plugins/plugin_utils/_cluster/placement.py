"""Plans the keypair and the server groups that new servers need."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...module_utils._cloud import keypairs, server_groups
from ...module_utils._cloud.client import NOVA
from ...module_utils._cloud.references import find_matches, resolve_name, resolve_ref
from ...module_utils._cloud.server_groups import ServerGroup
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Change, Plan, create_call, list_attributes
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import Machine
from ...module_utils._marks import FORMAT, compute_digest, encode_mark_value
from .._variables.cluster import KeySpec
from .._variables.pools import Pool
from .._variables.server_groups import Placement

KEY_DIGEST_LENGTH = 10


def get_keypair_prefix(view: View) -> str:
    """Return a prefix that includes the project: keypairs belong to a user, who may reuse the cluster name."""
    owner_digest = compute_digest(f"{view.project_id} {view.cluster}", KEY_DIGEST_LENGTH)
    return f"kubenodes{FORMAT}_{re.sub(r'[^a-z0-9-]', '-', view.mark.cluster)}_{owner_digest}_"


def get_keypair_name(view: View, public_key: str) -> str:
    return get_keypair_prefix(view) + compute_digest(public_key, KEY_DIGEST_LENGTH)


def is_own_keypair(view: View, name: str) -> bool:
    return bool(re.fullmatch(f"{get_keypair_prefix(view)}[a-z2-7]{{{KEY_DIGEST_LENGTH}}}", name))


def list_own_keypairs(view: View) -> list[str]:
    return [name for name in view.keypairs if is_own_keypair(view, name)]


def plan_keypair(plan: Plan, view: View, key: KeySpec) -> str:
    """Return the name of the keypair for new servers, and plan its creation if it is missing."""
    if key.existing:
        return resolve_name(plan.validation_errors, "keypair", key.existing, view.keypairs)
    if key.error_message:
        plan.validation_errors.append(key.error_message)
        return ""
    name = get_keypair_name(view, key.public_key)
    if name in view.keypairs:
        return name
    plan.record_quota_peak(NOVA.title, "key_pairs", len(view.keypairs) + 1)
    return plan.add_step(
        Change(Operation.CREATE, Kind.KEYPAIR, name), create_call(keypairs.create_keypair, name, key.public_key)
    )


@dataclass
class ServerGroups:
    """Finds each placement's group, and plans it the first time that a new server needs it."""

    plan: Plan
    view: View
    groups: dict[Placement, ServerGroup | None]

    @classmethod
    def from_machines(cls, plan: Plan, view: View, machines: Iterable[tuple[Pool, Machine]]) -> ServerGroups:
        members: dict[Placement, set[str]] = defaultdict(set)
        for pool, machine in machines:
            if pool.placement:
                members[pool.placement].update(server.id for server in machine.servers)
        return cls(
            plan, view, {placement: _find_server_group(view, placement, ids) for placement, ids in members.items()}
        )

    def has_member(self, placement: Placement, server_id: str) -> bool:
        candidates = (
            find_matches(placement.existing, self.view.server_groups) if placement.existing else self.view.server_groups
        )
        return any(server_id in group.members and placement.policy in ("", group.policy) for group in candidates)

    def find_own_policy(self, server_id: str) -> str | None:
        """Return the policy of the cluster's own group that has this server."""
        groups = self.view.filter_owned(self.view.server_groups)
        return next((group.policy for group in groups if server_id in group.members), None)

    def ensure_group(self, placement: Placement) -> ServerGroup | None:
        if self.groups.get(placement) is None and placement.existing:
            self.groups[placement] = resolve_ref(
                self.plan.validation_errors, "server group", placement.existing, self.view.server_groups
            )
        elif self.groups.get(placement) is None:
            mark = replace(self.view.mark, group=encode_mark_value(placement.name))
            self.plan.add_quota_usage(NOVA.title, server_groups=1)
            change = Change(
                Operation.CREATE, Kind.SERVER_GROUP, placement.name, list_attributes(policy=placement.policy)
            )
            group_id = self.plan.add_step(
                change, create_call(server_groups.create_server_group, mark, placement.policy)
            )
            self.groups[placement] = ServerGroup(group_id, placement.name, mark, placement.policy, frozenset())
        return self.groups[placement]


def _find_server_group(view: View, placement: Placement, server_ids: set[str]) -> ServerGroup | None:
    """Return the cluster's group for `placement`, or else the unmanaged one with `server_ids`, as after adoption."""
    if placement.existing:
        return None
    candidates = [group for group in view.server_groups if group.policy == placement.policy]
    own_groups = [
        group
        for group in view.filter_owned(candidates)
        if group.mark and group.mark.group == encode_mark_value(placement.name)
    ]
    return next(
        iter(own_groups or [group for group in candidates if not group.mark and group.members & server_ids]), None
    )
