"""Properties of slot assignment and the planners."""

from collections import Counter
from dataclasses import replace

from ansible_collections.kubenodes.openstack.plugins.module_utils._deletion import DeletionPolicy
from ansible_collections.kubenodes.openstack.plugins.module_utils._fields import Fields
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.destroy import DestroyJob
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.provision import ProvisionJob
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.slots import assign_slots
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.cluster import parse_cluster
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.fake_cloud import ZONES, FakeCloud, update_resource

BASE = {
    "openstack_cluster_name": "prod",
    "key_name": "mine",
    "network_name": "internal",
    "use_existing_network": True,
    "openstack_create_security_groups": False,
    "image": "old",
    "flavor_k8s_node": "small",
}
STATUSES = ("ACTIVE", "ERROR", "SHUTOFF", "MIGRATING", "VERIFY_RESIZE", "SHELVED_OFFLOADED", "SOFT_DELETED")
property_settings = settings(derandomize=True, max_examples=40, deadline=None, database=None)
zones = st.lists(st.sampled_from(ZONES), unique=True)
labels = st.dictionaries(st.sampled_from("ab"), st.sampled_from("xy"))
volume = st.fixed_dictionaries({"size": st.sampled_from([10, 20])}, optional={"type": st.sampled_from(["hdd", "ssd"])})
pool = st.fixed_dictionaries(
    {"count": st.integers(0, 4), "zones": zones, "floating_ip": st.booleans(), "labels": labels},
    optional={
        "flavor": st.just("large"),
        "image": st.just("new"),
        "root_volume": volume,
        "kubelet_volume": volume | st.just({"storage": "local"}),
    },
)
clusters = st.fixed_dictionaries(
    {
        "openstack_pools": st.fixed_dictionaries({"a": pool}, optional={"b": pool}),
        "openstack_port_tags": labels,
        "openstack_metadata": labels,
    }
)


def parse_spec(variables):
    fields = Fields.from_mapping(BASE | variables, [])
    spec = parse_cluster(fields)
    assert fields.validation_errors == []
    return spec


def create_plan(variables, view):
    plan = ProvisionJob(parse_spec(variables)).create_plan(view)
    assert plan.validation_errors == []
    return plan


def build_fake_cloud(*history):
    cloud = FakeCloud()
    for variables in history:
        cloud.apply_steps(create_plan(variables, cloud.create_view()).steps)
    return cloud


def list_writes(steps):
    return sorted((step.change.action, step.change.kind, step.change.name) for step in steps if step.call)


def build_pool_variables(count, zones):
    return {"openstack_pools": {"a": {"count": count, "zones": zones}}}


def get_zone_skew(machine_zones, pool_zones):
    zone_counts = Counter(machine_zones)
    return max(zone_counts[zone] for zone in pool_zones) - min(zone_counts[zone] for zone in pool_zones)


@property_settings
@given(clusters)
def test_a_new_cluster_has_no_drift(variables):
    plan = create_plan(variables, build_fake_cloud(variables).create_view())
    assert (plan.steps, plan.findings) == ([], [])


@property_settings
@given(st.lists(clusters, min_size=2, max_size=3))
def test_after_any_history_the_next_plan_is_empty(history):
    assert create_plan(history[-1], build_fake_cloud(*history).create_view()).steps == []


@property_settings
@given(clusters, st.integers(0, 20))
def test_the_next_plan_completes_a_partial_build(variables, completed_count):
    cloud = FakeCloud()
    full_plan = create_plan(variables, cloud.create_view())
    cloud.apply_steps(full_plan.steps[:completed_count])
    remaining_plan = create_plan(variables, cloud.create_view())
    assert list_writes(remaining_plan.steps) == list_writes(full_plan.steps[completed_count:])


@property_settings
@given(clusters, clusters, st.randoms())
def test_provision_never_deletes_or_recreates_a_launched_server(before, after, random):
    cloud = build_fake_cloud(before)
    for id_ in cloud.servers:
        update_resource(cloud.servers, id_, status=random.choice(STATUSES))
    plan = create_plan(after, cloud.create_view())
    assert {step.change.action for step in plan.steps} <= {"create", "update"}
    assert not plan.server_requests.keys() & {server.name for server in cloud.servers.values()}


@property_settings
@given(clusters, clusters, st.randoms())
def test_the_order_of_input_is_irrelevant(before, after, random):
    view = build_fake_cloud(before).create_view()
    kinds = ("servers", "volumes", "ports", "floating_ips", "flavors", "images", "networks")
    shuffled_view = replace(
        view, **{kind: tuple(random.sample(getattr(view, kind), len(getattr(view, kind)))) for kind in kinds}
    )
    reversed_variables = {name: dict(reversed(value.items())) for name, value in after.items()}
    for expected, actual in [
        (create_plan(after, view), create_plan(reversed_variables, shuffled_view)),
        (DestroyJob(DeletionPolicy()).create_plan(view), DestroyJob(DeletionPolicy()).create_plan(shuffled_view)),
    ]:
        assert summarize_plan(expected) == summarize_plan(actual)


def summarize_plan(plan):
    lines = Counter((item.action, item.kind, item.name) for item in (*plan.changes, *plan.findings))
    return lines, {name: request.zone for name, request in plan.server_requests.items()}, plan.quota_usage


@property_settings
@given(clusters)
def test_destroy_deletes_all_of_its_cluster_and_nothing_of_another(variables):
    view = build_fake_cloud(variables).create_view()
    delete_arguments = [step.call.arguments for step in DestroyJob(DeletionPolicy()).create_plan(view).steps]
    ids = [item.id for item in (*view.servers, *view.volumes, *view.ports, *view.floating_ips)]
    assert sorted(argument for arguments in delete_arguments for argument in arguments if argument in ids) == sorted(
        ids
    )
    for other_cluster in ("pro", "prod2", "Prod", ""):
        assert DestroyJob(DeletionPolicy()).create_plan(replace(view, cluster=other_cluster)).steps == []


@property_settings
@given(st.lists(st.integers(0, 9), min_size=1, max_size=3), zones.filter(bool))
def test_zones_stay_even_as_a_pool_grows_and_shrinks(counts, pool_zones):
    view = build_fake_cloud(*(build_pool_variables(count, pool_zones) for count in counts)).create_view()
    assignment = assign_slots(view, parse_spec(build_pool_variables(counts[-1], pool_zones)).pools)
    assert (len(assignment.slots), len(assignment.surplus)) == (counts[-1], max(counts) - counts[-1])
    assert get_zone_skew((server.zone for server in view.servers), pool_zones) <= 1
    assert get_zone_skew((slot.machine.zone for slot in assignment.slots), pool_zones) <= 1


@property_settings
@given(st.sets(st.integers(1, 6)), st.integers(0, 8), zones)
def test_count_sets_the_number_of_machines_regardless_of_slot_numbers(slots, count, pool_zones):
    view = build_fake_cloud(build_pool_variables(6, pool_zones)).create_view()
    remaining = {
        kind: tuple(r for r in getattr(view, kind) if int(r.mark.slot) in slots) for kind in ("servers", "ports")
    }
    assignment = assign_slots(replace(view, **remaining), parse_spec(build_pool_variables(count, pool_zones)).pools)
    free_slots = [slot for slot in range(1, 20) if slot not in slots]
    assert [int(slot.key) for slot in assignment.slots if not slot.machine.server] == free_slots[
        : max(0, count - len(slots))
    ]
    assert len(assignment.surplus) == max(0, len(slots) - count)


@property_settings
@given(st.permutations(range(1, 7)), st.integers(0, 6), zones)
def test_surplus_order_is_the_named_machine_then_the_failed_one(slots, count, pool_zones):
    cloud = build_fake_cloud(build_pool_variables(6, pool_zones))
    named_machine, failed_machine = (f"prod-a-{slot}" for slot in slots[:2])
    update_resource(
        cloud.servers,
        next(id_ for id_, server in cloud.servers.items() if server.name == failed_machine),
        status="ERROR",
    )
    assignment = assign_slots(
        cloud.create_view(), parse_spec(build_pool_variables(count, pool_zones)).pools, [named_machine]
    )
    assert [machine.name for machine in assignment.surplus][:2] == [named_machine, failed_machine][: 6 - count]


def test_a_duplicate_volume_blocks_all_steps_of_its_machine():
    variables = build_pool_variables(1, []) | {"node_root_volume_size_in_gb": 10}
    cloud = build_fake_cloud(variables)
    (root,) = cloud.volumes.values()
    cloud.volumes["duplicate"] = replace(root, id="duplicate", status="available", server_ids=())
    plan = create_plan(variables, cloud.create_view())
    (error,) = plan.deferred_errors
    assert (plan.steps, "(duplicate)" in error, error.count("prod-a-1-root (")) == ([], True, 2)


def test_byte_order_mark_is_removed_from_user_data_and_is_no_drift():
    variables = build_pool_variables(1, []) | {"node_user_data": "\ufeff#cloud-config\npackages: [jq]\n"}
    cloud = FakeCloud()
    (request,) = create_plan(variables, cloud.create_view()).server_requests.values()
    assert request.guest.user_data.startswith("#cloud-config")
    # Release 0.2 kept the mark, in the user data and so in its digest.
    spec = parse_spec(variables)
    pools = [replace(p, template=replace(p.template, user_data=variables["node_user_data"])) for p in spec.pools]
    cloud.apply_steps(ProvisionJob(replace(spec, pools=tuple(pools))).create_plan(cloud.create_view()).steps)
    assert create_plan(variables, cloud.create_view()).findings == []


def test_server_in_a_cell_that_is_down_stops_the_run():
    variables = build_pool_variables(1, [])
    view = build_fake_cloud(variables).create_view()
    partial_record = replace(view.servers[0], status="UNKNOWN", name="", mark=None, metadata={})
    view = replace(view, servers=(partial_record,))
    for job in (ProvisionJob(parse_spec(variables)), DestroyJob(DeletionPolicy())):
        assert any("A cell may be down" in error for error in job.create_plan(view).validation_errors)
