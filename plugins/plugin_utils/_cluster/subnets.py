"""Selects the subnets of an unmanaged network, and finds those that the machines use. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...module_utils._cloud.networks import Network, Subnet
from ...module_utils._cloud.ports import Port
from ...module_utils._cloud.references import find_matches, resolve_ref
from ...module_utils._cloud.view import View
from ...module_utils._errors import format_names
from ...module_utils._fields import Ref
from .._variables.cluster import NetworkSpec
from .._variables.pools import Pool


def list_network_subnets(view: View, network: Network | None) -> list[Subnet]:
    return [subnet for subnet in view.subnets if network and subnet.network_id == network.id]


def list_pool_subnets(view: View, pools: Iterable[Pool]) -> list[Subnet]:
    """Return the subnets that the first ports of `pools` use in place of the cluster's."""
    subnets = []
    for port in (pool.ports[0] for pool in pools if pool.count):
        networks = find_matches(port.network, view.networks) if port.network else []
        candidates = [subnet for network in networks for subnet in list_network_subnets(view, network)]
        subnets += find_matches(port.subnet, candidates or view.subnets) if port.subnet else candidates
    return subnets


def list_first_ports(view: View, excluded_pools: Iterable[Pool] = ()) -> list[Port]:
    """Return the first port of each machine that is not in `excluded_pools`."""
    excluded_keys = {(pool.group, pool.key) for pool in excluded_pools}
    return [
        port
        for port in view.filter_owned(view.ports)
        if port.mark and port.mark.slot and not port.mark.purpose
        if not {(port.mark.group, ""), (port.mark.group, port.mark.slot)} & excluded_keys
    ]


def list_used_subnets(view: View, ports: Iterable[Port]) -> list[Subnet]:
    subnet_ids = {entry.subnet_id for port in ports for entry in port.fixed_ips}
    return [subnet for subnet in view.subnets if subnet.id in subnet_ids]


def select_subnets(errors: list[str], view: View, spec: NetworkSpec, network: Network | None) -> tuple[Subnet, ...]:
    """Return the subnets that the variables select on an unmanaged network, or none if Neutron chooses."""
    if not spec.unmanaged_subnets:
        return _select_by_cidr(errors, view, spec, list_network_subnets(view, network)) if network else ()
    candidates = list_network_subnets(view, network) if network else view.subnets
    matches = (resolve_ref(errors, "subnet", ref, candidates) for ref in spec.unmanaged_subnets)
    subnets = tuple(dict.fromkeys(filter(None, matches)))
    if len({subnet.network_id for subnet in subnets}) > 1:
        errors.append(
            f"openstack_subnets: {_describe_subnets(subnets)} are on different networks. List subnets of one network."
        )
    for version in (4, 6):
        family = [subnet for subnet in subnets if subnet.version == version and not subnet.is_slaac]
        # Release 0.2 gave each port an address in every listed subnet. Such a cluster continues that way.
        if len(family) > 1 and not any(_has_addresses_in(port, family) for port in list_first_ports(view)):
            errors.append(
                f"openstack_subnets: {_describe_subnets(family)} are all IPv{version}, and a machine uses one address"
                " of each IP version. List one of them."
            )
    for ref in spec.explicit_cidrs if subnets else ():
        _find_by_cidr(errors, ref, subnets)
    return subnets


def _select_by_cidr(errors: list[str], view: View, spec: NetworkSpec, subnets: Sequence[Subnet]) -> tuple[Subnet, ...]:
    selected: dict[int, Subnet] = {}
    for ref in spec.explicit_cidrs:
        subnet = _find_by_cidr(errors, ref, subnets)
        if subnet is None or sum(each.version == subnet.version for each in subnets) == 1:
            continue
        selected[subnet.version] = subnet
        ports = [port for port in list_first_ports(view) if port.network_id == subnet.network_id]
        if names := [port.name for port in ports if not _has_addresses_in(port, [subnet])]:
            errors.append(
                f"{ref} cannot take effect on {format_names(names)}, whose addresses are in another subnet. Remove it."
                " To move the machines, name the subnet in openstack_subnets and run roll."
            )
    # A port that names a subnet gets no address of the other IP version, unless it names that one too.
    other_subnets = [subnet for subnet in subnets if selected and subnet.version not in selected]
    if len(other_subnets) == 1 and all(_has_addresses_in(port, other_subnets) for port in list_first_ports(view)):
        selected[other_subnets[0].version] = other_subnets[0]
    return tuple(selected[version] for version in sorted(selected))


def _find_by_cidr(errors: list[str], ref: Ref, subnets: Sequence[Subnet]) -> Subnet | None:
    subnet = next((subnet for subnet in subnets if subnet.cidr == ref.value), None)
    if subnet is None:
        errors.append(
            f"{ref} matches none of the existing subnets: {_describe_subnets(subnets)}. Set one, or remove it."
        )
    return subnet


def _has_addresses_in(port: Port, subnets: Iterable[Subnet]) -> bool:
    return {subnet.id for subnet in subnets} <= {entry.subnet_id for entry in port.fixed_ips}


def _describe_subnets(subnets: Iterable[Subnet]) -> str:
    return format_names(f"{subnet.name or subnet.id} ({subnet.cidr})" for subnet in subnets)
