"""Neutron's optional extensions, and the QoS policies of one of them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from . import neutron
from .client import NEUTRON, Cloud
from .retry import ignore_not_found

QOS, TRUNK, WRITABLE_MTU = "qos", "trunk", "net-mtu-writable"


@dataclass(frozen=True)
class QosPolicy:
    id: str
    name: str


def list_extensions(cloud: Cloud) -> frozenset[str]:
    return frozenset(raw["alias"] for raw in neutron.list_resources(cloud, "extension"))


def require_extension(errors: list[str], extensions: Collection[str], alias: str, origin: str) -> bool:
    if alias not in extensions:
        errors.append(f"{origin}: this cloud lacks Neutron's extension {alias}. Remove the setting.")
    return alias in extensions


def list_qos_policies(cloud: Cloud) -> tuple[QosPolicy, ...]:
    raw_policies = ignore_not_found(lambda: cloud.list_items(NEUTRON, "/qos/policies", "policies"))
    return tuple(QosPolicy(raw["id"], raw["name"]) for raw in raw_policies or ())
