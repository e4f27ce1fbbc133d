"""Applies a plan to a view instead of the cloud, as far as later transitions depend on the result. Pure."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ...module_utils._cloud import balancers, floating_ips, neutron, ports, resizing, servers, trunks, volumes
from ...module_utils._cloud.balancers import Listener
from ...module_utils._cloud.floating_ips import FloatingIp
from ...module_utils._cloud.servers import Server, ServerCreateRequest
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Plan, resolve_pending_ids
from ...module_utils._kinds import Operation
from ...module_utils._marks import Mark
from ...module_utils._ports import writes
from ...module_utils._ports.request import (
    PortRequest,
    build_update_settings,
    compute_tag_change,
    predict_new_port,
)
from ...module_utils._tags import TagChange
from .._cluster.foreign_entries import PortEntries, add_port_entries


def simulate_plan(view: View, plan: Plan) -> View:
    cloud, ids = SimulatedCloud(view), dict[str, str]()
    handlers: dict[object, Callable[..., str | None]] = {
        writes.create_tagged_ports: cloud.create_port,
        writes.converge_port: cloud.update_port,
        add_port_entries: cloud.add_port_entries,
        neutron.set_mark: cloud.set_port_mark,
        ports.change_tags: cloud.change_port_tags,
        trunks.create_trunk: cloud.create_trunk,
        trunks.rename_trunk: cloud.rename_trunk,
        floating_ips.bind_address: cloud.bind_address,
        volumes.set_metadata: cloud.set_volume_metadata,
        servers.create_server: cloud.create_server,
        resizing.resize_server: cloud.resize_server,
        balancers.remove_member: cloud.remove_member,
    }
    for step in plan.steps:
        if step.call is None:
            ids[step.key] = resolve_pending_ids(step.target, ids)
            if step.condition is resizing.IDLE and cloud.servers[step.target].status == "RESIZE":
                cloud.resize_server(step.target, "")
            continue
        handler = handlers.get(step.call.function)
        result = handler(*resolve_pending_ids(step.call.arguments, ids)) if handler else None
        ids[step.key] = result or create_placeholder_id(step.change.kind, step.change.name)
        if step.change.action == Operation.DELETE:
            cloud.delete_resource(step.change.resource_id)
    return cloud.create_view()


def create_placeholder_id(kind: str, name: str) -> str:
    return f"new {kind} {name}"


class SimulatedCloud:
    """Each write takes the arguments of the function that it stands for in `simulate_plan`."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.servers = dict(view.servers_by_id)
        self.ports = {port.id: port for port in view.ports}
        self.volumes = {volume.id: volume for volume in view.volumes}
        self.addresses = {address.id: address for address in view.floating_ips}
        self.balancers = {balancer.id: balancer for balancer in view.balancers}

    def create_view(self) -> View:
        return replace(
            self.view,
            servers=tuple(self.servers.values()),
            ports=tuple(self.ports.values()),
            volumes=tuple(self.volumes.values()),
            floating_ips=tuple(self.addresses.values()),
            balancers=tuple(self.balancers.values()),
        )

    def create_port(self, request: PortRequest) -> str:
        port = predict_new_port(request, create_placeholder_id("port", request.name))
        self.ports[port.id] = port
        return port.id

    def update_port(self, port_id: str, request: PortRequest) -> str:
        self.change_port_tags(port_id, compute_tag_change(request, self.ports[port_id]))
        self.ports[port_id] = build_update_settings(request, self.ports[port_id]).apply_to_port(self.ports[port_id])
        return port_id

    def add_port_entries(self, port_id: str, entries: PortEntries) -> None:
        self.change_port_tags(port_id, TagChange(entries.tags, ()))
        self.ports[port_id] = entries.build_settings(self.ports[port_id]).apply_to_port(self.ports[port_id])

    def set_port_mark(self, kind: str, port_id: str, mark: Mark) -> None:
        self.ports[port_id] = replace(self.ports[port_id], mark=mark)

    def change_port_tags(self, port_id: str, change: TagChange) -> None:
        port = self.ports[port_id]
        self.ports[port_id] = replace(port, tags=port.tags.union(change.add).difference(change.remove))

    def create_trunk(self, port_id: str, name: str) -> None:
        trunk = trunks.Trunk(create_placeholder_id("trunk", name), name, trunks.get_trunk_mark(self.view.mark))
        self.ports[port_id] = replace(self.ports[port_id], trunk=trunk)

    def rename_trunk(self, trunk_id: str, name: str) -> None:
        for port in self.ports.values():
            if port.trunk and port.trunk.id == trunk_id:
                self.ports[port.id] = replace(port, trunk=replace(port.trunk, name=name))

    def bind_address(self, address: FloatingIp, port_id: str, mark: Mark | None, *_: Any) -> None:
        self.addresses[address.id] = replace(address, port_id=port_id, mark=mark or address.mark)

    def set_volume_metadata(self, volume_id: str, metadata: Mapping[str, str], *_: Any) -> str:
        merged = {**self.volumes[volume_id].metadata, **metadata}
        self.volumes[volume_id] = replace(self.volumes[volume_id], metadata=merged, mark=Mark.from_metadata(merged))
        return volume_id

    def create_server(self, request: ServerCreateRequest) -> str:
        server = Server(
            id=create_placeholder_id("server", request.name),
            name=request.name,
            status="ACTIVE",
            mark=request.mark,
            zone=request.zone,
            flavor="",
            vcpus=0,
            ram=0,
            image_id="",
            metadata=request.metadata,
            tags=frozenset(request.tags),
            attached={},
            addresses=(),
            launched=True,
            task="",
            fault="",
            updated="",
        )
        self.servers[server.id] = server
        for nic in request.nics:
            self.ports[nic.id] = replace(self.ports[nic.id], device_id=server.id)
        return server.id

    def resize_server(self, server_id: str, flavor_id: str) -> None:
        self.servers[server_id] = replace(self.servers[server_id], status=resizing.UNCONFIRMED)

    def remove_member(self, balancer_id: str, pool_id: str, member_id: str) -> None:
        def remove_from(listener: Listener) -> Listener:
            return replace(listener, members=tuple(each for each in listener.members if each.id != member_id))

        balancer = self.balancers[balancer_id]
        self.balancers[balancer_id] = replace(
            balancer,
            listener=balancer.listener and remove_from(balancer.listener),
            extra_listeners=tuple(map(remove_from, balancer.extra_listeners)),
        )

    def delete_resource(self, resource_id: str) -> None:
        for resources in (self.ports, self.volumes, self.addresses):
            resources.pop(resource_id, None)
        self.ports |= {
            p.id: replace(p, trunk=None) for p in self.ports.values() if p.trunk and p.trunk.id == resource_id
        }
        if server := self.servers.pop(resource_id, None):
            self.ports |= {p.id: replace(p, device_id="") for p in self.ports.values() if p.device_id == server.id}
            for volume_id in server.attached.keys() & self.volumes.keys():
                self.volumes[volume_id] = replace(self.volumes[volume_id], status="available", server_ids=())
