"""Parse the inventory variables into a `ClusterSpec`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._cloud.networks import Route
from ...module_utils._cloud.ports import AddressPair
from ...module_utils._errors import NonFatalError
from ...module_utils._fields import MAX_MACHINE_COUNT, Fields, Ref, parse_address, parse_cidr
from ...module_utils._ports.spec import parse_pairs
from .api_address import BalancerSpec, parse_api_vip, parse_balancer
from .declarations.network import MTU_RANGE
from .firewall import Firewall, parse_firewall
from .layers import NO_INVENTORY, InventoryVariables
from .misplaced import list_configured_hosts
from .names import POD_NETWORKS, POD_NETWORKS_IPV6
from .pool_ports import parse_machine_tags
from .pools import Pool
from .registry import read_bool, read_int, read_text, read_variable
from .variants import parse_pools

HOST_NAME = re.compile(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*")
MAX_HOST_NAME_LENGTH = 63
ROUTE_KEYS = ("destination", "nexthop")


@dataclass(frozen=True)
class NetworkSpec:
    name: Ref
    is_unmanaged: bool
    has_explicit_name: bool
    unmanaged_subnets: tuple[Ref, ...]
    # The CIDRs of the subnets to create, by the purpose in their marks.
    cidrs: dict[str, str]
    # None leaves the resolvers of existing subnets unchanged.
    nameservers: tuple[str, ...] | None
    dns_domain: str
    port_security: bool | None
    omit_port_security: bool
    router: Ref | None
    external: Ref | None
    floating_pool: Ref | None
    pairs: tuple[AddressPair, ...]
    # Further pairs for a cluster with IPv6 addresses.
    dual_stack_pairs: tuple[AddressPair, ...]
    port_tags: tuple[str, ...]
    # 0 and None leave those of an existing network unchanged.
    mtu: int
    host_routes: tuple[Route, ...] | None
    # The CIDRs that the variables set. An existing subnet is not compared with the default.
    explicit_cidrs: tuple[Ref, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class KeySpec:
    existing: Ref | None = None
    public_key: str = ""
    # The error from loading the public key. It is reported only if a server must be created.
    error_message: str = ""
    # False for the default public_key_path, which is another key for each operator.
    is_explicit: bool = False


@dataclass(frozen=True)
class ClusterSpec:
    name: str
    pools: tuple[Pool, ...]
    network: NetworkSpec
    firewall: Firewall
    key: KeySpec
    balancer: BalancerSpec | None
    # Whether to reserve an address for the masters, or that address. None leaves an existing one unchanged.
    api_vip: bool | Ref | None = None
    # Whether k8s_master_loadbalancer_enabled is set, and false.
    disables_balancer: bool = field(default=False, compare=False)
    # The hosts that have settings of their own, each with the origin of one. Only the cloud shows which are slots.
    configured_hosts: Mapping[str, str] = field(default_factory=dict, compare=False)


def parse_name(variables: Fields) -> str:
    name = variables.get_text("openstack_cluster_name")
    if "openstack_cluster_name" not in variables:
        variables.add_error(
            "openstack_cluster_name",
            "is not set. Put it in group_vars/all. cluster_name is never read: to kubespray it is the DNS domain.",
        )
    elif name and not HOST_NAME.fullmatch(name):
        variables.add_error(
            "openstack_cluster_name",
            NonFatalError(f"{name!r} cannot start a host name. Use lower-case letters, digits and '-'."),
        )
    return name


def parse_cluster(variables: Fields, inventory: InventoryVariables = NO_INVENTORY) -> ClusterSpec:
    name = parse_name(variables)
    pools = parse_pools(name, variables, inventory)
    if read_int(variables, "number_of_gfs_nodes_no_floating_ip"):
        variables.add_error("number_of_gfs_nodes_no_floating_ip", "kubespray has removed GlusterFS. Set it to 0.")
    machine_count = sum(pool.count for pool in pools)
    if machine_count > MAX_MACHINE_COUNT:
        variables.validation_errors.append(
            f"The pools define {machine_count} machines in total, and the maximum is {MAX_MACHINE_COUNT}."
            " Reduce the counts."
        )
    elif HOST_NAME.fullmatch(name):
        variables.validation_errors.extend(map(NonFatalError, _validate_host_names(name, pools)))
    address_counts = Counter(ref.value for pool in pools for ref in pool.reserved[: pool.count])
    variables.validation_errors.extend(
        f"The floating IP {address} is listed for {count} machines. List each address once."
        for address, count in address_counts.items()
        if count > 1
    )
    balancer = parse_balancer(variables)
    return ClusterSpec(
        name,
        pools,
        _parse_network(variables, name),
        parse_firewall(variables, pools, balancer.extra_ports if balancer else ()),
        _parse_key(variables),
        balancer,
        parse_api_vip(variables, balancer is not None),
        disables_balancer=balancer is None and "k8s_master_loadbalancer_enabled" in variables,
        configured_hosts=list_configured_hosts(name, pools, inventory),
    )


def validate_etcd_count(spec: ClusterSpec) -> list[str]:
    """Return an error if `spec` has an even, nonzero number of etcd members."""
    etcd_pools = [pool for pool in spec.pools if pool.template.etcd and pool.count]
    member_count = sum(pool.count for pool in etcd_pools)
    counts = ", ".join(f"{pool.origin}: {pool.count}" for pool in etcd_pools)
    if member_count and member_count % 2 == 0:
        return [f"etcd needs an odd number of members, and this makes {member_count} ({counts})."]
    return []


def _validate_host_names(cluster: str, pools: tuple[Pool, ...]) -> list[str]:
    validation_errors, pool_by_name = [], dict[str, Pool]()
    for pool in pools:
        for slot in [pool.key] if pool.key else map(str, range(pool.count, 0, -1)):
            name = pool.get_slot_name(cluster, slot)
            if len(name) > MAX_HOST_NAME_LENGTH or not HOST_NAME.fullmatch(name):
                validation_errors.append(
                    f"openstack_cluster_name and {pool.origin} produce the invalid name {name!r}. A host name has up to"
                    f" {MAX_HOST_NAME_LENGTH} lower-case letters, digits and '-'."
                )
                break
            if pool_by_name.setdefault(name, pool) is not pool:
                validation_errors.append(
                    f"{pool_by_name[name].origin} and {pool.origin} both produce the name {name}."
                    " Rename a pool or map key."
                )
    return validation_errors


def _parse_network(variables: Fields, cluster: str) -> NetworkSpec:
    subnets = variables.get_refs("openstack_subnets")
    cidrs = {"ipv4": read_variable(variables, "subnet_cidr", parse_cidr)}
    if ":" in cidrs["ipv4"]:
        variables.add_error("subnet_cidr", "must be IPv4. Set the IPv6 CIDR in subnet_cidr_ipv6.")
    if ipv6_cidr := variables.read_value("subnet_cidr_ipv6", parse_cidr, ""):
        cidrs["ipv6"] = ipv6_cidr
        if not ipv6_cidr.endswith("/64"):
            variables.add_error("subnet_cidr_ipv6", f"{ipv6_cidr!r} must be an IPv6 /64, as addresses come from SLAAC.")
    uses_existing_network = read_bool(variables, "use_existing_network") or not read_bool(variables, "use_neutron")
    pairs, dual_stack_pairs = _parse_address_pairs(variables)
    cidrs_by_variable = {"subnet_cidr": cidrs["ipv4"], "subnet_cidr_ipv6": ipv6_cidr}
    return NetworkSpec(
        name=variables.get_ref("network_name") or Ref(f"{cluster}-network", "network_name"),
        is_unmanaged=uses_existing_network or bool(subnets),
        has_explicit_name="network_name" in variables,
        unmanaged_subnets=subnets,
        cidrs=cidrs,
        nameservers=variables.get_list("dns_nameservers", parse_address) if "dns_nameservers" in variables else None,
        dns_domain=variables.get_text("network_dns_domain"),
        port_security=variables.get_optional_bool("port_security_enabled"),
        omit_port_security=read_bool(variables, "force_null_port_security"),
        router=variables.get_ref("router_id"),
        external=variables.get_ref("external_net") or variables.get_ref("floatingip_pool"),
        floating_pool=variables.get_ref("floatingip_pool") or variables.get_ref("external_net"),
        pairs=pairs,
        dual_stack_pairs=dual_stack_pairs,
        port_tags=parse_machine_tags(variables, "openstack_port_tags"),
        mtu=variables.get_int("openstack_network_mtu", 0, *MTU_RANGE),
        host_routes=_parse_host_routes(variables, "openstack_subnet_host_routes"),
        explicit_cidrs=tuple(Ref(cidr, name) for name, cidr in cidrs_by_variable.items() if name in variables),
    )


def _parse_host_routes(variables: Fields, name: str) -> tuple[Route, ...] | None:
    routes = []
    for entry in variables.get_sections(name):
        for key in (key for key in ROUTE_KEYS if key not in entry):
            entry.add_error(key, "is required.")
        entry.reject_unknown_keys(ROUTE_KEYS)
        route = Route(entry.read_value("destination", parse_cidr, ""), entry.read_value("nexthop", parse_address, ""))
        if route.destination and route.next_hop and (":" in route.destination) != (":" in route.next_hop):
            entry.add_error("nexthop", f"{route.next_hop} has another IP version than {route.destination}.")
        routes.append(route)
    return tuple(dict.fromkeys(routes)) if name in variables else None


def _parse_address_pairs(variables: Fields) -> tuple[tuple[AddressPair, ...], tuple[AddressPair, ...]]:
    """Return the pairs of every cluster, and the further ones of a dual-stack cluster."""

    def read_pairs(defaults: dict[str, str]) -> tuple[AddressPair, ...]:
        return tuple(
            AddressPair(variables.read_value(name, parse_cidr, parse_cidr(cidr))) for name, cidr in defaults.items()
        )

    key = "openstack_allowed_address_pairs"
    if key in variables and not variables.has_bool(key):
        return parse_pairs(variables, key), ()
    return (read_pairs(POD_NETWORKS), read_pairs(POD_NETWORKS_IPV6)) if read_bool(variables, key) else ((), ())


def _parse_key(variables: Fields) -> KeySpec:
    if existing := variables.get_ref("key_name"):
        return KeySpec(existing, is_explicit=True)
    origin, text = "public_key", variables.get_text("public_key")
    if not text:
        path = read_text(variables, "public_key_path")
        origin = f"public_key_path: {path!r}"
        try:
            text = Path(path).expanduser().read_text(encoding="utf-8-sig")
        except (OSError, ValueError, RuntimeError) as error:
            reason = getattr(error, "strerror", "it is not UTF-8 text")
            return KeySpec(
                error_message=f"{origin} cannot be read: {reason}. Set public_key_path, public_key or key_name."
            )
    match = re.match(r"\s*((?:ssh|ecdsa|sk)-\S+)\s+(AAAA[A-Za-z0-9+/=]+)", text)
    if not match:
        return KeySpec(
            error_message=f"{origin} is not an OpenSSH public key, which is one line such as 'ssh-ed25519 AAAA...'."
        )
    is_explicit = "public_key" in variables or "public_key_path" in variables
    return KeySpec(public_key=f"{match[1]} {match[2]}", is_explicit=is_explicit)
