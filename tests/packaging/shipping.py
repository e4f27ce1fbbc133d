"""Build and install the collection as a release would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.integration.harness import ROOT

BIN_DIRECTORY = Path(sys.executable).parent


def run_command(*command, cwd=None, env=None, **extra_env):
    """Assert that `command` succeeds and return its stdout. The default `env` excludes the checkout's collection."""
    if env is None:
        env = {name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "PYTHONPATH"))}
        env["PATH"] = f"{BIN_DIRECTORY}{os.pathsep}{env['PATH']}"
    env = env | {name: str(value) for name, value in extra_env.items()}
    result = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def commit_working_tree(directory):
    """Commit the working tree to a new repository in `directory`, since an install from git sees only commits."""
    output = run_command("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in output.split("\0"):
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for command in (("init", "--initial-branch=main"), ("add", "."), ("commit", "--message=Snapshot")):
        run_command(*git, *command, cwd=directory)
    return directory


def install_collection(source, collections, bin_directory=BIN_DIRECTORY):
    command = (bin_directory / "ansible-galaxy", "collection", "install", "--offline", source)
    run_command(*command, cwd=collections.parent, ANSIBLE_COLLECTIONS_PATH=collections)
    return collections / "ansible_collections/kubenodes/openstack"


def create_venv(directory, python, *requirements):
    run_command("uv", "venv", "--python", python, directory)
    run_command("uv", "pip", "install", "--python", directory, *requirements)
    return directory / "bin"
