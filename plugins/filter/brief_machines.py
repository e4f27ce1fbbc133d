# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

DOCUMENTATION = r"""
name: brief_machines
short_description: A cluster's machines, small enough for a job's artefacts
description: Keeps each machine's name, ID, pool, role, zone, status and addresses.
version_added: 0.1.0
author: The kubenodes.openstack maintainers
options:
  _input:
    description: RV(kubenodes.openstack.os_cluster#module:machines).
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
- name: Publish the machines as AWX artefacts
  ansible.builtin.set_stats:
    data:
      kubenodes_machines: "{{ cluster_result.machines | kubenodes.openstack.brief_machines }}"
"""

RETURN = r"""
_value:
  description: The machines, without the keys that have no value.
  type: list
  elements: dict
"""

SUMMARY_KEYS = ("name", "id", "pool", "role", "availability_zone", "status", "ip", "ip6", "floating_ip")


def summarize_machines(machines: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [{key: machine[key] for key in SUMMARY_KEYS if machine.get(key)} for machine in machines]


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"brief_machines": summarize_machines}
