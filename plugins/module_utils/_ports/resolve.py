"""Resolves the names in a port spec to IDs, and reports settings that Neutron would reject."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection
from dataclasses import dataclass, replace

from .._cloud import extensions
from .._cloud.networks import Network
from .._cloud.ports import FixedIp, Port
from .._cloud.references import find_matches, resolve_ref
from .._cloud.view import Reader, View, is_read, select_reader
from .._errors import format_names
from .._fields import Ref
from .._marks import Mark
from .._tags import build_cluster_tags
from .foreign import check_foreign_port
from .request import DEFAULT_GROUP, FloatingRequest, PortRequest
from .spec import PortFeatures, PortSpec


@dataclass(frozen=True)
class PortDependencies:
    """The resources that a port's spec refers to. For a cluster, their IDs may be pending."""

    network: Network | None
    fixed_ips: tuple[FixedIp, ...] | None = None
    security_group_ids: tuple[str, ...] | None = None
    floating_ip: FloatingRequest | None = None


def select_feature_readers(
    features: Collection[PortFeatures], needs_extensions: bool = False
) -> dict[str, Reader | None]:
    has_policy = any(each.qos_policy for each in features)
    needs_extensions = needs_extensions or has_policy or any(each.trunk for each in features)
    return {
        "neutron_extensions": select_reader(needs_extensions, extensions.list_extensions),
        "qos_policies": select_reader(has_policy, extensions.list_qos_policies),
    }


def resolve_port(validation_errors: list[str], view: View, spec: PortSpec, port: Port | None) -> PortRequest:
    """Look up the names in `spec`, and build the request for os_port_tagged."""
    spec = replace(spec, name=spec.name or (port.name if port else ""))
    mark = Mark.from_names(view.cluster, spec.group, machine=spec.name)
    is_foreign = port is not None and not view.mark.is_same_cluster(port.mark)
    if port and port.mark and not is_foreign:
        mark = replace(port.mark, group=mark.group or port.mark.group)
    network = _resolve_network(validation_errors, view, spec, port)
    groups = [
        resolve_ref(validation_errors, "security group", ref, view.security_groups)
        for ref in spec.security_groups or ()
    ]
    dependencies = PortDependencies(
        network,
        fixed_ips=_resolve_fixed_ips(validation_errors, view, spec, network) if network and spec.fixed_ips else None,
        security_group_ids=None
        if spec.security_groups is None
        else tuple({group.id: group for group in groups if group}),
        floating_ip=_resolve_floating_ip(validation_errors, view, spec),
    )
    request = build_port_request(validation_errors, view, spec, mark, dependencies, port)
    if port and spec.has_address_list and request.fixed_ips:
        request = replace(request, has_other_address_count=_has_other_address_count(view, request.fixed_ips, port))
    if port and is_foreign:
        check_foreign_port(validation_errors, view, request, port)
        return PortRequest(
            request.name, None, cluster_tags=request.cluster_tags, tags=spec.tags, purge_tags=spec.purge_tags
        )
    return request


def _has_other_address_count(view: View, fixed_ips: tuple[FixedIp, ...], port: Port) -> bool:
    """Neutron adds SLAAC addresses by itself, so they count on neither side."""
    slaac_ids = {subnet.id for subnet in view.subnets if subnet.is_slaac}
    slaac_addresses = {entry.ip_address for entry in port.fixed_ips if entry.subnet_id in slaac_ids}
    desired = [
        entry for entry in fixed_ips if entry.subnet_id not in slaac_ids and entry.ip_address not in slaac_addresses
    ]
    return len(desired) != len(port.fixed_ips) - len(slaac_addresses)


def build_port_request(
    validation_errors: list[str],
    view: View,
    spec: PortSpec,
    mark: Mark,
    dependencies: PortDependencies,
    port: Port | None,
) -> PortRequest:
    """Build the request for a port of the module or of a cluster."""
    network = dependencies.network
    known_groups = view.security_groups if is_read(view.security_groups) else ()
    request = PortRequest(
        name=spec.name,
        mark=mark,
        cluster_tags=build_cluster_tags(view.cluster, spec.group, spec.name),
        tags=spec.tags,
        purge_tags=spec.purge_tags,
        network_id=network.id if network else "",
        fixed_ips=dependencies.fixed_ips,
        security_group_ids=dependencies.security_group_ids,
        default_group_id=next((group.id for group in known_groups if group.name == DEFAULT_GROUP), ""),
        pairs=spec.pairs,
        port_security=spec.port_security,
        vnic_type=spec.vnic_type or None,
        floating_ip=dependencies.floating_ip,
        qos_policy_id=_resolve_qos_policy(validation_errors, view, spec.features),
        trunk=spec.features.trunk,
    )
    if request.trunk:
        origin = spec.features.trunk_origin
        extensions.require_extension(validation_errors, view.neutron_extensions, extensions.TRUNK, origin)
    return _validate_against_network(validation_errors, request, network, port) if network else request


def _resolve_qos_policy(validation_errors: list[str], view: View, features: PortFeatures) -> str | None:
    if not (ref := features.qos_policy):
        return None if ref is None else ""
    if not extensions.require_extension(validation_errors, view.neutron_extensions, extensions.QOS, ref.origin):
        return None
    policy = resolve_ref(validation_errors, "QoS policy", ref, view.qos_policies)
    return policy.id if policy else None


def _validate_against_network(
    validation_errors: list[str], request: PortRequest, network: Network, port: Port | None
) -> PortRequest:
    """Report settings that `network` does not allow. Return `request`, without `port_security` if that is a no-op."""
    current_port_security = port.port_security if port else network.port_security
    if request.port_security == current_port_security or current_port_security is None:
        request = replace(request, port_security=None)
    effective_port_security = current_port_security if request.port_security is None else request.port_security
    if effective_port_security is False and (request.security_group_ids or request.pairs):
        validation_errors.append(
            "security_groups and allowed_address_pairs need port security, which is disabled for port"
            f" {request.name} or network {network.name}. Remove them, or set port_security_enabled: true."
        )
    current_addresses = {entry.ip_address for entry in port.fixed_ips} if port else set()
    owner_only_settings = {
        "allowed address pairs": set(request.pairs or ()).difference(port.pairs if port else ()),
        "port_security_enabled": request.port_security is not None,
        "a fixed IP address": {entry.ip_address for entry in request.fixed_ips or ()} - current_addresses - {""},
    }
    if not network.in_project and (
        forbidden_settings := [name for name, is_set in owner_only_settings.items() if is_set]
    ):
        validation_errors.append(
            f"Network {network.name} belongs to another project, and only its owner may set"
            f" {format_names(forbidden_settings)}."
        )
    return request


def _resolve_network(validation_errors: list[str], view: View, spec: PortSpec, port: Port | None) -> Network | None:
    by_id = {network.id: network for network in view.networks}
    if port and (not spec.network or by_id.get(port.network_id) in find_matches(spec.network, view.networks)):
        return by_id.get(port.network_id)
    if spec.network:
        return resolve_ref(validation_errors, "network", spec.network, view.networks)
    if ref := next((entry.subnet for entry in spec.fixed_ips if entry.subnet), None):
        subnet = resolve_ref(validation_errors, "subnet", ref, view.subnets)
        return by_id.get(subnet.network_id) if subnet else None
    validation_errors.append(
        f"network: required to create port {spec.name}. Choices: {format_names(each.name for each in view.networks)}."
    )
    return None


def _resolve_fixed_ips(
    validation_errors: list[str], view: View, spec: PortSpec, network: Network
) -> tuple[FixedIp, ...]:
    subnets = [subnet for subnet in view.subnets if subnet.network_id == network.id]
    entries = []
    for entry in spec.fixed_ips:
        subnet = resolve_ref(validation_errors, "subnet", entry.subnet, subnets)
        cidrs = [each.cidr for each in ([subnet] if subnet else subnets)]
        if entry.address and not any(
            ipaddress.ip_address(entry.address) in ipaddress.ip_network(cidr) for cidr in cidrs
        ):
            validation_errors.append(
                f"fixed_ips: {entry.address} of port {spec.name} is outside {format_names(cidrs)}."
            )
        entries.append(FixedIp(subnet.id if subnet else "", entry.address))
    return tuple(entries)


def resolve_external_network(validation_errors: list[str], view: View, ref: Ref | None, variable: str) -> str:
    """Return the ID of the external network that `ref` names or, without `ref`, of the only one."""
    external = [network for network in view.networks if network.external]
    if ref is None and len(external) != 1:
        validation_errors.append(
            f"{variable}: must name an external network, because the project has {len(external)}."
            f" Choices: {format_names(each.name for each in external)}."
        )
    network = resolve_ref(validation_errors, "external network", ref, external) if ref else next(iter(external), None)
    return network.id if network else "unknown"


def _resolve_floating_ip(validation_errors: list[str], view: View, spec: PortSpec) -> FloatingRequest | None:
    desired = spec.floating_ip
    if desired is None:
        return None
    if desired is False:
        return FloatingRequest()
    if isinstance(desired, Ref) and desired.value.replace(".", "").isdigit():
        return FloatingRequest(address=desired)
    return FloatingRequest(
        resolve_external_network(validation_errors, view, None if desired is True else desired, "floating_ip")
    )
