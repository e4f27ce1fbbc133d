"""Parse the variables that configure the generated inventory."""

from __future__ import annotations

import shlex

from ...module_utils._fields import Fields
from ...module_utils._inventory import Access

ACCESS_NAMES = ("openstack_first_master", "ansible_ssh_private_key_file", "openstack_jump_ssh_args")


def parse_access(variables: Fields) -> Access:
    first_master_variable, key_file_variable, jump_args_variable = ACCESS_NAMES
    jump_args = variables.read_value(jump_args_variable, lambda value: tuple(shlex.split(str(value))), ())
    return Access(variables.get_text(first_master_variable), variables.get_text(key_file_variable), jump_args)
