"""Parse the settings of a pool's ports."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ...module_utils._cloud.ports import AddressPair
from ...module_utils._cloud.security_groups import Rule
from ...module_utils._fields import Fields, Ref, parse_address
from ...module_utils._ports.spec import PortFeatures, parse_features, parse_pairs, parse_tags, parse_vnic_type
from ...module_utils._tags import CLUSTER_KEYS, get_tag_key
from .declarations.pool_keys import PORT_ATTRIBUTES
from .rules import parse_rules

PORT_KEYS = [attribute.name for attribute in PORT_ATTRIBUTES]


@dataclass(frozen=True)
class PoolPort:
    """One of the ports that each machine of a pool has."""

    # In the port's mark. Empty for the first port.
    purpose: str
    origin: str
    network: Ref | None
    subnet: Ref | None
    # One for each slot.
    addresses: tuple[Ref, ...]
    security_groups: tuple[Ref, ...]
    rules: tuple[Rule, ...]
    pairs: tuple[AddressPair, ...]
    vnic_type: str
    tags: tuple[str, ...]
    features: PortFeatures


def parse_pool_ports(fields: Fields, origin: str, count: int) -> tuple[PoolPort, ...]:
    """Return the ports in NIC order. `fields` has the keys of the pool `origin`."""
    ports = [_parse_port(fields, "", origin, count)]
    for number, entry in enumerate(fields.get_sections("networks", "network"), 2):
        if "network" not in entry.reject_unknown_keys(PORT_KEYS) and "subnet" not in entry:
            entry.add_error("network", "is required, unless subnet is set.")
        ports.append(_parse_port(entry, f"port{number}", entry.path, count))
    return tuple(ports)


def parse_machine_tags(fields: Fields, key: str) -> tuple[str, ...]:
    tags = fields.read_value(key, parse_tags, ())
    if any(get_tag_key(tag) in CLUSTER_KEYS for tag in tags):
        fields.add_error(key, f"{', '.join(CLUSTER_KEYS)} are set by the collection. Remove them.")
    return tags


def _parse_port(fields: Fields, purpose: str, origin: str, count: int) -> PoolPort:
    addresses = fields.get_list("fixed_ips", parse_address)
    if 0 < len(addresses) < count:
        fields.add_error("fixed_ips", f"lists {len(addresses)} addresses for {count} machines.")
    for address in (address for address, use_count in Counter(addresses).items() if use_count > 1):
        fields.add_error("fixed_ips", f"lists {address} more than once.")
    return PoolPort(
        purpose=purpose,
        origin=origin,
        network=fields.get_ref("network"),
        subnet=fields.get_ref("subnet"),
        addresses=tuple(Ref(address, fields.get_origin("fixed_ips")) for address in addresses),
        security_groups=fields.get_refs("security_groups"),
        rules=parse_rules(fields, "security_group_rules"),
        pairs=parse_pairs(fields, "allowed_address_pairs"),
        vnic_type=parse_vnic_type(fields),
        tags=parse_machine_tags(fields, "tags"),
        features=parse_features(fields),
    )
