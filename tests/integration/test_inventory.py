import json
import subprocess

import pytest
import yaml

from tests.integration.harness import PLUGIN, Cluster, ModuleRunner, index_by_name
from tests.integration.sshd import Sshd, append_ssh_client_to_path, find_free_port, generate_key
from tests.sandbox import Project, admin

JINJA = "{{ 6 * 7 }}"
MASTER, PRIVATE_MASTER, ETCD, BASTION, NODE = (
    f"prod-{name}-1" for name in ("k8s-master", "k8s-master-nf", "etcd", "bastion", "gpu")
)
# The SSH settings of kubespray's ansible.cfg.
NO_HOST_KEY_CHECKS = """
[defaults]
host_key_checking = False
[ssh_connection]
pipelining = True
ssh_args = -o ControlMaster=auto -o ControlPersist=30m -o ConnectionAttempts=100 -o UserKnownHostsFile=/dev/null
"""


def configure_inventory(cluster, /, **options):
    (cluster.inventory / "kubenodes.yml").write_text(yaml.safe_dump(PLUGIN | options))
    return cluster


def run_inventory_command(cluster, program, *arguments):
    cluster.project.forget_requests()
    command = [program, "-i", str(cluster.inventory), *arguments]
    return subprocess.run(
        command, env=cluster.env, cwd=cluster.work_directory, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


def read_inventory(cluster):
    """Return the ordered hosts of each group, and the variables of each host."""
    result = run_inventory_command(cluster, "ansible-inventory", "--list")
    assert (result.returncode, result.stderr) == (0, "")
    inventory = json.loads(result.stdout, object_hook=lambda value: value.get("__ansible_unsafe", value))
    groups = {name: group["hosts"] for name, group in inventory.items() if "hosts" in group}
    return groups, inventory["_meta"]["hostvars"]


def read_inventory_in_play(cluster, *plays):
    """Run `plays`, and return the groups and the templated host variables that a later play sees."""
    content = "{{ {'groups': groups, 'hosts': groups.all | map('extract', hostvars) | list} | to_json }}"
    cluster.run_plays(
        *plays, {"tasks": [{"copy": {"dest": str(cluster.work_directory / "seen.json"), "content": content}}]}
    )
    snapshot = json.loads((cluster.work_directory / "seen.json").read_text())
    groups = {name: hosts for name, hosts in snapshot["groups"].items() if name not in ("all", "ungrouped")}
    return groups, {host["inventory_hostname"]: host for host in snapshot["hosts"]}


@pytest.fixture(scope="module")
def provisioned_cluster(tmp_path_factory):
    """The project shared by the read-only tests, and the in-memory inventory after provision."""
    cluster = Cluster(
        Project.create(),
        tmp_path_factory.mktemp("built"),
        az_list=["az1"],
        number_of_bastions=1,
        number_of_etcd=1,
        number_of_k8s_masters=1,
        number_of_k8s_masters_no_floating_ip=1,
        **{f"flavor_{role}": "m1.medium" for role in ("bastion", "etcd", "k8s_master", "k8s_node")},
        supplementary_master_groups="edge",
        subnet_cidr_ipv6="fd00:1::/64",
        openstack_pools={
            "gpu": {
                "count": 1,
                "flavor": "d1.large",
                "zones": ["az2"],
                "labels": {"note": "{{ text }}"},
                "taints": ["gpu=yes:NoSchedule"],
                "groups": ["calico_rr"],
            }
        },
    )
    with (cluster.inventory / "group_vars/all.yml").open("a") as variables:
        variables.write(f"text: !unsafe '{JINJA}'\n")
    return cluster.project, read_inventory_in_play(cluster, {"import_playbook": "kubenodes.openstack.provision"})


@pytest.fixture
def shared_cluster(provisioned_cluster, tmp_path):
    """A new inventory directory for `provisioned_cluster`, with the plugin and a static source."""
    project = provisioned_cluster[0]
    yield configure_inventory(Cluster(project, tmp_path))
    project.knobs()


def test_groups_and_variables_are_what_kubespray_expects(shared_cluster):
    groups, hosts = read_inventory(shared_cluster)
    assert {name: members for name, members in groups.items() if not name.startswith(("pool_", "zone_"))} == {
        "bastion": [BASTION],
        "etcd": [ETCD, MASTER, PRIVATE_MASTER],
        "kube_control_plane": [MASTER, PRIVATE_MASTER],
        "edge": [MASTER, PRIVATE_MASTER],
        "kube_node": [NODE],
        "calico_rr": [NODE],
        "k8s_cluster": [MASTER, PRIVATE_MASTER, NODE],
        "no_floating": [ETCD, PRIVATE_MASTER, NODE],
    }
    assert (groups["pool_gpu"], groups["pool_k8s_master_nf"], NODE in groups["zone_az2"]) == (
        [NODE],
        [PRIVATE_MASTER],
        True,
    )

    cloud = shared_cluster.project.connect()
    ports = index_by_name(port for port in cloud.network.ports() if port.name)
    floating_ips_by_port = {address.port_id: address.floating_ip_address for address in cloud.network.ips()}
    for name, host in hosts.items():
        assert {host["ip"], host["ip6"]} == {entry["ip_address"] for entry in ports[name].fixed_ips}
        assert (host["ansible_host"], host["ansible_user"]) == (
            floating_ips_by_port.get(ports[name].id, host["ip"]),
            "ubuntu",
        )
        assert f"HostKeyAlias={ports[name].device_id}" in host["ansible_ssh_common_args"]
        assert (hosts[BASTION]["ansible_host"] in host["ansible_ssh_common_args"]) == (name in groups["no_floating"])
        assert host.get("etcd_member_name") == (name if name in groups["etcd"] else None)
        assert "access_ip" not in host
    node = hosts[NODE]
    assert (node["node_labels"], node["node_taints"]) == ({"note": JINJA}, ["gpu=yes:NoSchedule"])
    assert node["supplementary_addresses_in_ssl_keys"] == [hosts[MASTER]["ansible_host"]]
    assert node["external_openstack_lbaas_network_id"] == ports[NODE].network_id
    assert cloud.network.get_subnet(node["external_openstack_lbaas_subnet_id"]).ip_version == 4
    assert (
        node["external_openstack_lbaas_floating_network_id"]
        == cloud.network.find_network("public", ignore_missing=False).id
    )


def test_plugin_module_and_provision_agree_and_jinja_is_not_evaluated(provisioned_cluster, shared_cluster):
    added_groups, added_hosts = provisioned_cluster[1]
    groups, hosts = read_inventory_in_play(shared_cluster)
    info = ModuleRunner(shared_cluster.project).run_module("os_cluster_info", cluster="prod")
    assert groups == added_groups
    assert groups == {name: [host["name"] for host in info["hosts"] if name in host["groups"]] for name in groups}
    for host in info["hosts"]:
        expected = info["shared"] | host["vars"]
        for source in (hosts, added_hosts):
            assert {name: source[host["name"]][name] for name in expected} == expected
    assert hosts[NODE]["node_labels"] == {"note": JINJA}


def test_missing_cluster_is_empty_and_needs_the_same_request_count(shared_cluster):
    read_inventory(shared_cluster)
    request_count = len(shared_cluster.project.requests())
    assert read_inventory(shared_cluster.set_variables(openstack_cluster_name="prod2")) == ({}, {})
    assert len(shared_cluster.project.requests()) == request_count <= 10


def test_constructed_options_and_select(shared_cluster):
    configure_inventory(
        shared_cluster,
        select="role != 'bastion'",
        strict=True,
        compose={"rack": "openstack.availability_zone | upper", "note": "node_labels.note | default('')"},
        groups={"public": "openstack.floating_ip is not none"},
        keyed_groups=[{"key": "openstack.flavor", "prefix": "flavor"}],
    )
    groups, hosts = read_inventory_in_play(shared_cluster)
    assert (groups["public"], groups["flavor_d1_large"]) == ([MASTER], [NODE])
    assert (hosts[NODE]["rack"], hosts[NODE]["note"], BASTION in hosts) == ("AZ2", JINJA, False)
    assert "ProxyCommand" in hosts[NODE]["ansible_ssh_common_args"]


def test_cache_avoids_requests_and_is_keyed_by_cluster(shared_cluster):
    configure_inventory(
        shared_cluster,
        cache=True,
        cache_plugin="jsonfile",
        cache_connection=str(shared_cluster.work_directory / "cache"),
    )
    uncached = read_inventory(shared_cluster)
    assert (read_inventory(shared_cluster), shared_cluster.project.requests()) == (uncached, [])
    assert shared_cluster.run_plays({"tasks": []}).requests == []
    assert shared_cluster.run_plays({"tasks": []}, arguments=["--flush-cache"]).requests
    assert read_inventory(shared_cluster) == uncached
    assert read_inventory(shared_cluster.set_variables(openstack_cluster_name="prod2")) == ({}, {})


def test_failed_read_aborts_the_run_despite_other_sources(shared_cluster):
    (shared_cluster.inventory / "hosts.yml").write_text("all: {hosts: {other: {ansible_connection: local}}}\n")
    shared_cluster.project.knobs(faults=[{"match": "GET neutron .*/ports", "status": 403}])
    result = run_inventory_command(shared_cluster, "ansible-inventory", "--list")
    assert (result.returncode, result.stdout, "403" in result.stderr) == (1, "", True)
    assert "PLAY" not in shared_cluster.run_plays({"hosts": "all", "tasks": [{"debug": {}}]}, fails=True).output


@pytest.mark.parametrize(
    ("options", "variables", "message"),
    [
        ({"cluster": "prod"}, {"openstack_cluster_name": "copy"}, "cluster is 'prod', but openstack_cluster_name"),
        ({}, {"openstack_cluster_name": None}, "Set openstack_cluster_name"),
        ({"select": "role =="}, {}, "select"),
        ({"strict": True, "compose": {"rack": "nothing.here"}}, {}, "rack"),
        ({}, {"openstack_first_master": NODE}, f"'{NODE}' is not a master"),
    ],
)
def test_invalid_configuration_is_an_error(shared_cluster, options, variables, message):
    result = run_inventory_command(
        configure_inventory(shared_cluster, **options).set_variables(**variables), "ansible-inventory", "--list"
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


def test_first_master_can_be_chosen(shared_cluster):
    groups = read_inventory(shared_cluster.set_variables(openstack_first_master=PRIVATE_MASTER))[0]
    assert (groups["kube_control_plane"], groups["etcd"]) == ([PRIVATE_MASTER, MASTER], [PRIVATE_MASTER, ETCD, MASTER])


def test_existing_master_stays_first_and_is_the_jump_host_without_a_bastion(cluster):
    cluster.set_variables(flavor_k8s_master="m1.medium", number_of_k8s_masters_no_floating_ip=1).run_provision()
    cluster.set_variables(number_of_k8s_masters_no_etcd=1).run_provision()
    groups, hosts = read_inventory(configure_inventory(cluster))
    assert groups["kube_control_plane"] == [PRIVATE_MASTER, "prod-k8s-master-ne-1"]
    assert hosts["prod-k8s-master-ne-1"]["ansible_host"] in hosts[PRIVATE_MASTER]["ansible_ssh_common_args"]


def test_chosen_first_master_is_not_removed(shared_cluster):
    shared_cluster.set_variables(
        openstack_first_master=MASTER, openstack_kubernetes=False, openstack_roll_control_plane=True
    )
    shared_cluster.set_variables(number_of_etcd=1, number_of_k8s_masters=1, number_of_k8s_masters_no_floating_ip=1)
    reduced_counts = {"number_of_k8s_masters": 0, "number_of_etcd": 0, "openstack_remove": [MASTER, ETCD]}
    result = shared_cluster.run_playbook("scale_down", fails=True, openstack_confirm="prod", **reduced_counts)
    assert (result.writes, f"openstack_first_master: this removes {MASTER}" in result.text) == ([], True)


@pytest.mark.parametrize("role", ["cluster", "node"])
def test_new_machines_are_visible_to_later_plays_through_the_plugin(cluster, role):
    cluster.set_variables(flavor_k8s_node="m1.medium", openstack_pools={"a": {"count": 1}, "hidden": {"count": 1}})
    configure_inventory(
        cluster, select="pool != 'hidden'", keyed_groups=[{"key": "openstack.flavor", "prefix": "flavor"}]
    )
    groups, hosts = read_inventory_in_play(cluster, {"roles": [f"kubenodes.openstack.{role}"]})
    assert (list(hosts), groups["flavor_m1_medium"]) == (["prod-a-1"], ["prod-a-1"])


def test_machines_of_a_cluster_that_the_plugin_does_not_read_are_added(cluster):
    configure_inventory(cluster.set_variables(flavor_k8s_node="m1.medium", number_of_k8s_nodes_no_floating_ip=1))
    play = {"roles": ["kubenodes.openstack.cluster"], "vars": {"openstack_cluster_name": "other"}}
    assert read_inventory_in_play(cluster, play)[0]["kube_node"] == ["other-k8s-node-nf-1"]


def create_loopback_networks(project, cloud):
    """Create loopback subnets, which Neutron allows without DHCP. Only `project` sees the external network."""
    admin_network = admin().network
    external_network = admin_network.create_network(name=f"outside-{project.name}")
    admin_network.create_subnet(
        network_id=external_network.id, cidr="127.77.0.0/24", ip_version=4, is_dhcp_enabled=False
    )
    admin_network.create_rbac_policy(
        object_type="network", object_id=external_network.id, action="access_as_external", target_project_id=project.id
    )
    internal_network = cloud.network.create_network(name="inside")
    subnet = cloud.network.create_subnet(
        name="inside", network_id=internal_network.id, cidr="127.78.0.0/24", ip_version=4, is_dhcp_enabled=False
    )
    router = cloud.network.create_router(external_gateway_info={"network_id": external_network.id})
    cloud.network.add_interface_to_router(router, subnet.id)
    return {"floatingip_pool": external_network.name, "openstack_subnets": "inside"}


@pytest.fixture(scope="module")
def loopback_cluster(tmp_path_factory):
    project = Project.create()
    cluster = Cluster(
        project, tmp_path_factory.mktemp("loopback"), **create_loopback_networks(project, project.connect())
    )
    cluster.set_variables(
        number_of_bastions=1, flavor_bastion="m1.medium", openstack_pools={"gpu": {"count": 1, "flavor": "m1.medium"}}
    ).run_provision()
    return project, read_inventory(configure_inventory(cluster))[1]


@pytest.mark.parametrize("settings", ["", NO_HOST_KEY_CHECKS], ids=["plain", "kubespray"])
def test_ssh_jumps_and_checks_host_keys_on_both_hops(loopback_cluster, tmp_path, request, settings):
    project, hosts = loopback_cluster
    port, key, known_hosts = find_free_port(), generate_key(tmp_path / "my key"), tmp_path / "known_hosts"
    isolation_args = f"-F /dev/null -o UserKnownHostsFile={known_hosts} -o IdentityAgent=none"
    cluster = configure_inventory(Cluster(project, tmp_path)).set_variables(
        ansible_port=port,
        ansible_ssh_private_key_file=str(key),
        ansible_ssh_extra_args=isolation_args,
        ansible_control_path="none",
        openstack_jump_ssh_args=f"{isolation_args} -p {port}",
    )
    (tmp_path / "ansible.cfg").write_text(settings)
    cluster.env |= {
        "ANSIBLE_CONFIG": str(tmp_path / "ansible.cfg"),
        "PATH": append_ssh_client_to_path(cluster.env["PATH"]),
    }
    user_key = tmp_path / "authorized"
    user_key.with_suffix(".pub").write_text(key.with_suffix(".pub").read_text())

    def start_sshd(name, directory_name):
        daemon = Sshd(tmp_path / directory_name, hosts[name]["ansible_host"], port, user_key)
        request.addfinalizer(daemon.stop_process)
        return daemon

    def run_ssh_command():
        return run_inventory_command(cluster, "ansible", NODE, "-m", "raw", "-a", "echo $USER $SSH_CONNECTION")

    daemons = {name: start_sshd(name, name) for name in (BASTION, NODE)}
    first_result = run_ssh_command()
    assert first_result.returncode == 0, first_result.stdout + first_result.stderr
    assert f"{hosts[NODE]['ip']} {port}" in first_result.stdout
    assert f"target {hosts[NODE]['ip']} port {port}" in daemons[BASTION].log.read_text()
    known_host_keys = {line.split()[0]: line.split()[2] for line in known_hosts.read_text().splitlines()}
    assert known_host_keys == {hosts[name]["openstack"]["id"]: daemon.public_key for name, daemon in daemons.items()}

    for name in (NODE, BASTION):
        daemons[name].stop_process()
        rekeyed_daemon = start_sshd(name, f"{name}-rekeyed")
        result = run_ssh_command()
        assert result.returncode == 4
        assert f"Host key for {hosts[name]['openstack']['id']} has changed" in result.stdout + result.stderr
        assert "Accepted publickey" not in rekeyed_daemon.log.read_text()
