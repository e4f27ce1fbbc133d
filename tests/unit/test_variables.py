"""Tests of the inventory variable parser: each value is parsed, or an error names its variable."""

import json
import time

import pytest
import yaml
from ansible_collections.kubenodes.openstack.plugins.module_utils._fields import Fields
from ansible_collections.kubenodes.openstack.plugins.module_utils._servers.volume_spec import DATA_KEYS
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.access import parse_access
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.cluster import (
    parse_cluster,
    validate_etcd_count,
)
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.names import (
    IGNORED_VARIABLES,
    KNOWN_VARIABLES,
    find_misspelled_variables,
)
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.pools import MAP_KEYS, POOL_KEYS
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.rules import RULE_KEYS
from hypothesis import given, settings
from hypothesis import strategies as st

BASE_VARIABLES = {"openstack_cluster_name": "prod", "key_name": "mine", "number_of_k8s_nodes": 1}
hypothesis_settings = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def parse_variables(variables):
    fields = Fields.from_mapping(BASE_VARIABLES | variables, [])
    spec = parse_cluster(fields)
    parse_access(fields)
    return spec, list(dict.fromkeys(fields.validation_errors))


def parse_valid_cluster(**variables):
    spec, validation_errors = parse_variables(variables)
    assert validation_errors == []
    return spec


def get_single_error(**variables):
    (error,) = parse_variables(variables)[1]
    return error


def parse_pool(name="k8s-node", **variables):
    return next(pool for pool in parse_valid_cluster(**variables).pools if name in (pool.group, pool.key))


def parse_root_settings(name="k8s-node", **variables):
    volume = parse_pool(name, **variables).template.root
    return volume.storage, volume.size, volume.type and volume.type.value


@pytest.mark.parametrize(
    ("name", "canonical", "spellings"),
    [
        ("number_of_k8s_masters", 3, ["3", " 3", "3\n", 3.0, "3.0", "+3"]),
        ("node_root_volume_size_in_gb", 40, ["40", "40G", "40 GB", "40gb", "40Gi", " 40 GiB ", 40.0]),
        ("use_access_ip", True, [1, "1", "true", "True", " YES ", "on"]),
        ("use_neutron", False, [0, "0", "false", "No", "OFF"]),
        ("az_list", ["a", "b"], ["a,b", " a , b ", "a\nb\n", "[a, b]", '["a", "b"]', ["a ", "", None, "b", "a"]]),
        ("az_list", ["a"], ["a", "a,"]),
        ("flavor_k8s_node", "3", [3, " 3 "]),
        ("node_server_group_policy", "anti-affinity", ["Anti-Affinity", " anti-affinity"]),
        ("k8s_allowed_remote_ips", ["192.0.2.1/32"], ["192.0.2.1", [" 192.0.2.1/32"]]),
        ("node_kubelet_volume", {"storage": "local"}, ['{"storage": "local"}', {"storage": " LOCAL", "size": 9}]),
        ("openstack_pools", {"a": {"count": 2}}, ['{"a": {"count": "2"}}', {"a": {"count": 2, "role": "Node"}}]),
        ("k8s_nodes", {"a": {}}, [{"a": None}, {"a": {"az": ""}}]),
        (
            "worker_allowed_ports",
            [{"protocol": "tcp", "port_range_min": 80, "port_range_max": 80, "remote_ip_prefix": "0.0.0.0/0"}],
            [
                {"port_range_min": "80"},
                '[{"port_range_min": 80, "protocol": "TCP"}]',
                {"port_range_min": 80, "protocol": 6},
            ],
        ),
    ],
)
def test_equivalent_spellings_parse_equally(name, canonical, spellings):
    expected = parse_valid_cluster(**{name: canonical})
    assert expected != parse_valid_cluster()
    for spelling in spellings:
        assert parse_valid_cluster(**{name: spelling}) == expected, spelling


@pytest.mark.parametrize("blank", [None, "", "  \n"])
def test_an_empty_value_is_unset(blank):
    assert parse_valid_cluster(**dict.fromkeys(KNOWN_VARIABLES - BASE_VARIABLES.keys(), blank)) == parse_valid_cluster()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("openstack_cluster_name", [None, "", "Prod", "my_cluster", "-a", "a" * 60, ["a"], True]),
        ("number_of_k8s_nodes", [-1, "-1", 1.5, "1,5", "1.000", "three", True, [3], {"a": 1}, 5001, 10**30]),
        ("node_root_volume_size_in_gb", [-1, 40.5, "40M", "1T", "G", "4 0", True, [40], 2**20 + 1]),
        ("use_access_ip", [2, "maybe", [True]]),
        ("image", [22.04, False, ["a"], {"a": 1}]),
        ("az_list", [[["a"]], {"a": 1}, [True], "{a"]),
        ("subnet_cidr", ["10.0.0.0/33", "<cidr>", "fd00::/64"]),
        ("subnet_cidr_ipv6", ["10.0.0.0/24", "fd00::/48"]),
        ("dns_nameservers", ["dns.example", "192.0.2.0/24"]),
        ("master_allowed_remote_ips", ["everyone", ["192.0.2.0/24", "192.0.2"]]),
        ("node_server_group_policy", ["spread", True]),
        ("node_kubelet_volume", [True, 50, "volume", {"size": 0}, {"storage": "local", "encrypted": True}]),
        ("node_kubelet_volume", [{"filesystem": "btrfs"}]),
        ("node_root_volume", [{"storage": "none"}, {"mount": "/"}, {"volume": "mine"}]),
        (
            "openstack_pools",
            ["gpu", ["gpu"], {"gpu": None}, {"gpu": {}}, {"GPU": {"count": 0}}, {"etcd": {"count": 0}}],
        ),
        ("k8s_nodes", [{"A": {}}, {"1": {}}, {"a": {"server_group": "none"}}, {"a": {"etcd": True}}]),
        (
            "worker_allowed_ports",
            [
                80,
                {"port": 80},
                {"port_range_min": 65536},
                {"port_range_min": 90, "port_range_max": 80},
                {"port_range_max": 80},
                {"protocol": "tpc", "port_range_min": 80},
                {"protocol": "icmp", "port_range_min": 256},
                {"protocol": "gre", "port_range_min": 80},
            ],
        ),
    ],
)
def test_invalid_value_yields_one_error_naming_the_variable(name, values):
    for value in values:
        assert name in get_single_error(**{name: value}), value


def test_all_errors_are_reported_together():
    invalid_variables = {"number_of_etcd": -1, "subnet_cidr": "x", "node_volume_type": [], "worker_allowed_ports": 1}
    assert {text.partition(":")[0] for text in parse_variables(invalid_variables)[1]} == invalid_variables.keys()


SCALARS = st.none() | st.booleans() | st.integers(-2, 70) | st.floats() | st.dates() | st.text(max_size=6)
SPECIAL_STRINGS = st.sampled_from(
    ["local", "volume", "40G", "192.0.2.1", "::/0", "[", "{", "{}", "#cloud-config\n[", "/a", "'"]
)
KEYS = sorted({*POOL_KEYS, *DATA_KEYS, *RULE_KEYS, *MAP_KEYS["node"], "name", "policy", "extra_partitions"})
ANY_VALUE = st.recursive(
    SCALARS | SPECIAL_STRINGS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS) | SCALARS, inner, max_size=3),
    max_leaves=6,
)


@hypothesis_settings
@given(st.dictionaries(st.sampled_from(sorted(KNOWN_VARIABLES)), ANY_VALUE, min_size=1, max_size=6))
def test_any_value_parses_or_its_error_names_the_variable(variables):
    for text in parse_variables(variables)[1]:
        assert any(name in text for name in variables), text


@hypothesis_settings
@given(st.sampled_from(["openstack_pools", "k8s_nodes", "k8s_masters"]), st.sampled_from(KEYS), ANY_VALUE)
def test_any_entry_value_parses_or_its_error_names_the_entry(variable, key, value):
    entry = {"count": 1} if variable == "openstack_pools" else {}
    for text in parse_variables({variable: {"a": entry | {key: value}}})[1]:
        assert f"{variable}.a" in text


@hypothesis_settings
@given(st.integers(1, 2**20), st.sampled_from(["", "G", " g", "GB", " GiB", "Gi"]), st.sampled_from(["", " ", "\t"]))
def test_size_unit_and_whitespace_do_not_change_the_value(size, unit, space):
    assert parse_root_settings(node_root_volume_size_in_gb=f"{space}{size}{unit}{space}") == ("volume", size, None)


@hypothesis_settings
@given(st.lists(st.from_regex(r"[a-z0-9][a-z0-9 .-]{0,5}[a-z]", fullmatch=True), unique=True, max_size=3))
def test_list_is_parsed_from_a_string(zones):
    for text in (",".join(zones), "\n".join(zones), json.dumps(zones)):
        assert [zone.value for zone in parse_pool(az_list=text).zones] == zones


@pytest.mark.parametrize(
    ("size", "volume_type", "root_volume", "expected"),
    [
        (None, None, None, ("", 0, None)),
        (None, "ssd", None, ("volume", 0, "ssd")),
        (0, "ssd", None, ("local", 0, None)),
        (40, None, {"type": "ssd"}, ("volume", 40, "ssd")),
        (None, "ssd", {"size": 40}, ("volume", 40, "ssd")),
        ("40G", "ssd", {"size": 40, "type": "ssd"}, ("volume", 40, "ssd")),
        (0, None, {"storage": "Local"}, ("local", 0, None)),
        (40, "ssd", {"storage": "local"}, ("local", 0, None)),
    ],
)
def test_flat_and_full_root_variables_combine(size, volume_type, root_volume, expected):
    assert (
        parse_root_settings(
            node_root_volume_size_in_gb=size, node_volume_type=volume_type, node_root_volume=root_volume
        )
        == expected
    )


@pytest.mark.parametrize(
    ("flat_variable", "value", "key", "nested_value"),
    [
        ("node_root_volume_size_in_gb", 40, "size", 50),
        ("node_root_volume_size_in_gb", 0, "size", 50),
        ("node_root_volume_size_in_gb", 0, "storage", "volume"),
        ("node_volume_type", "ssd", "type", "hdd"),
        ("node_volume_availability_zone", "a", "availability_zone", "b"),
    ],
)
def test_contradiction_error_names_both_variables(flat_variable, value, key, nested_value):
    text = get_single_error(**{flat_variable: value, "node_root_volume": {key: nested_value}})
    assert text.startswith(f"node_root_volume.{key}: {nested_value!r} contradicts {flat_variable},")


def test_pool_inherits_omitted_keys_from_its_role():
    role_variables = {
        "node_root_volume_size_in_gb": 0,
        "node_volume_type": "hdd",
        "flavor_k8s_node": "small",
        "az_list": "a",
    }
    pools = {"plain": {"count": 1}, "big": {"count": 1, "root_volume": {"size": 90}}}
    assert parse_root_settings("plain", openstack_pools=pools, **role_variables) == ("local", 0, None)
    assert parse_root_settings("big", openstack_pools=pools, **role_variables) == ("volume", 90, "hdd")
    big = parse_pool("big", openstack_pools=pools, **role_variables)
    assert (big.template.flavor.value, big.zones[0].value) == ("small", "a")


@pytest.mark.parametrize(
    ("aws_term", "expected"), [("ebs", "volume"), ("instance-store", "local"), ("INSTANCE_STORE", "local")]
)
def test_aws_storage_term_error_suggests_the_equivalent(aws_term, expected):
    text = get_single_error(node_kubelet_volume={"storage": aws_term})
    assert text.startswith("node_kubelet_volume.storage:")
    assert text.endswith(f"is an AWS term. Use {expected!r}.")


def test_an_unknown_pool_key_is_an_error():
    text = get_single_error(openstack_pools={"gpu": {"count": 1, "flavour": "a"}})
    assert text == "openstack_pools.gpu.flavour: unknown key. Did you mean flavor?"


def test_gluster_is_accepted_only_without_effect():
    assert (
        parse_valid_cluster(**dict.fromkeys(IGNORED_VARIABLES, "x") | {"number_of_gfs_nodes_no_floating_ip": 0})
        == parse_valid_cluster()
    )
    assert "removed GlusterFS" in get_single_error(number_of_gfs_nodes_no_floating_ip=2)


def test_even_etcd_count_error_names_the_count_variables():
    (text,) = validate_etcd_count(
        parse_valid_cluster(number_of_k8s_masters=3, number_of_etcd=1, number_of_k8s_masters_no_etcd=1)
    )
    assert "makes 4 (number_of_etcd: 1, number_of_k8s_masters: 3)" in text


def test_masters_without_etcd_use_the_remaining_floating_ips():
    counts = {"number_of_k8s_masters": 1, "number_of_k8s_masters_no_etcd": 1}
    second = parse_pool("k8s-master-ne", k8s_master_fips="192.0.2.1,192.0.2.2", **counts)
    assert second.get_reserved_address("1").value == "192.0.2.2"
    assert "k8s_master_fips" in get_single_error(k8s_master_fips="192.0.2.1", **counts)


def test_only_one_volume_can_be_local():
    local = {"storage": "local"}
    text = get_single_error(
        number_of_k8s_nodes=1, node_kubelet_volume=local, node_volumes=[local | {"name": "data", "mount": "/d"}]
    )
    assert "are both local" in text


def test_over_5000_machines_are_rejected_within_a_second():
    assert parse_pool(number_of_k8s_nodes=5000).count == 5000
    start_time = time.process_time()
    text = get_single_error(openstack_pools={f"p{number}": {"count": 5000} for number in range(200)})
    assert text == "The pools define 1000001 machines in total, and the maximum is 5000. Reduce the counts."
    assert time.process_time() - start_time < 1


@pytest.mark.parametrize(
    ("misspelled", "expected"),
    [
        ("node_volumes_type", "node_volume_type"),
        ("number_of_k8s_node", "number_of_k8s_nodes"),
        ("floating_ip_pool", "floatingip_pool"),
        ("flavour_k8s_master", "flavor_k8s_master"),
        ("AZ_LIST", "az_list"),
    ],
)
def test_misspelled_variable_yields_a_warning(misspelled, expected):
    (warning,) = find_misspelled_variables([misspelled, expected])
    assert warning.startswith(misspelled)
    assert warning.endswith(f"Did you mean {expected}?")


def test_kubespray_variables_yield_no_warning():
    """These names from kubespray's roles and sample inventory are the most similar to `KNOWN_VARIABLES`."""
    closest = """
        nameservers dns_servers access_ip openstack_cacert etcd_cert_group nodes_with_volumes system_nameservers
        access_ip6 openstack_lbaas_monitor_timeout loadbalancer_apiserver_port openstack_lbaas_subnet_id etcd_servers
        old_dns_domain bastion_port bastion_ip ping_access_ip cluster_name
    """
    assert find_misspelled_variables(closest.split()) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("node_volumes: [{name: data, size: 1, delete_on_termination:false}]", "after 'delete_on_termination:'"),
        ("master_allowed_ports: [{protocol: tcp, port_range_min:9100}]", "after 'port_range_min:'"),
        ("worker_allowed_ports: [{port_range_min: 80, remote_ip_prefix:203.0.113.0/24}]", "after 'remote_ip_prefix:'"),
        ("worker_allowed_ports: [{port_range_min: 80, remote_ip_prefix: }]", "remote_ip_prefix: is empty"),
        ("openstack_pools: {a: {count: 1, labels: {tier:gold}}}", "after 'tier:'"),
        ("openstack_port_tags: {team:db}", "after 'team:'"),
        ("node_root_volume: {size:40}", "node_root_volume: the space after 'size:' is missing"),
        ("node_root_volume: {encrypt}", "node_root_volume.encrypt: unknown key. Did you mean encrypted?"),
        ("node_kubelet_volume: {size: 1, tipe: }", "node_kubelet_volume.tipe: unknown key"),
    ],
)
def test_key_without_a_value_is_validated(text, expected):
    assert expected in get_single_error(**yaml.safe_load(text))


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"k8s_allowed_remote_ips": ["203.0.113.7/2"]}, "has host bits set. Write 203.0.113.7/32 for that address"),
        ({"subnet_cidr": "10.0.0.1/24"}, "or 10.0.0.0/24 for the whole network"),
        ({"openstack_metadata": {"mood": "\N{ROCKET}"}}, "a character that Nova cannot store"),
    ],
)
def test_ambiguous_or_unstorable_value_is_refused(variables, expected):
    errors = []
    parse_cluster(Fields.from_mapping({"openstack_cluster_name": "prod"} | variables, errors))
    assert [expected in error for error in set(errors)] == [True]


def test_protocol_name_and_number_are_the_same_rule():
    rules = [{"protocol": protocol} for protocol in ("ipip", 4, "VRRP", "112")]
    spec = parse_cluster(Fields.from_mapping({"openstack_cluster_name": "prod", "worker_allowed_ports": rules}, []))
    assert {rule.protocol for group in spec.firewall.groups for rule in group.ingress} == {"4", "112"}


def test_masters_rule_follows_the_server_port():
    variables = {"master_allowed_remote_ips": "203.0.113.0/24", "k8s_master_loadbalancer_server_port": 8443}
    spec = parse_cluster(Fields.from_mapping({"openstack_cluster_name": "prod"} | variables, []))
    assert [rule.port_range_min for group in spec.firewall.groups for rule in group.ingress] == [8443]


def test_rule_variable_is_refused_when_no_security_group_is_created():
    text = get_single_error(openstack_create_security_groups=False, k8s_allowed_egress_ips=["198.51.100.0/24"])
    assert text.startswith("k8s_allowed_egress_ips: has no effect with openstack_create_security_groups")


BALANCER = {"k8s_master_loadbalancer_enabled": True}


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        (BALANCER | {"openstack_api_vip": True}, "openstack_api_vip: contradicts k8s_master_loadbalancer_enabled"),
        ({"openstack_api_vip": "fd00::1"}, "openstack_api_vip: fd00::1 is not an IPv4 address"),
        ({"k8s_master_loadbalancer_flavor": "large"}, "k8s_master_loadbalancer_flavor: has no effect without"),
        (BALANCER | {"k8s_master_loadbalancer_extra_listener_ports": "9345, 6443"}, "6443 is the API's own listener"),
        (
            BALANCER | {"k8s_master_loadbalancer_floating_ip": "no", "k8s_master_loadbalancer_public_ip": "192.0.2.1"},
            "false contradicts k8s_master_loadbalancer_public_ip",
        ),
        ({"openstack_subnet_host_routes": {"destination": "192.0.2.0/24"}}, "[0].nexthop: is required"),
        ({"openstack_subnet_host_routes": {"destination": "::/0", "nexthop": "10.0.0.1"}}, "has another IP version"),
    ],
)
def test_invalid_api_address_or_route_is_named(variables, expected):
    assert expected in get_single_error(**variables)


@pytest.mark.parametrize(
    ("keys", "variables", "expected"),
    [
        ({"fixed_ips": ["10.0.0.5"]}, {}, "fixed_ips: lists 1 addresses for 2 machines"),
        ({"fixed_ips": ["10.0.0.5", "10.0.0.5"]}, {}, "fixed_ips: lists 10.0.0.5 more than once"),
        ({"vnic_type": "sriov"}, {}, "vnic_type: 'sriov' is not one of"),
        ({"qos_policy": True}, {}, "qos_policy: true names no policy"),
        ({"tags": {"InstanceGroup": "x"}}, {}, "tags: KubernetesCluster, InstanceGroup, PortName are set by"),
        ({"networks": [{"trunk": True}]}, {}, "networks[0].network: is required"),
        ({"networks": [{"network": "a", "trunks": True}]}, {}, "networks[0].trunks: unknown key. Did you mean trunk?"),
        ({"scheduler_hints": {"group": "a"}}, {}, "scheduler_hints.group: use server_group"),
        ({"security_group_rules": [{}]}, {"port_security_enabled": False}, "security_group_rules: has no effect"),
    ],
)
def test_invalid_pool_key_is_named(keys, variables, expected):
    error = get_single_error(openstack_pools={"p": {"count": 2} | keys}, **variables)
    assert error.startswith(f"openstack_pools.p.{expected}")
