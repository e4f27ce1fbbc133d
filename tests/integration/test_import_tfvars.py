"""Import tfvars files of kubespray's Terraform, and provision the resulting cluster."""

import base64
import json

import pytest

from tests.integration.harness import PUBLIC_KEY, ROOT, create_network, index_by_name
from tests.sandbox import admin

SAMPLE = ROOT / "tests/unit/data/cluster.tfvars"
DEST = "inventory/group_vars/all/cluster.yml"
ZERO_COUNTS = "".join(
    f"number_of_{name} = 0\n"
    for name in """
        bastions etcd k8s_masters k8s_masters_no_etcd k8s_masters_no_floating_ip k8s_masters_no_floating_ip_no_etcd
        k8s_nodes k8s_nodes_no_floating_ip
    """.split()
)
MAPS = """
cluster_name    = "maps"
image           = "ubuntu-24.04"
external_net    = "public"
floatingip_pool = "public"
additional_server_groups = { apart = { policy = "soft-anti-affinity" } }
k8s_masters = {
  "master-a" = {
    az = "az3", flavor = "FLAVOR", etcd = true, floating_ip = true, reserved_floating_ip = "MASTER_ADDRESS"
    image_id = "IMAGE", root_volume_size_in_gb = 12, volume_type = "ceph_ssd", network_id = "NETWORK"
  }
}
k8s_nodes = {
  "db" = {
    az = "az2", flavor = "FLAVOR", floating_ip = true, reserved_floating_ip = "NODE_ADDRESS"
    image_id = "IMAGE", root_volume_size_in_gb = 14, volume_type = "ceph_hdd", network_id = "NETWORK"
    extra_groups = "storage,backup", server_group = "apart", additional_server_groups = ["unread"]
    cloudinit = {
      netplan_critical_dhcp_interface = "ens3"
      extra_partitions = [{
        volume_path = "/dev/vda", partition_path = "/dev/vda2", mount_path = "/mnt/data"
        partition_start = "10GB", partition_end = "-1"
      }]
    }
  }
  "no" = { az = "az1", flavor = "m1.medium", floating_ip = false }
}
"""


@pytest.fixture
def cluster(cluster, tmp_path):
    """A cluster without group vars, and with a public key at kubespray's default path."""
    (cluster.inventory / "group_vars/all.yml").unlink()
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/id_rsa.pub").write_text(PUBLIC_KEY)
    cluster.env["HOME"] = str(tmp_path)
    return cluster


def import_tfvars(cluster, text, *arguments, **options):
    (cluster.work_directory / "cluster.tfvars").write_text(text)
    return cluster.run_playbook("import_tfvars", *arguments, tfvars_file="cluster.tfvars", tfvars_dest=DEST, **options)


def index_root_volumes(cloud):
    volumes = cloud.block_storage.volumes()
    return {
        volume.name: (volume.size, volume.volume_type, volume.volume_image_metadata["image_name"]) for volume in volumes
    }


def index_addresses_by_port_name(cloud):
    ports = {port.id: port.name for port in cloud.network.ports()}
    return {ports[address.port_id]: address.floating_ip_address for address in cloud.network.ips()}


def test_playbook_supports_check_mode_and_overwrites_only_with_tfvars_overwrite(cluster):
    dest = cluster.work_directory / DEST
    preview = import_tfvars(cluster, 'cluster_name = "one"\nfork_only = 1', "--check", "--diff")
    assert "+openstack_cluster_name: one" in preview.output
    assert "[WARNING]: fork_only: left out" in preview.text
    assert not dest.parent.exists()
    assert [import_tfvars(cluster, 'cluster_name = "one"').changed for _ in range(2)] == [True, False]
    assert "tfvars_overwrite=true" in import_tfvars(cluster, 'cluster_name = "two"', fails=True).text
    assert "openstack_cluster_name: one" in dest.read_text()
    import_tfvars(cluster, 'cluster_name = "two"', tfvars_overwrite="yes")
    assert "openstack_cluster_name: two" in dest.read_text()


def test_imported_strings_are_not_templated_or_converted(cluster):
    texts = ["{{ 6 * 7 }}", "{% if %}", "no", "010", "1e3"]
    import_tfvars(cluster, f"az_list = {json.dumps(texts)}")
    output_file = cluster.work_directory / "seen"
    cluster.run_plays({"tasks": [{"copy": {"content": "{{ az_list | to_json }}", "dest": str(output_file)}}]})
    assert json.loads(output_file.read_text()) == texts


def test_kubespray_sample_is_imported_and_provisioned(cluster, cloud):
    import_tfvars(cluster, SAMPLE.read_text())
    cluster.run_provision()
    assert {name: server.availability_zone for name, server in index_by_name(cloud.compute.servers()).items()} == {
        "shop-k8s-master-1": "az1",
        "shop-k8s-node-1": "az2",
        "shop-k8s-node-nf-1": "az2",
    }
    assert index_root_volumes(cloud) == dict.fromkeys(
        ("shop-k8s-node-1-root", "shop-k8s-node-nf-1-root"), (20, "ceph_hdd", "ubuntu-24.04")
    )
    assert index_addresses_by_port_name(cloud).keys() == {"shop-k8s-master-1", "shop-k8s-node-1"}
    network = cloud.network.find_network("internal", ignore_missing=False)
    assert [subnet.cidr for subnet in cloud.network.subnets(network_id=network.id)] == ["10.7.0.0/24"]
    public_rules = {
        (group.name, rule["ethertype"], rule["port_range_min"])
        for group in cloud.network.security_groups()
        for rule in group.security_group_rules
        if rule["protocol"] == "tcp" and rule["remote_ip_prefix"] in (None, "0.0.0.0/0", "::/0")
    }
    assert public_rules == {
        ("shop-k8s-master", "IPv4", 443),
        *(("shop-k8s-master", family, 6443) for family in ("IPv4", "IPv6")),
        *(("shop-k8s-worker", family, 30000) for family in ("IPv4", "IPv6")),
    }
    assert cluster.run_provision().writes == []


def test_kubespray_default_zone_is_optional(cluster, cloud):
    tfvars = 'image = "rocky-9"\nfloatingip_pool = "public"\nflavor_k8s_node = "m1.medium"\n'
    import_tfvars(cluster, tfvars + ZERO_COUNTS.replace("number_of_k8s_nodes = 0\n", ""))
    cluster.run_provision()
    assert list(index_by_name(cloud.compute.servers())) == ["example-k8s-node-1"]
    assert "0 drifted" in cluster.run_provision().output
    assert (
        "'nova' matches no compute zone"
        in cluster.run_provision(number_of_k8s_nodes=2, az_nova_optional=False, fails=True).text
    )


@pytest.mark.campaign
def test_machine_maps_are_provisioned_with_every_attribute(cluster, cloud):
    public_network, other_network = (
        cloud.network.find_network("public", ignore_missing=False),
        create_network(cloud, "other", routed=True),
    )
    master, node = (
        cloud.network.create_ip(floating_network_id=public_network.id).floating_ip_address for _ in range(2)
    )
    substitutions = {
        "FLAVOR": cloud.compute.find_flavor("diskless.large", ignore_missing=False).id,
        "IMAGE": cloud.image.find_image("rocky-9", ignore_missing=False).id,
        "NETWORK": other_network.id,
        "MASTER_ADDRESS": master,
        "NODE_ADDRESS": node,
    }
    text = ZERO_COUNTS + MAPS
    for placeholder, value in substitutions.items():
        text = text.replace(placeholder, value)
    assert "To review" not in import_tfvars(cluster, text, "--diff").output
    output_file = cluster.work_directory / "groups.json"
    save_groups = {"copy": {"content": "{{ groups | to_json }}", "dest": str(output_file)}}
    cluster.run_plays({"roles": ["kubenodes.openstack.cluster"], "tasks": [save_groups]})

    servers = index_by_name(cloud.compute.servers())
    assert {name: (s.availability_zone, s.flavor.original_name, *s.addresses) for name, s in servers.items()} == {
        "maps-k8s-master-a": ("az3", "diskless.large", "other"),
        "maps-k8s-node-db": ("az2", "diskless.large", "other"),
        "maps-k8s-node-no": ("az1", "m1.medium", "internal"),
    }
    assert index_root_volumes(cloud) == {
        "maps-k8s-master-a-root": (12, "ceph_ssd", "rocky-9"),
        "maps-k8s-node-db-root": (14, "ceph_hdd", "rocky-9"),
    }
    assert index_addresses_by_port_name(cloud) == {"maps-k8s-master-a": master, "maps-k8s-node-db": node}
    database = servers["maps-k8s-node-db"]
    assert [(g.policy, g.member_ids) for g in cloud.compute.server_groups()] == [("soft-anti-affinity", [database.id])]
    user_data = base64.b64decode(admin().compute.get_server(database.id).user_data).decode()
    assert [word for word in ("/dev/vda2", "/mnt/data", "10GB", "ens3") if word not in user_data] == []
    groups = json.loads(output_file.read_text())
    assert (groups["etcd"], groups["storage"], groups["backup"]) == (["maps-k8s-master-a"], *[[database.name]] * 2)
    assert cluster.run_provision().writes == []


def test_argument_specs_log_no_secret_and_reject_no_value(cluster):
    (cluster.inventory / "group_vars/all.yml").write_text(
        """
        openstack_cloud: {auth: {password: hunter2}}
        node_user_data: "#!/bin/sh\\necho hunter2"
        master_user_data: "hunter2 {{ nowhere }}"
        number_of_etcd: many
        node_root_volume_size_in_gb: 40T
        """
    )
    run = cluster.run_plays({"roles": ["kubenodes.openstack.cluster"]}, arguments=["-vvvv"], fails=True)
    assert "The arg spec validation passed" in run.text
    assert "hunter2" not in run.output
    for expected_error in (
        "openstack_cluster_name: is not set",
        "number_of_etcd: 'many'",
        "'40T'",
        "master_user_data: its",
    ):
        assert expected_error in run.text
