import json
import re

from tests.integration.harness import Cluster, create_network, index_by_name, list_resource_ids, wait_until

EXAMPLE = {
    "az_list": ["az1", "az2", "az3"],
    "number_of_k8s_masters": 3,
    "master_volume_type": "ceph_ssd",
    "number_of_k8s_nodes_no_floating_ip": 5,
    "flavor_k8s_node": "diskless.large",
    "node_root_volume_size_in_gb": 40,
    "node_volume_type": "ceph_hdd",
    "node_kubelet_volume": {"storage": "volume", "size": 100},
    "k8s_allowed_remote_ips": ["203.0.113.0/24"],
    "master_allowed_remote_ips": ["203.0.113.0/24"],
    "openstack_pools": {
        "gpu": {"role": "node", "count": 2, "flavor": "d1.large", "kubelet_volume": {"storage": "local"}}
    },
}
GROUP_SIZES = {"k8s-master": 3, "k8s-node-nf": 5, "gpu": 2}


def test_design_example_from_preview_to_destroy(project, cloud, cluster, tmp_path):
    other_cluster = Cluster(project, tmp_path / "other", openstack_cluster_name="prod2", number_of_k8s_nodes=1)
    other_cluster.run_provision()
    initial_ids = list_resource_ids(cloud)
    names = {
        f"prod-{group}-{slot}": (group, slot) for group, count in GROUP_SIZES.items() for slot in range(1, count + 1)
    }

    preview = cluster.set_variables(**EXAMPLE).run_provision("--check", "--diff")
    assert preview.writes == []
    for name, (group, slot) in names.items():
        assert f"+ create server {name}: zone az{(slot - 1) % 3 + 1}" in preview.output
        assert (
            f"+ create port {name}: tags [KubernetesCluster=prod InstanceGroup={group} PortName={slot}]"
            in preview.output
        )
        assert re.search(f"create volume {name}-root: size [45]0, type ceph_", preview.output)

    first_run = cluster.run_provision("--diff")
    assert re.findall(r"(?m)^\+ .*", first_run.output) == re.findall(r"(?m)^\+ .*", preview.output)
    assert re.search(r"volumes \d+/15, ports \d+/10, servers \d+/10", first_run.output)
    assert re.search(r"prod-gpu-2 +az2 +10\.0\.0\.\d+ +root 40 GiB ceph_hdd, kubelet local", first_run.output)
    servers, volumes = index_by_name(cloud.compute.servers()), index_by_name(cloud.block_storage.volumes())
    ports = {port.device_id: port for port in cloud.network.ports()}
    for name, (group, slot) in names.items():
        server, root = servers[name], volumes[f"{name}-root"]
        assert (server.status, server.availability_zone) == ("ACTIVE", f"az{(slot - 1) % 3 + 1}")
        assert (root.volume_type, root.size) == (("ceph_ssd", 50) if group == "k8s-master" else ("ceph_hdd", 40))
        assert (root.availability_zone, root.attachments[0]["server_id"]) == ("nova", server.id)
        assert set(ports[server.id].tags) == {"KubernetesCluster=prod", f"InstanceGroup={group}", f"PortName={slot}"}
    assert volumes["prod-k8s-node-nf-5-kubelet"].size == 100

    rerun = cluster.run_provision()
    assert (rerun.changed, rerun.writes) == (False, [])
    assert len(rerun.requests) <= 25

    ids_before = list_resource_ids(cloud)
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=6).run_provision()
    ids_after = list_resource_ids(cloud)
    assert all(set(ids) <= set(ids_after[kind]) for kind, ids in ids_before.items())
    assert {kind: len(ids_after[kind]) - len(ids) for kind, ids in ids_before.items() if ids_after[kind] != ids} == {
        "servers": 1,
        "ports": 1,
        "volumes": 2,
    }

    reduced_run = cluster.set_variables(image="rocky-9", number_of_k8s_nodes_no_floating_ip=4).run_provision("--diff")
    assert reduced_run.writes == []
    assert "9 drifted, 2 surplus" in reduced_run.output
    assert "! surplus machine prod-k8s-node-nf-6" in reduced_run.output

    assert "openstack_confirm=prod" in cluster.run_playbook("destroy", fails=True).text
    assert cluster.run_playbook("destroy", fails=True, openstack_confirm="prod2").writes == []
    cluster.set_variables(**dict.fromkeys(set(cluster.variables) - {"openstack_cluster_name"})).run_destroy()
    assert list_resource_ids(cloud) == initial_ids
    assert other_cluster.run_provision().writes == []
    other_cluster.run_destroy()
    assert list_resource_ids(cloud) == {}


def test_all_errors_are_reported_in_one_message(project, cloud, cluster):
    network = create_network(cloud)
    flavor, image = (
        cloud.compute.find_flavor("m1.medium", ignore_missing=False),
        cloud.image.find_image("rocky-9", ignore_missing=False),
    )
    cloud.compute.create_server(
        name="prod-etcd-1", flavor_id=flavor.id, image_id=image.id, networks=[{"uuid": network.id}]
    )
    project.set_quotas(instances=4, gigabytes_ceph_ssd=60, floatingip=1)
    cluster.set_variables(
        key_name="nokey",
        floatingip_pool="nowhere",
        number_of_k8s_masters=3,
        master_volume_type="ceph_ssd",
        number_of_etcd=1,
        flavor_etcd="huge",
        etcd_volume_type="gold",
        number_of_k8s_nodes_no_floating_ip=1,
        node_root_volume_size_in_gb=2,
        az_list_node=["az9"],
        openstack_pools={"flat": {"count": 1, "image": "arch", "root_volume": {"storage": "local"}}},
        node_volumes_type="ceph_hdd",
        kube_network_plugin="calico",
    )
    cluster.write_files({"group_vars/kube_node.yml": {"node_volume_type": "silver"}})
    run = cluster.run_provision(fails=True)
    assert run.writes == []
    for expected_error in (
        "etcd needs an odd number of members, and this makes 4",
        "floatingip_pool: 'nowhere' matches no external network in this cloud. Choices: public.",
        "key_name: 'nokey' matches no keypair",
        "The name prod-etcd-1 is taken by server",
        "flavor_etcd: 'huge' matches no flavor in this cloud. Choices: d1.large, diskless.large",
        "etcd_volume_type: 'gold' matches no volume type",
        "az_list_node: 'az9' matches no compute zone in this cloud. Choices: az1, az2, az3.",
        "node_root_volume_size_in_gb: 2 GiB is too small. The image ubuntu-24.04 needs 4 GiB.",
        "openstack_pools.flat.image: 'arch' matches no image",
        "requires a local root disk, but flavor_k8s_node: 'diskless.small' has no disk",
        "Nova quota instances: the plan requires 6, and 3 of 4 are free. Raise the quota by 3.",
        "Cinder quota gigabytes_ceph_ssd: the plan requires 150, and 60 of 60 are free. Raise the quota by 90.",
        "Neutron quota floatingip: the plan requires 3",
        "Did you mean node_volume_type?",
        "group_vars/kube_node.yml: node_volume_type: 'silver' matches no volume type",
    ):
        assert expected_error in run.text
    assert "kube_network_plugin" not in run.output


def test_invalid_names_are_reported_together_with_cloud_errors(cluster):
    run = cluster.set_variables(
        openstack_cluster_name="Prod_1", openstack_pools={"gpu": {"count": 1, "flavour": "d1.large"}}, image="arch"
    ).run_provision(fails=True)
    assert run.writes == []
    for expected_error in (
        "'Prod_1' cannot start a host name",
        "flavour: unknown key. Did you mean flavor?",
        "'arch' matches no image",
    ):
        assert expected_error in run.text


def test_every_machine_class_is_added_to_the_in_memory_inventory(cloud, cluster):
    counts = ("masters", "masters_no_etcd", "masters_no_floating_ip", "masters_no_floating_ip_no_etcd", "nodes")
    cluster.set_variables(
        **{f"number_of_k8s_{name}": "1" for name in counts},
        number_of_etcd=1,
        number_of_bastions=1,
        flavor_etcd="m1.medium",
        flavor_bastion="m1.medium",
        master_server_group_policy="soft-anti-affinity",
        supplementary_node_groups="calico_rr, edge",
        subnet_cidr_ipv6="fd00:1::/64",
        network_dns_domain="k8s.example.",
        openstack_allowed_address_pairs=True,
        supplementary_addresses_in_ssl_keys=["api.example"],
    )
    (cluster.inventory / "group_vars/k8s_cluster.yml").write_text("kube_pods_subnet: 10.240.0.0/16\n")
    content = "{{ {'groups': groups, 'master': hostvars['prod-k8s-master-nf-1']} | to_json }}"
    save_task = {"copy": {"dest": str(cluster.work_directory / "seen.json"), "content": content}}
    cluster.run_plays({"import_playbook": "kubenodes.openstack.provision"}, {"tasks": [save_task]})
    snapshot = json.loads((cluster.work_directory / "seen.json").read_text())
    masters = [f"prod-k8s-master{kind}-1" for kind in ("", "-ne", "-nf", "-ne-nf")]
    assert snapshot["groups"]["kube_control_plane"] == masters
    assert snapshot["groups"]["etcd"] == ["prod-etcd-1", masters[0], masters[2]]
    assert snapshot["groups"]["kube_node"] == snapshot["groups"]["edge"] == ["prod-k8s-node-1"]
    assert snapshot["groups"]["bastion"] == ["prod-bastion-1"]
    port = index_by_name(port for port in cloud.network.ports() if port.name)[masters[2]]
    assert {snapshot["master"]["ip"], snapshot["master"]["ip6"]} == {entry["ip_address"] for entry in port.fixed_ips}
    assert snapshot["master"]["supplementary_addresses_in_ssl_keys"] == ["api.example"]
    assert {"10.233.0.0/18", "10.240.0.0/16"} < {pair["ip_address"] for pair in port.allowed_address_pairs}
    assert [len(group.member_ids) for group in cloud.compute.server_groups()] == [4]
    assert cloud.compute.find_server("prod-etcd-1", ignore_missing=False).image.get("id"), (
        "a flavor with a disk boots from it, as in kubespray"
    )
    assert cluster.run_provision().writes == []
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}


def test_each_role_runs_independently(cloud, cluster):
    cluster.set_variables(
        number_of_k8s_masters=1, number_of_k8s_nodes_no_floating_ip=1, master_allowed_remote_ips="203.0.113.7"
    )
    cluster.run_plays({"roles": ["kubenodes.openstack.network"]})
    assert set(list_resource_ids(cloud)) == {"networks", "subnets", "routers", "ports", "security_groups", "keypairs"}
    cluster.set_variables(master_allowed_remote_ips=None).run_plays({"roles": ["kubenodes.openstack.node"]})
    assert list(index_by_name(cloud.compute.servers())) == ["prod-k8s-node-nf-1"]
    assert "203.0.113.7/32" in str(
        cloud.network.find_security_group("prod-k8s-master", ignore_missing=False).security_group_rules
    )
    run = cluster.set_variables(number_of_k8s_nodes_no_floating_ip=None).run_plays(
        {"roles": ["kubenodes.openstack.master"]}
    )
    assert "0 surplus" in run.output
    assert len(list_resource_ids(cloud)["servers"]) == 2


def test_existing_resources_are_used_but_not_managed(cloud, cluster):
    create_network(cloud, routed=True)
    storage_network = create_network(cloud, "storage", "10.5.0.0/24")
    cloud.compute.create_keypair(name="mine", public_key=cluster.variables["public_key"])
    group = cloud.compute.create_server_group(name="spread", policy="anti-affinity")
    security_group = cloud.network.create_security_group(name="theirs")
    address = cloud.network.create_ip(floating_network_id=cloud.network.find_network("public", ignore_missing=False).id)
    initial_ids = list_resource_ids(cloud)
    cluster.set_variables(
        openstack_subnets="internal-v4",
        key_name="mine",
        number_of_k8s_masters=1,
        k8s_master_fips=[address.floating_ip_address],
        master_server_group="spread",
        openstack_security_groups=["theirs"],
        openstack_create_security_groups=False,
        openstack_pools={"ceph": {"count": 1, "networks": ["storage"]}},
    ).run_provision()
    master, ports = (
        cloud.compute.find_server("prod-k8s-master-1", ignore_missing=False),
        index_by_name(p for p in cloud.network.ports() if p.name),
    )
    assert cloud.network.get_ip(address.id).port_id == ports["prod-k8s-master-1"].id
    assert (master.key_name, cloud.compute.get_server_group(group.id).member_ids) == ("mine", [master.id])
    assert ports["prod-k8s-master-1"].security_group_ids == [security_group.id]
    assert (ports["prod-ceph-1-port2"].network_id, bool(ports["prod-ceph-1-port2"].device_id)) == (
        storage_network.id,
        True,
    )
    rerun = cluster.run_provision()
    assert (rerun.writes, "0 drifted" in rerun.output) == ([], True)
    cluster.run_destroy()
    assert list_resource_ids(cloud) == initial_ids


def test_rules_match_the_variables_and_manual_rules_are_preserved(cloud, cluster):
    def list_rules(name):
        group_rules = cloud.network.find_security_group(name, ignore_missing=False).security_group_rules
        return {
            (rule["direction"], rule["port_range_min"], rule["remote_ip_prefix"])
            for rule in group_rules
            if not rule["remote_group_id"]
        }

    router = cloud.network.create_router(name="theirs")
    assert (
        "Closed to the outside"
        not in cluster.set_variables(k8s_allowed_remote_ips=["198.51.100.0/24"], router_id=router.id)
        .run_provision()
        .output
    )
    assert list_rules("prod-k8s") == {("egress", None, None), ("ingress", 22, "198.51.100.0/24")}
    assert list_rules("prod-k8s-worker") == {("egress", None, None)}
    group = cloud.network.find_security_group("prod-k8s", ignore_missing=False)
    cloud.network.create_security_group_rule(
        security_group_id=group.id, direction="ingress", protocol="tcp", port_range_min=80, port_range_max=80
    )
    cluster.set_variables(
        k8s_allowed_remote_ips=[], k8s_allowed_egress_ips=["10.0.0.0/8"], k8s_allowed_egress_ipv6_ips=[]
    ).run_provision()
    assert list_rules("prod-k8s") == {("egress", None, "10.0.0.0/8"), ("ingress", 80, None)}
    assert list_rules("prod-k8s-worker") == set()
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {"routers": [router.id]}


def test_manually_deleted_server_is_recreated_with_a_new_name(cloud, cluster):
    cluster.set_variables(
        number_of_k8s_nodes=1, node_volumes=[{"name": "data", "size": 1, "delete_on_termination": False}]
    ).run_provision()
    ids_before = list_resource_ids(cloud)
    kept_volume_id = cloud.block_storage.find_volume("prod-k8s-node-1-data", ignore_missing=False).id
    cloud.compute.delete_server(ids_before["servers"][0])
    wait_until(
        lambda: (
            list_resource_ids(cloud).get("volumes") == [kept_volume_id] and "servers" not in list_resource_ids(cloud)
        )
    )
    run = cluster.run_provision()
    (server,) = cloud.compute.servers()
    assert re.fullmatch(r"prod-k8s-node-1-[a-z2-7]{5}", server.name)
    assert "was deleted externally" in run.output
    assert kept_volume_id in {volume.id for volume in server.attached_volumes}
    assert [list_resource_ids(cloud)[kind] for kind in ("ports", "floating_ips")] == [
        ids_before["ports"],
        ids_before["floating_ips"],
    ]
    assert cluster.run_provision().writes == []
    assert "kept" in cluster.run_destroy().output
    assert list_resource_ids(cloud) == {"volumes": [kept_volume_id]}
    cluster.run_destroy(openstack_delete_kept_volumes=True)
    assert list_resource_ids(cloud) == {}


def test_provision_updates_hosts_loaded_by_the_inventory_plugin(cloud, cluster):
    (cluster.inventory / "kubenodes.yml").write_text("plugin: kubenodes.openstack.kubespray\n")
    cluster.set_variables(number_of_k8s_masters=1).run_provision()
    assert "item=" not in cluster.run_provision().output
    debug_task = {
        "debug": {"msg": "{{ hostvars['prod-k8s-master-1'].supplementary_addresses_in_ssl_keys | sort | join(' ') }}"}
    }
    run = cluster.set_variables(number_of_k8s_masters_no_etcd=1).run_plays(
        {"import_playbook": "kubenodes.openstack.provision"}, {"tasks": [debug_task]}
    )
    addresses = sorted(address.floating_ip_address for address in cloud.network.ips())
    assert (len(addresses), f'"{" ".join(addresses)}"' in run.output) == (2, True)


def test_html_report_shows_drift_and_escapes_text(cluster):
    page = cluster.work_directory / "cluster.html"
    cluster.set_variables(
        number_of_k8s_nodes_no_floating_ip=1, openstack_port_tags=["<script>alert(1)</script>"]
    ).run_provision()
    cluster.run_provision(flavor_k8s_node="diskless.large", openstack_report=str(page))
    assert "Drift in flavor:</strong> diskless.small &rarr; diskless.large" in page.read_text()
    assert ("&lt;script&gt;" in page.read_text(), "<script" in page.read_text()) == (True, False)
