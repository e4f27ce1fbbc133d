"""The precedence of groups and hosts, and of a pool's keys between them."""

import pytest
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.cluster import parse_cluster
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.cluster_variables import (
    evaluate_cluster_variables,
)
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.layers import (
    GroupPosition,
    InventoryVariables,
    Layer,
    list_references,
)
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.names import KNOWN_VARIABLES

SLOT = "prod-gpu-1"
POOL = {"count": 1, "zones": ["az1"], "groups": ["batch"]}


def parse_slot(variables_by_owner, pool=(), positions=()):
    """Return the variant of `SLOT`, and the errors. An owner is `all`, another group, or `SLOT`."""
    common = {"openstack_cluster_name": "prod", "openstack_pools": {"gpu": POOL | dict(pool)}}
    layers = {owner: [Layer(owner, owner == SLOT, 1, owner, values)] for owner, values in variables_by_owner.items()}
    inventory = InventoryVariables(
        task_variables=common | variables_by_owner.get("all", {}),
        group_layers={owner: each for owner, each in layers.items() if owner not in ("all", SLOT)},
        host_layers={owner: each for owner, each in layers.items() if owner == SLOT},
        group_positions=dict(positions),
    )
    variables = evaluate_cluster_variables(inventory, KNOWN_VARIABLES)
    pools = parse_cluster(variables, inventory).pools
    return None if variables.validation_errors else pools[-1].select_variant(SLOT, "az1"), variables.validation_errors


@pytest.mark.parametrize(
    ("owners", "positions", "winner"),
    [
        (["all", "k8s_cluster"], {}, "k8s_cluster"),
        (["k8s_cluster", "kube_node"], {}, "kube_node"),
        (["kube_node", "pool_gpu"], {}, "pool_gpu"),
        (["kube_node", "zone_az1"], {}, "zone_az1"),
        (["pool_gpu", "zone_az1"], {}, None),
        (["pool_gpu", "zone_az1", SLOT], {}, SLOT),
        (["kube_node", "batch"], {}, None),
        (["pool_gpu", "batch"], {"batch": GroupPosition(priority=2)}, "batch"),
        (["pool_gpu", "batch"], {"batch": GroupPosition(2, 1, frozenset({"pool_gpu"}))}, "batch"),
        (["kube_node", "pool_gpu"], {"kube_node": GroupPosition(2, 1, frozenset({"k8s_cluster"}))}, None),
    ],
)
def test_one_variable_in_several_groups(owners, positions, winner):
    variant, errors = parse_slot({owner: {"image": owner} for owner in owners}, positions=positions)
    assert (variant and variant.template.image.value) == winner
    assert ["contradicts" in error for error in errors] == ([] if winner else [True])


@pytest.mark.parametrize(
    ("variables_by_owner", "pool", "expected"),
    [
        ({"all": {"image_uuid": "a"}, "k8s_cluster": {"image": "b"}}, {}, "a"),
        ({"all": {"image_uuid": "a"}, "kube_node": {"image": "b"}}, {}, "b"),
        ({"kube_node": {"image": "a"}}, {"image": "b"}, "b"),
        ({"pool_gpu": {"image": "a"}}, {"image": "b"}, "a"),
        ({SLOT: {"image": "a"}, "pool_gpu": {"image": "b"}, "zone_az1": {"image": "b"}}, {"image": "c"}, "a"),
    ],
)
def test_more_specific_level_outranks_another_variable_or_a_pool_key(variables_by_owner, pool, expected):
    assert parse_slot(variables_by_owner, pool)[0].template.image.value == expected


def test_volume_keys_merge_across_levels():
    variables_by_owner = {"all": {"node_root_volume": {"size": 10, "type": "a"}}, SLOT: {"node_volume_type": "c"}}
    root = parse_slot(variables_by_owner, {"root_volume": {"size": 20, "type": "b"}})[0].template.root
    assert (root.size, root.type.value) == (20, "c")


def test_zone_group_is_refused_where_the_scheduler_chooses_the_zone():
    variables_by_owner = {"all": {"number_of_k8s_nodes": 1}, "zone_az1": {"image": "a"}}
    (error,) = parse_slot(variables_by_owner)[1]
    assert error.startswith("zone_az1: image: the scheduler chooses the zone of the machines of number_of_k8s_nodes")


def test_references_are_followed_through_other_variables():
    variables = {"first": ["{{ second.key }}"], "second": {"key": "{{ first }} {{ third }}"}, "fourth": "{{ fifth }}"}
    assert list_references({"size": "{{ first }}", "name": "fourth"}, variables) == {"first", "second", "key", "third"}
