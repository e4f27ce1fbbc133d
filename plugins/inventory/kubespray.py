# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: kubespray
short_description: A cluster's machines, in kubespray's groups
description:
  - Reads the machines of one cluster from the cloud, with the same few requests whatever its size.
  - The file's name must end in C(kubenodes.yml) or C(kubenodes.yaml).
  - A cluster that does not exist yet is an empty inventory. A failed read ends the whole run with status 1.
version_added: 0.1.0
author: The kubenodes.openstack maintainers
extends_documentation_fragment:
  - kubenodes.openstack.connection
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
options:
  plugin:
    description: The name of this plugin.
    type: str
    required: true
    choices: [kubenodes.openstack.kubespray]
  cluster:
    description:
      - The cluster's name. By default C(openstack_cluster_name) of the group C(all) or C(k8s_cluster).
      - If both are set and differ, that is an error, so that a copied inventory never reaches the original's machines.
    type: str
  cloud:
    description: The name of an entry in C(clouds.yaml), or a mapping in that form. By default C(openstack_cloud).
    type: raw
  select:
    description: A JMESPath expression, evaluated on each host's variable C(openstack). Hosts are kept where it is true.
    type: str
"""

EXAMPLES = r"""
# inventory/prod/kubenodes.yml
plugin: kubenodes.openstack.kubespray
select: "status == 'ACTIVE'"
keyed_groups:
  - {key: openstack.flavor, prefix: flavor}
"""

import os
import traceback
from contextlib import nullcontext
from typing import Any

from ansible import context

from ..module_utils._cloud.client import CONNECTION_OPTIONS, Cloud
from ..module_utils._cloud.view import View
from ..module_utils._errors import KubenodesError, raise_if_errors
from ..module_utils._fields import Fields
from ..module_utils._inventory import (
    HIDDEN_MACHINES_ENV,
    SHARED_TEMPLATES,
    Access,
    build_inventory,
    list_hosts,
    read_cluster,
)
from ..plugin_utils._ansible.command_line import is_own_playbook, list_playbooks
from ..plugin_utils._ansible.compat import display_error, mark_template, mark_unsafe
from ..plugin_utils._ansible.inventory import CachedInventoryPlugin
from ..plugin_utils._ansible.plain import strip_ansible_types
from ..plugin_utils._ansible.slot_hosts import SlotEntry, add_unbuilt_entities, read_slot_files, take_static_entries
from ..plugin_utils._ansible.variables import (
    CLUSTER_NAME_VARIABLE,
    KUBESPRAY_GROUPS,
    is_inventory_export,
    read_source_variables,
)
from ..plugin_utils._ansible.vars_files import VarsFiles, list_source_directories
from ..plugin_utils._awx.export import EMPTY_VALUES, build_references
from ..plugin_utils._cluster.terraform import check_unfinished_adoption
from ..plugin_utils._install.cloud_variables import build_cloud_variables, build_credential_templates
from ..plugin_utils._inventory_update import (
    SHARED_VARIABLE,
    compute_source_digest,
    loaded_source_digests,
    shared_connections,
)
from ..plugin_utils._selection import compile_selector
from ..plugin_utils._variables.access import ACCESS_NAMES, parse_access


class InventoryModule(CachedInventoryPlugin):
    NAME = "kubenodes.openstack.kubespray"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(("kubenodes.yml", "kubenodes.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        try:
            self.read_config(path)
            self._load_inventory(path, cache)
        except Exception as error:
            # Ansible turns every Exception into a warning, and the play would continue without these hosts.
            display_error(f"Cannot read the inventory {path}: {error}")
            if self.display.verbosity > 2 and not isinstance(error, KubenodesError):
                self.display.display(traceback.format_exc(), stderr=True)
            raise SystemExit(1) from None

    def _load_inventory(self, path: str, use_cache: bool) -> None:
        files = VarsFiles(self.loader, list_source_directories([*(context.CLIARGS.get("inventory") or ()), path]))
        variables = read_source_variables(
            self.inventory, self.loader, path, (CLUSTER_NAME_VARIABLE, "openstack_cloud", *ACCESS_NAMES)
        )
        cluster, access = self._get_cluster_name(variables), parse_access(variables)
        is_selected = compile_selector("select", self.get_option("select"), variables.validation_errors)
        raise_if_errors(variables.validation_errors)
        inventory_data = self._read_cached_inventory(
            path, use_cache, cluster, variables.get_raw_value("openstack_cloud"), access
        )
        hosts = [host for host in inventory_data["hosts"] if not is_selected or is_selected(host["vars"]["openstack"])]
        hidden_names = os.environ.get(HIDDEN_MACHINES_ENV, "").split(",")
        templates = {name: mark_template(text) for name, text in inventory_data.get("templates", {}).items()}
        shared = mark_unsafe(inventory_data["shared"]) | templates
        self._populate_inventory([host for host in hosts if host["name"] not in hidden_names], shared, files)
        if is_inventory_export():
            add_unbuilt_entities(self.inventory, files, cluster)

    def _get_cluster_name(self, variables: Fields) -> str:
        option_value = (self.get_option("cluster") or "").strip()
        variable_value = variables.get_text(CLUSTER_NAME_VARIABLE)
        if option_value and variable_value and option_value != variable_value:
            variables.validation_errors.append(
                f"cluster is {option_value!r}, but {CLUSTER_NAME_VARIABLE} in group_vars is {variable_value!r}."
                " Make them equal, or remove one."
            )
        if not option_value and not variable_value:
            variables.validation_errors.append(
                f"Set {CLUSTER_NAME_VARIABLE} in group_vars/all next to this file, or the option cluster in this file."
            )
        return str(option_value or variable_value)

    def _read_cached_inventory(
        self, path: str, use_cache: bool, cluster: str, cloud: Any, access: Access
    ) -> dict[str, Any]:
        options = {name: strip_ansible_types(self.get_option(name)) for name in CONNECTION_OPTIONS}
        options["cloud"] = options["cloud"] or cloud
        source_digest = compute_source_digest(cluster, options, access)
        loaded_source_digests.add(source_digest)

        def read_inventory() -> dict[str, Any]:
            connection, view = _read_and_share(options, cluster, source_digest)
            # An error would stop adopt too, which runs with this inventory.
            if errors := check_unfinished_adoption(view):
                self.display.warning(f"{errors[0]} The inventory is empty until then.")
            inventory = build_inventory(view, [] if errors else list_hosts(view, access.first_master), access)
            inventory["shared"] |= build_cloud_variables(view, connection)
            return inventory | {
                "templates": (SHARED_TEMPLATES if inventory["hosts"] else {}) | build_credential_templates(view)
            }

        return self.read_through_cache(f"{self.get_cache_key(path)}_{source_digest}", use_cache, read_inventory)

    def _populate_inventory(self, hosts: list[dict[str, Any]], shared: dict[str, Any], files: VarsFiles) -> None:
        references = {}
        if is_inventory_export():
            shared = EMPTY_VALUES | shared
            references = {name: mark_template(text) for name, text in build_references(shared).items()}
        # On the group `all`, so that the operator's group_vars override them.
        for name, value in (shared | references | {SHARED_VARIABLE: shared} if shared else {}).items():
            self.inventory.set_variable("all", name, value)
        # AWX stores the group_vars of existing groups only, and the first install needs those of these.
        for group in () if hosts else KUBESPRAY_GROUPS:
            self.inventory.add_group(group)
        slot_by_host = {host["name"]: host["vars"]["openstack"].get("slot_name", host["name"]) for host in hosts}
        static_entries = take_static_entries(self.inventory, slot_by_host.values(), slot_by_host)
        for host in hosts:
            name, slot_name = host["name"], slot_by_host[host["name"]]
            self.add_machine(host, static_entries.get(slot_name, SlotEntry()), slot_name, slot_name not in slot_by_host)
            for key, value in read_slot_files(files, slot_name).items() if slot_name != name else ():
                self.inventory.set_variable(name, key, value)


def _read_and_share(options: dict[str, Any], cluster: str, source_digest: str) -> tuple[Cloud, View]:
    """In any other playbook, an earlier task could change the cloud before os_cluster uses this read."""
    playbooks = list_playbooks()
    is_shared = len(playbooks) == 1 and is_own_playbook(playbooks[0])
    connection = shared_connections.get(source_digest) or Cloud(options, cluster)
    if is_shared:
        shared_connections[source_digest] = connection
    with connection.record_reads() if is_shared else nullcontext():
        return connection, read_cluster(connection, View(cluster, connection.project_id))
