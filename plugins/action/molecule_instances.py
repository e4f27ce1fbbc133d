# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Creates or destroys a Molecule scenario's instances as a dedicated cluster, through os_cluster."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._errors import raise_if_errors
from ..module_utils._fields import Fields
from ..module_utils._module import Result
from ..module_utils._options import Options
from ..plugin_utils._ansible.plain import strip_ansible_types
from ..plugin_utils._molecule import variables
from ..plugin_utils._molecule.action import MoleculeAction
from ..plugin_utils._molecule.create import create_cluster
from ..plugin_utils._molecule.destroy import destroy_instances
from ..plugin_utils._molecule.owner import Owner
from ..plugin_utils._molecule.workspace import Workspace

OPTIONS: Options = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "directory": {"type": "path", "required": True},
    "scenario": {"type": "str", "default": "default"},
    "platforms": {"type": "list", "elements": "dict", "default": []},
    "require_ssh": {"type": "bool", "default": True},
}
HOST_VARIABLE = "openstack_instance"


class ActionModule(MoleculeAction):
    def run_molecule_task(self, task_vars: dict[str, Any]) -> Result:
        arguments = strip_ansible_types(self.validate_argument_spec(OPTIONS)[1])
        workspace = Workspace(Path(arguments["directory"]).absolute())
        owner = Owner.from_environment(arguments["scenario"], workspace.ephemeral_directory)
        if arguments["state"] == "absent":
            return destroy_instances(self, workspace, owner, task_vars)
        validation_errors = variables.validate_ssh_ingress(task_vars) if arguments["require_ssh"] else []
        instances = _collect_instances(arguments["platforms"], task_vars, validation_errors)
        pools = variables.build_pools(instances)
        raise_if_errors(validation_errors)
        result = create_cluster(self, workspace, owner, pools, task_vars)
        if not (result.get("failed") or self.is_check_mode):
            hosts_by_pool = {host["openstack"]["pool"]: host for host in result["hosts"]}
            workspace.record_instances(
                {name: hosts_by_pool[variables.get_pool_name(name)] for name in instances}, owner
            )
        return result


def _collect_instances(
    platforms: list[dict[str, Any]], task_vars: dict[str, Any], validation_errors: list[str]
) -> dict[str, Fields]:
    """Return each instance's settings by name. A platform's keys override those of its `HOST_VARIABLE`."""
    instances = {}
    for host in strip_ansible_types(task_vars["groups"]["all"]):
        if HOST_VARIABLE in (host_vars := task_vars["hostvars"][host]):
            host_fields = Fields.from_mapping(
                {HOST_VARIABLE: strip_ansible_types(host_vars[HOST_VARIABLE])}, validation_errors, host
            )
            instances[host] = host_fields.get_section(HOST_VARIABLE)
    for platform in platforms:
        name = str(platform.get("name", ""))
        platform_fields = Fields.from_mapping(platform, validation_errors, f"platforms.{name}")
        if not name:
            validation_errors.append("platforms: every entry requires the key `name`.")
        instances[name] = platform_fields.merge_defaults(instances.get(name, platform_fields))
    if not instances:
        validation_errors.append(f"The scenario has no platforms, and no host with the variable {HOST_VARIABLE}.")
    return instances
