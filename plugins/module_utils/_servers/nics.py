"""The options `ports` and `network` of os_boot_volume_server, for a new and for an existing server."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .._cloud.catalog import UUID
from .._cloud.client import NEUTRON
from .._cloud.ports import Port
from .._cloud.references import find_matches, resolve_ref
from .._cloud.servers import Nic, Server
from .._cloud.view import View
from .._engine.plan import Difference, Plan
from .._errors import format_names
from .._fields import Ref
from .._ports.attachments import plan_stale_port_unbinding
from .item import ServerItem
from .record import Record


class NicPlanner:
    """In check mode a port that does not exist counts as one that an earlier task would create."""

    def __init__(self, plan: Plan, view: View, check_mode: bool) -> None:
        self.plan, self.view, self.check_mode = plan, view, check_mode
        self.ports_by_reference = _index_ports(view)
        self.ports_by_device: dict[str, list[Port]] = defaultdict(list)
        for port in view.ports:
            self.ports_by_device[port.device_id].append(port)

    def plan_nics(self, item: ServerItem, failed_server_id: str) -> tuple[tuple[Nic, ...], tuple[str, ...]]:
        """Return the NICs of a new server, and the steps that must precede its boot."""
        errors, unbind_steps = self.plan.validation_errors, []
        if not (item.ports or item.null_port_count or item.network):
            errors.append(f"Cannot create server {item.spec.name}: set `ports` or `network`.")
        if item.ports is None:
            network = resolve_ref(errors, "network", item.network, self.view.networks)
            self.plan.add_quota_usage(NEUTRON.title, port=1)
            return (Nic("uuid", network.id if network else ""),), ()
        ports = self._resolve_ports(item, failed_server_id)
        for ref, port in zip(item.ports, ports, strict=True):
            if port and (steps := plan_stale_port_unbinding(self.plan, self.view, port)):
                unbind_steps += steps
            elif port and port.device_id not in ("", failed_server_id):
                errors.append(f"{ref} is in use by device {port.device_id}. Detach it or use another port.")
        return tuple(Nic("port", port.id if port else "") for port in ports), tuple(unbind_steps)

    def detect_drift(self, item: ServerItem, server: Server, record: Record) -> Iterator[Difference]:
        attached = self.ports_by_device[server.id]
        if item.ports is None:
            if item.network and not self._is_on_network(item.network, attached):
                network = resolve_ref(self.plan.validation_errors, "network", item.network, self.view.networks)
                if network and server.status != "BUILD":
                    yield Difference("network", sorted({port.network_id for port in attached}), network.id)
            return
        desired_ids = [port.id if port else "" for port in self._resolve_ports(item, server.id)]
        desired_ids += [""] * item.null_port_count
        # Someone else's port that was attached after the boot is not compared. Only the record has the boot order.
        owned_ids = {port.id for port in self.view.filter_owned(attached)}
        ranks = {port_id: rank for rank, port_id in enumerate(dict.fromkeys((*record.port_ids, *desired_ids)))}
        current = [port for port in attached if port.id in ranks or port.id in owned_ids]
        current.sort(key=lambda port: (ranks.get(port.id, len(ranks)), port.id))
        if [port.id for port in current] != desired_ids and server.status != "BUILD":
            desired = [*(ref.value for ref in item.ports), *[None] * item.null_port_count]
            yield Difference("ports", [port.name or port.id for port in current], desired)

    def _resolve_ports(self, item: ServerItem, server_id: str) -> list[Port | None]:
        """Return the port for each of `item.ports`, or None if it does not exist."""
        if item.null_port_count and not self.check_mode:
            self.plan.validation_errors.append(
                f"ports: an entry of server {item.spec.name} is null or blank. Set a port's name or ID."
            )
        ports = [self._resolve_port(ref, server_id) for ref in item.ports or ()]
        existing = [port for port in ports if port]
        is_complete = len(existing) == len(ports) and not item.null_port_count
        if item.network and not self._is_on_network(item.network, existing):
            network = resolve_ref(self.plan.validation_errors, "network", item.network, self.view.networks)
            if network and is_complete:
                self.plan.validation_errors.append(
                    f"{item.network} cannot take effect: none of the ports {format_names(p.name for p in existing)}"
                    " is on it. Set only one of `ports` and `network`."
                )
        return ports

    def _resolve_port(self, ref: Ref, server_id: str) -> Port | None:
        candidates = self.ports_by_reference.get(ref.value, [])
        candidates = [port for port in candidates if server_id and port.device_id == server_id] or candidates
        if len(candidates) == 1:
            return candidates[0]
        if not candidates and self.check_mode and not UUID.fullmatch(ref.value):
            self.plan.warnings.append(f"{ref} matches no port. Check mode assumes that an earlier task creates it.")
            return None
        return resolve_ref(self.plan.validation_errors, "port", ref, candidates or self.view.ports)

    def _is_on_network(self, ref: Ref, ports: Sequence[Port]) -> bool:
        network_ids = {network.id for network in find_matches(ref, self.view.networks)}
        return any(port.network_id in network_ids for port in ports)


def _index_ports(view: View) -> dict[str, list[Port]]:
    """Return the candidates for each name or ID. An owned port is indexed by its mark and hides same-named ports."""
    index: dict[str, list[Port]] = {}
    for port in view.ports:
        index.setdefault(port.name, []).append(port)
    index |= {
        port.mark.machine: [port] for port in view.filter_owned(view.ports) if port.mark and not port.mark.purpose
    }
    return index | {port.id: [port] for port in view.ports}
