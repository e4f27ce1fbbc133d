"""Compares the quota usage of a plan with the project's quotas."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from .._cloud.client import Cloud
from .._cloud.quotas import Quota, read_quotas
from .._errors import CloudError
from .plan import Plan


@dataclass(frozen=True)
class QuotaRequirement:
    service: str
    resource: str
    needed: int
    # None when unlimited or unreadable.
    free: int | None


def check_quotas(cloud: Cloud, plan: Plan) -> list[QuotaRequirement]:
    """Return the quota requirements of `plan`, and add each exceeded quota to `plan.validation_errors`."""
    net_usage = +plan.quota_usage
    services = sorted({service for service, _ in net_usage + plan.quota_peaks})

    def read_service_quotas(service: str) -> dict[str, Quota]:
        try:
            return read_quotas(cloud, service)
        except CloudError as error:
            plan.warnings.append(f"{service}'s quota was not checked, because the request for it failed. {error}")
            return {}

    with ThreadPoolExecutor(3) as executor:
        quotas = dict(zip(services, executor.map(read_service_quotas, services), strict=True))
    requirements = []
    for (service, resource), needed in sorted((net_usage + plan.quota_peaks).items()):
        quota = quotas[service].get(resource, Quota(-1, 0))
        free = None if quota.limit < 0 else max(0, quota.limit - quota.used)
        if free is not None and needed > free:
            plan.validation_errors.append(
                f"{service} quota {resource}: the plan requires {needed}, and {free} of {quota.limit} are free."
                f" Raise the quota by {needed - free}."
            )
        if (service, resource) in net_usage:
            requirements.append(QuotaRequirement(service, resource, needed, free))
    return requirements
