#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_cluster_info
short_description: Read a cluster's machines
description:
  - Returns the view of the cluster that the inventory plugin P(kubenodes.openstack.kubespray#inventory) has.
  - A cluster that does not exist has no machines. A failed read is an error.
  - It accepts and ignores the options for writes, so that all modules can share C(module_defaults).
version_added: 0.1.0
author: The kubenodes.openstack maintainers
extends_documentation_fragment:
  - kubenodes.openstack.connection
  - kubenodes.openstack.connection.writes
attributes:
  diff_mode:
    description: It changes nothing.
    support: N/A
    details: It only reads.
options:
  cluster:
    description: The cluster's name.
    type: str
    required: true
  first_master:
    description: The master to list first, instead of the oldest one.
    type: str
"""

EXAMPLES = r"""
- name: Read the cluster
  kubenodes.openstack.os_cluster_info:
    cluster: prod
  register: prod
"""

RETURN = r"""
machines:
  description: Each machine with its ID, pool, role, zone, addresses and volumes, in the inventory's order.
  returned: success
  type: list
  elements: dict
hosts:
  description: The same machines as inventory hosts, each with C(name), C(groups) and C(vars).
  returned: success
  type: list
  elements: dict
shared:
  description: The variables that all hosts share, such as the certificate names and the network's IDs.
  returned: success
  type: dict
"""

from ..module_utils._fields import Fields
from ..module_utils._inventory import Access, build_inventory, describe_host, list_hosts, read_cluster
from ..module_utils._module import Result, run_module, start_run
from ..module_utils._options import CONNECTION, Options

OPTIONS: Options = CONNECTION | {"cluster": {"type": "str", "required": True}, "first_master": {"type": "str"}}


def read_cluster_info(params: Fields, check_mode: bool) -> Result:
    if not params.get_text("cluster"):
        params.add_error("cluster", "is empty.")
    run = start_run(params, params.get_text("cluster"), check_mode)
    view = read_cluster(run.cloud, run.create_view())
    hosts = list_hosts(view, params.get_text("first_master"))
    return {
        "changed": False,
        "machines": [describe_host(host) for host in hosts],
        **build_inventory(view, hosts, Access()),
    }


def main() -> None:
    run_module(OPTIONS, read_cluster_info)


if __name__ == "__main__":
    main()
