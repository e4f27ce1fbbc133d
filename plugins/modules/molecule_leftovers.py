#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: molecule_leftovers
short_description: List and delete the clusters that Molecule left in a project
description:
  - This is what the playbook C(molecule_leftovers) calls.
  - It finds the clusters of M(kubenodes.openstack.molecule_instances) by their markers, and never by name.
  - It reads the cloud from the inventory variables, as M(kubenodes.openstack.os_cluster) does.
version_added: 0.3.0
author: The kubenodes.openstack maintainers
requirements:
  - openstacksdk >= 4.27, on the controller
attributes:
  check_mode:
    description: Plans the deletion of the confirmed clusters, or of all listed ones if O(confirm) is unset.
    support: full
  diff_mode:
    description: Lists each resource to delete.
    support: full
options:
  older_than:
    description: List only the clusters of at least this age, such as V(90s), V(30m), V(6h) or V(2d).
    type: raw
  confirm:
    description:
      - The names of the listed clusters to delete, with all their volumes. Without it, nothing is deleted.
      - The project's ID stands for all listed clusters, and requires O(older_than).
    type: raw
"""

EXAMPLES = r"""
- name: List the clusters that have outlived any CI job
  kubenodes.openstack.molecule_leftovers:
    older_than: 6h
  register: leftovers

- name: Delete those of one scenario
  kubenodes.openstack.molecule_leftovers:
    confirm: "{{ leftovers.clusters | selectattr('scenario', 'eq', 'default') | map(attribute='name') }}"
"""

RETURN = r"""
clusters:
  description: The listed clusters, oldest first, including those that this task deleted.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The cluster's name.
      type: str
    age:
      description: Seconds since its creation.
      type: int
    scenario:
      description: The scenario's name.
      type: str
    owner:
      description: E(KUBENODES_MOLECULE_ID), or else the host and the path of the checkout.
      type: str
"""
