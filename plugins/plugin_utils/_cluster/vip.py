"""Plans the port that has the API's address: the load balancer's, or one that is reserved for the masters."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...module_utils._cloud.ports import FixedIp, Port
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Plan
from ...module_utils._fields import Ref
from ...module_utils._inventory import MASTER, VIP
from ...module_utils._marks import Mark
from ...module_utils._ports.plan import plan_port
from ...module_utils._ports.request import FloatingRequest
from ...module_utils._ports.resolve import PortDependencies, build_port_request, resolve_external_network
from ...module_utils._ports.spec import PortSpec
from ...module_utils._tags import build_cluster_tag
from .._variables.api_address import API_VIP
from .._variables.cluster import ClusterSpec
from .addresses import choose_free_address, index_address_holders, resolve_address
from .network import ClusterNetwork


@dataclass(frozen=True)
class ReservedAddress:
    """The address of openstack_api_vip. The IDs may be pending."""

    port_id: str
    network_id: str
    address: str


@dataclass(frozen=True)
class VipSpec:
    name: str
    address: Ref | None
    # An existing floating IP, or whether to allocate one.
    floating_ip: Ref | bool


def get_reserved_port_name(cluster: str) -> str:
    return f"{cluster}-api-vip"


def build_vip_mark(cluster: str, name: str) -> Mark:
    return Mark.from_names(cluster, machine=name, purpose=VIP)


def find_reserved_port(view: View) -> Port | None:
    port, mark = (
        view.find_by_purpose(view.ports, VIP),
        build_vip_mark(view.cluster, get_reserved_port_name(view.cluster)),
    )
    return port if port and port.mark and port.mark.machine == mark.machine else None


def find_balancer_port(view: View) -> Port | None:
    return None if find_reserved_port(view) else view.find_by_purpose(view.ports, VIP)


def find_reserved_address(view: View) -> ReservedAddress | None:
    port = find_reserved_port(view)
    return ReservedAddress(port.id, port.network_id, port.get_address(4)) if port else None


def plan_reserved_address(
    plan: Plan, view: View, cluster: ClusterSpec, cluster_network: ClusterNetwork
) -> ReservedAddress | None:
    port, name, network = find_reserved_port(view), get_reserved_port_name(view.cluster), cluster_network.network
    if errors := _validate_reservation(view, cluster, cluster_network, port):
        plan.validation_errors += errors
    if errors or not cluster.api_vip or not network:
        return find_reserved_address(view)
    address = cluster.api_vip if isinstance(cluster.api_vip, Ref) else None
    subnets = [subnet for subnet in cluster_network.list_possible_subnets(view) if subnet.version == 4]
    # The masters' ports name the address, so the plan has to know it.
    if not (port or address) and network.in_project:
        holders = index_address_holders(view)
        if free_address := next(filter(None, (choose_free_address(holders, each, cluster) for each in subnets)), ""):
            address = Ref(free_address, API_VIP)
        else:
            plan.validation_errors.append(f"{API_VIP}: network {network.name} has no free IPv4 address.")
    has_floating_ip = any(pool.floating for pool in cluster.pools if pool.role == MASTER and pool.count)
    port_id = plan_vip_port(plan, view, cluster, cluster_network, VipSpec(name, address, has_floating_ip), port)
    return find_reserved_address(view) or (ReservedAddress(port_id, network.id, address.value) if address else None)


def _validate_reservation(
    view: View, cluster: ClusterSpec, cluster_network: ClusterNetwork, port: Port | None
) -> list[str]:
    network = cluster_network.network
    if port and (cluster.api_vip is False or cluster.balancer):
        setting = "k8s_master_loadbalancer_enabled: true" if cluster.balancer else f"{API_VIP}: false"
        return [
            f"{setting} cannot take effect, because only destroy deletes the API's reserved port {port.name}"
            f" ({port.id}). Restore the variable, or delete that port and its floating IP."
        ]
    if cluster.api_vip and (other := find_balancer_port(view)):
        return [
            f"{API_VIP} cannot take effect, because the API has the load balancer's port {other.name} ({other.id})."
            " Remove the variable, or delete the balancer and that port."
        ]
    is_filtered = network and network.port_security is not False and cluster.network.port_security is not False
    if cluster.api_vip and not port and network and is_filtered and not network.in_project:
        return [
            f"{API_VIP}: network {network.name} belongs to another project, and only its owner may set address pairs."
        ]
    return []


def plan_vip_port(
    plan: Plan, view: View, cluster: ClusterSpec, cluster_network: ClusterNetwork, spec: VipSpec, port: Port | None
) -> str:
    """The cluster owns the port, so that the inventory finds its addresses without querying Octavia."""
    errors, mark = plan.validation_errors, build_vip_mark(view.cluster, spec.name)
    floating_ip = FloatingRequest(address=spec.floating_ip) if isinstance(spec.floating_ip, Ref) else None
    if spec.floating_ip is True and not (port and port.id in view.floating_ips_by_port):
        pool = cluster.network.floating_pool
        floating_ip = FloatingRequest(resolve_external_network(errors, view, pool, "floatingip_pool"))
    entry = next((FixedIp(subnet.id) for subnet in cluster_network.subnets if subnet.version == 4), None)
    if port and spec.address and spec.address.value != port.get_address(4):
        errors.append(
            f"{spec.address} cannot take effect: the API has the address {port.get_address(4)}, which is in the"
            " cluster's certificates. Set that."
        )
    elif spec.address and not port:
        subnets = cluster_network.list_possible_subnets(view)
        entry = resolve_address(errors, index_address_holders(view), spec.address, subnets, mark)
    network = next((each for each in view.networks if port and each.id == port.network_id), cluster_network.network)
    dependencies = PortDependencies(network, (entry,) if entry and not port else None, (), floating_ip)
    request = build_port_request(errors, view, PortSpec(port.name if port else spec.name), mark, dependencies, port)
    # The port belongs to no pool, so it has only the cluster tag.
    request = replace(request, cluster_tags=(build_cluster_tag(view.cluster),))
    return plan_port(plan, view, request, port, route=cluster_network.route)
