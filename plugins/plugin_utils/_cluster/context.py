"""What every machine of a run is planned with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...module_utils._cloud.ports import AddressPair
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Plan
from .._variables.cluster import ClusterSpec
from .addresses import AddressHolders
from .network import ClusterNetwork
from .placement import ServerGroups
from .vip import ReservedAddress


@dataclass(frozen=True)
class PlanningContext:
    plan: Plan
    view: View
    spec: ClusterSpec
    cluster_network: ClusterNetwork
    # By role, and by purpose for a pool's own group.
    security_group_ids: Mapping[str, tuple[str, ...]]
    server_groups: ServerGroups
    key_name: str
    # One more than that of any existing machine, so that the inventory lists older ones first.
    generation: int
    wait: bool = True
    # Whether new ports on a network without port security get it, so that their security groups apply.
    enables_port_security: bool = False
    pairs: tuple[AddressPair, ...] = ()
    # Of the whole project, because a roll's preview plans with the ports of one batch.
    address_holders: AddressHolders = field(default_factory=dict)
    reserved_address: ReservedAddress | None = None
