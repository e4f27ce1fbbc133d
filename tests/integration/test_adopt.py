"""Real Terraform builds a cluster as kubespray would, and the collection adopts it."""

import re

import pytest
import yaml

from tests.integration.harness import PUBLIC_KEY, create_network, index_by_name, list_resource_ids
from tests.integration.resources import preserve_volume_in_nova, wait_for_balancer
from tests.integration.test_inventory import configure_inventory, read_inventory
from tests.promises.killing import kill_playbook_at
from tests.promises.resource_snapshot import remove_locks
from tests.terraform import Terraform

NO_MACHINES = {
    f"number_of_{name}": 0
    for name in """
        bastions etcd k8s_masters k8s_masters_no_etcd k8s_masters_no_floating_ip k8s_masters_no_floating_ip_no_etcd
        k8s_nodes k8s_nodes_no_floating_ip
    """.split()
}
MASTERS = ["prod-k8s-master-1", "prod-k8s-master-nf-1", "prod-k8s-master-nf-2"]


@pytest.fixture
def public_network_id(cloud):
    return cloud.network.find_network("public", ignore_missing=False).id


@pytest.fixture
def flavor_id(cloud):
    return cloud.compute.find_flavor("m1.medium", ignore_missing=False).id


@pytest.fixture
def apply_terraform(project, cluster, public_network_id, flavor_id, tmp_path):
    """A function that applies Terraform with `variables` and imports them as the cluster's variables."""
    key_file, imported = tmp_path / "key.pub", tmp_path / "imported.yml"
    key_file.write_text(PUBLIC_KEY)
    base = NO_MACHINES | {f"flavor_{role}": flavor_id for role in ("bastion", "etcd", "k8s_master", "k8s_node")}
    base |= {"cluster_name": "prod", "image": "ubuntu-24.04", "public_key_path": str(key_file)}
    base |= {
        "external_net": public_network_id,
        "floatingip_pool": "public",
        "az_list": ["az1", "az2"],
        "az_list_node": ["az3"],
    }

    def apply_terraform(**variables):
        terraform = Terraform(project, tmp_path / "terraform")
        terraform.set_variables(base | variables)
        terraform.apply_configuration()
        cluster.run_playbook("import_tfvars", tfvars_file=str(terraform.tfvars), tfvars_dest=str(imported))
        cluster.variables = yaml.safe_load(imported.read_text())
        configure_inventory(cluster.set_variables())
        return terraform

    return apply_terraform


def list_marked_ids(cloud):
    """Return the IDs of all resources that have an ownership mark."""
    network = cloud.network
    with_description = [*network.ports(), *network.ips(), *network.networks(), *network.subnets(), *network.routers()]
    with_description += [*network.security_groups(), *cloud.load_balancer.load_balancers()]
    ids = {resource.id for resource in with_description if (resource.description or "").startswith("kubenodes/")}
    with_metadata = [*cloud.compute.servers(), *cloud.block_storage.volumes()]
    return ids | {resource.id for resource in with_metadata if "kubenodes.cluster" in resource.metadata}


def parse_previewed_ids(run):
    return set(re.findall(r"(?m)^. adopt .*([0-9a-f-]{36})", run.output))


def assert_converged(cluster):
    run = cluster.run_provision()
    assert (run.writes, "0 drifted, 0 surplus" in run.output) == ([], True), run.output


def test_terraform_cluster_is_adopted_rolled_and_destroyed(cloud, cluster, apply_terraform, public_network_id):
    listed_ip = cloud.network.create_ip(floating_network_id=public_network_id)
    terraform = apply_terraform(
        number_of_bastions=1,
        number_of_k8s_masters=1,
        number_of_k8s_masters_no_floating_ip=2,
        number_of_k8s_nodes_no_floating_ip=1,
        k8s_master_fips=[listed_ip.floating_ip_address],
        node_root_volume_size_in_gb=10,
        node_volume_type="ceph_ssd",
        node_server_group_policy="soft-anti-affinity",
    )
    terraform_ids = list_resource_ids(cloud)

    assert "run the playbook adopt" in cluster.run_provision(fails=True).text
    preview = cluster.run_playbook("adopt", "--check", "--diff")
    assert preview.writes == []

    assert kill_playbook_at(cluster, "adopt", "POST nova .*/metadata")
    remove_locks(cloud)
    listing = cluster.run_plays({"hosts": "all"}, arguments=["--list-hosts"]).text
    assert ("The inventory is empty until then" in listing, "hosts (0)" in listing) == (True, True)
    for playbook in ("provision", "roll", "scale_down", "destroy"):
        refused = cluster.run_playbook(playbook, fails=True, openstack_confirm="prod", openstack_kubernetes=False)
        assert (refused.writes, "The adoption of prod is unfinished" in refused.text) == ([], True)
    cluster.run_playbook("adopt")
    assert list_resource_ids(cloud) == terraform_ids
    assert list_marked_ids(cloud) == parse_previewed_ids(preview)
    assert {
        *terraform_ids["servers"],
        *terraform_ids["volumes"],
        *terraform_ids["routers"],
        *terraform_ids["security_groups"],
    } < list_marked_ids(cloud)
    for server_id in terraform_ids["servers"]:
        assert [action.action for action in cloud.compute.server_actions(server_id)] == ["create"]
    assert_converged(cluster)

    groups, hosts = read_inventory(cluster)
    assert groups["kube_control_plane"] == groups["etcd"] == MASTERS
    assert [hosts[name]["etcd_member_name"] for name in MASTERS] == ["etcd1", "etcd2", "etcd3"]
    assert hosts[MASTERS[0]]["access_ip"] == listed_ip.floating_ip_address

    terraform.run_command("state", "rm", *terraform.run_command("state", "list").splitlines())
    cluster.set_variables(flavor_k8s_node="diskless.small").run_playbook("roll", openstack_kubernetes=False)
    (new_id,) = set(list_resource_ids(cloud)["servers"]) - set(terraform_ids["servers"])
    assert [group.member_ids for group in cloud.compute.server_groups()] == [[new_id]]

    unbound_ip = cloud.network.create_ip(floating_network_id=public_network_id)
    output = cluster.run_destroy().text
    for expected in ("keypair kubernetes-prod", *terraform_ids["server_groups"], unbound_ip.id):
        assert expected in output
    assert listed_ip.id not in output
    unmanaged_ids = {
        "floating_ips": sorted([listed_ip.id, unbound_ip.id]),
        "keypairs": ["kubernetes-prod"],
        "server_groups": terraform_ids["server_groups"],
    }
    assert list_resource_ids(cloud) == unmanaged_ids


@pytest.mark.campaign
def test_balancer_is_adopted_and_existing_router_is_not_deleted(cloud, cluster, apply_terraform, public_network_id):
    router = cloud.network.create_router(name="prod-router", external_gateway_info={"network_id": public_network_id})
    apply_terraform(
        router_id=router.id,
        number_of_k8s_masters_no_floating_ip=1,
        number_of_k8s_masters_no_etcd=1,
        k8s_master_loadbalancer_enabled=True,
        extra_sec_groups=True,
    )
    custom_group = cloud.network.find_security_group("prod-k8s-master-custom", ignore_missing=False)
    rule = cloud.network.create_security_group_rule(
        security_group_id=custom_group.id, direction="ingress", protocol="udp"
    )
    terraform_ids = list_resource_ids(cloud)
    assert kill_playbook_at(cluster, "adopt", "PUT neutron .*/ports/")
    remove_locks(cloud)
    cluster.run_playbook("adopt")
    assert list_resource_ids(cloud) == terraform_ids
    assert cloud.network.find_security_group_rule(rule.id, ignore_missing=False)
    (pool,) = cloud.load_balancer.pools()
    assert set(index_by_name(cloud.load_balancer.members(pool))) == {"prod-k8s-master-nf-1", "prod-k8s-master-ne-1"}
    assert_converged(cluster)
    assert cluster.run_playbook("adopt").writes == []
    cluster.run_destroy()
    remaining_ids = list_resource_ids(cloud)
    assert (remaining_ids["routers"], remaining_ids.keys() - {"ports"}) == ([router.id], {"routers", "keypairs"})


@pytest.mark.campaign
def test_machine_maps_on_existing_network_are_adopted_and_mismatches_are_rejected(
    cloud, cluster, apply_terraform, flavor_id
):
    network = create_network(cloud, routed=True)
    initial_ids = list_resource_ids(cloud)
    machine = {"az": "az1", "flavor": flavor_id, "floating_ip": False}
    masters = {"a": machine | {"etcd": False}, "b": machine | {"etcd": True}}
    nodes = {"db": machine | {"floating_ip": True}}
    apply_terraform(cluster_name="Prod", use_neutron=0, use_existing_network=True, k8s_masters=masters, k8s_nodes=nodes)
    imported = cluster.variables

    def get_adopt_error(**variables):
        cluster.variables = imported
        run = cluster.set_variables(**variables).run_playbook("adopt", fails=True)
        cluster.variables = imported
        cluster.set_variables()
        assert run.writes == []
        return run.text

    swapped = {"a": masters["b"], "b": masters["a"]}
    output = get_adopt_error(k8s_masters=swapped, k8s_nodes=None, number_of_k8s_nodes=1)
    assert "Terraform built prod-k8s-node-db, but the variables do not" in output
    assert "Cannot find Terraform's server prod-k8s-node-1" in output
    assert "Terraform did not put prod-k8s-a in the group etcd" in output
    assert "Terraform put prod-k8s-b in the group etcd" in output

    duplicate_server = cloud.compute.create_server(
        name="prod-k8s-a",
        flavor_id=flavor_id,
        image_id=cloud.image.find_image("rocky-9", ignore_missing=False).id,
        networks=[{"uuid": network.id}],
        metadata={"kubespray_groups": "kube_control_plane"},
    )
    second_group = cloud.network.create_security_group(name="Prod-k8s-worker")
    output = get_adopt_error()
    assert "Cannot adopt Terraform's server prod-k8s-a: 2 resources match" in output
    assert "Cannot adopt the security group prod-k8s-worker: 2 resources match" in output
    cloud.compute.delete_server(cloud.compute.wait_for_server(duplicate_server))
    cloud.compute.wait_for_delete(duplicate_server)
    cloud.network.delete_security_group(second_group)

    # kubespray leaves the address of a counted worker unbound when it boots from a volume.
    (unbound_ip,) = cloud.network.ips()
    cloud.network.update_ip(unbound_ip, port_id=None)
    assert "prod-k8s-node-db has no floating IP, and gets a new one" in cluster.run_playbook("adopt").text
    assert {port.name for port in cloud.network.ports()} >= {"prod-k8s-a", "prod-k8s-b", "prod-k8s-node-db"}
    assert_converged(cluster)
    assert read_inventory(cluster)[1]["prod-k8s-b"]["etcd_member_name"] == "etcd1"
    cluster.run_destroy()
    assert list_resource_ids(cloud) == initial_ids | {"keypairs": ["kubernetes-Prod"], "floating_ips": [unbound_ip.id]}


def test_manually_associated_floating_ip_stays_unmanaged(cloud, cluster, apply_terraform, public_network_id):
    apply_terraform(number_of_k8s_nodes=2)
    addresses = []
    for address, description in zip(list(cloud.network.ips()), ("in the partner's allow list", ""), strict=True):
        cloud.network.delete_ip(address)
        attributes = {"floating_network_id": public_network_id, "port_id": address.port_id, "description": description}
        addresses.append(cloud.network.create_ip(**attributes))
    run = cluster.run_playbook("adopt")
    assert "does not look allocated by Terraform" in run.text
    port_updates = [write for write in run.writes if re.fullmatch("PUT neutron .*/ports/[^/]+", write)]
    assert sorted(write.rpartition("/")[2] for write in port_updates) == sorted(ip.port_id for ip in addresses)
    cluster.run_destroy()
    assert {ip.id: ip.description for ip in cloud.network.ips()} == {ip.id: ip.description for ip in addresses}


@pytest.mark.campaign
def test_adopt_refuses_to_open_what_was_restricted_by_hand(cloud, cluster, apply_terraform):
    apply_terraform(number_of_k8s_masters_no_floating_ip=1, k8s_master_loadbalancer_enabled=True)
    (listener,), (balancer,) = cloud.load_balancer.listeners(), cloud.load_balancer.load_balancers()
    cloud.load_balancer.update_listener(listener, allowed_cidrs=["203.0.113.0/24"])
    wait_for_balancer(cloud, balancer.id)
    for rule in cloud.network.security_group_rules(port_range_min=6443):
        cloud.network.delete_security_group_rule(rule)
    refused = cluster.run_playbook("adopt", fails=True)
    assert refused.writes == []
    assert "would open load balancer prod-api-loadbalancer to 0.0.0.0/0" in refused.text
    assert "would open security group prod-k8s-master" in refused.text


def test_boot_volume_without_the_delete_flag_is_adopted_and_kept(cloud, cluster, apply_terraform):
    apply_terraform(number_of_k8s_nodes_no_floating_ip=1, node_root_volume_size_in_gb=10, node_volume_type="ceph_ssd")
    (server_id,), (volume_id,) = (list_resource_ids(cloud)[kind] for kind in ("servers", "volumes"))
    preserve_volume_in_nova(cloud, server_id, volume_id)
    cluster.run_playbook("adopt")
    assert volume_id in list_marked_ids(cloud)
    assert_converged(cluster)
    cluster.run_destroy()
    assert list_resource_ids(cloud)["volumes"] == [volume_id]
