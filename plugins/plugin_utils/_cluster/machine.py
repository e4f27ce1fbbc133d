"""Plans one machine of a pool, by composing the planners of os_port_tagged and os_boot_volume_server."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._cloud.ports import FixedIp, Port
from ...module_utils._cloud.servers import Nic, Server
from ...module_utils._engine.plan import Change, Difference, list_differences
from ...module_utils._kinds import Kind, Operation
from ...module_utils._machines import Stage
from ...module_utils._ports.attachments import plan_port_attachment, plan_stale_port_unbinding
from ...module_utils._servers.build import ServerDependencies, plan_build
from ...module_utils._servers.record import Record
from ...module_utils._servers.spec import ServerSpec
from ...module_utils._servers.update import plan_update
from .context import PlanningContext
from .key_drift import has_key_drift
from .machine_ports import list_port_purposes, plan_ports
from .network import ClusterNetwork
from .slots import Slot


def build_server_spec(context: PlanningContext, slot: Slot) -> ServerSpec:
    template = slot.pool.template
    host = {**(template.host or {}), "generation": context.generation}
    if template.etcd:
        host["etcd_member_name"] = slot.name
    return replace(template, name=slot.name, mark=slot.machine.mark, zone=slot.zone, host=host)


def plan_machine(
    context: PlanningContext, slot: Slot, spec: ServerSpec, stage: Stage = Stage.NONE, with_floating_ip: bool = True
) -> str:
    """Return the ID of the machine's first port. A roll passes `stage`, and moves the floating IP itself."""
    plan, machine = context.plan, slot.machine
    if slot.conflicts:
        plan.deferred_errors += slot.conflicts
        return ""
    port_ids = plan_ports(context, slot, stage, with_floating_ip)
    if machine.server and machine.is_built:
        plan_update(plan, context.view, spec, machine, machine.server, context.wait)
        _report_drift(context, slot, machine.server)
        for port in filter(None, map(machine.find_port, list_port_purposes(slot.pool))):
            plan_port_attachment(plan, context.view, port, machine.server, port_ids)
        return port_ids[0]
    if slot.deleted_machine_name:
        note = f"was deleted externally, and {slot.name} replaces it. Remove it from Kubernetes and etcd"
        plan.findings.append(
            Change(Operation.ATTENTION, Kind.SERVER, slot.deleted_machine_name, note=note, machine=slot.name)
        )
    allowed_device_ids = {"", *context.view.deleted_server_ids, *(server.id for server in machine.servers)}
    plan.validation_errors += [
        f"Cannot build {slot.name}: port {port.name} ({port.id}) is in use by {port.device_id}. Detach it and rerun."
        for port in machine.ports
        if port.device_id not in allowed_device_ids
    ]
    remaining_ports = [port for port in machine.ports if port.id not in plan.deleted_ids]
    unbind_steps = [
        step for port in remaining_ports for step in plan_stale_port_unbinding(plan, context.view, port, port_ids)
    ]
    # Once the server exists, no resumed roll would delete a port that the old machine has left.
    port_deletion_steps = [plan.deletion_steps[port.id] for port in machine.ports if port.id in plan.deleted_ids]
    dependencies = ServerDependencies(
        nics=tuple(Nic("port", port_id) for port_id in port_ids),
        key_name=context.key_name,
        server_group=context.server_groups.ensure_group(slot.pool.placement) if slot.pool.placement else None,
        wait=context.wait,
        inherited_volumes=slot.inherited_volumes,
        # A roll identifies its new machine by the stage on the port, so the port must be created first.
        needs=(*unbind_steps, *port_deletion_steps, *(port_ids[:1] if stage else ())),
    )
    plan_build(plan, context.view, spec, machine, dependencies)
    return port_ids[0]


def _report_drift(context: PlanningContext, slot: Slot, server: Server) -> None:
    """Add a finding for drift in the pool-level fields, which the server planner does not compare."""
    pool, host, port = slot.pool, Record.from_server(server).host, slot.machine.find_port()
    address = context.view.floating_ips_by_port.get(port.id) if port else None
    obsolete_address = (
        address.address if address and not pool.floating and context.view.mark.is_same_cluster(address.mark) else None
    )
    missing_group = None
    if pool.placement and not context.server_groups.has_member(pool.placement, server.id):
        missing_group = pool.placement.policy or pool.placement.name
    obsolete_group = None if pool.placement else context.server_groups.find_own_policy(server.id)
    drift = list_differences(
        role=(host.get("role"), pool.role),
        etcd=(bool(host.get("etcd")), pool.template.etcd),
        ports=(
            len({each.mark.purpose for each in slot.machine.ports if each.mark}),
            len(list_port_purposes(slot.pool)),
        ),
        floating_ip=(obsolete_address, None),
        server_group=(obsolete_group, missing_group),
    )
    drift += _list_address_drift(context.cluster_network, port) if port else ()
    if has_key_drift(context.view, context.spec.key, server):
        drift += (Difference("ssh_key", "as built", "changed"),)
    if drift:
        context.plan.findings.append(Change(Operation.DRIFT, Kind.SERVER, slot.name, drift, machine=slot.name))


def _list_address_drift(cluster_network: ClusterNetwork, port: Port) -> tuple[Difference, ...]:
    """A port can have an address in the selected subnet, while the inventory uses another one that is listed first."""
    subnet_ids = {subnet.id for subnet in cluster_network.subnets if subnet.version == 4}
    entries = [entry for entry in port.fixed_ips if entry.subnet_id in subnet_ids]
    if not entries or port.get_address(4) in {entry.ip_address for entry in entries}:
        return ()
    return (Difference("fixed_ips", port.get_address(4), str(FixedIp(entries[0].subnet_id))),)
