"""Checks and chooses the fixed addresses that the variables ask for. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from ipaddress import ip_address, ip_network

from ...module_utils._cloud.networks import Subnet
from ...module_utils._cloud.ports import FixedIp, Port
from ...module_utils._cloud.view import View
from ...module_utils._errors import format_names
from ...module_utils._fields import Ref
from ...module_utils._marks import Mark
from .._variables.cluster import ClusterSpec

AddressHolders = dict[FixedIp, Port]


def index_address_holders(view: View) -> AddressHolders:
    return {entry: port for port in view.ports for entry in port.fixed_ips}


def resolve_address(
    errors: list[str], holders: AddressHolders, ref: Ref, subnets: Sequence[Subnet], mark: Mark
) -> FixedIp | None:
    """Return the address `ref` in its one of `subnets`, or report why the port with `mark` cannot have it."""
    address = ip_address(ref.value)
    subnet = next((each for each in subnets if address in ip_network(each.cidr)), None)
    if subnet is None:
        errors.append(f"{ref} is outside the port's subnets: {format_names(each.cidr for each in subnets)}.")
        return None
    entry, cidr = FixedIp(subnet.id, ref.value), ip_network(subnet.cidr)
    if subnet.is_slaac:
        errors.append(f"{ref} is in subnet {subnet.name}, whose addresses come from SLAAC.")
    elif ref.value == subnet.gateway or address in (cidr.network_address, cidr.broadcast_address):
        errors.append(f"{ref} is the gateway, network or broadcast address of {subnet.cidr}. Set another address.")
    elif (holder := holders.get(entry)) and not _is_same_position(holder.mark, mark):
        errors.append(
            f"{ref} is in use by port {holder.name or holder.device_owner} ({holder.id}). Set another address."
        )
    return entry


def _is_same_position(holder: Mark | None, mark: Mark) -> bool:
    """Whether `holder` marks the same port, also that of an earlier machine in the slot."""
    if holder is None:
        return False
    return (holder.cluster, holder.group, holder.slot, holder.purpose) == (
        mark.cluster,
        mark.group,
        mark.slot,
        mark.purpose,
    )


def choose_free_address(holders: AddressHolders, subnet: Subnet, spec: ClusterSpec) -> str:
    """Return the subnet's last free address, or an empty string. Neutron allocates from the start of a pool."""
    cidr = ip_network(subnet.cidr)
    listed = {ref.value for pool in spec.pools for port in pool.ports for ref in port.addresses}
    for first, last in reversed(subnet.allocation_pools or [(str(cidr[0] + 2), str(cidr[-1] - 1))]):
        for number in range(int(ip_address(last)), int(ip_address(first)) - 1, -1):
            if (address := str(ip_address(number))) not in listed and FixedIp(subnet.id, address) not in holders:
                return address
    return ""
