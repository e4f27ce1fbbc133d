# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: play_hosts
short_description: The hosts of a play that has to run once on the controller
description:
  - The collection's playbooks use it, so that neither C(--limit) nor C(--tags) skips them without an error.
  - With C(--limit) it adds all hosts to C(localhost), because Ansible applies the limit to that host too.
  - It fails if the limit would select none of them.
  - It fails if the tags skip untagged tasks, unless the command line also names a playbook of your own. Such a
    playbook gets the check by importing ours with the variable C(kubenodes_is_required=true).
version_added: 0.3.0
author: The kubenodes.openstack maintainers
"""

EXAMPLES = r"""
- name: Roll the machines within the limit
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  tasks:
    - name: Plan and apply
      kubenodes.openstack.os_cluster:
        command: roll
"""

RETURN = r"""
_raw:
  description: A host pattern.
  type: list
  elements: str
"""

from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.manager import split_host_pattern
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._ansible.command_line import is_own_playbook, list_playbooks

UNTAGGED = frozenset(("all", "untagged"))


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: dict[str, Any], **options: Any) -> list[str]:
        _check_tags(variables)
        if not (limit := variables.get("ansible_limit")):
            return ["localhost"]
        patterns = split_host_pattern(limit)
        selects_localhost = "localhost" in patterns and not any(pattern[0] in "!&" for pattern in patterns)
        # Ansible refuses a limit that selects nothing only if the inventory has hosts.
        if not variables["groups"]["all"] and not selects_localhost:
            raise AnsibleError(
                f"--limit {limit} selects nothing, because the inventory has no hosts. Remove it, or check that the"
                " inventory has the plugin kubenodes.openstack.kubespray."
            )
        return ["localhost,all"]


def _check_tags(variables: dict[str, Any]) -> None:
    """Another playbook may import the collection's with tags of its own, or skip it on purpose."""
    if not UNTAGGED.isdisjoint(variables["ansible_run_tags"]) and UNTAGGED.isdisjoint(variables["ansible_skip_tags"]):
        return
    if variables.get("kubenodes_is_required") or all(map(is_own_playbook, list_playbooks())):
        raise AnsibleError("--tags or --skip-tags would skip every task, because this playbook has no tags. Remove it.")
