"""The modules' documentation agrees with their options, and their examples run."""

import json
import shutil
from importlib import import_module

import pytest
import yaml
from ansible_collections.kubenodes.openstack.plugins.module_utils._options import CONNECTION
from ansible_collections.kubenodes.openstack.plugins.plugin_utils import _option_hints

from tests.integration.harness import COLLECTIONS, ROOT, Cluster, create_network, index_by_name
from tests.packaging.shipping import run_command

MODULES = sorted(path.stem for path in (ROOT / "plugins/modules").glob("*.py"))
PLUGINS = "ansible_collections.kubenodes.openstack.plugins"


@pytest.fixture(scope="module")
def module_docs():
    names = [f"kubenodes.openstack.{name}" for name in MODULES]
    documentation = json.loads(run_command("ansible-doc", "--json", *names, ANSIBLE_COLLECTIONS_PATH=COLLECTIONS))
    return {name.rpartition(".")[2]: entry["doc"] for name, entry in documentation.items()}


def get_argument_spec(name):
    module = import_module(f"{PLUGINS}.modules.{name}")
    if hasattr(module, "ARGUMENT_SPEC"):
        return module.ARGUMENT_SPEC
    return (module if hasattr(module, "OPTIONS") else import_module(f"{PLUGINS}.action.{name}")).OPTIONS


def normalize_options(options, nested_key):
    return {
        name: {key: option.get(key) for key in ("type", "elements", "default")}
        | {key: set(option.get(key, ())) for key in ("choices", "aliases")}
        | {
            "required": option.get("required", False),
            "nested": normalize_options(option.get(nested_key, {}), nested_key),
        }
        for name, option in options.items()
    }


@pytest.mark.parametrize("name", MODULES)
def test_documentation_agrees_with_the_options(module_docs, name):
    assert normalize_options(module_docs[name]["options"], "suboptions") == normalize_options(
        get_argument_spec(name), "options"
    )


def test_action_group_has_the_modules_that_take_the_connection_options(module_docs):
    group = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["action_groups"]["openstack"]
    assert group == [name for name in MODULES if CONNECTION.keys() <= get_argument_spec(name).keys()]
    for name in group:
        assert module_docs[name]["attributes"]["action_group"]["membership"] == ["kubenodes.openstack.openstack"]


@pytest.mark.parametrize(
    ("name", "hints"),
    [("os_boot_volume_server", _option_hints.SERVER_HINTS), ("os_port_tagged", _option_hints.PORT_HINTS)],
)
def test_manual_has_the_hint_for_each_option_of_openstack_cloud(name, hints):
    rows = (ROOT / "docs/modules.md").read_text().splitlines()
    for options, hint in (hints | _option_hints.CONNECTION_HINTS).items():
        assert f"| {', '.join(f'`{option}`' for option in options)} | {hint} |" in rows
        assert get_argument_spec(name).keys().isdisjoint(options)


def load_example_tasks(*names):
    return [task for name in names for task in yaml.safe_load(import_module(f"{PLUGINS}.modules.{name}").EXAMPLES)]


@pytest.mark.campaign
def test_examples_run(project, tmp_path):
    cloud = project.connect()
    create_network(cloud, routed=True)
    cluster = Cluster(project, tmp_path)
    cluster.env["MOLECULE_EPHEMERAL_DIRECTORY"] = str(tmp_path / "molecule")
    (tmp_path / "inventory/prod").mkdir()
    shutil.copy(ROOT / "tests/unit/data/cluster.tfvars", tmp_path / "inventory/prod")
    cluster.run_plays({"tasks": load_example_tasks(*MODULES)})

    servers = index_by_name(cloud.compute.servers())
    assert {"prod-nodes-1", "prod-nodes-2", "prod-nodes-3", "prod-k8s-node-nf-1"} <= set(servers)
    assert {"prod-web-1", "prod-db-1"}.isdisjoint(servers)
    assert cloud.block_storage.find_volume("prod-nodes-1-kubelet", ignore_missing=False).is_encrypted
    assert "team=db" in cloud.network.find_port("prod-nodes-1", ignore_missing=False).tags
    assert (tmp_path / "inventory/prod/group_vars/all/openstack-cluster.yml").exists()

    source = cluster.inventory / "kubenodes.yml"
    source.write_text(import_module(f"{PLUGINS}.inventory.kubespray").EXAMPLES)
    inventory = json.loads(run_command("ansible-inventory", "--list", "-i", source, env=cluster.env))
    assert inventory["flavor_diskless_large"]["hosts"] == ["prod-k8s-node-nf-1"]
