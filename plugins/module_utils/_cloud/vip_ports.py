"""Create a load balancer so that its VIP port is the cluster's, with any provider."""

from __future__ import annotations

from dataclasses import replace

from .._errors import CloudError
from .._marks import Mark
from .._tags import TagChange, build_cluster_tag
from . import balancers, floating_ips, neutron, ports
from .balancers import BalancerCreateRequest
from .client import OCTAVIA, Cloud

# Until July 2026 the provider ovn answered HTTP 409 to vip_port_id. The cloud's default provider may be ovn too.
PROVIDERS_WITH_OWN_PORT = ("", "ovn")


def create_balancer_on_port(cloud: Cloud, request: BalancerCreateRequest) -> str:
    """If the provider rejects the VIP port, let it create another with the same addresses and mark."""
    try:
        return balancers.create_balancer(cloud, request)
    except CloudError as error:
        if error.status != 409 or request.provider not in PROVIDERS_WITH_OWN_PORT:
            raise
    port = ports.get_port(cloud, request.vip_port_id)
    addresses = [address for address in floating_ips.list_floating_ips(cloud) if address.port_id == port.id]
    fixed_ip = min(port.fixed_ips, key=lambda entry: ":" in entry.ip_address)
    neutron.delete_resource(cloud, ports.KIND, port.id)
    balancer_id = balancers.create_balancer(cloud, replace(request, vip_port_id="", vip=fixed_ip))
    port_id = cloud.get_json(OCTAVIA, f"{balancers.PATH}/{balancer_id}", "loadbalancer")["vip_port_id"]
    claim_port(cloud, port_id, port.mark or cloud.mark)
    for address in addresses:
        floating_ips.bind_address(cloud, address, port_id, None)
    return balancer_id


def claim_port(cloud: Cloud, port_id: str, mark: Mark) -> str:
    """Tag the port before it is marked, because the inventory lists ports by their tag."""
    ports.change_tags(cloud, port_id, TagChange((build_cluster_tag(cloud.cluster),), ()))
    return neutron.set_mark(cloud, ports.KIND, port_id, mark)
