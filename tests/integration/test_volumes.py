import itertools
import re

from tests.integration.harness import index_by_name, list_resource_ids
from tests.sandbox import admin


def test_six_combinations_of_root_and_kubelet_storage(cloud, cluster):
    combinations = list(itertools.product(("volume", "local"), ("volume", "local", "none")))
    pools = {
        f"{root}-{kubelet}": {"count": 1, "root_volume": {"storage": root}, "kubelet_volume": {"storage": kubelet}}
        for root, kubelet in combinations
    }
    cluster.set_variables(
        flavor_k8s_node="d1.large", node_volume_type="ceph_hdd", node_kubelet_volume={"size": 7}, openstack_pools=pools
    )
    run = cluster.run_provision()
    servers, volumes, admin_cloud = (
        index_by_name(cloud.compute.servers()),
        index_by_name(cloud.block_storage.volumes()),
        admin(),
    )
    for root, kubelet in combinations:
        name = f"prod-{root}-{kubelet}-1"
        expected_names = [
            f"{name}-{disk}" for disk, storage in (("root", root), ("kubelet", kubelet)) if storage == "volume"
        ]
        assert {volume.id for volume in servers[name].attached_volumes} == {
            volumes.pop(volume_name).id for volume_name in expected_names
        }
        assert bool(servers[name].image.get("id")) == (root == "local")
        assert bool(admin_cloud.compute.get_server(servers[name].id).user_data) == (kubelet != "none")
        assert bool(re.search(f"{name} .*kubelet local", run.output)) == (kubelet == "local")
    assert volumes == {}
    rerun = cluster.run_provision()
    assert (rerun.writes, "0 drifted" in rerun.output) == ([], True)

    changed_pools = {
        "volume-volume": {
            "count": 1,
            "root_volume": {"size": 30, "availability_zone": "az1"},
            "kubelet_volume": {"storage": "none"},
        },
        "local-none": {"count": 1, "root_volume": {"storage": "volume"}},
    }
    drifted = cluster.set_variables(openstack_pools=pools | changed_pools).run_provision("--diff")
    assert drifted.writes == []
    assert (
        "root.zone nova -> az1, root.size 50 -> 30, kubelet.storage volume -> none (needs replacement)"
        in drifted.output
    )
    assert "root.storage local -> volume, kubelet.storage none -> volume (needs replacement)" in drifted.output


def test_type_and_size_change_in_place(cloud, cluster):
    cluster.set_variables(
        number_of_k8s_nodes_no_floating_ip=4, node_volume_type="ceph_hdd", node_root_volume_size_in_gb=20
    ).run_provision()
    initial_ids = list_resource_ids(cloud)
    run = cluster.set_variables(node_volume_type="ceph_ssd", node_root_volume_size_in_gb="40 GB").run_provision(
        "--diff"
    )
    assert "update volume prod-k8s-node-nf-4-root: size 20 -> 40 (in place)" in run.output
    assert "type ceph_hdd -> ceph_ssd (in place, if Cinder agrees)" in run.output
    assert {(v.size, v.volume_type, v.status) for v in cloud.block_storage.volumes()} == {(40, "ceph_ssd", "in-use")}
    assert list_resource_ids(cloud) == initial_ids
    assert cluster.run_provision().writes == []

    cloud.block_storage.post(
        f"/volumes/{initial_ids['volumes'][0]}/action",
        json={"os-extend": {"new_size": 60}},
        microversion="3.42",
        raise_exc=True,
    )
    run_after_extend = cluster.run_provision()
    assert (run_after_extend.writes, "0 drifted" in run_after_extend.output) == ([], True)
    run_without_options = cluster.set_variables(
        node_volume_type=None, node_root_volume_size_in_gb=None, image="rocky-9"
    ).run_provision("--diff")
    assert (run_without_options.writes, "root." in run_without_options.output) == ([], False)


def test_rejected_retype_is_not_retried_until_migration_is_allowed(cloud, cluster):
    cluster.set_variables(number_of_k8s_masters_no_floating_ip=1, master_volume_type="ceph_hdd").run_provision()
    assert "drift: root.type" in cluster.set_variables(master_volume_type="archive").run_provision().output
    rerun = cluster.run_provision("--diff")
    assert rerun.writes == []
    assert "Cinder refused to retype it; volume_allow_migration may help" in rerun.output
    cluster.set_variables(volume_allow_migration=True).run_provision()
    assert [volume.volume_type for volume in cloud.block_storage.volumes()] == ["archive"]
    rerun = cluster.run_provision()
    assert (rerun.writes, "0 drifted" in rerun.output) == ([], True)


def test_encryption_is_verified_before_the_boot(cloud, cluster):
    cluster.set_variables(
        number_of_k8s_nodes_no_floating_ip=1, node_root_volume={"type": "ceph_hdd", "encrypted": True}
    )
    assert "node_root_volume requires encryption" in cluster.run_provision(fails=True).text
    assert not {"servers", "volumes"} & set(list_resource_ids(cloud))
    cluster.set_variables(node_root_volume={"type": "luks", "encrypted": True}).run_provision()
    assert [(volume.is_encrypted, volume.status) for volume in cloud.block_storage.volumes()] == [(True, "in-use")]
