#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: show_table
short_description: Print the table of a cluster's machines
description: Prints it as text, where M(ansible.builtin.debug) would print JSON.
version_added: 0.1.0
author: The kubenodes.openstack maintainers
options:
  table:
    description: RV(kubenodes.openstack.os_cluster#module:table).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Show the machines
  kubenodes.openstack.show_table:
    table: "{{ cluster_result.table | default('') }}"
"""

RETURN = ""
