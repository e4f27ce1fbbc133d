"""A separate virtual environment for the contender openstack.cloud."""

import subprocess
import sys
from pathlib import Path

from tests.sandbox.install import install_venv
from tests.sandbox.layout import CACHE

PACKAGES = ["ansible==15.1.*", "openstacksdk==4.27.*"]


def install_peer_venv() -> Path:
    """Install `PACKAGES` if necessary, and return the `bin` directory of the virtual environment."""
    venv = CACHE / "openstack-cloud"
    install_venv(venv, Path(sys.executable), PACKAGES)
    # Ansible never reads a collection's bytecode.
    compile_all = [venv / "bin/python", "-m", "compileall", "-qq", "-x", "ansible_collections", venv / "lib"]
    subprocess.run(compile_all, check=False)
    return venv / "bin"
