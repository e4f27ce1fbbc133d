"""Parse the variables of the API's address: a load balancer, or an address that the masters hold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...module_utils._cloud.balancers import ALGORITHMS
from ...module_utils._fields import Fields, Ref, parse_address, parse_cidr, parse_int
from .registry import read_bool, read_int
from .schema import PORT_RANGE

PREFIX = "k8s_master_loadbalancer_"
API_VIP = "openstack_api_vip"
# Terraform has the other variables of the balancer, and its files may set them while the balancer is off.
DEPENDENT_SUFFIXES = ("vip_address", "flavor", "availability_zone", "extra_listener_ports")


@dataclass(frozen=True)
class BalancerSpec:
    listener_port: int
    server_port: int
    address: Ref | None
    provider: str
    # Empty leaves that of an existing balancer unchanged.
    algorithm: str
    sources: tuple[str, ...]
    # None leaves it to floatingip_pool, and an existing balancer unchanged.
    floating: bool | None
    vip_address: Ref | None
    flavor: Ref | None
    zone: Ref | None
    extra_ports: tuple[int, ...]


def parse_balancer(variables: Fields) -> BalancerSpec | None:
    if not read_bool(variables, f"{PREFIX}enabled"):
        for name in (PREFIX + suffix for suffix in DEPENDENT_SUFFIXES if variables.get_raw_value(PREFIX + suffix)):
            variables.add_error(name, f"has no effect without {PREFIX}enabled: true. Set that, or remove it.")
        return None
    spec = BalancerSpec(
        listener_port=read_int(variables, f"{PREFIX}listener_port"),
        server_port=read_int(variables, f"{PREFIX}server_port"),
        address=variables.get_ref(f"{PREFIX}public_ip"),
        provider=variables.get_text(f"{PREFIX}provider"),
        algorithm=variables.get_choice(f"{PREFIX}algorithm", ALGORITHMS).upper(),
        sources=tuple(cidr for cidr in variables.get_list("master_allowed_remote_ips", parse_cidr) if ":" not in cidr),
        floating=variables.get_optional_bool(f"{PREFIX}floating_ip"),
        vip_address=_read_ipv4_address(variables, f"{PREFIX}vip_address"),
        flavor=variables.get_ref(f"{PREFIX}flavor"),
        zone=variables.get_ref(f"{PREFIX}availability_zone"),
        extra_ports=tuple(
            sorted(set(variables.get_list(f"{PREFIX}extra_listener_ports", lambda port: parse_int(port, *PORT_RANGE))))
        ),
    )
    if spec.address and spec.floating is False:
        variables.add_error(f"{PREFIX}floating_ip", f"false contradicts {spec.address}. Remove one of them.")
    if spec.listener_port in spec.extra_ports:
        variables.add_error(f"{PREFIX}extra_listener_ports", f"{spec.listener_port} is the API's own listener port.")
    return spec


def parse_api_vip(variables: Fields, has_balancer: bool) -> bool | Ref | None:
    vip = variables.get_bool(API_VIP) if variables.has_bool(API_VIP) else _read_ipv4_address(variables, API_VIP)
    if vip and has_balancer:
        variables.add_error(API_VIP, f"contradicts {PREFIX}enabled: the API has one address. Remove one of them.")
    return vip


def _read_ipv4_address(variables: Fields, name: str) -> Ref | None:
    def parse_ipv4_address(value: Any) -> Ref:
        if ":" in (address := parse_address(value)):
            raise ValueError(f"{address} is not an IPv4 address.")
        return Ref(address, variables.get_origin(name))

    return variables.read_value(name, parse_ipv4_address, None)
