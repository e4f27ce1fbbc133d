"""Finds what needs attention in a cluster, and the command that deals with each. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ...module_utils._engine.plan import Plan
from ...module_utils._engine.preview import format_change
from ...module_utils._errors import format_names
from ...module_utils._inventory import MASTER, NODE, Host
from ...module_utils._kinds import Kind, Operation
from .._kubernetes.nodes import NodeStates

PREVIEW_COMMAND = "provision --check --diff"
# By server status, the action of `openstack server` that makes it ACTIVE.
SERVER_ACTIONS = {
    "SHUTOFF": "start",
    "PAUSED": "unpause",
    "SUSPENDED": "resume",
    "SHELVED": "unshelve",
    "SHELVED_OFFLOADED": "unshelve",
    "RESCUE": "unrescue",
    "VERIFY_RESIZE": "resize confirm",
    "SOFT_DELETED": "restore",
}


@dataclass(frozen=True)
class Attention:
    # Empty for the cluster as a whole.
    machine: str
    problem: str
    # A playbook of the collection with its arguments, or a command of another program.
    command: str

    def to_json(self) -> dict[str, str]:
        return {"machine": self.machine, "problem": self.problem, "command": self.command}


def list_plan_attention(cluster: str, plan: Plan, hosts: Mapping[str, Host], build_command: str) -> list[Attention]:
    """`plan` is that of provision. `build_command` is the playbook that adds a machine."""
    items = [Attention("", error, PREVIEW_COMMAND) for error in (*plan.validation_errors, *plan.deferred_errors)]
    missing_names = {c.machine for c in plan.changes if (c.action, c.kind) == (Operation.CREATE, Kind.SERVER)}
    items += [Attention(name, "has no running server", build_command) for name in sorted(missing_names)]
    items += [
        Attention(change.machine if change.machine in hosts else "", format_change(change), "provision")
        for change in plan.changes
        if change.machine not in missing_names
    ]
    for finding in plan.findings:
        host = hosts.get(finding.machine)
        if finding.action == Operation.DRIFT:
            problem = f"has drifted in {format_names(each.field for each in finding.differences)}"
            items.append(Attention(finding.machine, problem, _build_roll_command(host)))
        elif finding.action == Operation.SURPLUS:
            items.append(Attention(finding.machine, "is surplus", f"scale_down -e openstack_confirm={cluster}"))
        elif finding.kind == Kind.MACHINE:
            items.append(
                Attention(finding.machine or finding.name, "is part of an unfinished roll", _build_roll_command(host))
            )
        # `list_host_attention` reports a server's status, and a lock matters only if it blocks a change.
        elif finding.action == Operation.ATTENTION and (finding.differences or not host or finding.kind != Kind.SERVER):
            is_locked = host and host.server.locked and finding.kind == Kind.SERVER
            command = f"openstack server unlock {host.server.id}" if host and is_locked else PREVIEW_COMMAND
            items.append(Attention(finding.machine, format_change(finding).removeprefix("attention "), command))
    return list(dict.fromkeys(items))


def list_host_attention(hosts: Iterable[Host], nodes: NodeStates | None) -> Iterator[Attention]:
    for host in (host for host in hosts if not host.machine.stage):
        status, replace_command = host.server.status, f"{_build_roll_command(host)} -e openstack_dead={host.name}"
        if status in SERVER_ACTIONS:
            yield Attention(host.name, f"is {status}", f"openstack server {SERVER_ACTIONS[status]} {host.server.id}")
        elif status != "ACTIVE":
            yield Attention(host.name, f"is {status}", replace_command if status == "ERROR" else "status")
        elif nodes is None or host.role not in (MASTER, NODE):
            continue
        elif host.name not in nodes.names:
            yield Attention(host.name, "is no Node", "install")
        elif host.name not in nodes.ready_names:
            problem = "its Node is not Ready. If it cannot be repaired, roll replaces it with openstack_dead"
            yield Attention(host.name, problem, f"kubectl describe node {host.name}")
        elif host.name in nodes.cordoned_names:
            yield Attention(host.name, "an interrupted run left its Node cordoned", "roll")
        elif obstacle := nodes.scheduling_obstacles[host.name]:
            verb = "uncordon" if obstacle == "cordoned" else "describe node"
            yield Attention(host.name, f"its Node is {obstacle}", f"kubectl {verb} {host.name}")


def list_orphaned_nodes(node_names: Iterable[str], name_prefixes: tuple[str, ...]) -> list[Attention]:
    """`node_names` have no machine. Those of other hosts than the pools' are the operator's business."""
    return [
        Attention("", f"Node {name} has no machine", f"kubectl delete node {name}")
        for name in sorted(node_names)
        if name.startswith(name_prefixes)
    ]


def _build_roll_command(host: Host | None) -> str:
    return "roll -e openstack_roll_control_plane=true" if host and (host.role == MASTER or host.etcd) else "roll"
