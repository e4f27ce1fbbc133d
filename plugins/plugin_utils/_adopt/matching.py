"""Match the resources that kubespray's Terraform built to the variables. Sends no requests."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ...module_utils._cloud import balancers, floating_ips, servers, volumes
from ...module_utils._cloud.floating_ips import FloatingIp
from ...module_utils._cloud.ports import Port
from ...module_utils._cloud.servers import Server
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import create_call
from ...module_utils._inventory import MASTER, get_slot_sort_key
from ...module_utils._kinds import Kind
from ...module_utils._marks import Mark
from ...module_utils._servers.record import Disk, Record, build_server_metadata, compute_guest_digest
from ...module_utils._servers.spec import ServerSpec
from ...module_utils._servers.volume_spec import LOCAL, ROOT, VOLUME
from ...module_utils._servers.volumes import build_volume_metadata
from .._cluster.balancer import KIND as BALANCER
from .._cluster.balancer import PURPOSE, get_balancer_name, get_vip_mark
from .._cluster.network import SUBNET_SUFFIXES
from .._cluster.terraform import GROUPS_METADATA_KEY
from .._variables.cluster import ClusterSpec
from .._variables.pools import COUNT_VARIABLES, Pool
from .marking import Marking

ROOT_DEVICES = ("/dev/vda", "/dev/sda", "/dev/xvda", "/dev/hda")
# The assumed maximum interval between the creation of a port and of its floating IP in one `terraform apply`.
MAX_APPLY_DURATION = timedelta(minutes=10)


def match_terraform_resources(marking: Marking, spec: ClusterSpec) -> None:
    """Plan a mark for each resource of `spec`. Names match case-insensitively: cluster_name may have upper case."""
    slots = [
        (pool, slot) for pool in spec.pools for slot in ([pool.key] if pool.key else map(str, range(1, pool.count + 1)))
    ]
    slots.sort(key=lambda entry: get_slot_sort_key(entry[0].group, entry[1]))
    servers_by_name: dict[str, list[Server]] = {}
    for existing_server in marking.view.servers:
        if GROUPS_METADATA_KEY in existing_server.metadata:
            servers_by_name.setdefault(existing_server.name.lower(), []).append(existing_server)
    etcd_member_count, network_ids = 0, set()
    for pool, slot in slots:
        name = pool.get_slot_name(spec.name, slot)
        etcd_member_count += pool.template.etcd
        if server := marking.require_single_match(f"Terraform's server {name}", servers_by_name.pop(name, [])):
            _validate_groups(marking, pool, server)
            port = _adopt_machine(
                marking, pool.select_variant(name, server.zone), slot, server, f"etcd{etcd_member_count}"
            )
            if port and not pool.network:
                network_ids.add(port.network_id)
    marking.validation_errors += [
        f"Terraform built {name}, but the variables do not define it. Add it to a count or map variable."
        for name, unmatched_servers in servers_by_name.items()
        if any(_is_cluster_server(marking.view, spec.name, server) for server in unmatched_servers)
    ]
    if not spec.network.is_unmanaged:
        _adopt_network(marking, spec, network_ids)
    _adopt_security_groups(marking, spec)
    if spec.balancer:
        _adopt_balancer(marking, spec, {spec.balancer.address.value} if spec.balancer.address else ())


def _is_cluster_server(view: View, cluster: str, server: Server) -> bool:
    """Return whether Terraform built `server` for `cluster`.

    Map keys are arbitrary, so prod-k8s-x may also belong to the cluster prod-k8s. The security group decides then.
    """
    name, group_pattern = server.name.lower(), "|".join(entry.group for entry in COUNT_VARIABLES.values())
    if re.fullmatch(rf"{re.escape(cluster)}-({group_pattern}|gfs-node-nf)-\d+", name):
        return True
    common_group_ids = {group.id for group in view.security_groups if group.name.lower() == f"{cluster}-k8s"}
    attached_common_group_ids = (
        common_group_ids.intersection(port.security_group_ids) for port in view.ports if port.device_id == server.id
    )
    return name.startswith(f"{cluster}-k8s-") and any(attached_common_group_ids)


def _validate_groups(marking: Marking, pool: Pool, server: Server) -> None:
    """Compare the groups of `server` with `pool`. Role and etcd membership are immutable, and determine removal."""
    name, groups = server.name.lower(), {group.strip() for group in server.metadata[GROUPS_METADATA_KEY].split(",")}
    for group, is_desired in (("etcd", pool.template.etcd), ("kube_control_plane", pool.role == MASTER)):
        # Older releases of kubespray wrote kube-master.
        is_member = group in groups or (group != "etcd" and "kube-master" in groups)
        if is_member != is_desired:
            verb = "put" if is_member else "did not put"
            marking.validation_errors.append(
                f"Terraform {verb} {name} in the group {group}, but {pool.origin} specifies the opposite."
                f" Change the variables to match {GROUPS_METADATA_KEY} in the metadata of server {server.id}."
            )


def _adopt_machine(marking: Marking, pool: Pool, slot: str, server: Server, member_name: str) -> Port | None:
    """Plan the marks of `server` and its port, floating IP and boot volume. Return the port."""
    view, name = marking.view, server.name.lower()
    # kubespray names an etcd member after its index in the etcd group, and the name must not change.
    host = {
        **(pool.template.host or {}),
        "generation": 0,
        **({"etcd_member_name": member_name} if pool.template.etcd else {}),
    }
    spec = replace(pool.template, name=name, mark=Mark.from_names(view.cluster, pool.group, slot, name), host=host)
    port = marking.require_single_match(
        f"the port of {name}",
        [port for port in view.ports if port.device_id == server.id and port.name.lower() == name],
    )
    if port:
        marking.adopt_neutron_resource("port", port.name, port, spec.mark)
        if pool.floating:
            _adopt_floating_ip(marking, port, spec.mark, {ref.value for ref in pool.reserved}, server.launched_at)
            if port.id not in view.floating_ips_by_port and not pool.reserved:
                marking.warnings.append(
                    f"{name} has no floating IP, and gets a new one. If Terraform allocated one without associating it,"
                    " associate that address before running adopt, or release it manually."
                )
    image_id = server.image_id or _adopt_boot_volume(marking, spec, server)
    if not server.can_update_metadata and not server.mark:
        marking.validation_errors.append(
            f"Cannot adopt server {name} ({server.id}): Nova rejects metadata updates in state"
            f" {server.task or server.status}. Rerun when the server is unlocked, and ACTIVE or SHUTOFF."
        )
    # The member role cannot read a server's user data, so record the digest of the desired user data.
    record = Record(
        image_id, compute_guest_digest(spec), (Disk(ROOT, LOCAL if server.image_id else VOLUME),)
    ).apply_spec(spec)
    metadata = build_server_metadata(view.cluster, spec, record)
    write, tags = create_call(servers.set_marks, server.id, metadata), server.tags | {view.mark.get_server_tag()}
    marking.adopt_resource(
        Kind.SERVER, name, server, spec.mark, write, metadata={**server.metadata, **metadata}, tags=tags
    )
    return port


def _adopt_boot_volume(marking: Marking, spec: ServerSpec, server: Server) -> str:
    """Plan the mark of the boot volume of `server`, and return its image ID."""
    bootable = [each for each in marking.view.volumes if each.id in server.attached and each.bootable and each.image_id]
    # Nova hides a server's root device name from a member. Terraform sets the delete flag, which can be changed since.
    boot_volumes = (
        [each for each in bootable if each.device in ROOT_DEVICES]
        or [each for each in bootable if server.attached[each.id]]
        or bootable
    )
    volume = marking.require_single_match(f"the boot volume of {spec.name}", boot_volumes)
    if volume is None:
        return ""
    name = f"{spec.name}-{ROOT}"
    metadata = build_volume_metadata(marking.view.cluster, spec, ROOT, spec.root.size or volume.size) | {
        volumes.USED: volume.id
    }
    write = create_call(volumes.set_metadata, volume.id, metadata, volume.name or name)
    marking.adopt_resource(
        Kind.VOLUME, name, volume, replace(spec.mark, purpose=ROOT), write, metadata={**volume.metadata, **metadata}
    )
    return volume.image_id


def _adopt_floating_ip(
    marking: Marking, port: Port, mark: Mark, reserved_addresses: Collection[str], launched_at: str = ""
) -> None:
    address = marking.view.floating_ips_by_port.get(port.id)
    if address is None or reserved_addresses:
        return
    if address.mark or _is_from_terraform(address, port, launched_at):
        marking.adopt_neutron_resource(floating_ips.KIND, address.address, address, mark)
    else:
        marking.warnings.append(
            f"Floating IP {address.address} on {port.name} does not look allocated by Terraform, so it stays"
            " unmanaged: roll moves it to the replacement machine, and destroy disassociates it without releasing it."
        )


def _is_from_terraform(address: FloatingIp, port: Port, launched_at: str) -> bool:
    """Return whether `address` has no description or tags, and was allocated in the same apply as `port`."""

    def parse_time(text: str) -> datetime:
        return datetime.fromisoformat(text).replace(tzinfo=UTC)

    if address.is_labelled or not (address.created and port.created):
        return False
    port_time = parse_time(port.created)
    latest = parse_time(launched_at) if launched_at else port_time + MAX_APPLY_DURATION
    return port_time - MAX_APPLY_DURATION <= parse_time(address.created) <= latest


def _adopt_network(marking: Marking, spec: ClusterSpec, used_network_ids: Collection[str]) -> None:
    view, name = marking.view, spec.network.name.value
    networks = [
        network
        for network in view.networks
        if network.name == name and network.in_project and (network.id in used_network_ids or not used_network_ids)
    ]
    network = marking.require_single_match(f"the network {name}", networks)
    if network is None:
        return
    subnet_name = f"{spec.name}-{SUBNET_SUFFIXES['ipv4']}"
    subnets = [each for each in view.subnets if each.network_id == network.id and each.name.lower() == subnet_name]
    subnet = marking.require_single_match(f"the subnet {subnet_name}", subnets)
    if subnet is None:
        return
    marking.adopt_neutron_resource("network", network.name, network, replace(view.mark, purpose="network"))
    marking.adopt_neutron_resource("subnet", subnet.name, subnet, replace(view.mark, purpose="ipv4"))
    router_ids = {each.router_id for each in view.interfaces if each.subnet_id == subnet.id}
    routers = [each for each in view.routers if each.id in router_ids and each.name.lower() == f"{spec.name}-router"]
    if not spec.network.router and (router := marking.require_single_match(f"the router {spec.name}-router", routers)):
        marking.adopt_neutron_resource("router", router.name, router, replace(view.mark, purpose="router"))


def _adopt_security_groups(marking: Marking, spec: ClusterSpec) -> None:
    """Plan the group marks, which claim the rules that `spec` defines. Other rules stay unmanaged."""
    for desired in spec.firewall.groups:
        name = f"{spec.name}-{desired.suffix}"
        groups = [group for group in marking.view.security_groups if group.name.lower() == name.lower()]
        if group := marking.require_single_match(f"the security group {name}", groups, required=False):
            managed_rule_ids = [
                rule_id for rule_id, rule in group.rules.items() if rule in (*desired.ingress, *spec.firewall.egress)
            ]
            mark = replace(marking.view.mark, purpose=desired.purpose).replace_claims("r", managed_rule_ids)
            marking.adopt_neutron_resource("security_group", group.name, group, mark)


def _adopt_balancer(marking: Marking, spec: ClusterSpec, reserved_addresses: Collection[str]) -> None:
    view, name = marking.view, get_balancer_name(spec.name)
    balancer = marking.require_single_match(
        f"the load balancer {name}", [each for each in view.balancers if each.name.lower() == name]
    )
    if balancer is None:
        return
    mark = replace(view.mark, purpose=PURPOSE)
    marking.adopt_resource(BALANCER, name, balancer, mark, create_call(balancers.set_mark, balancer.id, mark))
    for port in view.ports:
        if port.id == balancer.vip_port_id:
            marking.adopt_neutron_resource("port", port.name, port, get_vip_mark(spec.name))
            _adopt_floating_ip(marking, port, get_vip_mark(spec.name), reserved_addresses)
