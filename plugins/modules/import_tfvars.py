#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: import_tfvars
short_description: Turn kubespray's cluster.tfvars into group variables
description:
  - Writes the variables that build the cluster that kubespray's Terraform built from the same file. Each default of
    kubespray's that differs from this collection's is written explicitly.
  - Variables from a fork, placeholders, repeated keys and maps that Terraform ignored each get a warning, and a
    comment at the top of the new file.
  - If the cluster depends on an expression, the task names it, fails and writes nothing.
  - Both files are on the controller. A relative path is resolved against Ansible's working directory.
version_added: 0.1.0
author: The kubenodes.openstack maintainers
requirements:
  - python-hcl2 >= 8.4, < 9, on the controller
attributes:
  check_mode:
    description: Writes nothing, and reports whether the file would change.
    support: full
  diff_mode:
    description: Shows the file before and after.
    support: full
options:
  tfvars_file:
    description: The Terraform variables, as UTF-8.
    type: path
    required: true
  tfvars_dest:
    description: The YAML file to write. Missing parent directories are created.
    type: path
    required: true
  tfvars_overwrite:
    description: Replace O(tfvars_dest) if it exists and differs. If V(false), the task fails in that case.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Import the Terraform variables
  kubenodes.openstack.import_tfvars:
    tfvars_file: inventory/prod/cluster.tfvars
    tfvars_dest: inventory/prod/group_vars/all/openstack-cluster.yml
"""

RETURN = r"""
dest:
  description: The file with the variables.
  returned: success
  type: str
notes:
  description: What to review. Each names its variable.
  returned: success
  type: list
  elements: str
  sample: ["flavor_k8s_master: '<UUID>' is a placeholder. Fill it in."]
"""
