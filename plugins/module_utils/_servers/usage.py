"""Adds the quota usage of servers and volumes to a plan."""

from __future__ import annotations

from .._cloud.client import CINDER, NOVA
from .._engine.plan import Plan


def add_server_usage(plan: Plan, count: int, vcpus: int, ram: int) -> None:
    plan.add_quota_usage(NOVA.title, instances=count, cores=count * vcpus, ram=count * ram)


def add_volume_usage(plan: Plan, type_name: str, count: int, size: int) -> None:
    per_type = {f"volumes_{type_name}": count, f"gigabytes_{type_name}": size} if type_name else {}
    plan.add_quota_usage(CINDER.title, volumes=count, gigabytes=size, **per_type)
