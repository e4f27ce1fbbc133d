"""Check that the argument specs and docs/variables.md match the parser."""

import re

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine.converge import Run, RunnerLimits
from ansible_collections.kubenodes.openstack.plugins.module_utils._fields import (
    MAX_MACHINE_COUNT,
    MAX_VOLUME_SIZE_GIB,
    Fields,
)
from ansible_collections.kubenodes.openstack.plugins.module_utils._servers.item import parse_server_item
from ansible_collections.kubenodes.openstack.plugins.modules import os_boot_volume_server
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.policy import parse_policy
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._lifecycle.settings import parse_settings
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._tfvars.kubespray import DEFAULTS, EXPLICIT_DEFAULTS
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables import names
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.access import parse_access
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.cluster import parse_cluster
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.registry import SECTIONS

from tests.variable_docs.__main__ import ROOT, VARIABLES_PAGE, render_files
from tests.variable_docs.specs import ROLES

VARIABLES = [variable for section in SECTIONS for variable in section.variables]
PARSED_VARIABLES = [
    variable
    for variable in VARIABLES
    if variable.name
    not in (
        *names.CONNECTION_OPTION_BY_VARIABLE,
        "openstack_report",
        "openstack_fail_on_drift",
        "openstack_cluster_name",
        "openstack_kubespray_path",
    )
]
# The variables that must also be set for a variable to have an effect, by its name.
PREREQUISITES = {
    "extra_sec_groups_name": {"extra_sec_groups": True},
    "additional_server_groups": {"k8s_nodes": {"a": {"server_group": "a"}}},
    **{
        name: {"k8s_master_loadbalancer_enabled": True}
        for name in names.KNOWN_VARIABLES
        if name.startswith("k8s_master_loadbalancer_") and not name.endswith("enabled")
    },
}
SAMPLE_VALUES = {
    "text": "sample",
    "number": 7,
    "size": 7,
    "list": ["192.0.2.1"],
    "mapping": {"a": "b"},
    "mapping or list": ["a"],
    "boolean or list": True,
    "command": "sample --flag",
    "number or percentage": "25%",
    "openstack_select": "name == 'a'",
    "policy": "affinity",
    "volume": {"size": 7},
    "list of volumes": [{"name": "a"}],
    "list of rules": [{"port_range_min": 7}],
    "openstack_pools": {"a": {"count": 1}},
    "k8s_masters": {"a": {}},
    "k8s_nodes": {"a": {}},
    "additional_server_groups": {"a": {"policy": "affinity"}},
    "k8s_master_loadbalancer_algorithm": "SOURCE_IP",
    "k8s_master_loadbalancer_vip_address": "10.0.0.7",
    "k8s_master_loadbalancer_extra_listener_ports": [7],
    "boolean or text": "10.0.0.7",
    "openstack_network_mtu": 1400,
    "openstack_subnet_host_routes": [{"destination": "192.0.2.0/24", "nexthop": "10.0.0.7"}],
    "subnet_cidr": "10.7.0.0/24",
    "subnet_cidr_ipv6": "fd00::/64",
    **{name: "#cloud-config\n{}" for name in names.KNOWN_VARIABLES if name.endswith("_user_data")},
}


def parse_variable(name, value=None):
    fields = Fields.from_mapping({"openstack_cluster_name": "prod", **PREREQUISITES.get(name, {}), name: value}, [])
    return (
        parse_cluster(fields),
        parse_access(fields),
        parse_settings(fields, parse_policy(fields)),
        fields.validation_errors,
    )


def load_argument_spec(role):
    return yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())["argument_specs"]["main"]


def parse_server_arguments(**arguments):
    """Validate `arguments` as Ansible does for os_boot_volume_server, then parse them."""
    result = ArgumentSpecValidator(os_boot_volume_server.OPTIONS).validate({"name": "a", **arguments})
    assert result.error_messages == []
    fields = Fields.from_mapping(result.validated_parameters, [])
    return parse_server_item(fields).spec, fields.validation_errors


@pytest.fixture(autouse=True)
def isolated_home_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def test_the_generated_files_are_current():
    assert [str(path) for path, text in render_files().items() if path.read_text() != text] == [], "run: make docs"


def test_every_variable_is_described_once():
    assert sorted(variable.name for variable in VARIABLES) == sorted(names.KNOWN_VARIABLES)


def test_the_cluster_role_names_every_variable():
    main = load_argument_spec("cluster")
    described = {*main["options"], *re.findall(r"(?m)^C\((\w+)\) - ", "\n".join(main["description"]))}
    assert described == names.KNOWN_VARIABLES.difference(names.LIFECYCLE_VARIABLES)


def test_all_79_terraform_variables_are_declared():
    assert len(DEFAULTS) == 79
    assert DEFAULTS.keys() == {"cluster_name", *names.TERRAFORM_VARIABLES}


@pytest.mark.parametrize(
    "variable",
    [variable for variable in PARSED_VARIABLES if variable.default is not None],
    ids=lambda variable: variable.name,
)
def test_declared_default_matches_the_parser(variable):
    assert parse_variable(variable.name, variable.default) == parse_variable(variable.name)


def test_declared_run_defaults_match_the_engine():
    assert {
        variable.name: variable.default
        for variable in VARIABLES
        if variable.name in names.CONNECTION_OPTION_BY_VARIABLE and variable.default
    } == {
        "openstack_concurrency": RunnerLimits.concurrency,
        "openstack_timeout": RunnerLimits.server_timeout,
        "openstack_volume_timeout": RunnerLimits.volume_timeout,
        "openstack_lock_timeout": Run.lock_timeout,
        "openstack_require_lock": Run.require_lock,
    }


@pytest.mark.parametrize(
    "variable",
    [variable for variable in PARSED_VARIABLES if variable.name not in names.IGNORED_VARIABLES],
    ids=lambda variable: variable.name,
)
def test_a_value_of_the_stated_type_is_accepted_and_has_an_effect(variable):
    value = (
        not variable.default
        if variable.type == "boolean"
        else SAMPLE_VALUES.get(variable.name, SAMPLE_VALUES[variable.type])
    )
    cluster, access, settings, validation_errors = parse_variable(variable.name, value)
    assert validation_errors == []
    assert (cluster, access, settings) != parse_variable(variable.name)[:3]


def test_import_writes_each_default_that_differs():
    differing = {name for name, default in DEFAULTS.items() if parse_variable(name, default) != parse_variable(name)}
    # The import sets a volume type only where Terraform sent it. An empty dns_nameservers would erase resolvers.
    assert differing - set(EXPLICIT_DEFAULTS) == {"master_volume_type", "node_volume_type", "dns_nameservers"}
    assert set(EXPLICIT_DEFAULTS) - differing == {"cluster_name", "public_key_path"}


def test_documented_limits_match_the_parser():
    assert f"| Machines in a cluster | {MAX_MACHINE_COUNT:,}." in VARIABLES_PAGE.read_text()
    assert f"| A volume | {MAX_VOLUME_SIZE_GIB:,} GiB" in VARIABLES_PAGE.read_text()


@pytest.mark.parametrize("role", ROLES)
def test_role_argument_spec_accepts_any_value(role):
    options = load_argument_spec(role)["options"]
    for value in ("40G", "", " 3", None, True, -1.5, ["a"], {"a": 1}, '{"a": 1}'):
        assert ArgumentSpecValidator(options).validate(dict.fromkeys(options, value)).error_messages == []
    assert ArgumentSpecValidator(options).validate({}).error_messages == []


def test_volume_keys_accept_lenient_values():
    actual, errors = parse_server_arguments(root_volume={"size": "40GB", "encrypted": "", "storage": " Volume"})
    assert errors == []
    assert actual == parse_server_arguments(root_volume={"size": 40})[0]


def test_volume_key_errors_have_hints_and_are_reported_together():
    _, errors = parse_server_arguments(
        **yaml.safe_load("{root_volume: {sise: 1}, volumes: [{name: data, size: 1, delete_on_termination:false}]}")
    )
    assert len(errors) == 2
    assert "root_volume.sise: unknown key. Did you mean size?" in errors
    assert any(error.startswith("volumes[0]: the space after 'delete_on_termination:' is missing") for error in errors)
