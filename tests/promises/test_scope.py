"""A playbook acts only on the requested scope, and reports when that scope does not exist."""

import pytest

from tests.integration.harness import PLUGIN, ROOT, list_resource_ids
from tests.kubernetes.checks import list_server_names

pytestmark = pytest.mark.usefixtures("unmanaged_network")
NODE = "prod-k8s-node-nf-1"


def test_limit_is_refused_before_any_write(cluster):
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2, flavor_k8s_node="m1.medium").run_provision(
        "--limit", "localhost"
    )
    assert cluster.run_destroy("--limit", "localhost", fails=True).writes == []
    (cluster.inventory / "kubenodes.yml").write_text("plugin: kubenodes.openstack.kubespray\n")
    cluster.set_variables(image="rocky-9", openstack_kubernetes=False, openstack_confirm="prod")
    cases = [(playbook, f"localhost,{NODE}") for playbook in ("destroy", "scale_down", "provision", "adopt")]
    for playbook, limit in (*cases, ("provision", "kube_node")):
        refused = cluster.run_playbook(playbook, "--limit", limit, fails=True)
        assert (refused.writes, f"{playbook} does not support --limit" in refused.text) == ([], True), refused.output


def test_roll_keeps_to_a_limit_by_host_slot_and_group(cloud, cluster):
    def run_roll(limit, **options):
        old_names = list_server_names(cloud)
        result = cluster.run_playbook("roll", "--limit", limit, **options)
        return sorted(set(old_names) - set(list_server_names(cloud))), result.text

    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2, flavor_k8s_node="m1.medium", openstack_kubernetes=False)
    cluster.set_variables(openstack_pools={"gpu": {"count": 1}}).run_provision()
    # The play runs on the first host of the limit, whose own variables must not reach the others.
    cluster.write_files({"kubenodes.yml": PLUGIN, f"host_vars/{NODE}.yml": {"flavor_k8s_node": "d1.large"}})
    cluster.set_variables(image="rocky-9")

    assert run_roll(NODE)[0] == [NODE]
    (replacement,) = (name for name in list_server_names(cloud) if name.startswith(NODE))
    assert run_roll(f"{NODE},pool_gpu", openstack_replace=f"{NODE},gpu")[0] == ["prod-gpu-1", replacement]
    flavors = [server.flavor.original_name for server in sorted(cloud.compute.servers(), key=lambda each: each.name)]
    assert flavors == ["m1.medium", "d1.large", "m1.medium"]
    for limit, extra_vars, expected in (
        (f"all:!{NODE}0", {}, f"'!{NODE}0' matches no host, group or slot"),
        ("pool_gpu", {"openstack_replace": NODE}, "but --limit pool_gpu leaves it out"),
        (NODE, {"openstack_replace": replacement}, f"openstack_replace: {replacement} is deleted"),
    ):
        replaced_names, text = run_roll(limit, fails=True, **extra_vars)
        assert (replaced_names, expected in text) == ([], True), text


@pytest.mark.parametrize("playbook", sorted(path.stem for path in (ROOT / "playbooks").glob("*.yml")))
def test_playbook_that_would_be_skipped_fails(cluster, playbook):
    assert "would skip every task" in cluster.run_playbook(playbook, "--tags", "nodes", fails=True).text
    assert f"--limit {NODE} selects nothing" in cluster.run_playbook(playbook, "--limit", NODE, fails=True).text


def test_awx_playbook_that_would_be_skipped_fails(cluster):
    refused = cluster.run_playbook(ROOT / "extensions/awx/project/destroy.yml", "--tags", "nodes", fails=True)
    assert "would skip every task" in refused.text


def test_own_playbook_can_skip_an_imported_one_by_tag(cluster):
    other_play = {"tags": ["other"], "tasks": [{"debug": {"msg": "other play"}}]}
    result = cluster.run_plays(
        {"import_playbook": "kubenodes.openstack.provision"}, other_play, arguments=["-t", "other"]
    )
    assert (result.requests, "other play" in result.text) == ([], True)


def test_destroy_of_an_unknown_cluster_names_those_that_exist(cloud, cluster):
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1, flavor_k8s_node="m1.medium").run_provision()
    expected = list_resource_ids(cloud)
    text = cluster.set_variables(openstack_cluster_name="prdo").run_destroy().text
    assert f"Found no resources of cluster prdo in project {cluster.project.id}. Clusters in the project: prod." in text
    assert list_resource_ids(cloud) == expected
