"""Parses one item of os_boot_volume_server."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._fields import Fields, Ref, is_blank
from .spec import ServerSpec, parse_server, validate_disks


@dataclass(frozen=True)
class ServerItem:
    """A spec, and the options that the roles derive from the cluster. None disables the comparison."""

    spec: ServerSpec
    ports: tuple[Ref, ...] | None
    # In check mode, os_port_tagged returns a null ID for a port that it would create.
    null_port_count: int
    network: Ref | None
    key_name: Ref | None
    server_group: Ref | None
    config_drive: bool | None
    # Whether `volumes` is set. It then lists all additional disks.
    has_volume_list: bool


def parse_server_item(fields: Fields) -> ServerItem:
    spec = parse_server(fields)
    fields.validation_errors.extend(validate_disks(spec, fields.get_origin("user_data")))
    if (spec.root.volume or spec.root.snapshot) and _is_overridden(fields, "image", "root_volume"):
        spec = replace(spec, image=None)
    is_network_overridden = fields.get_raw_value("ports") and _is_overridden(fields, "network", "ports")
    ports, network = fields.get_refs("ports"), None if is_network_overridden else fields.get_ref("network")
    has_port_list = "ports" in fields and bool(ports or not network)
    return ServerItem(
        spec=spec,
        ports=ports if has_port_list else None,
        null_port_count=sum(map(is_blank, fields.get_raw_value("ports"))) if has_port_list else 0,
        network=network,
        key_name=fields.get_ref("key_name"),
        server_group=fields.get_ref("server_group"),
        config_drive=spec.config_drive if "config_drive" in fields else None,
        has_volume_list="volumes" in fields,
    )


def _is_overridden(fields: Fields, key: str, alternative_key: str) -> bool:
    """Whether `key` is a default of the batch, and the item sets `alternative_key` instead."""
    return fields.get_origin(key) == key and fields.get_origin(alternative_key) != alternative_key
