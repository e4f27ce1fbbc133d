"""Neutron's ports and their tags."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from .._errors import CloudError
from .._marks import Mark
from .._tags import TagChange, build_cluster_tag
from . import neutron
from .catalog import UUID
from .client import NEUTRON, Cloud, Json, omit_empty
from .retry import create_at_most_once
from .trunks import Trunk, index_trunks

KIND = "port"
MAX_QUERY_LENGTH = 4000


@dataclass(frozen=True)
class FixedIp:
    subnet_id: str = ""
    ip_address: str = ""

    def __str__(self) -> str:
        return self.ip_address or f"any of subnet {self.subnet_id}"

    def to_json(self) -> Json:
        return omit_empty({"subnet_id": self.subnet_id, "ip_address": self.ip_address})


@dataclass(frozen=True)
class AddressPair:
    ip_address: str
    # Empty for the port's own MAC address.
    mac_address: str = ""

    def __str__(self) -> str:
        return f"{self.ip_address} {self.mac_address}".strip()

    def to_json(self) -> Json:
        return omit_empty({"ip_address": self.ip_address, "mac_address": self.mac_address})


@dataclass(frozen=True)
class Port:
    id: str
    name: str
    mark: Mark | None
    network_id: str
    fixed_ips: tuple[FixedIp, ...]
    mac_address: str
    security_group_ids: tuple[str, ...]
    pairs: tuple[AddressPair, ...]
    port_security: bool | None
    vnic_type: str
    tags: frozenset[str]
    device_id: str
    device_owner: str
    revision: int | None
    created: str
    qos_policy_id: str = ""
    # The trunk whose parent it is. Only `list_ports` reads its name, mark and subports.
    trunk: Trunk | None = None

    @property
    def server_id(self) -> str:
        return self.device_id if self.device_owner.startswith("compute:") or not self.device_owner else ""

    def get_address(self, version: int) -> str:
        addresses = (entry.ip_address for entry in self.fixed_ips)
        return next((address for address in addresses if (":" in address) == (version == 6)), "")


@dataclass(frozen=True)
class PortSettings:
    """The attributes of a port create or update request. A field that is None is omitted."""

    name: str | None = None
    mark: Mark | None = None
    network_id: str | None = None
    fixed_ips: tuple[FixedIp, ...] | None = None
    security_group_ids: tuple[str, ...] | None = None
    pairs: tuple[AddressPair, ...] | None = None
    port_security: bool | None = None
    vnic_type: str | None = None
    tags: tuple[str, ...] | None = None
    # Empty removes the policy.
    qos_policy_id: str | None = None

    def apply_to_port(self, port: Port) -> Port:
        """Return `port` as it is after an update with these settings."""
        return replace(
            port,
            name=self.name or port.name,
            mark=self.mark or port.mark,
            fixed_ips=self.fixed_ips or port.fixed_ips,
            security_group_ids=port.security_group_ids if self.security_group_ids is None else self.security_group_ids,
            pairs=port.pairs if self.pairs is None else self.pairs,
            port_security=port.port_security if self.port_security is None else self.port_security,
            vnic_type=self.vnic_type or port.vnic_type,
            qos_policy_id=port.qos_policy_id if self.qos_policy_id is None else self.qos_policy_id,
        )


def _build_body(settings: PortSettings) -> Json:
    def serialize_entries(items: Sequence[FixedIp | AddressPair] | None) -> list[Json] | None:
        return None if items is None else [item.to_json() for item in items]

    body = {
        "name": settings.name,
        "description": settings.mark and settings.mark.to_description(),
        "network_id": settings.network_id,
        "fixed_ips": serialize_entries(settings.fixed_ips),
        "security_groups": settings.security_group_ids,
        "allowed_address_pairs": serialize_entries(settings.pairs),
        "port_security_enabled": settings.port_security,
        "binding:vnic_type": settings.vnic_type,
        "tags": settings.tags,
    }
    qos_policy = {} if settings.qos_policy_id is None else {"qos_policy_id": settings.qos_policy_id or None}
    return {key: value for key, value in body.items() if value is not None} | qos_policy


def _parse_port(cloud: Cloud, raw: Json) -> Port:
    return Port(
        id=raw["id"],
        name=raw["name"],
        mark=neutron.parse_project_mark(cloud, raw),
        network_id=raw["network_id"],
        fixed_ips=tuple(FixedIp(entry["subnet_id"], entry["ip_address"]) for entry in raw["fixed_ips"]),
        mac_address=raw["mac_address"],
        security_group_ids=tuple(sorted(raw.get("security_groups", ()))),
        pairs=tuple(
            AddressPair(pair["ip_address"], "" if pair["mac_address"] == raw["mac_address"] else pair["mac_address"])
            for pair in raw.get("allowed_address_pairs", ())
        ),
        port_security=raw.get("port_security_enabled"),
        vnic_type=raw.get("binding:vnic_type") or "",
        tags=frozenset(raw.get("tags", ())),
        device_id=raw["device_id"],
        device_owner=raw["device_owner"],
        revision=raw.get("revision_number"),
        created=raw.get("created_at", ""),
        qos_policy_id=raw.get("qos_policy_id") or "",
        trunk=Trunk(raw["trunk_details"]["trunk_id"], "", None) if raw.get("trunk_details") else None,
    )


def list_ports(cloud: Cloud, **filters: Any) -> tuple[Port, ...]:
    ports = tuple(_parse_port(cloud, raw) for raw in neutron.list_resources(cloud, KIND, **filters))
    if not any(port.trunk and cloud.mark.is_same_cluster(port.mark) for port in ports):
        return ports
    trunks = index_trunks(cloud)
    return tuple(replace(port, trunk=trunks.get(port.id)) for port in ports)


def list_tagged_ports(cloud: Cloud) -> tuple[Port, ...]:
    return list_ports(cloud, tags=build_cluster_tag(cloud.cluster))


def list_tagged_or_unbound_ports(cloud: Cloud) -> tuple[Port, ...]:
    """Include unbound ports, because the duplicate of a port is never tagged."""
    with ThreadPoolExecutor(1) as pool:
        unbound = pool.submit(list_ports, cloud, device_id="", project_id=cloud.project_id)
        return tuple({port.id: port for port in (*list_tagged_ports(cloud), *unbound.result())}.values())


def list_named_ports(cloud: Cloud, names_or_ids: Collection[str]) -> tuple[Port, ...]:
    """Return the ports in `names_or_ids`, or all ports if the query would exceed `MAX_QUERY_LENGTH`."""
    if sum(len(quote(name)) + 6 for name in names_or_ids) > MAX_QUERY_LENGTH:
        return list_ports(cloud)
    ids = [name for name in names_or_ids if UUID.fullmatch(name)]
    id_matches = list_ports(cloud, id=ids) if ids else ()
    names = set(names_or_ids) - {port.id for port in id_matches}
    return tuple({*id_matches, *(list_ports(cloud, name=sorted(names)) if names else ())})


def list_attached_ports(cloud: Cloud, device_ids: Collection[str]) -> tuple[Port, ...]:
    """Return the ports of `device_ids`, or all ports if the query would exceed `MAX_QUERY_LENGTH`."""
    if sum(len(f"&device_id={id_}") for id_ in device_ids) > MAX_QUERY_LENGTH:
        return list_ports(cloud)
    return list_ports(cloud, device_id=sorted(device_ids))


def get_port(cloud: Cloud, port_id: str) -> Port:
    return _parse_port(cloud, cloud.get_json(NEUTRON, neutron.build_path(KIND, port_id), KIND))


def create_ports(cloud: Cloud, desired_ports: Sequence[PortSettings]) -> list[Port]:
    """Create `desired_ports` in bulk. A backend can fail individual ports, so a retry sends only the missing ones."""
    created_ports: dict[Mark | None, Port] = {}

    def record_created(new_ports: Sequence[Port]) -> list[Port] | None:
        created_ports.update({port.mark: port for port in new_ports})
        if any(settings.mark not in created_ports for settings in desired_ports):
            return None
        return [created_ports[settings.mark] for settings in desired_ports]

    def create_missing() -> list[Port]:
        body = {"ports": [_build_body(settings) for settings in desired_ports if settings.mark not in created_ports]}
        response = cloud.send_request(NEUTRON, "POST", neutron.build_path(KIND), body)
        return record_created([_parse_port(cloud, raw) for raw in response["ports"]]) or []

    return create_at_most_once(create_missing, lambda: record_created(list_created_ports(cloud, desired_ports)))


def list_created_ports(cloud: Cloud, desired_ports: Sequence[PortSettings]) -> tuple[Port, ...]:
    return list_ports(
        cloud, description=[settings.mark.to_description() for settings in desired_ports if settings.mark]
    )


def update_port(cloud: Cloud, port: Port, settings: PortSettings) -> None:
    neutron.update_resource(cloud, KIND, port.id, _build_body(settings), port.revision)


def change_tags(cloud: Cloud, port_id: str, change: TagChange) -> None:
    """Apply `change` tag by tag where possible, because replacing the list would drop concurrently added tags."""
    tags_path = neutron.build_path(KIND, port_id, "tags")
    tags_to_add = change.add
    if tags_to_add and _try_add_tags_in_bulk(cloud, tags_path, tags_to_add):
        tags_to_add = ()
    # Neutron strips one ".json" from the end of a URL.
    for tag in filter(is_url_safe, tags_to_add):
        cloud.call_api(NEUTRON, "PUT", f"{tags_path}/{quote(tag)}.json")
    for tag in filter(is_url_safe, change.remove):
        cloud.remove_entry(NEUTRON, f"{tags_path}/{quote(tag)}.json")
    if not all(map(is_url_safe, (*tags_to_add, *change.remove))):
        current_tags = set(cloud.get_json(NEUTRON, tags_path, "tags"))
        cloud.call_api(
            NEUTRON, "PUT", tags_path, {"tags": sorted(current_tags.union(tags_to_add).difference(change.remove))}
        )


def is_url_safe(tag: str) -> bool:
    """Whether `tag` works in a URL: Neutron cannot route a slash, even escaped, and decodes non-ASCII as Latin-1."""
    return "/" not in tag and tag.isascii()


def _try_add_tags_in_bulk(cloud: Cloud, tags_path: str, tags: Sequence[str]) -> bool:
    try:
        cloud.call_api(NEUTRON, "POST", tags_path, {"tags": tags})
    except CloudError as error:
        if error.status not in (404, 405):  # Neutron before 2024.2
            raise
        return False
    return True
