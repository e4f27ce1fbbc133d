"""Run Terraform on a copy of a configuration, in one sandbox project, with no network beyond loopback."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tests.sandbox import Project, conda_prefix

CLUSTER = Path(__file__).with_name("cluster")
PACKAGES = ("terraform", "terraform-provider-openstack")


class Terraform:
    def __init__(self, project: Project, work_directory: Path, configuration: Path = CLUSTER) -> None:
        prefix = conda_prefix("terraform", PACKAGES)
        self.program, self.work_directory, self.tfvars = (
            prefix / "bin/terraform",
            work_directory,
            work_directory / "cluster.tfvars",
        )
        shutil.copytree(configuration, work_directory, dirs_exist_ok=True)
        cli_config_file = work_directory / "terraformrc"
        cli_config_file.write_text(
            f'provider_installation {{\n  filesystem_mirror {{ path = "{prefix}/plugins" }}\n}}\n'
        )
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OS_", "TF_"))}
        automation_settings = {
            "CHECKPOINT_DISABLE": "1",
            "TF_IN_AUTOMATION": "1",
            "TF_INPUT": "0",
            "TF_CLI_ARGS": "-no-color",
        }
        self.env = inherited | project.env | automation_settings | {"TF_CLI_CONFIG_FILE": str(cli_config_file)}
        self.run_command("init")

    def set_variables(self, variables: Mapping[str, Any]) -> None:
        """Write `variables` to cluster.tfvars. JSON values are valid HCL."""
        self.tfvars.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in variables.items()))

    def build_command(self, action: str, *options: str) -> list[str]:
        """Return the command line for `action`, which is `apply` or `destroy`."""
        return [str(self.program), action, "-auto-approve", f"-var-file={self.tfvars}", *options]

    def apply_configuration(self, parallelism: int = 30) -> None:
        self.run_command(*self.build_command("apply", f"-parallelism={parallelism}")[1:])

    def run_command(self, *arguments: str) -> str:
        command = [str(self.program), *arguments]
        result = subprocess.run(
            command, cwd=self.work_directory, env=self.env, text=True, capture_output=True, check=False
        )
        if result.returncode:
            raise RuntimeError(f"terraform {arguments[0]} failed:\n{result.stdout[-2000:]}\n{result.stderr}")
        return result.stdout
