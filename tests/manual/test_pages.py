"""The docs' example inventories are accepted by the sandbox, and their links lead somewhere."""

import re

import pytest
import yaml
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.names import KNOWN_VARIABLES

from tests.integration.harness import PLUGIN, PUBLIC_KEY, create_network
from tests.manual.pages import PAGES, list_blocks

# The machines that an example's settings apply to, unless it has counts of its own.
MACHINES = {"number_of_k8s_masters": 1, "number_of_k8s_nodes_no_floating_ip": 2, "az_list": ["az1", "az2"]}
EXAMPLES = {
    f"{page.name}-{index}": block
    for page in PAGES[1:]
    for index, block in enumerate(list_blocks(page, "yaml"))
    if isinstance(values := yaml.safe_load(block), dict) and KNOWN_VARIABLES.intersection(values)
}


def split_files(example):
    """An example may have several files, each after a comment with its path."""
    parts = re.split(r"(?m)^# ((?:group|host)_vars/\S+)\n", example)
    return parts[0], dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_example_inventory_has_an_effect_on_the_plan(cloud, cluster, example):
    create_network(cloud, "storage")
    cluster.set_variables(**MACHINES).write_files({"kubenodes.yml": PLUGIN})
    plain_plan = cluster.run_provision("--check", "--diff").output
    text, files = split_files(example)
    key_file = cluster.work_directory / "key.pub"
    key_file.write_text(PUBLIC_KEY)
    cluster.set_variables(**yaml.safe_load(text.replace("~/.ssh/id_ed25519.pub", str(key_file))) or {})
    run = cluster.write_files(files).run_provision("--check", "--diff")
    assert (run.output != plain_plan, "has no effect" in run.text) == (True, False)


def list_anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_have_a_target(page):
    def has_target(path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in list_anchors(target))

    links = re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text())
    assert [link for link in links if not has_target(*link)] == []
