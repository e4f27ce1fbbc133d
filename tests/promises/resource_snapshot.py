"""List the resources of a project through openstacksdk, independently of the collection."""

import re

from tests.integration.harness import list_resource_ids

# One master with a resource of each kind, except a load balancer.
ONE_MASTER = {
    "number_of_k8s_masters": 1,
    "master_server_group_policy": "soft-anti-affinity",
    "master_kubelet_volume": {"size": 1},
    "master_allowed_remote_ips": ["203.0.113.0/24"],
}
WITH_BALANCER = ONE_MASTER | {"k8s_master_loadbalancer_enabled": True}
UNMANAGED_COUNTS = {"networks": 1, "subnets": 1}


def count_resources(cloud):
    return {kind: len(ids) for kind, ids in list_resource_ids(cloud).items()}


def list_server_statuses(cloud):
    return sorted((server.name, server.status) for server in cloud.compute.servers())


def get_normalized_resources(cloud):
    """Return all resources, duplicates included, without IDs and addresses, so that two builds compare equal."""
    project_filter = {"project_id": cloud.current_project_id}

    def get_mark(resource):
        return re.sub(r" own=.*", "", resource.description)  # claims are digests of IDs

    def list_metadata(volume):
        return sorted((key, value.replace(volume.id, "ID")) for key, value in volume.metadata.items())

    def list_rules(group):
        keys = ("direction", "ethertype", "protocol", "port_range_min", "remote_ip_prefix")
        return sorted(str([rule[key] for key in keys]) for rule in group.security_group_rules)

    entries_by_kind = {
        "servers": [
            (s.name, s.status, sorted(s.metadata.items()), s.tags, len(s.attached_volumes))
            for s in cloud.compute.servers()
        ],
        "server groups": [(group.name, len(group.member_ids)) for group in cloud.compute.server_groups()],
        "volumes": [(v.name, v.status, v.size, list_metadata(v)) for v in cloud.block_storage.volumes()],
        "ports": [
            (p.name, get_mark(p), p.device_owner.partition(":")[0], sorted(p.tags), len(p.security_group_ids))
            for p in cloud.network.ports(**project_filter)
        ],
        "floating IPs": [(get_mark(address), bool(address.port_id)) for address in cloud.network.ips(**project_filter)],
        "rules": [
            (g.name, list_rules(g))
            for g in cloud.network.security_groups(**project_filter)
            if g.description.startswith("kube")
        ],
        "members": [
            (member.name, member.protocol_port)
            for pool in cloud.load_balancer.pools()
            for member in cloud.load_balancer.members(pool)
        ],
    }
    return {kind: sorted(entries) for kind, entries in entries_by_kind.items()} | {"counts": count_resources(cloud)}


def remove_locks(cloud):
    """Delete the project's locks, to avoid waiting for the lock of a killed run to expire."""
    for pool in cloud.network.subnet_pools(project_id=cloud.current_project_id):
        cloud.network.delete_subnet_pool(pool)
