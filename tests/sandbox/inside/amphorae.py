"""Octavia's no-op compute driver, attaching ports as Nova would, so that the real network driver can be used."""

from types import SimpleNamespace

from octavia.common.clients import NeutronAuth
from octavia.compute.drivers.noop_driver.driver import NoopComputeDriver


def get_network_client():
    return NeutronAuth.get_neutron_client().network


class Amphorae(NoopComputeDriver):
    def attach_network_or_port(self, compute_id, network_id=None, ip_address=None, port_id=None):
        if port_id:
            port = get_network_client().update_port(port_id, device_id=compute_id)
        else:
            port = get_network_client().create_port(network_id=network_id, device_id=compute_id)
        return SimpleNamespace(net_id=port.network_id, port_id=port.id, fixed_ips=port.fixed_ips)

    def detach_port(self, compute_id, port_id):
        get_network_client().update_port(port_id, device_id="")

    def delete(self, compute_id):
        if compute_id:  # An empty filter would match every port.
            for port in list(get_network_client().ports(device_id=compute_id)):
                get_network_client().delete_port(port)
