#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: molecule_instances
short_description: Create or destroy a Molecule scenario's instances
description:
  - This is what the playbooks C(molecule_create) and C(molecule_destroy) call.
  - The instances are O(platforms) and the hosts that have the variable C(openstack_instance). They boot from volumes.
  - They form a cluster with a name and an SSH key of its own, made by M(kubenodes.openstack.os_cluster). That reads
    the cloud, network and firewall from the inventory variables.
  - The cluster belongs to Molecule's project directory. If E(KUBENODES_MOLECULE_ID) is set, it belongs to that ID and
    is named after it.
version_added: 0.1.0
author: The kubenodes.openstack maintainers
requirements:
  - openstacksdk >= 4.27, on the controller
attributes:
  check_mode:
    description: Plans as the real run would, and writes nothing.
    support: full
  diff_mode:
    description: Lists each change.
    support: full
options:
  state:
    description: V(absent) deletes every resource created for O(directory), including kept volumes, even if O(directory)
      is lost. It fails if they are in another project or region.
    type: str
    choices: [present, absent]
    default: present
  directory:
    description: Molecule's ephemeral directory. The SSH key and the instances' addresses are written there.
    type: path
    required: true
  scenario:
    description: The scenario's name, which becomes part of the cluster's.
    type: str
    default: default
  platforms:
    description:
      - Each has a C(name), and any of C(flavor), C(image), C(zones), C(floating_ip), C(root_volume),
        C(kubelet_volume), C(volumes), C(user_data), C(network), C(networks) and C(ssh_user), as a pool has them.
    type: list
    elements: dict
    default: []
  require_ssh:
    description: Refuse to create instances when no variable allows SSH ingress.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Create an instance
  kubenodes.openstack.molecule_instances:
    directory: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
    platforms:
      - {name: web, flavor: diskless.small, image: ubuntu-24.04}
  vars:
    k8s_allowed_remote_ips: [203.0.113.0/24]
"""

RETURN = r"""
cluster:
  description: The cluster's name. The other results are those of M(kubenodes.openstack.os_cluster).
  returned: when there is a cluster
  type: str
"""
