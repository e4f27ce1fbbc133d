#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_cluster
short_description: Provision, install, inspect, roll, scale down, adopt or destroy a whole cluster
description:
  - This is what the roles and playbooks call. It reads the inventory variables that the role
    C(kubenodes.openstack.cluster) describes.
  - It plans all machines with the planners of M(kubenodes.openstack.os_port_tagged) and
    M(kubenodes.openstack.os_boot_volume_server) and runs them as one batch, so no machine waits for another.
  - It runs on the controller, whose Python needs openstacksdk. Its options override the variables of the same meaning,
    such as C(openstack_cloud).
version_added: 0.1.0
author: The kubenodes.openstack maintainers
extends_documentation_fragment:
  - kubenodes.openstack.connection
  - kubenodes.openstack.connection.writes
options:
  command:
    description: What to do. Each is also the name of a playbook.
    type: str
    choices: [provision, install, status, destroy, adopt, roll, scale_down]
    default: provision
  scope:
    description: What V(provision) manages besides the network. V(master) includes dedicated etcd hosts.
    type: str
    choices: [cluster, master, node, network]
    default: cluster
"""

EXAMPLES = r"""
- name: Provision the workers
  kubenodes.openstack.os_cluster:
    scope: node
  vars:
    openstack_cluster_name: prod
    image: ubuntu-24.04
    floatingip_pool: public
    number_of_k8s_nodes_no_floating_ip: 1
    flavor_k8s_node: diskless.large
    node_volume_type: ceph_hdd
"""

RETURN = r"""
summary:
  description: How many resources the plan creates, updates and deletes, and how many machines are drifted or surplus.
  returned: success
  type: dict
findings:
  description: What was reported and not changed, each with C(action), C(kind), C(name) and C(differences).
  returned: success
  type: list
  elements: dict
machines:
  description:
    - The machines as M(kubenodes.openstack.os_cluster_info) returns them, with C(drift) and C(surplus).
    - V(status) adds C(image), the image's name, and C(node_status) and C(node_version).
  returned: success
  type: list
  elements: dict
attention:
  description: What needs attention, each with C(machine), which is empty for the cluster, C(problem) and C(command).
  returned: success, if O(command) is V(status)
  type: list
  elements: dict
hosts:
  description: Arguments for M(ansible.builtin.add_host), for the machines that the inventory lacks or has outdated.
  returned: success
  type: list
  elements: dict
inventory_update:
  description:
    - How the roles bring RV(hosts) into the running inventory. It is V(null) if there are none.
    - V(refresh_inventory) where the inventory plugin reads this cluster, and V(add_host) elsewhere.
  returned: success
  type: str
shared_settings:
  description: The variables that were set for the resources which the roles share. A later role refuses other values.
  returned: success, unless O(scope) is V(cluster)
  type: dict
table:
  description: The same machines as text.
  returned: success
  type: str
"""
