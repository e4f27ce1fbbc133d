"""The desired state of a port, with all names resolved to IDs."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._cloud.ports import AddressPair, FixedIp, Port, PortSettings
from .._fields import Ref
from .._marks import Mark
from .._tags import CLUSTER_KEYS, TagChange, diff_tags, get_tag_key

# The claim for the project's default security group, which Neutron adds if the request names no group.
DEFAULT_GROUP = "default"


@dataclass(frozen=True)
class FloatingRequest:
    """An unmanaged `address` to bind, or the `network_id` to allocate one from. With neither, no floating IP."""

    network_id: str = ""
    address: Ref | None = None


@dataclass(frozen=True)
class PortRequest:
    """The desired state of a port. A field that is None is left unchanged."""

    name: str
    # None for an unmanaged port, of which only the tags are changed.
    mark: Mark | None
    network_id: str = ""
    fixed_ips: tuple[FixedIp, ...] | None = None
    # Whether the existing port has more or fewer addresses than a complete list in `fixed_ips`.
    has_other_address_count: bool = False
    security_group_ids: tuple[str, ...] | None = None
    default_group_id: str = ""
    pairs: tuple[AddressPair, ...] | None = None
    port_security: bool | None = None
    vnic_type: str | None = None
    cluster_tags: tuple[str, ...] = ()
    tags: tuple[str, ...] | None = None
    purge_tags: bool = False
    floating_ip: FloatingRequest | None = None
    # Empty for no policy.
    qos_policy_id: str | None = None
    trunk: bool | None = None


def apply_claims(request: PortRequest, mark: Mark) -> Mark:
    """Return `mark` with claims for the tags, security groups, address pairs and floating IP in `request`."""
    unmanaged_addresses = None
    if request.floating_ip:
        unmanaged_addresses = [request.floating_ip.address.value] if request.floating_ip.address else []
    for kind, entries in (
        ("t", request.tags),
        ("g", request.security_group_ids),
        ("p", request.pairs),
        ("f", unmanaged_addresses),
    ):
        if entries is not None:
            mark = mark.replace_claims(kind, map(str, entries))
    return mark


def build_create_settings(request: PortRequest, mark: Mark) -> PortSettings:
    return PortSettings(
        name=request.name,
        mark=apply_claims(request, mark.replace_claims("g", [DEFAULT_GROUP])),
        network_id=request.network_id,
        fixed_ips=request.fixed_ips,
        security_group_ids=request.security_group_ids,
        pairs=request.pairs or None,
        port_security=request.port_security,
        vnic_type=request.vnic_type,
        tags=(*request.cluster_tags, *(request.tags or ())) or None,
        qos_policy_id=request.qos_policy_id or None,
    )


def predict_new_port(request: PortRequest, port_id: str) -> Port:
    """Return the port that `request` creates, as far as it is known beforehand."""
    settings = build_create_settings(request, request.mark or Mark.from_names(""))
    return Port(
        id=port_id,
        name=request.name,
        mark=settings.mark,
        network_id=request.network_id,
        fixed_ips=request.fixed_ips or (),
        mac_address="",
        security_group_ids=request.security_group_ids or (),
        pairs=request.pairs or (),
        port_security=request.port_security,
        vnic_type=request.vnic_type or "",
        tags=frozenset(settings.tags or ()),
        device_id="",
        device_owner="",
        revision=None,
        created="",
        qos_policy_id=request.qos_policy_id or "",
    )


def compute_tag_change(request: PortRequest, port: Port) -> TagChange:
    def is_removable(tag: str) -> bool:
        if request.purge_tags:
            return not (port.mark and get_tag_key(tag) in CLUSTER_KEYS)
        return bool(request.tags is not None and request.mark and port.mark and port.mark.has_claim("t", tag))

    return diff_tags(port.tags, (*request.cluster_tags, *(request.tags or ())), is_removable)


def has_fixed_ips(port: Port, desired_ips: tuple[FixedIp, ...]) -> bool:
    """Return whether `port` has a match for each of `desired_ips`. An empty field matches any value."""
    return all(
        any(
            desired.subnet_id in ("", current.subnet_id) and desired.ip_address in ("", current.ip_address)
            for current in port.fixed_ips
        )
        for desired in desired_ips
    )


def has_other_fixed_ips(request: PortRequest, port: Port) -> bool:
    return request.has_other_address_count or not has_fixed_ips(port, request.fixed_ips or ())


def can_change_fixed_ips(request: PortRequest, port: Port) -> bool:
    return not port.device_id and request.network_id in ("", port.network_id)


def normalize_pairs(pairs: tuple[AddressPair, ...], port: Port) -> set[AddressPair]:
    """Return `pairs` as they would be read from `port`, which omits its own MAC address."""
    return {AddressPair(pair.ip_address) if pair.mac_address == port.mac_address else pair for pair in pairs}


def build_update_settings(request: PortRequest, port: Port) -> PortSettings:
    """Return the settings that make `port` match `request`. Entries that its mark does not claim are preserved."""
    if request.mark is None or port.mark is None:
        return PortSettings()
    current_mark = port.mark
    groups, pairs = set(port.security_group_ids), set(port.pairs)
    if request.security_group_ids is not None:
        default_ids = {request.default_group_id} if current_mark.has_claim("g", DEFAULT_GROUP) else set()
        groups = {id_ for id_ in groups - default_ids if not current_mark.has_claim("g", id_)}.union(
            request.security_group_ids
        )
    if request.pairs is not None:
        pairs = {pair for pair in pairs if not current_mark.has_claim("p", str(pair))}
        pairs |= normalize_pairs(request.pairs, port)
    if request.port_security is False:
        groups, pairs = set(), set()
    mark = apply_claims(request, replace(request.mark, claims=current_mark.claims))
    is_changing_ips = can_change_fixed_ips(request, port) and has_other_fixed_ips(request, port)
    return PortSettings(
        name=request.name if request.name != port.name else None,
        mark=mark if mark != current_mark else None,
        fixed_ips=request.fixed_ips if is_changing_ips else None,
        security_group_ids=tuple(sorted(groups)) if groups != set(port.security_group_ids) else None,
        pairs=tuple(sorted(pairs, key=str)) if pairs != set(port.pairs) else None,
        port_security=request.port_security if request.port_security != port.port_security else None,
        vnic_type=request.vnic_type if not port.device_id and port.vnic_type not in ("", request.vnic_type) else None,
        qos_policy_id=request.qos_policy_id if request.qos_policy_id != port.qos_policy_id else None,
    )
