"""Build the kubespray inventory of a cluster, for the inventory plugin, os_cluster_info and provision."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ._cloud import networks
from ._cloud.client import Cloud
from ._cloud.ports import Port
from ._cloud.servers import Server
from ._cloud.view import Reader, View
from ._errors import KubenodesError, format_bullet_list, format_names
from ._install_tags import find_api_port
from ._machines import Machine, check_unlisted_servers, has_ports, index_machines, read_machines
from ._marks import compute_digest
from ._servers.describe import describe_server
from ._servers.record import Record

MASTER, ETCD, NODE, BASTION = ROLES = ("master", "etcd", "node", "bastion")
ROLE_GROUPS = {MASTER: ("kube_control_plane", "k8s_cluster"), NODE: ("kube_node", "k8s_cluster"), BASTION: ("bastion",)}
# The order in which kubespray's terraform.py lists its classes, which decided the first master of an adopted cluster.
CLASS_ORDER = ("bastion", "etcd", "k8s-master", "k8s-master-ne", "k8s-master-nf", "k8s-master-ne-nf", "k8s-masters")
VIP = "vip"
NO_FLOATING_GROUP = "no_floating"
# The environment variable in which a roll lists the machines to exclude from a hook's inventory.
HIDDEN_MACHINES_ENV = "KUBENODES_HIDDEN"
# Repeats the groups and settings that come from the cloud, to distinguish them from the operator's.
GENERATED_VARIABLE = "openstack_generated"
# The host variables that describe one machine, and so never pass to the next one in its slot.
MACHINE_BOUND_VARIABLES = frozenset(
    (
        *("ansible_host", "ansible_ssh_common_args", "openstack_control_path", "ip", "ip6", "access_ip"),
        *("etcd_member_name", "openstack", GENERATED_VARIABLE, "inventory_file", "inventory_dir"),
    )
)
# kubespray's ansible.cfg disables host key checking. These inventory variables take precedence over it.
HOST_KEY_CHECKS = {
    "ansible_host_key_checking": True,
    "ansible_ssh_args": "-C -o ControlMaster=auto -o ControlPersist=30m -o ServerAliveInterval=30",
}
# For the group `all`, so that group_vars can override it. Empty selects Ansible's own path.
SHARED_TEMPLATES = {"ansible_control_path": "{{ openstack_control_path | default('') }}"}


@dataclass(frozen=True)
class Host:
    machine: Machine
    server: Server
    facts: Mapping[str, Any]
    port: Port | None
    floating_ip: str
    slot_name: str

    @property
    def name(self) -> str:
        return self.machine.name

    @property
    def role(self) -> str:
        return str(self.facts.get("role", ""))

    @property
    def etcd(self) -> bool:
        return bool(self.facts.get("etcd"))

    def is_named(self, *names: str) -> bool:
        """Whether one of `names` is that of the machine or of its slot."""
        return self.name in names or self.slot_name in names

    def get_fixed_ip(self, version: int) -> str:
        return self.port.get_address(version) if self.port else ""

    @property
    def address(self) -> str:
        return self.floating_ip or self.fixed_ip

    @property
    def fixed_ip(self) -> str:
        return self.get_fixed_ip(4) or self.get_fixed_ip(6)

    @property
    def access_address(self) -> str:
        """The address at which kubespray makes the other machines reach this one."""
        return self.address if self.facts.get("access_ip") else self.fixed_ip


@dataclass(frozen=True)
class Access:
    """User settings for host order and SSH access."""

    first_master: str = ""
    private_key_file: str = ""
    jump_ssh_args: tuple[str, ...] = ()


def read_cluster(cloud: Cloud, view: View, **extra_readers: Reader | None) -> View:
    view = read_machines(cloud, view, has_ports, routers=networks.list_routers, **extra_readers)
    if validation_errors := check_unlisted_servers(view):
        raise KubenodesError(format_bullet_list("Cannot read all machines of the cluster:", validation_errors))
    return view


def get_slot_sort_key(group: str, slot: str) -> tuple[int, str, int, str]:
    is_numeric_slot = slot.isdigit() and group != "k8s-masters"
    return (
        CLASS_ORDER.index(group) if group in CLASS_ORDER else len(CLASS_ORDER),
        group,
        int(slot) if is_numeric_slot else 0,
        slot,
    )


def list_hosts(view: View, first_master: str = "") -> list[Host]:
    """Return the hosts, sorted so that an established master is first in kubespray's groups.

    The order is: no roll stage, `first_master`, healthy, lowest generation, slot.
    """
    ports_by_server = {port.server_id: port for port in sorted(view.ports, key=lambda port: port.created, reverse=True)}
    hosts, machines = [], index_machines(view).values()
    for machine in machines:
        if machine.server and machine.is_built and machine.server.status != "SOFT_DELETED":
            port = machine.find_port() or ports_by_server.get(machine.server.id)
            floating_ip = view.floating_ips_by_port.get(port.id) if port else None
            hosts.append(
                Host(
                    machine,
                    machine.server,
                    Record.from_server(machine.server).host,
                    port,
                    floating_ip.address if floating_ip else "",
                    machine.get_slot_name(view.cluster),
                )
            )
    masters = {name for host in hosts if host.role == MASTER for name in (host.name, host.slot_name)}
    # While a roll deletes first, the slot has only a port.
    masters |= {machine.get_slot_name(view.cluster) for machine in machines if machine.stage and not machine.is_built}
    if first_master and any(host.role == MASTER for host in hosts) and first_master not in masters:
        raise KubenodesError(
            f"openstack_first_master: {first_master!r} is not a master. Choices: {format_names(masters)}."
        )

    def get_sort_key(host: Host) -> tuple[object, ...]:
        mark = host.machine.mark
        priority = bool(host.machine.stage), not host.is_named(first_master), not host.machine.is_healthy
        return *priority, host.facts.get("generation", 0), get_slot_sort_key(mark.group, mark.slot), host.name

    return sorted(hosts, key=get_sort_key)


def describe_host(host: Host) -> dict[str, Any]:
    return describe_server(host.machine) | {
        "pool": host.machine.mark.group,
        "slot": host.machine.mark.slot,
        "slot_name": host.slot_name,
        "role": host.role,
        "etcd": host.etcd,
        "ip": host.get_fixed_ip(4) or None,
        "ip6": host.get_fixed_ip(6) or None,
        "floating_ip": host.floating_ip or None,
        "port_id": host.port.id if host.port else None,
        "stage": host.machine.stage.value or None,
    }


def build_inventory(
    view: View, hosts: list[Host], access: Access, unreachable_names: Collection[str] = ()
) -> dict[str, Any]:
    """Return the inventory as plain data: `hosts` in order with their groups and variables, and `shared` variables."""
    jump_candidates = [host for role in (BASTION, MASTER) for host in hosts if host.role == role and host.floating_ip]
    jump_candidates += [host for host in hosts if host.floating_ip]
    jump_host = next((h for h in jump_candidates if h.machine.is_healthy and h.name not in unreachable_names), None)
    entries = [_build_entry(host, jump_host, access) for host in hosts]
    return {"hosts": entries, "shared": _build_shared_variables(view, hosts) if hosts else {}}


def build_group_name(text: str) -> str:
    return re.sub(r"\W", "_", text)


def list_pool_groups(role: str, pool: str, is_etcd_member: bool, has_floating_ip: bool) -> list[str]:
    """Return the groups that all machines of a pool are in."""
    return [
        *ROLE_GROUPS.get(role, ()),
        *(["etcd"] if is_etcd_member else []),
        *([] if has_floating_ip else [NO_FLOATING_GROUP]),
        *([build_group_name(f"pool_{pool}")] if pool else []),
    ]


def _build_entry(host: Host, jump_host: Host | None, access: Access) -> dict[str, Any]:
    groups = list_pool_groups(host.role, host.machine.mark.group, host.etcd, bool(host.floating_ip))
    groups += [*host.facts.get("groups", ()), *([f"zone_{host.server.zone}"] if host.server.zone else [])]
    groups = list(dict.fromkeys(map(build_group_name, groups)))
    variables = _build_host_variables(host, jump_host, access)
    settings = {name: value for name, value in variables.items() if name not in MACHINE_BOUND_VARIABLES}
    variables[GENERATED_VARIABLE] = {"groups": groups, "variables": settings}
    return {"name": host.name, "groups": groups, "vars": variables}


def _build_host_variables(host: Host, jump_host: Host | None, access: Access) -> dict[str, Any]:
    options = _build_host_key_options(host)
    if jump_host and not host.floating_ip:
        options += ["-o", f"ProxyCommand={_build_proxy_command(jump_host, access)}"]
    variables = {
        "ansible_host": host.address,
        "ansible_user": host.facts.get("ssh_user"),
        "ansible_ssh_common_args": shlex.join(options),
        # Ansible's own name depends only on the address, so it would reuse a connection after the address has moved.
        "openstack_control_path": f"%(directory)s/{compute_digest(repr((host.address, options)), 12)}-%%r",
        "ip": host.get_fixed_ip(4),
        "ip6": host.get_fixed_ip(6),
        "access_ip": host.facts.get("access_ip") and (host.floating_ip or host.get_fixed_ip(4)),
        "etcd_member_name": host.etcd and host.facts.get("etcd_member_name"),
        "node_labels": host.facts.get("labels"),
        "node_taints": host.facts.get("taints"),
        "openstack": describe_host(host),
    }
    return {name: value for name, value in variables.items() if value}


def _build_host_key_options(host: Host) -> list[str]:
    """Store host keys under the server ID, because a replacement machine reuses the address."""
    return ["-o", f"HostKeyAlias={host.server.id}", "-o", "StrictHostKeyChecking=accept-new"]


def _build_proxy_command(jump_host: Host, access: Access) -> str:
    ssh_args = [*access.jump_ssh_args, *_build_host_key_options(jump_host)]
    if access.private_key_file:
        ssh_args += ["-i", access.private_key_file]
    if ssh_user := jump_host.facts.get("ssh_user"):
        ssh_args += ["-l", ssh_user]
    return f"ssh {shlex.join(ssh_args).replace('%', '%%')} -W '[%h]:%p' {shlex.quote(jump_host.address)}"


def _build_shared_variables(view: View, hosts: list[Host]) -> dict[str, Any]:
    vip = view.find_by_purpose(view.ports, VIP)
    vip_floating_ip = view.floating_ips_by_port.get(vip.id) if vip else None
    balancer_addresses = [vip_floating_ip.address if vip_floating_ip else "", vip.get_address(4) if vip else ""]
    certificate_addresses = [*(host.floating_ip for host in hosts if host.role == MASTER), *balancer_addresses]
    port = next((host.port for role in (MASTER, NODE) for host in hosts if host.role == role and host.port), None)
    subnet_id = next((e.subnet_id for e in port.fixed_ips if e.ip_address == port.get_address(4)), "") if port else ""
    external_network_ids = [
        view.floating_ips_by_port[host.port.id].network_id for host in hosts if host.port and host.floating_ip
    ]
    external_network_ids += [router.gateway_network_id for router in view.filter_owned(view.routers)]
    api_port = find_api_port(vip) if vip else None
    shared = {
        "supplementary_addresses_in_ssl_keys": list(filter(None, certificate_addresses)),
        "loadbalancer_apiserver": vip and api_port and {"address": vip.get_address(4), "port": api_port},
        "openstack_api_address": next(filter(None, balancer_addresses), ""),
        "openstack_api_fixed_address": vip and vip.get_address(4),
        "external_openstack_lbaas_network_id": port and port.network_id,
        "external_openstack_lbaas_subnet_id": subnet_id,
        "external_openstack_lbaas_floating_network_id": next(iter(external_network_ids), ""),
    }
    # Defined even if empty, so that the operator's template can add to it.
    cert_sans = {"openstack_api_cert_sans": shared["supplementary_addresses_in_ssl_keys"]}
    return {name: value for name, value in shared.items() if value} | cert_sans | HOST_KEY_CHECKS
