"""Kill and resume one roll repeatedly, at a later point each time."""

import pytest

from tests.integration.harness import list_resource_ids
from tests.kubernetes.checks import (
    assert_cluster_converged,
    count_resources,
    index_floating_addresses,
    kill_playbook_at,
    list_server_names,
)

CREATE_PORT = "POST neutron .*/ports$"
UPDATE_PORT_MARK = "PUT neutron .*/ports/[^/]+$"
ADD_TAGS = "POST neutron .*/tags$"
REMOVE_TAG = "DELETE neutron .*/tags/kubenodes"
CREATE_VOLUME, CREATE_SERVER = "POST cinder .*/volumes$", "POST nova .*/servers$"
DELETE_SERVER, DELETE_PORT = "DELETE nova .*/servers/", "DELETE neutron .*/ports/"
UPDATE_FLOATING_IP = "PUT neutron .*/floatingips/"
JOINING = [CREATE_VOLUME, CREATE_SERVER, "before join", "after join", UPDATE_PORT_MARK]
LEAVING = ["before leave", "after leave", DELETE_SERVER]
SURGE = [
    CREATE_PORT,
    *JOINING,
    "cordoned",
    UPDATE_PORT_MARK,
    UPDATE_FLOATING_IP,
    *LEAVING,
    DELETE_PORT,
    UPDATE_PORT_MARK,
]
DELETE_FIRST = [
    "cordoned",
    ADD_TAGS,
    UPDATE_PORT_MARK,
    *LEAVING,
    UPDATE_PORT_MARK,
    *JOINING,
    REMOVE_TAG,
    UPDATE_PORT_MARK,
]
# A master takes the same steps in the cloud, so these are only the points at which etcd's members differ.
MASTER_SURGE = [CREATE_SERVER, "after join", "cordoned", UPDATE_FLOATING_IP, "after leave", DELETE_SERVER]
MASTER_DELETE_FIRST = ["cordoned", "after leave", DELETE_SERVER, CREATE_SERVER, "after join"]
WORKER = {"number_of_k8s_nodes": 1}
MASTERS = {"number_of_k8s_masters": 3, "openstack_roll_control_plane": True}


@pytest.mark.campaign
@pytest.mark.parametrize(
    ("machines", "old_name", "surge", "points"),
    [
        pytest.param(WORKER, "prod-k8s-node-1", 1, SURGE, id="worker_surge"),
        pytest.param(WORKER, "prod-k8s-node-1", 0, DELETE_FIRST, id="worker_delete_first"),
        pytest.param(MASTERS, "prod-k8s-master-1", 1, MASTER_SURGE, id="first_master_surge"),
        pytest.param(MASTERS, "prod-k8s-master-1", 0, MASTER_DELETE_FIRST, id="first_master_delete_first"),
    ],
)
def test_roll_resumes_from_each_stage(cloud, cluster, kubernetes, machines, old_name, surge, points):
    kubernetes.install_cluster(**machines, node_volume_type="ceph_ssd", master_volume_type="ceph_ssd")
    names, addresses, initial_counts, initial_ids = (
        list_server_names(cloud),
        index_floating_addresses(cloud),
        count_resources(cloud),
        list_resource_ids(cloud),
    )
    # The finalizer blocks the drain until the test has killed the playbook.
    kubernetes.run_pod("slow", old_name, finalizers=["example.org/slow"])
    cluster.set_variables(image="rocky-9", node_volume_type=None, master_volume_type=None)
    cluster.set_variables(openstack_max_surge=surge, openstack_max_unavailable=1 - surge)
    if machines is MASTERS:
        cluster.set_variables(openstack_replace=[old_name])

    for point in points:
        kill_playbook_at(kubernetes, point, "roll")
        if point == "cordoned":
            kubernetes.api.call_api("PATCH", "/api/v1/namespaces/default/pods/slow", {"metadata": {"finalizers": None}})
        if point == DELETE_SERVER and machines is WORKER:
            assert cluster.run_provision().writes == [], point
    cluster.run_playbook("roll")

    (new_name,) = set(list_server_names(cloud)) - set(names)
    root, watcher = cloud.block_storage.find_volume(f"{new_name}-root", ignore_missing=False), kubernetes.watcher
    assert (root.volume_image_metadata["image_name"], root.volume_type) == ("rocky-9", "ceph_ssd")
    assert (watcher.max_servers, watcher.quorum_preserved) == (len(names) + surge, True)
    assert watcher.min_ready_workers == (surge if machines is WORKER else 0)
    assert (index_floating_addresses(cloud), count_resources(cloud), kubernetes.list_pods()) == (
        addresses,
        initial_counts,
        set(),
    )
    assert (list_resource_ids(cloud)["ports"] == initial_ids["ports"]) == (not surge)
    assert_cluster_converged(kubernetes)


def test_killed_roll_of_a_pool_replaces_each_machine_once(cloud, cluster, kubernetes):
    kubernetes.install_cluster(number_of_k8s_nodes_no_floating_ip=2, openstack_replace=["k8s-node-nf"])
    old_names, initial_counts = list_server_names(cloud), count_resources(cloud)
    kill_playbook_at(kubernetes, (CREATE_PORT, 1), "roll")
    cluster.run_playbook("roll")
    assert [event for event in kubernetes.list_hook_calls() if "leave" in event] == [
        f"leave {name}" for name in old_names
    ]
    assert (kubernetes.watcher.max_servers, kubernetes.watcher.min_ready_workers, count_resources(cloud)) == (
        3,
        2,
        initial_counts,
    )
    assert_cluster_converged(kubernetes)


@pytest.mark.campaign
def test_rollback_resumes_from_each_stage(cloud, cluster, kubernetes):
    kubernetes.install_cluster(**WORKER)
    expected = list_resource_ids(cloud), index_floating_addresses(cloud)
    cluster.set_variables(image="rocky-9")
    kill_playbook_at(kubernetes, UPDATE_FLOATING_IP, "roll")
    cluster.set_variables(image="ubuntu-24.04")
    for point in (UPDATE_PORT_MARK, UPDATE_FLOATING_IP, UPDATE_PORT_MARK, *LEAVING, DELETE_PORT):
        kill_playbook_at(kubernetes, point, "roll")
    cluster.run_playbook("roll")
    assert ((list_resource_ids(cloud), index_floating_addresses(cloud)), kubernetes.watcher.min_ready_workers) == (
        expected,
        1,
    )
    assert_cluster_converged(kubernetes)
