"""A setting is applied, shows as drift or is refused, and the output says what the cloud really has."""

import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.integration.harness import PUBLIC_KEY, create_network, list_resource_ids
from tests.sandbox import admin

NODE = "prod-k8s-node-nf-1"
WORKER = {"number_of_k8s_nodes_no_floating_ip": 1, "flavor_k8s_node": "m1.medium"}
UNMANAGED = {"network_name": "internal", "use_existing_network": True}


def generate_public_key():
    return Ed25519PrivateKey.generate().public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


@pytest.mark.usefixtures("network")
def test_properties_fixed_at_creation_are_compared_by_value(cloud, cluster):
    cluster.set_variables(**WORKER, **UNMANAGED, openstack_create_security_groups=False)
    cluster.set_variables(node_server_group_policy="soft-anti-affinity").run_provision()
    other_key = generate_public_key()
    cloud.compute.create_keypair(name="same", public_key=PUBLIC_KEY)
    cloud.compute.create_keypair(name="other", public_key=other_key)
    for variables, expected in (
        ({"key_name": "same"}, "0 drifted"),
        ({"key_name": "other"}, "drift: ssh_key"),
        ({"public_key": other_key}, "drift: ssh_key"),
        ({"openstack_config_drive": True}, "drift: config_drive"),
        ({"node_server_group_policy": ""}, "drift: server_group"),
    ):
        assert expected in cluster.run_provision("--check", **variables).text, variables
    cluster.set_variables(public_key=other_key).run_playbook("roll", openstack_kubernetes=False)
    (server,) = cloud.compute.servers()
    assert cloud.compute.get_keypair(server.key_name).public_key == other_key
    assert "0 drifted" in cluster.run_provision().text


def test_manual_rules_resolvers_and_routes(cloud, cluster):
    cluster.set_variables(**WORKER, bastion_allowed_remote_ips=["203.0.113.0/24"])
    output = cluster.set_variables(worker_allowed_ports=[{"protocol": "ipip"}]).run_provision().text
    assert "Closed to the outside: SSH (k8s_allowed_remote_ips, bastion_allowed_remote_ips); NodePorts" in output
    ids, port = list_resource_ids(cloud), cloud.network.find_port(NODE, ignore_missing=False)
    ssh = {"direction": "ingress", "protocol": "tcp", "port_range_min": 22, "port_range_max": 22}
    cloud.network.create_security_group_rule(security_group_id=port.security_group_ids[0], **ssh)
    cloud.network.update_subnet(*ids["subnets"], dns_nameservers=["192.0.2.53"])
    route = {"destination": "10.233.64.0/24", "nexthop": port.fixed_ips[0]["ip_address"]}
    cloud.network.update_router(*ids["routers"], routes=[route])

    run = cluster.set_variables(worker_allowed_ports=[{"protocol": 4}]).run_provision()
    assert (run.writes, "Closed to the outside: NodePorts" in run.text) == ([], True)
    refused = cluster.run_provision(fails=True, router_id=cloud.network.create_router(name="other").id)
    assert (refused.writes, "moving it would disconnect the cluster" in refused.text) == ([], True)
    assert "remove 10.233.64.0/24 via" in cluster.run_destroy().text
    assert set(list_resource_ids(cloud)) == {"routers"}


def test_router_that_cannot_serve_the_cluster_is_refused(cloud, cluster):
    (subnet_id,) = cloud.network.get_network(create_network(cloud, cidr="10.0.0.0/22").id).subnet_ids
    router = cloud.network.create_router(name="shared")
    cloud.network.add_interface_to_router(router, subnet_id)
    refused = cluster.set_variables(number_of_k8s_nodes=1, router_id=router.id).run_provision("--check", fails=True)
    assert "which overlaps 10.0.0.0/24" in refused.text
    assert "cannot route floating IPs of floatingip_pool" in refused.text


def test_network_without_port_security(cloud, cluster):
    create_network(cloud, port_security_enabled=False)
    cluster.set_variables(**WORKER, **UNMANAGED).run_provision()
    port = cloud.network.find_port(NODE, ignore_missing=False)
    assert (port.is_port_security_enabled, len(port.security_group_ids)) == (True, 2)
    assert cluster.run_provision().writes == []

    cloud.network.update_port(port, security_groups=[], port_security_enabled=False)
    output = cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2).run_provision().text
    assert f"Open to all traffic, because port security is off: {NODE}, prod-k8s-node-nf-2." in output
    assert "Closed to the outside" not in output


@pytest.mark.usefixtures("network")
def test_settings_that_cannot_take_effect_are_refused_together(cluster):
    report = cluster.work_directory / "report.html"
    cluster.set_variables(**WORKER, **UNMANAGED).run_provision("--check", openstack_report=str(report))
    refused = cluster.run_provision(fails=True, dns_nameservers=["192.0.2.53"], openstack_report="/missing/page.html")
    assert (report.exists(), refused.writes) == (False, [])
    assert "dns_nameservers: 192.0.2.53 cannot take effect" in refused.text
    assert "openstack_report: cannot write /missing/page.html" in refused.text


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"volume_api_version": 2}, "asks for version 2 of Cinder"), ({"region_name": "Two"}, "Its regions: RegionOne")],
)
def test_permanent_configuration_error_is_named(project, cluster, settings, expected):
    (entry,) = yaml.safe_load(project.clouds_file.read_text())["clouds"].values()
    assert expected in cluster.run_provision(fails=True, openstack_cloud=entry | settings).text


@pytest.mark.usefixtures("network")
def test_preview_has_no_placeholders_and_marks_the_machine_that_is_removed(cluster):
    cluster.set_variables(**WORKER, **UNMANAGED, openstack_create_security_groups=False)
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2, openstack_kubernetes=False).run_provision()
    output = cluster.run_provision("--check", "--diff", openstack_create_security_groups=True).output
    assert ("(to be created)" in output, "(new " in output) == (True, False)
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1, openstack_remove=NODE)
    lines = cluster.run_playbook("scale_down", "--check").output.splitlines()
    assert [line.split()[0] for line in lines if line.endswith("  surplus")] == [NODE]


def test_number_with_a_leading_zero_is_refused(cluster):
    variables_file = cluster.set_variables(**WORKER).inventory / "group_vars/all.yml"
    variables_file.write_text(variables_file.read_text() + "file_mode: 0644\nnode_kubelet_volume: {size: 040}\n")
    text = cluster.run_provision("--check", fails=True).text
    assert ("node_kubelet_volume: YAML reads 040 as the octal number 32" in text, "0644" in text) == (True, False)
    playbook = cluster.work_directory / "server.yml"
    task = "kubenodes.openstack.os_boot_volume_server: {name: a, root_volume: {size: 010}}"
    playbook.write_text(f"- {{hosts: localhost, gather_facts: false, tasks: [{{{task}}}]}}\n")
    assert "YAML reads 010 as the octal number 8" in cluster.run_playbook(playbook, fails=True).text


@pytest.mark.usefixtures("network")
def test_immediate_retype_refusal_is_drift_and_octavias_403_does_not_block_destroy(project, cloud, cluster):
    expected = list_resource_ids(cloud)
    cluster.set_variables(**WORKER, **UNMANAGED, openstack_create_security_groups=False)
    cluster.set_variables(node_kubelet_volume={"size": 1, "type": "ceph_hdd"}).run_provision()
    project.knobs(faults=[{"match": "POST cinder .*/action$", "status": 400}, {"match": " octavia ", "status": 403}])
    run = cluster.set_variables(node_kubelet_volume={"size": 1, "type": "ceph_ssd"}).run_provision()
    assert ("drift: kubelet.type" in run.text, cluster.run_provision().writes) == (True, [])
    cluster.run_destroy()
    assert list_resource_ids(cloud) == expected


@pytest.mark.usefixtures("network")
def test_address_pairs_get_rules_that_do_not_open_the_machines(cloud, cluster):
    cluster.set_variables(**WORKER, **UNMANAGED, openstack_allowed_address_pairs=["10.233.64.0/18", "0.0.0.0/0"])
    assert "Closed to the outside: SSH" in cluster.run_provision().text

    def list_ingress_prefixes():
        rules = cloud.network.find_security_group("prod-k8s", ignore_missing=False).security_group_rules
        return [r["remote_ip_prefix"] for r in rules if r["direction"] == "ingress" and not r["remote_group_id"]]

    assert list_ingress_prefixes() == ["10.233.64.0/18"]
    cluster.run_provision(openstack_allowed_address_pairs=False)
    assert list_ingress_prefixes() == []


@pytest.mark.usefixtures("network")
def test_failed_extension_is_drift_for_all_volumes_of_the_type(cloud, cluster):
    cluster.set_variables(**WORKER, **UNMANAGED, openstack_create_security_groups=False)
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2, node_kubelet_volume={"size": 1}).run_provision()
    volume_id = list_resource_ids(cloud)["volumes"][0]
    # The sandbox's backend extends every volume, so its operator sets the status that other backends leave.
    action = {"os-reset_status": {"status": "error_extending"}}
    admin().block_storage.post(f"/volumes/{volume_id}/action", json=action).raise_for_status()
    run = cluster.set_variables(node_kubelet_volume={"size": 2}).run_provision()
    assert (run.writes, run.text.count("drift: kubelet.size")) == ([], 2)
    cluster.run_playbook("roll", openstack_kubernetes=False)
    assert [(volume.size, volume.status) for volume in cloud.block_storage.volumes()] == [(2, "in-use")] * 2
