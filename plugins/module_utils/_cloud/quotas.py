"""Read the project's quota limits and usage."""

from __future__ import annotations

from dataclasses import dataclass

from .client import CINDER, NEUTRON, NOVA, Cloud

NOVA_LIMITS = {
    "instances": ("maxTotalInstances", "totalInstancesUsed"),
    "cores": ("maxTotalCores", "totalCoresUsed"),
    "ram": ("maxTotalRAMSize", "totalRAMUsed"),
    "server_groups": ("maxServerGroups", "totalServerGroupsUsed"),
    # These limits apply per group, server or user, so the planner computes their usage.
    "server_group_members": ("maxServerGroupMembers", ""),
    "metadata_items": ("maxServerMeta", ""),
    "key_pairs": ("maxTotalKeypairs", ""),
}


@dataclass(frozen=True)
class Quota:
    limit: int  # negative for unlimited
    used: int


def read_quotas(cloud: Cloud, service: str) -> dict[str, Quota]:
    if service == NOVA.title:
        limits = cloud.get_json(NOVA, "/limits", "limits")["absolute"]
        return {
            name: Quota(limits.get(limit_key, -1), limits.get(usage_key, 0))
            for name, (limit_key, usage_key) in NOVA_LIMITS.items()
        }
    if service == CINDER.title:
        quotas = cloud.get_json(CINDER, f"/os-quota-sets/{cloud.project_id}", "quota_set", usage="true")
        usage_key = "in_use"
    else:
        quotas = cloud.get_json(NEUTRON, f"/quotas/{cloud.project_id}/details", "quota")
        usage_key = "used"
    return {name: Quota(raw["limit"], raw[usage_key] + raw["reserved"]) for name, raw in quotas.items() if name != "id"}
