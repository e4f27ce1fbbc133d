"""Parses one item of os_port_tagged."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from .._cloud.ports import AddressPair
from .._fields import (
    Fields,
    Ref,
    parse_address,
    parse_cidr,
    parse_text,
    parse_text_mapping,
)
from .._tags import (
    CLUSTER_KEYS,
    MAX_KEY_LENGTH,
    MAX_TAG_COUNT,
    MAX_TAG_LENGTH,
    build_cluster_tags,
    get_tag_key,
    shorten_tag,
)

VNIC_TYPES = """
    normal direct direct-physical macvtap baremetal virtio-forwarder smart-nic vdpa accelerator-direct
    accelerator-direct-physical remote-managed
""".split()
COMMA_ERROR = "contains a comma. Neutron splits its tag filters at commas, so no filter would match the tag."


@dataclass(frozen=True)
class FixedIpSpec:
    subnet: Ref | None
    address: str


@dataclass(frozen=True)
class PortFeatures:
    """The settings that need an extension of Neutron. None leaves a port as it is."""

    # False removes the policy.
    qos_policy: Ref | Literal[False] | None = None
    trunk: bool | None = None
    trunk_origin: str = "trunk"


@dataclass(frozen=True)
class PortSpec:
    name: str
    id: Ref | None = None
    group: str = ""
    network: Ref | None = None
    fixed_ips: tuple[FixedIpSpec, ...] = ()
    # Whether `fixed_ips` lists all of the port's addresses, apart from those of SLAAC.
    has_address_list: bool = False
    security_groups: tuple[Ref, ...] | None = None
    pairs: tuple[AddressPair, ...] | None = None
    port_security: bool | None = None
    vnic_type: str = ""
    tags: tuple[str, ...] | None = None
    purge_tags: bool = False
    # True or False, or the name of a network or an address.
    floating_ip: bool | Ref | None = None
    features: PortFeatures = field(default_factory=PortFeatures)


def parse_port(fields: Fields) -> PortSpec:
    name, id_ = fields.get_text("name"), fields.get_ref("id")
    if not name and not id_:
        fields.add_error("name", "missing. Each port needs a name, or the id of an existing port.")
    if len(name) > 255:
        fields.add_error("name", "is longer than Neutron's 255 characters.")
    cluster, group = fields.get_text("cluster"), fields.get_text("instance_group")
    for key in ("cluster", "instance_group", "name"):
        if "," in fields.get_text(key) and build_cluster_tags(cluster, group, name):
            fields.add_error(key, f"{fields.get_text(key)!r} is used in a tag and {COMMA_ERROR}")
    tags = fields.read_value("tags", parse_tags, None)
    if (cluster or group) and (reserved_keys := set(CLUSTER_KEYS) & set(map(get_tag_key, tags or ()))):
        fields.add_error(
            "tags", f"{min(reserved_keys)} is set from cluster, instance_group and name. Remove it from tags."
        )
    subnet = fields.get_ref("subnet")
    fixed_ips = [
        FixedIpSpec(
            entry.reject_unknown_keys(("subnet", "subnet_id", "ip_address")).get_ref("subnet")
            or entry.get_ref("subnet_id")
            or subnet,
            entry.read_value("ip_address", parse_address, ""),
        )
        for entry in fields.get_sections("fixed_ips", "ip_address")
    ]
    return PortSpec(
        name=name,
        id=id_,
        group=group,
        network=fields.get_ref("network"),
        fixed_ips=tuple(fixed_ips or ([FixedIpSpec(subnet, "")] if subnet else [])),
        has_address_list=bool(fixed_ips),
        security_groups=fields.get_refs("security_groups") if "security_groups" in fields else None,
        pairs=parse_pairs(fields, "allowed_address_pairs") if "allowed_address_pairs" in fields else None,
        port_security=fields.get_optional_bool("port_security_enabled"),
        vnic_type=parse_vnic_type(fields),
        tags=tags,
        purge_tags=fields.get_bool("purge_tags"),
        floating_ip=_parse_bool_or_ref(fields, "floating_ip"),
        features=parse_features(fields),
    )


def parse_vnic_type(fields: Fields) -> str:
    return fields.get_choice("vnic_type", VNIC_TYPES)


def parse_features(fields: Fields) -> PortFeatures:
    qos_policy = _parse_bool_or_ref(fields, "qos_policy")
    if qos_policy is True:
        fields.add_error("qos_policy", "true names no policy. Set a name or an ID, or false for none.")
        qos_policy = None
    return PortFeatures(qos_policy, fields.get_optional_bool("trunk"), fields.get_origin("trunk"))


def parse_pairs(fields: Fields, key: str) -> tuple[AddressPair, ...]:
    def parse_address_or_cidr(value: Any) -> str:
        return parse_cidr(value) if "/" in str(value) else parse_address(value)

    def parse_mac_address(value: Any) -> str:
        if not re.fullmatch(r"(?i)([0-9a-f]{2}:){5}[0-9a-f]{2}", parse_text(value)):
            raise ValueError(f"{value!r} is not a MAC address.")
        return parse_text(value).lower()

    pairs = []
    for entry in fields.get_sections(key, "ip_address"):
        if "ip_address" not in entry.reject_unknown_keys(("ip_address", "mac_address")):
            entry.add_error("ip_address", "missing.")
        pairs.append(
            AddressPair(
                entry.read_value("ip_address", parse_address_or_cidr, ""),
                entry.read_value("mac_address", parse_mac_address, ""),
            )
        )
    return tuple(dict.fromkeys(pairs))


def parse_tags(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping) or (isinstance(value, str) and value.lstrip().startswith("{")):
        pairs = parse_text_mapping(value)
        if invalid_keys := [key for key in pairs if not key or "=" in key]:
            raise ValueError(
                f"{invalid_keys[0]!r} is not a valid tag key: a key must be non-empty and must not contain '='."
            )
        tags = [f"{key}={text}" for key, text in pairs.items()]
    else:
        tags = [parse_text(tag) for tag in (value if isinstance(value, list) else [value])]
    for tag in tags:
        if "," in tag:
            raise ValueError(f"{tag!r} {COMMA_ERROR}")
        if len(tag.encode()) > MAX_TAG_LENGTH and len((get_tag_key(tag) or "").encode()) > MAX_KEY_LENGTH:
            raise ValueError(
                f"{tag!r} exceeds {MAX_TAG_LENGTH} bytes, and cannot be shortened because its key exceeds"
                f" {MAX_KEY_LENGTH} bytes. Use a shorter key."
            )
    if len(tags) > MAX_TAG_COUNT - len(CLUSTER_KEYS):
        raise ValueError(
            f"{len(tags)} tags are too many. Neutron allows {MAX_TAG_COUNT}, including the 3 cluster tags."
        )
    return tuple(dict.fromkeys(shorten_tag(tag) for tag in tags if tag))


def _parse_bool_or_ref(fields: Fields, key: str) -> bool | Ref | None:
    return fields.get_bool(key) if fields.has_bool(key) else fields.get_ref(key)
