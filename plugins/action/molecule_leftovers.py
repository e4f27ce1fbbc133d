# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Lists the clusters that Molecule created in a project, and destroys the confirmed ones."""

from __future__ import annotations

from typing import Any

from ansible.utils.display import Display

from ..module_utils._errors import raise_if_errors
from ..module_utils._fields import Fields
from ..module_utils._module import Result
from ..module_utils._options import Options
from ..plugin_utils._ansible.plain import strip_ansible_types
from ..plugin_utils._molecule import leftovers, markers
from ..plugin_utils._molecule.action import MoleculeAction, merge_results

OPTIONS: Options = {"older_than": {"type": "raw"}, "confirm": {"type": "raw"}}
display = Display()


class ActionModule(MoleculeAction):
    def run_molecule_task(self, task_vars: dict[str, Any]) -> Result:
        arguments = strip_ansible_types(self.validate_argument_spec(OPTIONS)[1])
        # Errors name the playbook's variables.
        fields = Fields.from_mapping({f"openstack_{name}": value for name, value in arguments.items()}, [])
        min_age_seconds = fields.read_value("openstack_older_than", leftovers.parse_duration, None)
        confirmed = fields.get_texts("openstack_confirm")
        raise_if_errors(fields.validation_errors)

        cloud = self.connect_to_cloud(task_vars)
        listed = leftovers.filter_by_age(markers.list_markers(cloud), min_age_seconds)
        age_text = f" older than {arguments['older_than']}" if min_age_seconds else ""
        heading = f"Molecule clusters{age_text} in {cloud.describe_target()}: {len(listed)}"
        display.display("\n".join([heading, *leftovers.format_markers(listed)]))

        names = [marker.cluster for marker in listed]
        if confirmed:
            names = leftovers.select_confirmed(names, confirmed, cloud.project_id, min_age_seconds is not None)
        elif names and not self.is_check_mode:
            display.display(
                "Nothing was deleted. To delete, set openstack_confirm to cluster names, or to the project's ID"
                " together with openstack_older_than."
            )
            names = []
        results = {name: self.destroy_cluster(name, task_vars) for name in names}
        return merge_results(results, []) | {"clusters": [leftovers.serialize_marker(marker) for marker in listed]}
