"""A Molecule scenario whose instance is a guest. It runs no kubespray."""

import os
import shutil
import tempfile
from dataclasses import replace

from tests.integration.harness import list_resource_ids
from tests.molecule.runner import copy_example

from .network import SUBNET

CONVERGE = """\
- hosts: all
  become: true
  tasks:
    - copy: {content: "{{ ansible_facts.hostname }} {{ ansible_facts.user_id }}", dest: /etc/converged}
"""


def run_login(molecule, typed_text):
    """`molecule login` requires a terminal."""
    parent_descriptor, child_descriptor = os.openpty()
    with os.fdopen(parent_descriptor, "wb", buffering=0) as parent, os.fdopen(child_descriptor, "rb") as child:
        parent.write(typed_text.encode())
        return molecule.run_command("login", stdin=child)


def test_molecule_converges_and_logs_in_over_ssh(start_cluster, tmp_path):
    with start_cluster() as cluster, tempfile.TemporaryDirectory() as socket_directory:
        cloud = cluster.project.connect()
        example = copy_example("platforms", cluster.project, tmp_path, subnet_cidr=SUBNET)
        # pytest's directory is too long for the path of a socket.
        env = {"ANSIBLE_SSH_CONTROL_PATH_DIR": socket_directory}
        molecule = replace(example, ssh_executable=shutil.which("ssh"), env=env)
        (molecule.working_directory / "molecule/platforms/converge.yml").write_text(CONVERGE)

        print(molecule.run_command("converge"))
        (server,) = cloud.compute.servers()
        assert f"{server.name} root" in run_login(molecule, "cat /etc/converged; exit\n")
        molecule.run_command("destroy")
        assert list_resource_ids(cloud) == {}
