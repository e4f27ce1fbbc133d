"""Run Molecule in a sandbox project."""

import json
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.integration.harness import ROOT, build_environment
from tests.sandbox import Project

EXAMPLES = ROOT / "docs/examples/molecule"


@dataclass
class Molecule:
    project: Project
    working_directory: Path
    # Holds all that Molecule and the collection keep for the user's account.
    home_directory: Path
    scenario: str
    env: dict[str, str] = field(default_factory=dict)
    # The sandbox's addresses are only rows in a database.
    ssh_executable: str = "false"

    @property
    def ephemeral_directory(self):
        (directory,) = self.home_directory.glob("ansible/tmp/molecule.*")
        return directory

    def run_command(self, *arguments, fails=False, stdin=subprocess.DEVNULL):
        command = ["molecule", arguments[0], "--scenario-name", self.scenario, *arguments[1:]]
        env = build_environment(
            self.project,
            NO_COLOR="1",
            ANSIBLE_HOME=str(self.home_directory / "ansible"),
            XDG_STATE_HOME=str(self.home_directory / "state"),
            ANSIBLE_SSH_EXECUTABLE=self.ssh_executable,
        )
        streams = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.project.forget_requests()
        result = subprocess.run(command, cwd=self.working_directory, env=env | self.env, text=True, **streams)
        assert bool(result.returncode) == fails, result.stdout
        return result.stdout

    def update_settings(self, **settings):
        path = self.working_directory / "molecule" / self.scenario / "molecule.yml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | settings))


class MoleculeUser:
    """Runs the playbooks with the variables that Molecule gives them, and without its start-up time."""

    def __init__(self, cluster, platforms):
        self.ephemeral_directory = cluster.work_directory / "ephemeral"
        self.inventory = self.ephemeral_directory / "inventory"
        self.inventory.mkdir(parents=True)
        (self.inventory / "ansible_inventory.yml").write_text("all: {}\n")
        self.cluster = cluster.set_variables(
            molecule_ephemeral_directory=str(self.ephemeral_directory),
            molecule_yml={"scenario": {"name": "default"}, "platforms": platforms},
            openstack_wait_for_ssh=False,
        )
        cluster.env["XDG_STATE_HOME"] = str(cluster.work_directory / "state")

    def run_step(self, step, *arguments, fails=False):
        return self.cluster.run_playbook(f"molecule_{step}", "-i", self.inventory, *arguments, fails=fails)


def copy_example(name, project, directory, **extra_vars):
    """Return Molecule in the checkout `directory`/role, which has the example scenario `name`."""
    scenario = shutil.copytree(EXAMPLES / name, directory / "role/molecule" / name)
    settings = yaml.safe_load((scenario / "molecule.yml").read_text())
    arguments = settings.setdefault("ansible", {}).setdefault("executor", {}).setdefault("args", {})
    arguments.setdefault("ansible_playbook", []).append(f"--extra-vars={json.dumps(extra_vars)}")
    (scenario / "molecule.yml").write_text(yaml.safe_dump(settings))
    return Molecule(project, directory / "role", directory / "home", name)
