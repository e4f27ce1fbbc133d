"""Set a project's quotas, each in the service that owns it. Everything is unlimited by default."""

from .rest import send_admin_request

NOVA = {"instances", "cores", "ram", "server_groups", "server_group_members", "key_pairs", "metadata_items"}
CINDER = {"volumes", "gigabytes", "snapshots", "per_volume_gigabytes"}
NEUTRON = {"network", "subnet", "subnetpool", "port", "router", "floatingip", "security_group", "security_group_rule"}
OCTAVIA = {"loadbalancer", "listener", "pool", "member", "healthmonitor"}
# Service: (path, the body's key)
ENDPOINTS = {
    "nova": ("/os-quota-sets", "quota_set"),
    "cinder": ("/os-quota-sets", "quota_set"),
    "neutron": ("/v2.0/quotas", "quota"),
    "octavia": ("/v2/lbaas/quotas", "quota"),
}


def set_quotas(project_id: str, quotas: dict[str, int]) -> None:
    by_service: dict[str, dict[str, int]] = {}
    for name, limit in quotas.items():
        service, key = _resolve_quota(name)
        by_service.setdefault(service, {})[key] = limit
    for service, limits in by_service.items():
        path, body_key = ENDPOINTS[service]
        send_admin_request(service, "PUT", f"{path}/{project_id}", {body_key: limits})


def _resolve_quota(name: str) -> tuple[str, str]:
    """Return the service that owns the quota `name`, and its key in that service."""
    if name in NOVA:
        return "nova", name
    if name in CINDER or name.partition("_")[0] in CINDER:  # Per type: volumes_ceph_hdd
        return "cinder", name
    singular = name.removesuffix("s")
    if singular in NEUTRON:
        return "neutron", singular
    if singular in OCTAVIA:
        return "octavia", singular
    raise ValueError(f"Unknown quota {name}. Known: {', '.join(sorted(NOVA | CINDER | NEUTRON | OCTAVIA))}")
