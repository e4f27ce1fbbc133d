"""Keeps one guest running for each ACTIVE server of a sandbox project."""

import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.sandbox import admin

from . import network
from .guest import Guest, ServerDefinition

POLL_INTERVAL = 3


class Hypervisor:
    def __init__(self, project, directory):
        self._project, self._directory = project, directory
        self._cloud, self._admin = project.connect(), admin()
        self._guests, self._floating_ips = {}, {}
        self._cpu_indexes = itertools.cycle(sorted(os.sched_getaffinity(0)))

    def synchronize_guests(self):
        active_ids = {server.id for server in self._cloud.compute.servers(details=False, status="ACTIVE")}
        for server_id in self._guests.keys() - active_ids:
            self._guests.pop(server_id).power_off()
        for server_id in active_ids - self._guests.keys():
            self._guests[server_id] = Guest(self._read_server(server_id), self._directory, next(self._cpu_indexes))
        addresses = self._cloud.network.ips(project_id=self._project.id)
        floating_ips = {each.floating_ip_address: each.fixed_ip_address for each in addresses if each.port_id}
        if floating_ips != self._floating_ips:
            network.set_floating_ips(floating_ips)
            self._floating_ips = floating_ips

    def power_off_guests(self):
        for guest in self._guests.values():
            guest.power_off()

    def _read_server(self, server_id):
        # Nova shows user data only to an administrator.
        server = self._admin.compute.get(f"/servers/{server_id}", microversion="2.3").json()["server"]
        port = next(self._cloud.network.ports(device_id=server_id))
        attached = server["os-extended-volumes:volumes_attached"]
        volumes = [self._cloud.block_storage.get_volume(volume["id"]) for volume in attached]
        return ServerDefinition(
            id=server_id,
            hostname=server["OS-EXT-SRV-ATTR:hostname"],
            user_data=server["OS-EXT-SRV-ATTR:user_data"] or "",
            public_key=self._cloud.compute.get_keypair(server["key_name"]).public_key,
            mac_address=port.mac_address,
            ip_address=port.fixed_ips[0]["ip_address"],
            volume_sizes={volume.id: volume.size for volume in volumes if not volume.is_bootable},
        )


@contextmanager
def run_hypervisor(project, directory):
    """Boot and end guests in a thread. Its exception, if any, is raised on exit."""
    directory.mkdir(parents=True)
    hypervisor, stop_event = Hypervisor(project, directory), threading.Event()

    def poll_cloud():
        while not stop_event.wait(POLL_INTERVAL):
            hypervisor.synchronize_guests()

    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(poll_cloud)
        try:
            yield
        finally:
            stop_event.set()
            future.exception()
            hypervisor.power_off_guests()
            future.result()
