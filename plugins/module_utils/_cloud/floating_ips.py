"""Neutron's floating IPs."""

from __future__ import annotations

from dataclasses import dataclass

from .._errors import CloudError, KubenodesError
from .._marks import Mark
from . import neutron, ports
from .client import NEUTRON, Cloud, Json
from .retry import call_with_retries, ignore_not_found

KIND = "floatingip"


@dataclass(frozen=True)
class FloatingIp:
    id: str
    address: str
    mark: Mark | None
    network_id: str
    port_id: str
    # Whether it has a description or tags.
    is_labelled: bool = False
    created: str = ""
    # The address of its port that it maps to.
    fixed_address: str = ""


def list_floating_ips(cloud: Cloud) -> tuple[FloatingIp, ...]:
    # A cloud with only provider networks has no floating IP API.
    return tuple(
        FloatingIp(
            raw["id"],
            raw["floating_ip_address"],
            neutron.parse_project_mark(cloud, raw),
            raw["floating_network_id"],
            raw["port_id"] or "",
            bool(raw.get("description") or raw.get("tags")),
            raw.get("created_at", ""),
            raw.get("fixed_ip_address") or "",
        )
        for raw in ignore_not_found(lambda: neutron.list_resources(cloud, KIND)) or ()
    )


def _build_binding(cloud: Cloud, port_id: str, has_multiple_addresses: bool) -> Json:
    fixed_ip = {"fixed_ip_address": ports.get_port(cloud, port_id).get_address(4)} if has_multiple_addresses else {}
    return {"port_id": port_id or None, **fixed_ip}


def allocate_address(cloud: Cloud, mark: Mark, network_id: str, port_id: str, has_multiple_addresses: bool) -> str:
    """Allocate a floating IP bound to `port_id` in one request, so that no other client sees it unbound."""
    attributes = {"floating_network_id": network_id, **_build_binding(cloud, port_id, has_multiple_addresses)}
    return neutron.create_resource(cloud, KIND, mark, attributes)


def bind_address(
    cloud: Cloud, floating_ip: FloatingIp, port_id: str, mark: Mark | None, has_multiple_addresses: bool = False
) -> None:
    """Bind `floating_ip` to `port_id`, or unbind it for "". Raise if it was bound to another port since it was read."""
    attributes = _build_binding(cloud, port_id, has_multiple_addresses)
    if mark:
        attributes["description"] = mark.to_description()

    def bind_once() -> None:
        current = cloud.get_json(NEUTRON, neutron.build_path(KIND, floating_ip.id), KIND)
        if (current["port_id"] or "") not in ("", floating_ip.port_id, port_id):
            raise KubenodesError(
                f"Cannot update floating IP {floating_ip.address} ({floating_ip.id}): another client bound it to port"
                f" {current['port_id']} during the run. Rerun to get a new plan."
            )
        try:
            neutron.update_resource(cloud, KIND, floating_ip.id, attributes, current.get("revision_number"))
        except CloudError as error:
            raise (CloudError(str(error), 503) if error.status == 412 else error) from None

    call_with_retries(bind_once)
