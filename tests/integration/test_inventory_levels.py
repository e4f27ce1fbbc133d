"""Variables take effect in the groups and hosts where Ansible users put them, or are refused with their file."""

import pytest

from tests.integration.harness import PLUGIN, index_by_name

NODE_1, NODE_2, NODE_3 = (f"prod-k8s-node-nf-{slot}" for slot in (1, 2, 3))


def read_volumes(cloud):
    return {volume.name: (volume.size, volume.volume_type) for volume in cloud.block_storage.volumes()}


@pytest.mark.usefixtures("ansible_release")
def test_each_level_takes_effect_before_the_machine_exists(cloud, workers):
    (workers.work_directory / "password").write_text("vault password")
    workers.env["ANSIBLE_VAULT_PASSWORD_FILE"] = "password"
    workers.set_variables(
        openstack_cluster_name=None,
        number_of_k8s_nodes_no_floating_ip=None,
        openstack_pools={"gpu": {"count": 2, "flavor": "d1.large", "groups": ["storage"]}},
        az_list=["az1", "az2"],
        node_kubelet_volume={"size": "{{ kubelet_size }}"},
        node_volumes=[{"name": "data", "size": 1}],
    ).write_files(
        {
            "kubenodes.yml": PLUGIN,
            "groups": f"[ingress]\n{NODE_2}\n[ingress:vars]\nansible_group_priority=2\n",
            "group_vars/ingress.yml": {"kubelet_size": 5},
            "group_vars/k8s_cluster/cloud.yml": {"openstack_cluster_name": "prod", "kubelet_size": 1},
            "group_vars/kube_node.yml": {
                "number_of_k8s_nodes_no_floating_ip": 3,
                "node_volumes": [],
                "openstack_metadata": {"slot": "{{ inventory_hostname }}"},
                "ssh_user": "overridden-by-extra-vars",
            },
            "group_vars/pool_gpu.yml": {"node_kubelet_volume": {"size": 2, "type": "ceph_ssd"}},
            "group_vars/storage.yml": {"node_volumes": [{"name": "scratch", "size": 3, "type": "ceph_hdd"}]},
            "group_vars/zone_az2.yml": {"image": "rocky-9"},
            "group_vars/databases.yml": {"image": "postgres"},
            f"host_vars/{NODE_3}.yml": {"kubelet_size": 4, "az_list_node": ["az3"]},
            "host_vars/prod-gpu-2/flavor.yml": {"flavor_k8s_node": "m1.medium"},
        }
    )
    workers.run_command("ansible-vault", "encrypt", f"inventory/host_vars/{NODE_3}.yml")

    workers.run_provision(ssh_user="debian")

    image_names = {image.id: image.name for image in cloud.image.images()}
    servers = index_by_name(cloud.compute.servers())
    assert {
        name: (server.flavor.original_name, server.availability_zone, image_names[server.image.id])
        for name, server in servers.items()
    } == {
        NODE_1: ("m1.medium", "az1", "ubuntu-24.04"),
        NODE_2: ("m1.medium", "az2", "rocky-9"),
        NODE_3: ("m1.medium", "az3", "ubuntu-24.04"),
        "prod-gpu-1": ("d1.large", "az1", "ubuntu-24.04"),
        "prod-gpu-2": ("m1.medium", "az2", "rocky-9"),
    }
    assert all(server.metadata["slot"] == name for name, server in servers.items())
    assert "debian" in "".join(value for _, value in sorted(servers[NODE_1].metadata.items()))
    volumes = read_volumes(cloud)
    assert [volumes.pop(f"{name}-kubelet")[0] for name in (NODE_1, NODE_2, NODE_3)] == [1, 5, 4]
    assert volumes == {
        **{f"prod-gpu-{slot}-kubelet": (2, "ceph_ssd") for slot in (1, 2)},
        **{f"prod-gpu-{slot}-scratch": (3, "ceph_hdd") for slot in (1, 2)},
    }
    second = workers.run_provision(ssh_user="debian")
    assert (second.writes, "0 drifted" in second.text) == ([], True)


def test_variables_that_cannot_apply_are_refused_together(workers):
    workers.set_variables(az_list_node=["az1"], openstack_pools={"gpu": {"count": 1, "groups": ["batch"]}})
    expected_by_file = {
        "group_vars/kube_node/net.yml": ({"subnet_cidr": "10.9.0.0/24"}, "subnet_cidr: it cannot differ by machine"),
        "group_vars/kube_node/own.yml": ({"flavor_k8s_master": "m1.medium"}, "flavor_k8s_master: it applies to"),
        "group_vars/pool_gpus.yml": ({"image": "rocky-9"}, "image: the variables put no machine in the group"),
        "group_vars/kube_nodes.yml": ({"node_volume_type": "x"}, "node_volume_type: the variables put no machine"),
        "group_vars/zone_az1.yml": ({"az_list": ["az2"], "image": "a"}, "az_list: it chooses the zone"),
        "group_vars/batch.yml": ({"image": "b"}, "image contradicts inventory/group_vars/zone_az1.yml: image"),
        f"host_vars/{NODE_1}.yml": ({"node_kubelet_volume": {"size": "big"}}, "node_kubelet_volume.size: 'big'"),
        "host_vars/prod-gpu-1.yml": ({"master_volume_type": "x"}, "master_volume_type: it applies to"),
    }
    workers.write_files({name: content for name, (content, _) in expected_by_file.items()})
    refused = workers.run_provision(fails=True)
    assert refused.requests == []
    for name, (_, expected) in expected_by_file.items():
        assert f"inventory/{name}: {expected}" in refused.text


def test_host_vars_must_name_a_slot_and_keep_a_volume_through_destroy(cloud, workers):
    data = {"name": "data", "size": 1}
    kept = {"node_volumes": [data | {"delete_on_termination": False}]}
    workers.set_variables(node_volumes=[data]).run_provision()
    refused = workers.write_files({f"host_vars/{NODE_1}0.yml": kept}).run_provision(fails=True)
    assert (refused.writes, f"node_volumes: the cluster has no slot {NODE_1}0" in refused.text) == ([], True)
    workers.write_files({f"host_vars/{NODE_1}.yml": kept}).run_destroy()
    assert list(read_volumes(cloud)) == [f"{NODE_1}-data"]


def test_exported_inventory_has_the_settings_of_machines_that_do_not_exist(cloud, workers):
    workers.set_variables(openstack_pools={"gpu": {"count": 1}}).write_files(
        {
            "kubenodes.yml": PLUGIN,
            "group_vars/pool_gpu.yml": {"flavor_k8s_node": "d1.large"},
            f"host_vars/{NODE_1}.yml": {"node_kubelet_volume": {"size": 2}},
        }
    )
    export = workers.run_command("ansible-inventory", "-i", "inventory", "--list", "--export", "--yaml")
    workers.inventory = workers.work_directory / "export.yml"
    workers.inventory.write_text(export)
    workers.run_provision()
    flavors = {server.name: server.flavor.original_name for server in cloud.compute.servers()}
    assert (flavors, list(read_volumes(cloud))) == (
        {NODE_1: "m1.medium", "prod-gpu-1": "d1.large"},
        [f"{NODE_1}-kubelet"],
    )
