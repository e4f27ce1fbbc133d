"""On a running cluster, a change of any declared variable is applied, is drift, or is refused."""

from dataclasses import dataclass, field

import pytest
import yaml
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine.preview import format_change
from ansible_collections.kubenodes.openstack.plugins.module_utils._fields import Fields
from ansible_collections.kubenodes.openstack.plugins.module_utils._module import start_run
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.provision import ProvisionJob
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables import names
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.cluster import parse_cluster
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.declarations import lifecycle
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.pools import MAP_KEYS, POOL_KEYS
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.schema import Section

from tests.integration.harness import Cluster, create_network
from tests.integration.resources import create_qos_policy
from tests.integration.test_settings_take_effect import generate_public_key
from tests.promises.test_external_changes import upload_image
from tests.sandbox import Project

APPLIED, DRIFT, REFUSED = "applied", "drift", "refused"
# The variable takes back a change that another one asks for.
SUPPRESSES = "suppresses"
POOL, MASTER, NODE = "openstack_pools.p", "k8s_masters.m", "k8s_nodes.n"
ROLES = ("master", "etcd", "node", "bastion")
IPV4, IPV6, RULES = ["203.0.113.0/24"], ["2001:db8::/64"], [{"port_range_min": 80}]
ROUTES = [{"destination": "192.0.2.0/24", "nexthop": "10.0.0.254"}]
USER_DATA, POLICY, VOLUMES = "#cloud-config\n", "soft-anti-affinity", [{"name": "data", "size": 1}]
# The fixture replaces these with values that exist only at run time.
ADDRESS, KEY_FILE, IMAGE_ID = "<floating IP>", "<key file>", "<image ID>"

CLUSTER = {
    **{f"number_of_{name}": 1 for name in ("k8s_masters", "k8s_nodes", "bastions")},
    **{f"{role}_root_volume_size_in_gb": 10 for role in ROLES},
    "number_of_etcd": 2,
    "flavor_etcd": "diskless.small",
    "flavor_bastion": "diskless.small",
    "az_list": ["az1"],
    "k8s_master_loadbalancer_enabled": True,
    "openstack_pools": {"p": {"count": 1}},
    "k8s_masters": {"m": {"etcd": False}},
    "k8s_nodes": {"n": {}},
}


@dataclass(frozen=True)
class Case:
    expected: str
    value: object
    # Further variables, without which this one has no meaning.
    context: dict = field(default_factory=dict)


def build_cases(expected, value, variable_names):
    return dict.fromkeys(variable_names.split(), Case(expected, value))


def build_role_cases(expected, value, suffix, roles=ROLES):
    return {f"{role}_{suffix}": Case(expected, value) for role in roles}


CASES = {
    "openstack_cluster_name": Case(APPLIED, "other"),
    "openstack_pools": Case(APPLIED, {"p": {"count": 1}, "q": {"count": 1}}),
    "k8s_masters": Case(APPLIED, {"m": {"etcd": False}, "o": {"etcd": False}}),
    "k8s_nodes": Case(APPLIED, {"n": {}, "o": {}}),
    **build_cases(APPLIED, 2, "number_of_k8s_masters_no_etcd number_of_k8s_masters_no_floating_ip_no_etcd"),
    **build_cases(APPLIED, 2, "number_of_k8s_masters_no_floating_ip number_of_k8s_nodes_no_floating_ip"),
    **build_cases(APPLIED, 3, f"number_of_k8s_masters number_of_k8s_nodes number_of_bastions {POOL}.count"),
    "number_of_etcd": Case(APPLIED, 4),
    # Servers
    "key_name": Case(DRIFT, "other"),
    "public_key": Case(DRIFT, generate_public_key()),
    "public_key_path": Case(DRIFT, KEY_FILE, {"public_key": None}),
    **build_cases(DRIFT, ["az2"], f"az_list az_list_node {POOL}.zones"),
    **build_cases(DRIFT, "az2", f"{MASTER}.az {NODE}.az"),
    "az_nova_optional": Case(SUPPRESSES, True, {"az_list": ["nova"]}),
    **build_cases(DRIFT, "rocky-9", f"image image_master {POOL}.image {MASTER}.image_id {NODE}.image_id"),
    **build_cases(DRIFT, IMAGE_ID, "image_uuid image_master_uuid"),
    "image_newest": Case(APPLIED, True, {f"{POOL}.image": "twice", f"{POOL}.count": 2}),
    **build_cases(DRIFT, "diskless.large", "flavor_k8s_master flavor_etcd flavor_k8s_node flavor_bastion"),
    **build_cases(DRIFT, "diskless.large", f"{POOL}.flavor {MASTER}.flavor {NODE}.flavor"),
    **build_cases(DRIFT, USER_DATA, f"openstack_user_data {POOL}.user_data"),
    **build_role_cases(DRIFT, USER_DATA, "user_data"),
    f"{NODE}.cloudinit": Case(DRIFT, {"netplan_critical_dhcp_interface": "ens3"}),
    "openstack_config_drive": Case(DRIFT, True),
    **build_cases(APPLIED, {"team": "db"}, f"openstack_metadata openstack_port_tags {POOL}.labels"),
    **build_cases(APPLIED, {"team": "db"}, f"{POOL}.metadata {POOL}.tags"),
    f"{POOL}.scheduler_hints": Case(DRIFT, {"rack": "r1"}),
    **build_cases(APPLIED, "core", f"ssh_user {POOL}.ssh_user"),
    **build_cases(APPLIED, ["edge"], "supplementary_master_groups supplementary_node_groups"),
    **build_cases(APPLIED, ["edge"], f"{POOL}.groups {NODE}.extra_groups"),
    f"{POOL}.taints": Case(APPLIED, ["gpu=true:NoSchedule"]),
    "use_access_ip": Case(APPLIED, True),
    f"{POOL}.role": Case(DRIFT, "bastion"),
    f"{POOL}.etcd": Case(DRIFT, True, {"number_of_etcd": 1}),
    f"{MASTER}.etcd": Case(DRIFT, True, {"number_of_etcd": 1}),
    **build_role_cases(DRIFT, POLICY, "server_group_policy", ROLES[:3]),
    **build_role_cases(DRIFT, "theirs", "server_group", ROLES[:3]),
    f"{POOL}.server_group_policy": Case(DRIFT, POLICY),
    f"{POOL}.server_group": Case(DRIFT, "theirs"),
    "additional_server_groups": Case(DRIFT, {"g": {"policy": POLICY}}, {f"{NODE}.server_group": "g"}),
    f"{NODE}.server_group": Case(DRIFT, "g", {"additional_server_groups": {"g": {"policy": POLICY}}}),
    # Volumes
    **build_role_cases(APPLIED, 20, "root_volume_size_in_gb"),
    **build_cases(APPLIED, 20, f"{MASTER}.root_volume_size_in_gb {NODE}.root_volume_size_in_gb"),
    **build_role_cases(APPLIED, "archive", "volume_type"),
    **build_cases(APPLIED, "archive", f"{MASTER}.volume_type {NODE}.volume_type"),
    **build_role_cases(DRIFT, {"encrypted": True}, "root_volume"),
    **build_role_cases(DRIFT, VOLUMES, "volumes"),
    **build_role_cases(DRIFT, "az1", "volume_availability_zone"),
    **build_cases(DRIFT, {"size": 1}, f"master_kubelet_volume node_kubelet_volume {POOL}.kubelet_volume"),
    f"{POOL}.root_volume": Case(APPLIED, {"size": 20}),
    f"{POOL}.volumes": Case(DRIFT, VOLUMES),
    "volume_use_machine_az": Case(DRIFT, True),
    "volume_az_map": Case(DRIFT, {"az1": "az1"}),
    "volume_allow_migration": Case(APPLIED, True, {"node_volume_type": "archive"}),
    # Network
    "network_name": Case(APPLIED, "renamed"),
    "use_existing_network": Case(DRIFT, True, {"network_name": "internal"}),
    "use_neutron": Case(DRIFT, False, {"network_name": "internal"}),
    **build_cases(DRIFT, ["internal-v4"], "openstack_subnets"),
    **build_cases(DRIFT, "internal", f"{POOL}.network {MASTER}.network_id {NODE}.network_id"),
    f"{POOL}.networks": Case(DRIFT, ["internal"]),
    f"{POOL}.subnet": Case(DRIFT, "internal-v4"),
    f"{POOL}.fixed_ips": Case(DRIFT, ["10.1.0.250"], {f"{POOL}.network": "internal"}),
    f"{POOL}.security_groups": Case(APPLIED, ["theirs"]),
    f"{POOL}.security_group_rules": Case(APPLIED, RULES),
    f"{POOL}.allowed_address_pairs": Case(APPLIED, IPV4),
    f"{POOL}.vnic_type": Case(DRIFT, "direct"),
    f"{POOL}.qos_policy": Case(APPLIED, "gold"),
    f"{POOL}.trunk": Case(DRIFT, True),
    "openstack_network_mtu": Case(APPLIED, 1400),
    "openstack_subnet_host_routes": Case(APPLIED, ROUTES),
    "subnet_cidr": Case(REFUSED, "10.9.0.0/24"),
    "subnet_cidr_ipv6": Case(APPLIED, "fd00:1::/64"),
    "dns_nameservers": Case(APPLIED, ["192.0.2.53"]),
    "network_dns_domain": Case(APPLIED, "k8s.example."),
    **build_cases(REFUSED, "internal", "floatingip_pool external_net"),
    "router_id": Case(REFUSED, "internal-router"),
    "port_security_enabled": Case(APPLIED, False),
    "force_null_port_security": Case(SUPPRESSES, True, {"port_security_enabled": False}),
    "openstack_allowed_address_pairs": Case(APPLIED, True),
    **build_cases(REFUSED, [ADDRESS], "k8s_master_fips bastion_fips"),
    **build_cases(APPLIED, True, f"{POOL}.floating_ip {MASTER}.floating_ip {NODE}.floating_ip"),
    **build_cases(APPLIED, ADDRESS, f"{POOL}.floating_ips {MASTER}.reserved_floating_ip {NODE}.reserved_floating_ip"),
    # Firewall
    **build_cases(APPLIED, IPV4, "k8s_allowed_remote_ips master_allowed_remote_ips bastion_allowed_remote_ips"),
    **build_cases(APPLIED, IPV6, "master_allowed_remote_ipv6_ips bastion_allowed_remote_ipv6_ips"),
    **build_cases(APPLIED, IPV6, "k8s_allowed_remote_ips_ipv6 k8s_allowed_egress_ipv6_ips"),
    "k8s_allowed_egress_ips": Case(APPLIED, IPV4),
    **build_role_cases(APPLIED, RULES, "allowed_ports", ("master", "worker", "bastion")),
    **build_role_cases(APPLIED, RULES, "allowed_ports_ipv6", ("master", "worker", "bastion")),
    "openstack_security_groups": Case(APPLIED, ["theirs"]),
    "openstack_create_security_groups": Case(REFUSED, False),
    "extra_sec_groups": Case(APPLIED, True),
    "extra_sec_groups_name": Case(APPLIED, "mine", {"extra_sec_groups": True}),
    # Load balancer
    "k8s_master_loadbalancer_enabled": Case(REFUSED, False),
    "k8s_master_loadbalancer_listener_port": Case(REFUSED, 443),
    "k8s_master_loadbalancer_server_port": Case(APPLIED, 8443),
    "k8s_master_loadbalancer_public_ip": Case(REFUSED, ADDRESS),
    "k8s_master_loadbalancer_provider": Case(REFUSED, "ovn"),
    "k8s_master_loadbalancer_algorithm": Case(APPLIED, "LEAST_CONNECTIONS"),
    "k8s_master_loadbalancer_floating_ip": Case(REFUSED, False),
    "k8s_master_loadbalancer_vip_address": Case(REFUSED, "10.9.0.1"),
    **build_cases(REFUSED, "large", "k8s_master_loadbalancer_flavor k8s_master_loadbalancer_availability_zone"),
    "k8s_master_loadbalancer_extra_listener_ports": Case(APPLIED, [9345]),
    "openstack_api_vip": Case(REFUSED, True),
}
UNMANAGED = {"network_name": "internal", "use_existing_network": True}
CASES_ON_AN_UNMANAGED_NETWORK = {
    "subnet_cidr": Case(REFUSED, "10.9.0.0/24", UNMANAGED),
    "subnet_cidr_ipv6": Case(REFUSED, "fd00:1::/64", UNMANAGED),
    "dns_nameservers": Case(REFUSED, ["192.0.2.53"], UNMANAGED),
    "network_dns_domain": Case(REFUSED, "k8s.example.", UNMANAGED),
    "openstack_network_mtu": Case(REFUSED, 1400, UNMANAGED),
    "openstack_subnet_host_routes": Case(REFUSED, ROUTES, UNMANAGED),
    "router_id": Case(REFUSED, "prod-router", UNMANAGED),
    "floatingip_pool": Case(REFUSED, "internal", UNMANAGED),
    "external_net": Case(REFUSED, "internal", UNMANAGED),
}
# These say how a run works or what it prints, and describe nothing in the cloud.
RUN_SETTINGS = {
    *(each.name for section in vars(lifecycle).values() if isinstance(section, Section) for each in section.variables),
    *names.CONNECTION_OPTION_BY_VARIABLE,
    "openstack_first_master",
    "openstack_jump_ssh_args",
    "openstack_report",
}
# kubespray's Terraform accepts these too, without effect.
IGNORED = {*names.IGNORED_VARIABLES, f"{NODE}.additional_server_groups"}


def merge_variables(variables, overrides):
    """A key of `overrides` is a path with dots. A value of None removes the variable."""
    for path, value in overrides.items():
        key, _, subpath = path.partition(".")
        variables = variables | {key: merge_variables(variables[key], {subpath: value}) if subpath else value}
    return {key: value for key, value in variables.items() if value is not None}


@pytest.fixture(scope="module")
def compute_outcomes(tmp_path_factory):
    """Builds the cluster. The function returns what provision would do with further variables, by kind of outcome."""
    project, directory = Project.create(), tmp_path_factory.mktemp("cluster")
    cloud, cluster = project.connect(), Cluster(project, directory, **CLUSTER)
    create_network(cloud, routed=True)
    cloud.compute.create_keypair(name="other", public_key=generate_public_key())
    cloud.compute.create_server_group(name="theirs", policy=POLICY)
    cloud.network.create_security_group(name="theirs")
    create_qos_policy(project, "gold")
    address = cloud.network.create_ip(floating_network_id=cloud.network.find_network("public", False).id)
    image_ids = [upload_image(cloud, "twice") for _ in range(2)]
    (directory / "key.pub").write_text(generate_public_key())
    cluster.run_provision()
    values = {ADDRESS: address.floating_ip_address, KEY_FILE: str(directory / "key.pub"), IMAGE_ID: image_ids[0]}
    (connection,) = yaml.safe_load(project.clouds_file.read_text())["clouds"].values()
    runs = {}

    def compute_outcomes(overrides):
        text = yaml.safe_dump(merge_variables(cluster.variables, overrides))
        for placeholder, value in values.items():
            text = text.replace(placeholder, value)
        fields = Fields.from_mapping(yaml.safe_load(text), [])
        job = ProvisionJob(parse_cluster(fields))
        if fields.validation_errors:
            return {(REFUSED, error) for error in fields.validation_errors}
        if job.spec.name not in runs:
            runs[job.spec.name] = start_run(Fields.from_mapping({"cloud": connection}, []), job.spec.name, True)
        run = runs[job.spec.name]
        plan = job.create_plan(job.read_state(run.cloud, run.create_view()))
        return {(REFUSED, error) for error in plan.validation_errors + plan.deferred_errors} or {
            *((APPLIED, repr(step.call.arguments)) for step in plan.steps if step.call),
            *((DRIFT, format_change(finding)) for finding in plan.findings if finding.action == "drift"),
        }

    assert compute_outcomes({}) == set()
    return compute_outcomes


def test_every_variable_and_pool_key_has_a_case():
    keys = {POOL: POOL_KEYS, MASTER: MAP_KEYS["master"], NODE: MAP_KEYS["node"]}
    expected = names.KNOWN_VARIABLES | {f"{entry}.{key}" for entry in keys for key in keys[entry]}
    assert sorted([*CASES, *RUN_SETTINGS, *IGNORED]) == sorted(expected)


@pytest.mark.parametrize(
    ("name", "case"),
    [*CASES.items(), *CASES_ON_AN_UNMANAGED_NETWORK.items()],
    ids=[*CASES, *(f"unmanaged-{name}" for name in CASES_ON_AN_UNMANAGED_NETWORK)],
)
def test_changed_variable_is_applied_or_drift_or_refused(compute_outcomes, name, case):
    before = compute_outcomes(case.context) if case.context else set()
    after = compute_outcomes(case.context | {name: case.value})
    if case.expected == SUPPRESSES:
        assert after < before
    elif case.expected == REFUSED:
        assert any(kind == REFUSED and message.startswith(name) for kind, message in after - before), after
    else:
        assert case.expected in {kind for kind, _ in after - before}, after
