"""Derives the deletion policy of a cluster from its variables. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._cloud.view import View
from ...module_utils._deletion import DeletionPolicy
from ...module_utils._fields import Fields
from ...module_utils._machines import Machine, index_machines
from ...module_utils._servers.record import Record
from .._variables.pools import Pool
from .._variables.registry import read_bool


def parse_policy(variables: Fields) -> DeletionPolicy:
    return DeletionPolicy(
        force=read_bool(variables, "openstack_force_delete"),
        delete_kept=read_bool(variables, "openstack_delete_kept_volumes"),
    )


def apply_keep_flags(policy: DeletionPolicy, view: View, pools: Sequence[Pool]) -> DeletionPolicy:
    """Add each pool's delete_on_termination=false to `policy`. A machine without a pool uses its role's variables."""
    pools_by_key = {(pool.group, pool.key): pool for pool in pools}
    # kubespray's counted pools come first, and have only their role's variables.
    pools_by_role = {pool.role: pool for pool in reversed(pools)}
    kept_purposes = {}
    for name, machine in index_machines(view).items():
        group = machine.mark.group
        pool = pools_by_key.get((group, machine.mark.slot)) or pools_by_key.get((group, ""))
        if pool := pool or pools_by_role.get(get_machine_role(machine, pools)):
            variant = pool.select_variant(machine.get_slot_name(view.cluster), machine.zone)
            kept_purposes[name] = variant.template.kept_purposes
    return replace(policy, kept_purposes=kept_purposes)


def get_machine_role(machine: Machine, pools: Sequence[Pool]) -> str:
    if machine.server:
        return str(Record.from_server(machine.server).host.get("role", ""))
    return next((pool.role for pool in pools if pool.group == machine.mark.group), "")
