"""Turns a master's admin.conf into a kubeconfig for the operator's machine. Pure."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from ...module_utils._cloud.view import View
from ...module_utils._inventory import MASTER, VIP, list_hosts
from .._kubernetes.api_address import replace_hostname


def build_kubeconfig(admin_conf: str, view: View) -> str:
    """Replace a fixed address of the balancer or a master with a floating IP. The operator's own address stays."""
    masters = [host for host in list_hosts(view) if host.role == MASTER and host.machine.is_healthy]
    master_floating_ip = next((host.floating_ip for host in masters if host.floating_ip), "")
    floating_by_fixed = {host.fixed_ip: host.floating_ip or master_floating_ip for host in masters}
    if (vip := view.find_by_purpose(view.ports, VIP)) and (address := view.floating_ips_by_port.get(vip.id)):
        floating_by_fixed[vip.get_address(4)] = address.address

    def replace_url(match: re.Match[str]) -> str:
        floating_ip = floating_by_fixed.get(urlsplit(match[0]).hostname or "")
        return replace_hostname(match[0], floating_ip) if floating_ip else match[0]

    return re.sub(r"(?<=server: )https://\S+", replace_url, admin_conf)
