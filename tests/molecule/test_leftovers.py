"""The playbook molecule_leftovers."""

import re

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._errors import ValidationError
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._molecule import leftovers
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._molecule.markers import Marker

from tests.integration.harness import Cluster, list_resource_ids
from tests.molecule.runner import copy_example


def test_only_confirmed_molecule_clusters_of_that_age_are_deleted(project, cloud, tmp_path):
    # It has the name of a Molecule cluster, and no marker.
    operator = Cluster(project, tmp_path, openstack_cluster_name="molecule-default-abcdefgh")
    operator.run_provision(number_of_k8s_nodes_no_floating_ip=1, flavor_k8s_node="m1.medium")
    (operator.inventory / "group_vars/k8s_cluster.yml").write_text("openstack_cluster_name: molecule-default-abcdefgh")
    cloud.network.create_subnet_pool(name="kubenodes-molecule", prefixes=["192.0.2.0/24"])
    foreign_ids = list_resource_ids(cloud)
    molecule = copy_example("platforms", project, tmp_path, openstack_wait_for_ssh=False)
    molecule.env["KUBENODES_MOLECULE_ID"] = "job-7"
    molecule.run_command("create")
    # The lock, and then the marker.
    assert ["subnetpools" in write for write in project.writes()[:3]] == [True, True, False]
    (server,) = (each for each in cloud.compute.servers() if each.id not in foreign_ids["servers"])

    def run_leftovers(*arguments, **variables):
        return operator.run_playbook("molecule_leftovers", *arguments, **variables)

    listing = run_leftovers()
    rows = re.findall(r"(?m)^  (molecule-\S+) +\d+[sm] +(\S+) +(\S+)$", listing.output)
    assert (rows, listing.writes) == ([(server.name.removesuffix("-web-1"), "platforms", "job-7")], [])
    assert run_leftovers(openstack_older_than="1h", openstack_confirm=project.id).writes == []
    refused = run_leftovers(openstack_confirm=f"molecule-default-abcdefgh,{project.id}", fails=True)
    assert ("nor a listed cluster" in refused.text, "openstack_older_than: is not set" in refused.text) == (True, True)
    preview = run_leftovers("--check", "--diff", openstack_older_than="1s")
    assert refused.writes == preview.writes == []

    own_ids = {
        id_ for kind, ids in list_resource_ids(cloud).items() for id_ in ids if id_ not in foreign_ids.get(kind, ())
    }
    assert [id_ for id_ in own_ids if id_ not in preview.output] == []
    deletion = run_leftovers(openstack_older_than="1s", openstack_confirm=project.id)
    assert list_resource_ids(cloud) == foreign_ids
    # The marker, and then the lock.
    assert ["subnetpools" in write for write in deletion.writes if write.startswith("DELETE")][-2:] == [True, True]


@pytest.mark.parametrize(("text", "expected"), [("90s", 90), ("30m", 1800), (" 6 h", 21600), ("2d", 172800)])
def test_duration_is_parsed(text, expected):
    assert leftovers.parse_duration(text) == expected


@pytest.mark.parametrize("value", [6, "6", "-1h", "1.5h", "1M", "1h30m", True])
def test_ambiguous_duration_is_rejected(value):
    with pytest.raises(ValueError, match="is not a duration"):
        leftovers.parse_duration(value)


def test_newest_marker_of_a_cluster_gives_its_age():
    markers = [Marker("", cluster, "", "", "", age) for cluster, age in (("a", 10), ("a", 100), ("b", 100), ("b", 60))]
    assert [(each.cluster, each.age_seconds) for each in leftovers.filter_by_age(markers, 60)] == [("b", 60)]


def test_names_confirm_only_themselves():
    assert leftovers.select_confirmed(["a", "b"], ["b"], "project", has_age=False) == ["b"]
    with pytest.raises(ValidationError, match="'c' is neither"):
        leftovers.select_confirmed(["a", "b"], ["b", "c"], "project", has_age=True)
