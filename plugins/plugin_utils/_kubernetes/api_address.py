"""Keeps the API reachable while the master that the kubeconfig names is dead or replaced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ...module_utils._inventory import MASTER, Host
from ...module_utils._machines import Stage
from .._private_file import write_private_file
from .client import KubernetesClient


@dataclass
class ApiAddress:
    client: KubernetesClient
    kubeconfig: Path
    # Both are false for a balancer or a name, which stays valid when masters change.
    is_fixed_ip: bool
    is_floating_ip: bool

    @classmethod
    def from_client(cls, client: KubernetesClient, kubeconfig: str, hosts: Sequence[Host]) -> ApiAddress:
        hostname, masters = urlsplit(client.configured_url).hostname, [host for host in hosts if host.role == MASTER]
        return cls(
            client,
            Path(kubeconfig).expanduser().resolve(),
            any(host.fixed_ip == hostname for host in masters),
            any(host.floating_ip == hostname for host in masters),
        )

    @property
    def hostname(self) -> str:
        return urlsplit(self.client.configured_url).hostname or ""

    def select_servers(self, serving_masters: Sequence[Host]) -> None:
        """Make the client use any of `serving_masters`, at the kind of address that the kubeconfig has."""
        if urls := self._list_urls(serving_masters):
            self.client.urls = sorted(urls, key=lambda url: url != self.client.urls[0])

    def redirect_kubeconfig(self, leaving_hosts: Sequence[Host], serving_masters: Sequence[Host]) -> None:
        """If the kubeconfig's address is deleted with one of `leaving_hosts`, write that of a master that stays."""
        deleted_hosts = [host for host in leaving_hosts if host.machine.stage is not Stage.VACATING]
        leaving_names = {host.name for host in leaving_hosts}
        urls = self._list_urls([host for host in serving_masters if host.name not in leaving_names])
        if urls and any(self.hostname in (host.fixed_ip, host.floating_ip) for host in deleted_hosts):
            text = self.kubeconfig.read_text(encoding="utf-8")
            write_private_file(self.kubeconfig, text.replace(self.client.configured_url, urls[0]))
            self.client.configured_url, self.client.urls = urls[0], urls

    def _list_urls(self, masters: Sequence[Host]) -> list[str]:
        addresses = [host.fixed_ip for host in masters if self.is_fixed_ip]
        addresses += [host.floating_ip for host in masters if self.is_floating_ip and host.floating_ip]
        return [replace_hostname(self.client.configured_url, address) for address in addresses]


def replace_hostname(url: str, address: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{f'[{address}]' if ':' in address else address}:{parts.port or 443}"
