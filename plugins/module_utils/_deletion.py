"""The deletion policy: whether a resource may be deleted, decided from the cloud and the variables together. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field
from enum import Enum, auto

from ._cloud.balancers import Member
from ._cloud.floating_ips import FloatingIp
from ._cloud.ports import Port
from ._cloud.security_groups import OPEN_EGRESS, GroupRule
from ._cloud.servers import SOFT_DELETED_HINT, Server
from ._cloud.view import View
from ._cloud.volumes import Volume
from ._errors import format_names
from ._servers.record import Record

Deletable = Server | Volume | Port | FloatingIp | GroupRule | Member


class Verdict(Enum):
    DELETE = auto()
    # The resource is meant to outlive the operation.
    RETAIN = auto()
    # The operation cannot finish while the resource is in this state.
    BLOCKED = auto()


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str = ""

    @property
    def is_allowed(self) -> bool:
        return self.verdict is Verdict.DELETE


ALLOWED = Decision(Verdict.DELETE)
NOT_OWNED = Decision(Verdict.RETAIN, "it does not carry this cluster's mark")


@dataclass(frozen=True)
class DeletionPolicy:
    """What the command and its variables permit."""

    force: bool = False
    delete_kept: bool = False
    # True for provision and state=present, which delete nothing that was ever in use.
    converging: bool = False
    # By machine name, the purposes of the volumes for which the variables set delete_on_termination=false.
    kept_purposes: Mapping[str, Collection[str]] = field(default_factory=dict)


CONVERGING = DeletionPolicy(converging=True)


def decide_deletion(
    resource: Deletable, view: View, policy: DeletionPolicy, released_ids: Set[str] = frozenset()
) -> Decision:
    """Return whether `policy` allows deleting `resource`, and the reason if it does not.

    `released_ids` are the servers and ports that are no longer attached to `resource` when its DELETE is sent.
    """
    match resource:
        case GroupRule():
            return _decide_rule_deletion(resource)
        case Member():
            return ALLOWED if is_own_member(resource, view) else NOT_OWNED
        case _ if not view.mark.is_same_cluster(resource.mark):
            return NOT_OWNED
        case Server():
            return _decide_server_deletion(resource, policy)
        case Volume():
            return _decide_volume_deletion(resource, view, policy, released_ids)
        case Port():
            return _decide_port_deletion(resource, view, released_ids)
        case FloatingIp():
            return _decide_floating_ip_deletion(resource, policy, released_ids)


def is_unused(volume: Volume, view: View) -> bool:
    """Whether `volume` is known to have never been attached to a server that launched."""
    servers = view.servers_by_volume.get(volume.id, ())
    return volume.is_marked_unused and all(
        not server.launched and view.mark.is_same_cluster(server.mark) for server in servers
    )


def is_kept(volume: Volume, view: View, policy: DeletionPolicy) -> bool:
    """Whether `volume` is kept according to its metadata, Nova's delete_on_termination flag or `policy`."""
    if volume.kept or any(not server.attached[volume.id] for server in view.servers_by_volume.get(volume.id, ())):
        return True
    machine_name = volume.mark.machine if volume.mark else ""
    return volume.purpose in policy.kept_purposes.get(machine_name, ()) and not is_unused(volume, view)


def is_own_member(member: Member, view: View) -> bool:
    """Whether `member` is tagged, or has the name and address of an adopted server: Terraform sets no tag."""
    return member.has_member_tag or any(
        server.name == member.name and member.address in server.addresses and Record.from_server(server).is_adopted
        for server in view.filter_owned(view.servers)
    )


def _decide_server_deletion(server: Server, policy: DeletionPolicy) -> Decision:
    if policy.converging and not (server.failed_to_launch or server.is_deleting):
        return Decision(Verdict.RETAIN, "it has launched")
    if server.locked:
        return Decision(Verdict.BLOCKED, f"it is locked. Unlock it with: openstack server unlock {server.id}")
    if server.status == "SOFT_DELETED" and not policy.force:
        return Decision(Verdict.BLOCKED, f"it {SOFT_DELETED_HINT}")
    return ALLOWED


def _decide_volume_deletion(volume: Volume, view: View, policy: DeletionPolicy, released_ids: Set[str]) -> Decision:
    servers = view.servers_by_volume.get(volume.id, ())
    if volume.status == "deleting":
        return ALLOWED
    if is_kept(volume, view, policy) and not policy.delete_kept:
        return Decision(Verdict.RETAIN, "delete_on_termination is false")
    # A volume with data is attached with delete_on_termination=false, so one that Nova deletes with its server is new.
    is_deleted_by_nova = any(server.id in released_ids for server in servers)
    if policy.converging and not (is_unused(volume, view) or is_deleted_by_nova):
        return Decision(Verdict.RETAIN, "it may hold data")
    holder_ids = {server.id for server in servers}.union(volume.server_ids) & view.servers_by_id.keys()
    if other_ids := [server_id for server_id in holder_ids if server_id not in released_ids]:
        return Decision(Verdict.BLOCKED, f"it is attached to server {format_names(other_ids)}. Detach it first.")
    if snapshots := [snapshot.name or snapshot.id for snapshot in view.snapshots if snapshot.volume_id == volume.id]:
        return Decision(Verdict.BLOCKED, f"it has snapshots: {format_names(snapshots)}. Delete them first.")
    return ALLOWED


def _decide_port_deletion(port: Port, view: View, released_ids: Set[str]) -> Decision:
    if port.server_id and port.server_id not in released_ids and port.server_id in view.servers_by_id:
        return Decision(Verdict.BLOCKED, f"it is attached to server {port.server_id}. Detach it first.")
    if port.trunk and not view.mark.is_same_cluster(port.trunk.mark):
        return Decision(Verdict.BLOCKED, f"this cluster does not own its trunk {port.trunk.id}. Delete that first.")
    return ALLOWED


def _decide_floating_ip_deletion(address: FloatingIp, policy: DeletionPolicy, released_ids: Set[str]) -> Decision:
    if policy.converging:
        return Decision(Verdict.RETAIN, "a released address cannot be allocated again")
    if address.port_id and address.port_id not in released_ids:
        return Decision(Verdict.BLOCKED, f"it is bound to port {address.port_id}. Unbind it first.")
    return ALLOWED


def _decide_rule_deletion(resource: GroupRule) -> Decision:
    """Default and adopted rules cannot be marked, so adopted rules are recorded as claims in the group's mark."""
    group = resource.group
    is_claimed = group.mark is not None and group.mark.has_claim("r", resource.id)
    is_own = resource.id in group.marked_rule_ids or group.rules[resource.id] in OPEN_EGRESS or is_claimed
    return ALLOWED if is_own else NOT_OWNED
