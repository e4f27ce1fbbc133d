"""Times the replacement of a worker on guests: by `roll`, and by the steps in kubespray's docs/operations/nodes.md.

`make cluster-bench` runs it. Both use the same command for kubespray, and so the same Ansible strategy.
"""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.integration.harness import ROOT, wait_until

from .harness import run_guest_cluster
from .mirror import start_mirror
from .network import create_bridge

POOL = "k8s-node-nf"
BOOT_TIMEOUT = 600


@contextmanager
def print_duration(label):
    started_at = time.monotonic()
    yield
    print(f"=== {label}: {time.monotonic() - started_at:.0f} s", flush=True)


def run_kubespray(cluster, playbook, *arguments):
    path = Path(os.environ["KUBESPRAY"])
    command = [*cluster.variables["openstack_kubespray_command"], playbook, *arguments]
    command += [f"--inventory={cluster.inventory}", f"--private-key={cluster.key_file}"]
    env = cluster.env | {
        "ANSIBLE_CONFIG": str(path / "ansible.cfg"),
        "ANSIBLE_ROLES_PATH": str(path / "roles"),
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(cluster.work_directory / "facts"),
    }
    with print_duration(Path(playbook).name), (cluster.work_directory / "kubespray.log").open("a") as log:
        subprocess.run(command, cwd=path, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=True)


def replace_by_documented_steps(cluster, old_name):
    """kubespray leaves the machines to the operator, so `provision` and `scale_down` create and delete them."""
    with print_duration("create the machine"):
        cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2).run_provision()
    (new_name,) = {server.name for server in cluster.project.connect().compute.servers(name=POOL)} - {old_name}
    variables = json.dumps({"kubenodes_machines": new_name, "kubenodes_timeout": BOOT_TIMEOUT})
    run_kubespray(cluster, ROOT / "playbooks/hooks/prepare_machines.yml", "-e", variables)
    run_kubespray(cluster, "playbooks/facts.yml")
    run_kubespray(cluster, "scale.yml", f"--limit={new_name}")
    wait_until(lambda: cluster.read_nodes().get(new_name) == "Ready")
    run_kubespray(cluster, "remove-node.yml", "-e", f"node={old_name} skip_confirmation=true")
    with print_duration("delete the machine"):
        cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1)
        cluster.run_playbook("scale_down", openstack_remove=old_name, openstack_confirm="prod")


def replace_by_roll(cluster, old_name):
    cluster.run_playbook("roll", openstack_replace=old_name)


def main():
    create_bridge()
    start_mirror()
    directory = Path(tempfile.mkdtemp(prefix="kubenodes-cluster-bench-"))
    print(f"The logs are in {directory}", flush=True)
    with run_guest_cluster(directory, number_of_k8s_masters=1, number_of_k8s_nodes_no_floating_ip=1) as cluster:
        cluster.run_playbook("install")
        for replace_worker in (replace_by_roll, replace_by_documented_steps):
            (old_name,) = cluster.list_nodes(POOL)
            with print_duration(replace_worker.__name__):
                replace_worker(cluster, old_name)
            nodes = cluster.read_nodes()
            assert (old_name in nodes, list(nodes.values())) == (False, ["Ready"] * 2), nodes


if __name__ == "__main__":
    main()
