"""Updates the in-memory inventory with the machines of a provision run."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ..module_utils._cloud.client import CONNECTION_OPTIONS, Cloud
from ..module_utils._inventory import Access
from ..module_utils._marks import compute_digest
from ..module_utils._module import Result

# The inventory plugin repeats the shared variables under this name, to distinguish them from the operator's.
SHARED_VARIABLE = "openstack_shared"
# The start of the templates that an export has instead of the values of some shared variables.
REFERENCE_PREFIX = f"{{{{ {SHARED_VARIABLE}."
# The digests of the sources that the inventory plugin has read in this Ansible process. Forked task workers inherit
# the set. An inventory that AWX stored adds no digest.
loaded_source_digests: set[str] = set()
# By source digest, the plugin's connection with the responses of its first read, for the task that follows at once.
shared_connections: dict[str, Cloud] = {}


def compute_source_digest(cluster: str, connection: Mapping[str, Any], access: Access) -> str:
    """Return a digest of every input that determines the hosts of an inventory read."""
    options = [connection.get(name) for name in CONNECTION_OPTIONS]
    environment = sorted((name, value) for name, value in os.environ.items() if name.startswith("OS_"))
    return compute_digest(repr((cluster, options, access, environment)), 10)


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(REFERENCE_PREFIX)


def select_hosts_to_add(
    hosts: list[Result], shared: Result, has_written: bool, task_vars: Mapping[str, Any]
) -> list[Result]:
    """Return add_host arguments. Each prints a line, so omit the inventory plugin's hosts unless `has_written`."""
    plugin_shared = task_vars.get(SHARED_VARIABLE, {})
    known_names = set(task_vars["groups"]["all"]) if plugin_shared and not has_written else set()
    # add_host would override the operator's own value.
    shared = {
        name: value
        for name, value in shared.items()
        if task_vars.get(name) == plugin_shared.get(name) or is_reference(task_vars.get(name))
    }
    new_hosts = (host for host in hosts if host["name"] not in known_names)
    return [{"name": host["name"], "groups": host["groups"], **shared, **host["vars"]} for host in new_hosts]
