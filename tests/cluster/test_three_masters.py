"""Three masters with floating IPs, and one worker. Each test runs alone, or continues with the same cluster."""

import os
import signal

import pytest

from tests.integration.harness import wait_until

VARIABLES = {"number_of_k8s_masters": 3, "number_of_k8s_nodes_no_floating_ip": 1, "openstack_roll_control_plane": True}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    with start_cluster(**VARIABLES) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def install_cluster(cluster):
    """Separate from `cluster`, so that the guests outlive a failure under --pdb."""
    cluster.run_playbook("install")


def test_5_living_first_master_is_replaced_by_a_roll_that_is_killed_and_resumed(cluster):
    first_master, earlier_logs = cluster.get_first_master(), set(cluster.list_hook_logs())

    def is_installing_kubelet():
        assert process.poll() is None, process.stdout.read()
        logs = (path for path in set(cluster.list_hook_logs()) - earlier_logs if path.name.endswith("cluster-yml.log"))
        return any("PLAY [Install Kubernetes nodes]" in path.read_text() for path in logs)

    # At that point the new etcd member runs as a learner, and its machine is no Node yet.
    with cluster.start_playbook("roll", openstack_replace=first_master) as process:
        wait_until(is_installing_kubelet, timeout=3600)
        os.killpg(process.pid, signal.SIGKILL)
    cluster.run_playbook("roll", openstack_replace=first_master)

    assert first_master not in cluster.read_nodes()
    cluster.assert_control_plane_works(master_count=3)
    cluster.add_worker()


def test_5_dead_first_master_is_replaced(cluster):
    first_master = cluster.get_first_master()
    cluster.stop_server(first_master)

    cluster.run_playbook("roll", openstack_dead=first_master)

    assert first_master not in cluster.read_nodes()
    cluster.assert_control_plane_works(master_count=3)
    cluster.add_worker()
