#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_port_tagged
short_description: Manage tagged Neutron ports, one or hundreds
description:
  - Creates, changes and deletes ports with their tags and floating IPs.
  - A port is found by the mark in its description, so a renamed one is still found and a foreign port of the same
    name is never modified.
  - Foreign tags, security groups and address pairs are preserved. Those that this module added are removed when the
    option no longer lists them. An option that is left out changes nothing.
  - What cannot change in place, such as the network, is reported as drift.
notes:
  - For an option of C(openstack.cloud.port) that does not exist here, the error names what to use.
version_added: 0.1.0
author: The kubenodes.openstack maintainers
extends_documentation_fragment:
  - kubenodes.openstack.connection
  - kubenodes.openstack.connection.writes
options:
  state:
    description:
      - V(absent) deletes the port and releases a floating IP that was allocated for it. A port in use is refused.
        Check mode assumes that an earlier task deletes its server.
      - On a foreign port, named by O(id), V(absent) only removes the given tags, and is refused without any.
    type: str
    choices: [present, absent]
    default: present
  cluster:
    description: The cluster that owns the ports. It becomes the tag C(KubernetesCluster).
    type: str
  name: &name
    description:
      - The port's name. Without the cluster and group, it becomes the tag C(PortName).
      - The ID of an existing port works as in O(id).
    type: str
  id: &id
    description:
      - An existing port.
      - If O(cluster) does not own it, only its tags are changed, and any other option that differs from it is refused.
        Nothing records which of its tags this module added, so remove those with O(state=absent).
    type: str
  instance_group: &instance_group
    description: Becomes the tag C(InstanceGroup).
    type: str
  network: &network
    description: The network's name or ID. A new port needs this or O(subnet).
    type: str
  subnet: &subnet
    description: The name or ID of the subnet to take an address from.
    type: str
  fixed_ips: &fixed_ips
    description:
      - All of the port's addresses, apart from those of SLAAC. An empty list is the same as none.
      - Each is an address, or a mapping with C(ip_address), C(subnet) or both. C(subnet_id) is an alias of C(subnet).
      - They change only on a port not in use. A floating IP moves to the new address if O(floating_ip) is set.
    type: list
    elements: raw
  security_groups: &security_groups
    description: Names or IDs. Without this, a new port gets the project's default group.
    type: list
    elements: str
  allowed_address_pairs: &allowed_address_pairs
    description: Addresses or networks, or mappings with C(ip_address) and C(mac_address).
    type: list
    elements: raw
  port_security_enabled: &port_security_enabled
    description: Without this, a new port follows its network. V(false) removes all security groups and address pairs.
    type: bool
  vnic_type: &vnic_type
    description: Such as V(normal) or V(direct).
    type: str
  qos_policy: &qos_policy
    description: The name or ID of an existing QoS policy. V(false) removes the port's policy.
    type: raw
  trunk: &trunk
    description:
      - Whether the port is the parent of a trunk with its name. It changes only on a port not in use.
      - The trunk is deleted with the port. Subports that others added stay, unbound.
    type: bool
  floating_ip: &floating_ip
    description:
      - An external network's name or ID allocates one there, and V(true) does so on the only external network.
      - An address associates that existing floating IP, which is never released.
      - V(false) releases the allocated one or disassociates the existing one. One that someone else bound is drift.
    type: raw
  tags: &tags
    description:
      - A mapping, written as C(key=value), or a list of plain tags. A tag with a key replaces that key's old value.
      - A tag over 60 bytes is shortened with a digest. A comma is refused.
      - Removing or changing a tag with a slash or a character outside ASCII is refused without O(purge_tags).
    type: raw
  purge_tags: &purge_tags
    description: Also remove foreign tags.
    type: bool
  ports:
    description: Up to 5000 ports. The other options are each one's defaults, and mappings are merged key by key.
    type: list
    elements: dict
    suboptions:
      name: *name
      id: *id
      instance_group: *instance_group
      network: *network
      subnet: *subnet
      fixed_ips: *fixed_ips
      security_groups: *security_groups
      allowed_address_pairs: *allowed_address_pairs
      port_security_enabled: *port_security_enabled
      vnic_type: *vnic_type
      qos_policy: *qos_policy
      trunk: *trunk
      floating_ip: *floating_ip
      tags: *tags
      purge_tags: *purge_tags
"""

EXAMPLES = r"""
- name: Create a tagged port
  kubenodes.openstack.os_port_tagged:
    cluster: prod
    instance_group: nodes
    name: prod-nodes-1
    network: internal
    tags: {team: db}

- name: Create a batch, one of them with a floating IP
  kubenodes.openstack.os_port_tagged:
    cluster: prod
    instance_group: nodes
    network: internal
    allowed_address_pairs: [10.233.0.0/16]
    ports:
      - name: prod-nodes-2
      - name: prod-nodes-3
        floating_ip: public

- name: Create a port for a server
  kubenodes.openstack.os_port_tagged:
    cluster: prod
    name: prod-db-1
    network: internal
  register: db

- name: Boot the server on it
  kubenodes.openstack.os_boot_volume_server:
    cluster: prod
    name: prod-db-1
    flavor: diskless.small
    image: ubuntu-24.04
    ports: ["{{ db.port.id }}"]

- name: Delete the server, which frees its port
  kubenodes.openstack.os_boot_volume_server:
    cluster: prod
    name: prod-db-1
    state: absent

- name: Delete the port
  kubenodes.openstack.os_port_tagged:
    cluster: prod
    name: prod-db-1
    state: absent
"""

RETURN = r"""
ports:
  description:
    - The ports after the task, in input order.
    - One that does not exist, such as a new one in check mode, has only C(name), C(drift) and an C(id) of V(null).
  returned: unless the request is refused
  type: list
  elements: dict
  contains: &port
    id: {description: The port's ID., type: str}
    name: {description: Its name., type: str}
    network_id: {description: Its network., type: str}
    mac_address: {description: Its MAC address., type: str}
    fixed_ips:
      description: Its addresses.
      type: list
      elements: dict
      contains:
        subnet_id: {description: The subnet., type: str}
        ip_address: {description: The address., type: str}
    floating_ip: {description: The address bound to it., type: str}
    security_groups: {description: IDs., type: list, elements: str}
    allowed_address_pairs:
      description: The further addresses that it may use.
      type: list
      elements: dict
      contains:
        ip_address: {description: An address or network., type: str}
        mac_address: {description: The MAC address that may use it., type: str}
    port_security_enabled: {description: Whether Neutron filters its traffic., type: bool}
    qos_policy_id: {description: Its QoS policy., type: str}
    trunk_id: {description: The trunk whose parent it is., type: str}
    tags: {description: All of its tags., type: list, elements: str}
    drift:
      description: The differences from the options that were not applied. A warning gives the reason for each.
      type: list
      elements: dict
      contains:
        field: {description: "V(network), V(fixed_ips), V(vnic_type), V(trunk) or V(floating_ip).", type: str}
        old: {description: What it has., type: raw}
        new: {description: What the option asks for., type: raw}
port:
  description: The one entry of RV(ports).
  returned: for a single port
  type: dict
  contains: *port
"""

from ..module_utils._batch import build_batch_options, run_batch
from ..module_utils._fields import Fields
from ..module_utils._module import Result, run_module
from ..module_utils._options import Options
from ..module_utils._ports.job import PortsJob
from ..module_utils._ports.spec import parse_port

ITEM_OPTIONS: Options = {
    "name": {"type": "str"},
    "id": {"type": "str"},
    "instance_group": {"type": "str"},
    "network": {"type": "str"},
    "subnet": {"type": "str"},
    "fixed_ips": {"type": "list", "elements": "raw"},
    "security_groups": {"type": "list", "elements": "str"},
    "allowed_address_pairs": {"type": "list", "elements": "raw"},
    "port_security_enabled": {"type": "bool"},
    "vnic_type": {"type": "str"},
    "qos_policy": {"type": "raw"},
    "trunk": {"type": "bool"},
    "floating_ip": {"type": "raw"},
    "tags": {"type": "raw"},
    "purge_tags": {"type": "bool"},
}
OPTIONS = build_batch_options("ports", ITEM_OPTIONS)


def converge_ports(params: Fields, check_mode: bool) -> Result:
    present = params.get_text("state") == "present"
    return run_batch(params, check_mode, "port", parse_port, lambda specs: PortsJob(specs, present, check_mode))


def main() -> None:
    run_module(OPTIONS, converge_ports)


if __name__ == "__main__":
    main()
