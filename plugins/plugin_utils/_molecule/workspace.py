"""The files in Molecule's ephemeral directory that later steps use to connect to the instances."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import records
from .owner import Owner

INVENTORY_GROUP = "openstack_instances"


@dataclass(frozen=True)
class Workspace:
    ephemeral_directory: Path

    @property
    def key(self) -> Path:
        return self.ephemeral_directory / "kubenodes_key"

    @property
    def known_hosts(self) -> Path:
        return self.ephemeral_directory / "kubenodes_known_hosts"

    @property
    def inventory(self) -> Path:
        return self.ephemeral_directory / "inventory/kubenodes_instances.yml"

    @property
    def instance_config(self) -> Path:
        """The file that `molecule login` reads."""
        return self.ephemeral_directory / "instance_config.yml"

    @property
    def ssh_args(self) -> str:
        """SSH options that keep the instances' host keys out of the user's known_hosts."""
        return shlex.join(["-o", f'UserKnownHostsFile="{self.known_hosts}"', "-o", "IdentitiesOnly=yes"])

    def record_instances(self, hosts: Mapping[str, Mapping[str, Any]], owner: Owner) -> None:
        connections = {name: self._build_connection_variables(host, owner) for name, host in hosts.items()}
        logins = [
            {"instance": name, "address": host["ansible_host"], "user": host["ansible_user"]}
            | {"port": 22, "identity_file": str(self.key)}
            for name, host in hosts.items()
        ]
        self.inventory.parent.mkdir(exist_ok=True)
        self.inventory.write_text(json.dumps({INVENTORY_GROUP: {"hosts": connections}}, indent=2), encoding="utf-8")
        self.instance_config.write_text(json.dumps(logins, indent=2), encoding="utf-8")

    def delete_files(self) -> None:
        # The record is last: a key without one is read as that of release 0.2.0.
        record = self.ephemeral_directory / records.FILE_NAME
        for path in (self.inventory, self.instance_config, self.known_hosts, self.key, record):
            path.unlink(missing_ok=True)

    def _build_connection_variables(self, host: Mapping[str, Any], owner: Owner) -> dict[str, Any]:
        return {
            "ansible_host": owner.guard_address(host["ansible_host"]),
            "ansible_user": host["ansible_user"],
            "ansible_ssh_private_key_file": str(self.key),
            "ansible_ssh_common_args": f"{self.ssh_args} {host['ansible_ssh_common_args']}",
            # Instances of two clusters can have the same fixed address, and must not share an SSH connection.
            "ansible_control_path": host["openstack_control_path"],
            "openstack_server_id": host["openstack"]["id"],
        }
