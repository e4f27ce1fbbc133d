"""The keys that each module and action returns. Playbooks depend on them, so a rename must not change one."""

import json
import shutil

import pytest
import yaml
from ansible_collections.kubenodes.openstack.plugins.modules import os_boot_volume_server, os_port_tagged

from tests.integration.harness import ROOT

pytestmark = pytest.mark.usefixtures("network")
DIFFERENCE = {"field", "old", "new"}
LOCAL_DISK = {"name", "storage", "mount", "id"}
VOLUME = LOCAL_DISK | {"size", "type", "encrypted", "availability_zone", "delete_on_termination"}
SERVER = {"id", "name", "status", "availability_zone", "flavor", "image_id", "addresses", "volumes"}
MACHINE = SERVER | {"pool", "slot", "slot_name", "role", "etcd", "ip", "ip6", "floating_ip", "port_id", "stage"}
CLUSTER_RESULT = {"changed", "diff", "summary", "findings", "machines", "table", "hosts", "inventory_update"}
ADDED_BY_ANSIBLE = {"failed", "invocation", "warnings", "deprecations"}


def register_results(cluster, **tasks):
    """Run each task, and return its result under the same keyword."""
    path = cluster.work_directory / "results.json"
    content = "{{ {" + ", ".join(f"'{name}': {name}" for name in tasks) + "} | to_json }}"
    registered_tasks = [task | {"register": name} for name, task in tasks.items()]
    cluster.run_plays({"tasks": [*registered_tasks, {"copy": {"content": content, "dest": str(path)}}]})
    results = json.loads(path.read_text())
    return {name: {k: v for k, v in result.items() if k not in ADDED_BY_ANSIBLE} for name, result in results.items()}


def list_key_paths(value):
    if isinstance(value, list):
        return {path for item in value for path in list_key_paths(item)}
    items = value.items() if isinstance(value, dict) else ()
    return {(key, *path) for key, item in items for path in ((), *list_key_paths(item))}


def assert_keys_are_documented(result, module):
    def build_key_tree(documentation):
        return {key: build_key_tree(entry.get("contains", {})) for key, entry in documentation.items()}

    returned = {key: value for key, value in result.items() if key not in {"changed", "diff", *ADDED_BY_ANSIBLE}}
    assert list_key_paths(returned) == list_key_paths(build_key_tree(yaml.safe_load(module.RETURN)))


def test_port_and_server_modules_return_stable_keys(cloud, modules):
    modules.run_port_module(name="a", network="internal", allowed_address_pairs=["10.9.0.0/24"])
    result = modules.run_port_module(name="a", network=cloud.network.create_network(name="other").id)
    assert_keys_are_documented(result, os_port_tagged)
    port = result["port"]
    assert set(result) - ADDED_BY_ANSIBLE == {"changed", "diff", "port", "ports"}
    assert set(port) == {"id", "name", "network_id", "mac_address", "fixed_ips", "floating_ip", "tags"} | {
        "security_groups",
        "allowed_address_pairs",
        "port_security_enabled",
        "qos_policy_id",
        "trunk_id",
        "drift",
    }
    assert set(port["fixed_ips"][0]) == {"subnet_id", "ip_address"}
    assert set(port["allowed_address_pairs"][0]) == {"ip_address", "mac_address"}

    options = {"name": "a", "ports": ["a"], "image": "ubuntu-24.04", "kubelet_volume": {"storage": "local"}}
    modules.run_server_module(**options, flavor="d1.large")
    result = modules.run_server_module(**options, flavor="m1.medium")
    assert_keys_are_documented(result, os_boot_volume_server)
    server, device = result["server"], {"source_type", "destination_type", "boot_index", "delete_on_termination"}
    assert set(result) - ADDED_BY_ANSIBLE == {"changed", "diff", "server", "servers"}
    assert set(server) == SERVER | {"block_device_mapping", "drift"}
    assert list(map(set, server["volumes"])) == [VOLUME, LOCAL_DISK]
    assert list(map(set, server["block_device_mapping"])) == [device | {"uuid"}, device]
    assert list(map(set, server["drift"])) == [DIFFERENCE]


def test_actions_return_stable_keys(cluster):
    cluster.set_variables(network_name="internal", use_existing_network=True, openstack_create_security_groups=False)
    cluster.set_variables(
        number_of_k8s_nodes_no_floating_ip=1, openstack_kubernetes=False, openstack_confirm="prod"
    ).run_provision()
    cluster.set_variables(image="rocky-9")
    tfvars = {
        "tfvars_file": shutil.copy(ROOT / "tests/unit/data/cluster.tfvars", cluster.work_directory),
        "tfvars_dest": "a.yml",
    }
    platform = {"name": "web", "flavor": "m1.medium", "image": "ubuntu-24.04"}
    molecule = {"directory": str(cluster.work_directory), "platforms": [platform], "require_ssh": False}
    results = register_results(
        cluster,
        **{
            command: {"kubenodes.openstack.os_cluster": {"command": command}, "check_mode": True}
            for command in ("provision", "status", "roll", "scale_down", "destroy")
        },
        info={"kubenodes.openstack.os_cluster_info": {"cluster": "prod"}},
        imported={"kubenodes.openstack.import_tfvars": tfvars},
        table={"kubenodes.openstack.show_table": {"table": "text"}},
        instances={"kubenodes.openstack.molecule_instances": molecule, "check_mode": True},
    )
    assert {name: set(result) for name, result in results.items()} == {
        **dict.fromkeys(("provision", "roll", "scale_down", "destroy"), CLUSTER_RESULT),
        "status": CLUSTER_RESULT | {"attention"},
        "info": {"changed", "machines", "hosts", "shared"},
        "imported": {"changed", "dest", "notes"},
        "table": {"changed"},
        "instances": CLUSTER_RESULT | {"cluster"},
    }
    (finding,), (machine,) = results["provision"]["findings"], results["provision"]["machines"]
    assert set(finding) == {"action", "kind", "name", "differences", "note", "machine"}
    assert set(finding["differences"][0]) == set(machine["drift"][0]) == DIFFERENCE
    assert (set(machine), set(results["info"]["machines"][0])) == (MACHINE | {"drift", "surplus"}, MACHINE)
    assert set(results["status"]["machines"][0]) == set(machine) | {"image", "node_status", "node_version"}
    assert set(results["status"]["attention"][0]) == {"machine", "problem", "command"}
    assert set(results["info"]["hosts"][0]) == {"name", "groups", "vars"}
    assert set(results["roll"]["summary"]) == {"create", "update", "delete", "drift", "surplus", "replace"}
