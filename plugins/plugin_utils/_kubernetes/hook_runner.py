"""Runs a command or a playbook with a hook's inventory and environment, and keeps its log."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from ...module_utils._cloud.view import View
from ...module_utils._errors import KubenodesError
from ...module_utils._inventory import HIDDEN_MACHINES_ENV, Access
from .ansible_context import AnsibleContext, Json
from .hook_context import HookContext
from .hook_inventory import build_hook_inventory
from .hook_output import describe_failure
from .hook_process import wait_for_exit
from .hook_sources import VariableSources

PLAYBOOKS = Path(__file__).parents[3] / "playbooks/hooks"


class HookError(KubenodesError):
    """A hook exited with an error or timed out."""

    def __init__(self, description: str, outcome: str, cause: str, log_path: Path) -> None:
        super().__init__(f"The hook {description} {outcome}.\n{cause}".strip() + f"\nIts log: {log_path}")
        self.one_line = f"{' '.join(cause.split())} (the hook {outcome}; its log: {log_path})".strip()


@dataclass(frozen=True)
class HookCommand:
    name: str
    command: Sequence[str]
    # If set, `command` is ansible-playbook. It gets the inventory and the operator's options, and then these.
    playbook_arguments: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    working_directory: str | None = None
    # Replaces the inventory of the cluster's machines.
    edit_inventory: Callable[[Json], Json] = lambda inventory: inventory


@dataclass
class HookRunner:
    access: Access
    export_context: Callable[[], AnsibleContext]
    # Returns further variables of the group `all`: those that are plain values, and those that are templates.
    build_shared_variables: Callable[[View], tuple[Json, Json]]
    temp_directory: Path
    log_directory: Path
    timeout: int
    report_progress: Callable[[str], None]
    _log_count: int = 0

    @cached_property
    def ansible(self) -> AnsibleContext:
        return self.export_context()

    @cached_property
    def variable_sources(self) -> VariableSources:
        return VariableSources(list(map(Path, self.ansible.variable_directories)), self.temp_directory)

    @cached_property
    def run_log_directory(self) -> Path:
        directory = self.log_directory / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.getpid()}"
        try:
            directory.mkdir(0o700, parents=True)
        except OSError as error:
            raise KubenodesError(f"openstack_log_directory: cannot create {directory}: {error.strerror}.") from None
        return directory

    def run_hook(self, hook: HookCommand, context: HookContext) -> None:
        """Raise HookError unless `hook` exits with 0."""
        self._log_count += 1
        log_path = self.run_log_directory / f"{self._log_count:02}-{re.sub(r'[^a-z0-9]+', '-', hook.name.lower())}.log"
        description = f"{hook.name} for {context.names}" if context.names else hook.name
        with tempfile.TemporaryDirectory(dir=self.temp_directory) as secret_directory:
            process = self._start_process(hook, context, log_path, Path(secret_directory))
            progress = f"running {description}: {log_path}"
            status = wait_for_exit(process, self.timeout, lambda: self.report_progress(progress), self.temp_directory)
        if status != 0:
            timeout_text = f"timed out after {self.timeout} s (openstack_hook_timeout)"
            outcome = timeout_text if status is None else f"exited with status {status}"
            cause = describe_failure(log_path.read_text(encoding="utf-8", errors="replace"))
            raise HookError(description, outcome, cause, log_path)

    def _start_process(
        self, hook: HookCommand, context: HookContext, log_path: Path, secret_directory: Path
    ) -> subprocess.Popen[bytes]:
        inventory_path = self._write_inventory(hook, context)
        environment = {
            **_build_base_environment(),
            "KUBENODES_CLUSTER": context.view.cluster,
            "KUBENODES_MACHINES": context.names,
            "KUBENODES_DEAD": ",".join(context.dead),
            "KUBENODES_INVENTORY": str(inventory_path),
            HIDDEN_MACHINES_ENV: ",".join(context.hidden),
            **hook.environment,
        }
        command = list(hook.command)
        if hook.playbook_arguments:
            hosts = (host for host in context.hosts if host.slot_name not in self.ansible.unlinked_slots)
            sources = self.variable_sources.link_sources({host.name: host.slot_name for host in hosts})
            command += [f"--inventory={path}" for path in (inventory_path, *sources)]
            command += [*self.ansible.arguments, *self._write_secret_files(secret_directory)]
            command += ["-e", json.dumps({"kubenodes_machines": context.names}), *hook.playbook_arguments]
        with log_path.open("wb") as log:
            try:
                return subprocess.Popen(
                    command,
                    cwd=hook.working_directory,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            except OSError as error:
                raise KubenodesError(f"The hook {hook.name} cannot run {command[0]}: {error.strerror}.") from None

    def _write_secret_files(self, directory: Path) -> list[str]:
        """Return the options that name the files."""
        options = []
        for index, (option_prefix, content) in enumerate(self.ansible.secret_files):
            (directory / str(index)).write_bytes(content)
            options.append(f"{option_prefix}{directory / str(index)}")
        return options

    def _write_inventory(self, hook: HookCommand, context: HookContext) -> Path:
        # kubespray runs in its own directory.
        key_file = self.access.private_key_file and str(Path(self.access.private_key_file).expanduser().absolute())
        access = replace(self.access, private_key_file=key_file)
        inventory = build_hook_inventory(context, access, self.ansible, *self.build_shared_variables(context.view))
        if not self.access.private_key_file.startswith(("/", "~")) and key_file:
            for variables in inventory["all"]["hosts"].values():
                variables["ansible_ssh_private_key_file"] = key_file
        path = self.temp_directory / "hosts.json"
        path.write_text(json.dumps(hook.edit_inventory(inventory)), encoding="utf-8")
        return path


def _build_base_environment() -> dict[str, str]:
    environment = os.environ | {"ANSIBLE_FORCE_COLOR": "0", "ANSIBLE_NOCOLOR": "1", "ANSIBLE_ASK_VAULT_PASS": "0"}
    # Under AWX, a hook's Ansible would load ansible-runner's callback and write the job's event codes into its log.
    if environment.get("ANSIBLE_STDOUT_CALLBACK") == "awx_display":
        del environment["ANSIBLE_STDOUT_CALLBACK"]
        # ansible-runner appends its plugin directory, and loading the callback from it already writes the codes.
        if other_directories := environment.pop("ANSIBLE_CALLBACK_PLUGINS", "").rpartition(":")[0]:
            environment["ANSIBLE_CALLBACK_PLUGINS"] = other_directories
    return environment
