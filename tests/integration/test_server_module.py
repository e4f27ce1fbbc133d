import pytest

from tests.integration.harness import index_by_name, list_resource_ids, wait_until

SERVER = {"cluster": "prod", "flavor": "diskless.small", "image": "ubuntu-24.04", "network": "internal"}
pytestmark = pytest.mark.usefixtures("network")


def index_volumes(cloud):
    return index_by_name(cloud.block_storage.volumes())


def test_design_example_from_check_mode_to_absent(project, cloud, modules):
    initial_ids = list_resource_ids(cloud)
    port = modules.run_port_module(cluster="prod", name="prod-nodes-1", network="internal")["port"]
    arguments = SERVER | {
        "name": "prod-nodes-1",
        "instance_group": "nodes",
        "availability_zone": "az2",
        "ports": ["prod-nodes-1"],
        "root_volume": {"size": 20, "type": "ceph_hdd"},
        "kubelet_volume": {"storage": "volume", "size": 50, "type": "luks", "encrypted": True},
        "volumes": [{"name": "containerd", "size": 100, "mount": "/var/lib/containerd"}],
        "metadata": {"team": "db", "old": "x"},
        "tags": ["blue", "a.json"],
    }
    preview = modules.run_server_module(**arguments, check=True)
    assert preview["changed"]
    assert project.writes() == []

    result = modules.run_server_module(**arguments)
    assert result["diff"] == preview["diff"]
    created_volumes, server = index_volumes(cloud), cloud.compute.get_server(result["server"]["id"])
    root, kubelet, containerd = (created_volumes[f"prod-nodes-1-{name}"] for name in ("root", "kubelet", "containerd"))
    assert (root.size, root.volume_type, root.availability_zone, root.is_bootable) == (20, "ceph_hdd", "nova", True)
    assert (kubelet.is_encrypted, containerd.size) == (True, 100)
    assert all(volume.metadata["KubernetesCluster"] == "prod" for volume in created_volumes.values())
    assert (server.status, server.availability_zone, server.metadata["team"]) == ("ACTIVE", "az2", "db")
    assert cloud.network.get_port(port["id"]).device_id == server.id
    common_fields = {"source_type": "volume", "destination_type": "volume", "delete_on_termination": True}
    assert result["server"]["block_device_mapping"] == [
        common_fields | {"uuid": volume.id, "boot_index": index}
        for volume, index in ((root, 0), (kubelet, -1), (containerd, -1))
    ]
    assert modules.run_server_module(**arguments)["server"] == result["server"]
    assert project.writes() == []

    cloud.compute.set_server_metadata(server, theirs="1")
    modules.run_server_module(cluster="prod", name="prod-nodes-1", metadata={"team": "web"}, tags=["green"])
    server = cloud.compute.get_server(server.id)
    assert (server.metadata["team"], server.metadata["theirs"], "old" in server.metadata) == ("web", "1", False)
    assert set(server.tags) == {"green", "kubenodes.cluster=prod"}

    drifted = modules.run_server_module(cluster="prod", name="prod-nodes-1", image="rocky-9")
    assert [difference["field"] for difference in drifted["server"]["drift"]] == ["image"]
    assert project.writes() == []

    modules.run_server_module(cluster="prod", name="prod-nodes-1", state="absent")
    modules.run_port_module(cluster="prod", name="prod-nodes-1", state="absent")
    assert list_resource_ids(cloud) == initial_ids


def test_volume_size_type_and_each_zone_option_apply(cloud, modules):
    ssd_type_id = cloud.block_storage.find_type("ceph_ssd", ignore_missing=False).id
    servers = [
        {"name": "named", "root_volume": {"availability_zone": "az1", "type": ssd_type_id}},
        {"name": "same", "availability_zone": "az1", "root_volume": {"use_machine_az": True}, "image": "rocky-9"},
        {
            "name": "mapped",
            "availability_zone": "az3",
            "root_volume": {"az_map": {"az3": "az1"}},
            "image": "ubuntu-26.04",
        },
    ]
    modules.run_server_module(**SERVER, servers=servers)
    created_volumes = index_volumes(cloud)
    assert {name: (volume.size, volume.availability_zone) for name, volume in created_volumes.items()} == {
        "named-root": (4, "az1"),
        "same-root": (10, "az1"),
        "mapped-root": (20, "az1"),
    }
    assert created_volumes["named-root"].volume_type == "ceph_ssd"


def test_all_errors_are_reported_before_any_write(project, modules):
    servers = [
        {"name": "a", "root_volume": {"availability_zone": "az2"}},
        {"name": "b", "availability_zone": "az2", "root_volume": {"use_machine_az": True}},
        {"name": "c", "availability_zone": "az2", "root_volume": {"az_map": {"az1": "az9"}}},
        {"name": "d", "root_volume": {"type": "az1_only", "availability_zone": "nova"}},
        {"name": "e", "flavor": "m1.medium", "kubelet_volume": {"storage": "local"}, "key_name": "nokey"},
    ]
    message = modules.run_server_module(**SERVER, servers=servers, fails=True)["msg"]
    for expected_error in (
        "servers[0].root_volume.availability_zone: 'az2' matches no volume zone in this cloud. Choices: az1, nova.",
        "servers[1].root_volume.use_machine_az: 'az2' matches no volume zone",
        "servers[2].root_volume.az_map.az1: 'az9' matches no volume zone",
        "az_map has no entry for the compute zone 'az2'",
        "does not offer volume type az1_only",
        "has no ephemeral disk. Use storage: volume, or one of: d1.large",
        "'nokey' matches no keypair",
    ):
        assert expected_error in message
    assert project.writes() == []


def test_cross_zone_attach_error_names_use_machine_az(project, cloud, modules):
    project.knobs(cross_az_attach=False)
    arguments = SERVER | {"name": "a", "availability_zone": "az1"}
    assert "use_machine_az" in modules.run_server_module(**arguments, fails=True)["msg"]
    assert modules.run_server_module(**arguments, root_volume={"use_machine_az": True})["server"]["status"] == "ACTIVE"
    assert [volume.availability_zone for volume in index_volumes(cloud).values()] == ["az1"]


def test_existing_volume_or_snapshot_is_used_as_root(cloud, modules):
    storage = cloud.block_storage
    foreign_volume = storage.create_volume(
        name="golden", size=5, image_id=cloud.image.find_image("ubuntu-24.04", ignore_missing=False).id
    )
    wait_until(lambda: storage.get_volume(foreign_volume.id).status == "available")
    snapshot = storage.create_snapshot(name="monday", volume_id=foreign_volume.id)
    wait_until(lambda: storage.get_snapshot(snapshot.id).status == "available")
    servers = [{"name": "a", "root_volume": {"volume": "golden"}}, {"name": "b", "root_volume": {"snapshot": "monday"}}]
    arguments = SERVER | {"image": None, "servers": servers}
    root_device = modules.run_server_module(**arguments)["servers"][0]["block_device_mapping"][0]
    assert (root_device["uuid"], root_device["delete_on_termination"]) == (foreign_volume.id, False)
    assert (index_volumes(cloud)["b-root"].snapshot_id, index_volumes(cloud)["b-root"].size) == (snapshot.id, 5)
    rerun = modules.run_server_module(**arguments)
    assert (rerun["changed"], [server["drift"] for server in rerun["servers"]]) == (False, [[], []])
    modules.run_server_module(**arguments, state="absent")
    assert list_resource_ids(cloud)["volumes"] == [foreign_volume.id]
    assert storage.get_volume(foreign_volume.id).metadata.keys() <= {"readonly"}


def test_unencrypted_volume_fails_before_boot_and_leaks_nothing(cloud, modules):
    initial_ids = list_resource_ids(cloud)
    result = modules.run_server_module(
        **SERVER, name="a", kubelet_volume={"type": "ceph_hdd", "encrypted": True}, fails=True
    )
    assert "does not encrypt volumes of type ceph_hdd" in result["msg"]
    assert list_resource_ids(cloud) == initial_ids


def test_kept_volume_is_reused_by_the_next_server(cloud, modules):
    arguments = SERVER | {"name": "a", "volumes": [{"name": "data", "size": 1, "delete_on_termination": False}]}
    modules.run_server_module(**arguments)
    kept_volume_id = index_volumes(cloud)["a-data"].id
    assert kept_volume_id in str(modules.run_server_module(**arguments, state="absent")["warnings"])
    assert list_resource_ids(cloud)["volumes"] == [kept_volume_id]
    assert modules.run_server_module(**arguments)["server"]["block_device_mapping"][1]["uuid"] == kept_volume_id

    updated = modules.run_server_module(**arguments | {"root_volume": {"delete_on_termination": False}})
    assert updated["server"]["volumes"][0]["delete_on_termination"] is False
    modules.run_server_module(**arguments, state="absent", delete_kept_volumes=True)
    assert "volumes" not in list_resource_ids(cloud)


def test_modules_run_in_a_playbook_with_module_defaults_and_inline_credentials(project, cloud, cluster):
    cluster.env = {name: value for name, value in cluster.env.items() if not name.startswith("OS_")}
    port = {"cluster": "prod", "name": project.name, "network": "internal"}
    server = SERVER | {"name": project.name, "ports": ["{{ made.port.id }}"], "wait": False}
    tasks = [
        {"kubenodes.openstack.os_port_tagged": port, "register": "made"},
        {"kubenodes.openstack.os_boot_volume_server": server},
        {"kubenodes.openstack.os_cluster_info": {"cluster": "prod"}, "register": "info"},
        {"debug": {"msg": "found {{ info.machines[0].name }} at {{ info.machines[0].port_id }}"}},
        {"debug": {"msg": project.auth["password"]}},
    ]
    defaults = {"group/kubenodes.openstack.openstack": {"auth": project.auth, "timeout": 300}}
    run = cluster.run_plays({"module_defaults": defaults, "tasks": tasks})
    assert f"found {project.name} at {index_by_name(cloud.network.ports())[project.name].id}" in run.output
    assert project.auth["password"] not in run.output
