"""The selection and order of machines that roll and scale_down compute before any write."""

from dataclasses import fields, replace

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.ports import Port
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.roll_markers import RollMarker
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.servers import Server
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.view import View
from ansible_collections.kubenodes.openstack.plugins.module_utils._deletion import DeletionPolicy
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine.plan import Plan
from ansible_collections.kubenodes.openstack.plugins.module_utils._fields import Fields
from ansible_collections.kubenodes.openstack.plugins.module_utils._inventory import list_hosts
from ansible_collections.kubenodes.openstack.plugins.module_utils._marks import Mark
from ansible_collections.kubenodes.openstack.plugins.module_utils._servers.record import Record
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.slots import assign_slots
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._lifecycle.inheritance import (
    InheritedDisk,
    InheritedSettings,
)
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._lifecycle.order import order_batches
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._lifecycle.selection import (
    RollInputs,
    compute_selection_digest,
    select_tasks,
)
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._lifecycle.settings import parse_settings
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._lifecycle.state_machine import Strategy
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._lifecycle.surplus import choose_removals
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.cluster import parse_cluster

NO_HISTORY = {"deleted_servers": (), "roll_markers": (), "floating_ips": ()}


def build_resource(kind, **values):
    return kind(**{item.name: "" for item in fields(kind)} | values)


class Cluster:
    """A `View` of fake machines. A pool whose name starts with `m` has masters with etcd."""

    def __init__(self, zones=("az1",), **counts):
        self.zones, self.counts, self.view = zones, counts, View("prod", servers=(), ports=(), volumes=(), **NO_HISTORY)
        for pool, count in counts.items():
            for slot in range(1, count + 1):
                self.add_machine(pool, slot)

    def add_machine(self, pool, slot, suffix="", stage="", generation=1):
        name = f"prod-{pool}-{slot}{suffix}"
        mark = Mark.from_names("prod", pool, str(slot), name)
        host = {"role": get_role(pool), "etcd": get_role(pool) == "master", "generation": generation}
        state = {"status": "ACTIVE", "launched": True, "zone": self.zones[(slot - 1) % len(self.zones)], "attached": {}}
        server = build_resource(
            Server, id=name, name=name, mark=mark, metadata=Record(host=host).to_metadata(), **state
        )
        port = build_resource(Port, id=name, name=name, mark=replace(mark, stage=stage), device_id=name)
        self.view = replace(self.view, servers=(*self.view.servers, server), ports=(*self.view.ports, port))
        return self

    def stop_server(self, name):
        servers = (replace(item, status="SHUTOFF") if item.name == name else item for item in self.view.servers)
        self.view = replace(self.view, servers=tuple(servers))
        return self

    def parse_variables(self, counts, options):
        pools = {
            pool: {"role": get_role(pool), "count": number, "zones": list(self.zones)}
            for pool, number in counts.items()
        }
        values = {"cluster_name": "prod", "pools": pools, "roll_control_plane": True} | options
        variables = Fields.from_mapping(
            {"key_name": "mine"} | {f"openstack_{key}": value for key, value in values.items()}, []
        )
        self.plan = Plan(validation_errors=variables.validation_errors)
        return parse_cluster(variables), parse_settings(variables, DeletionPolicy())

    def plan_roll(self, drifted=None, unready=(), **options):
        """Return the old machine names of each batch. By default every machine without a stage has drifted."""
        spec, settings = self.parse_variables(self.counts, options)
        hosts = {host.name: host for host in list_hosts(self.view)}
        drifted = [name for name, host in hosts.items() if not host.machine.stage] if drifted is None else drifted
        assignment, drift = assign_slots(self.view, spec.pools), {name: ["image"] for name in drifted}
        inputs = RollInputs(self.view, assignment, hosts, drift, settings, DeletionPolicy(), unready)
        self.batches = order_batches(self.plan, inputs, select_tasks(self.plan, inputs))
        return [" ".join(item.old_name.removeprefix("prod-") for item in batch) for batch in self.batches]

    def plan_scale_down(self, counts, unready=(), **options):
        spec, settings = self.parse_variables(counts, options)
        removals = choose_removals(self.plan, self.view, spec, list_hosts(self.view), settings, unready)
        return sorted(machine.name.removeprefix("prod-") for machine in removals)

    @property
    def error(self):
        (error,) = set(self.plan.validation_errors)
        return error


def get_role(pool):
    return "master" if pool.startswith("m") else "node"


def test_etcd_members_are_replaced_serially_before_workers_with_the_first_member_last():
    cluster = Cluster(a=3, ma=1, mb=1, mc=1)
    assert cluster.plan_roll(max_surge=2) == ["mb-1", "mc-1", "ma-1", "a-1 a-2", "a-3"]
    assert cluster.plan.validation_errors == []


def test_control_plane_is_replaced_only_with_roll_control_plane():
    cluster = Cluster(m=3, a=1)
    assert (cluster.plan_roll(roll_control_plane=False), cluster.plan.validation_errors) == (["a-1"], [])
    cluster.add_machine("m", 2, "-new", "joining").plan_roll(roll_control_plane=False)
    assert "Finish it with openstack_roll_control_plane: true" in cluster.error


@pytest.mark.parametrize(
    ("options", "batch_sizes"),
    [
        ({}, [1] * 5),
        ({"max_surge": "30%"}, [2, 2, 1]),
        ({"max_surge": "1%"}, [1] * 5),
        ({"max_surge": "0", "max_unavailable": "70%"}, [3, 2]),
        ({"max_surge": "0%", "max_unavailable": 9}, [5]),
    ],
)
def test_surge_rounds_up_and_unavailability_down(options, batch_sizes):
    cluster = Cluster(a=5)
    assert ([len(batch.split()) for batch in cluster.plan_roll(**options)], cluster.plan.validation_errors) == (
        batch_sizes,
        [],
    )


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"max_surge": 0}, "needs an openstack_max_unavailable of 1 or more"),
        ({"max_surge": 0, "max_unavailable": "10%"}, "needs an openstack_max_unavailable of 1 or more"),
        ({"max_surge": "101%"}, "openstack_max_surge"),
        ({"max_unavailable": -1}, "openstack_max_unavailable"),
        ({"replace": "prod-a-9"}, "'prod-a-9' is not in this cluster"),
        ({"dead": "a"}, "'a' is not in this cluster"),
        ({"select": "pool =="}, "openstack_select"),
        ({"join_hook": "say 'hello"}, "openstack_join_hook"),
        ({"kubespray_path": "nowhere"}, "is not a kubespray directory"),
    ],
)
def test_roll_rejects_invalid_options(options, expected_message):
    cluster = Cluster(a=2)
    cluster.plan_roll(**options)
    assert expected_message in cluster.error


def test_naming_a_machine_without_a_server_points_to_provision():
    cluster = Cluster(a=1)
    cluster.view = replace(cluster.view, servers=())
    assert (cluster.plan_roll(dead="prod-a-1"), "Run provision" in cluster.error) == ([], True)


def test_explicit_selection_overrides_drift():
    cluster = Cluster(zones=("az1", "az2"), a=2, b=2)
    assert cluster.plan_roll(replace="b,prod-a-2") == ["a-2", "b-1", "b-2"]
    assert cluster.plan_roll(select="availability_zone == 'az2'") == ["a-2", "b-2"]


def test_replacement_in_progress_precedes_all_but_a_dead_etcd_member():
    cluster = Cluster(m=3, a=2).add_machine("a", 2, "-new", "joined")
    assert cluster.plan_roll(max_surge=2) == ["a-2", "m-2", "m-3", "m-1", "a-1"]
    assert cluster.batches[0][0].new_name == "prod-a-2-new"
    assert cluster.plan_roll(dead="prod-m-3") == ["m-3", "a-2"]


def test_resumed_selection_skips_the_machines_that_it_created():
    cluster = Cluster(a=1).add_machine("a", 2, "-new", generation=2)
    cluster.counts = {"a": 2}
    marker = RollMarker(
        "id", compute_selection_digest(cluster.parse_variables({}, {"replace": "a"})[1]), first_generation=2
    )
    cluster.view = replace(cluster.view, roll_markers=(marker,))
    assert cluster.plan_roll(replace="a") == ["a-1"]


def test_resumed_replacement_from_a_removed_zone_uses_the_least_populated_zone():
    cluster = Cluster(zones=("az1", "az9"), a=2).add_machine("a", 2, "-new", "joining")
    cluster.view = replace(cluster.view, servers=cluster.view.servers[:2])
    cluster.zones = ("az1", "az2")
    cluster.plan_roll()
    assert cluster.batches[0][0].zone.value == "az2"


def test_inherited_settings_fit_in_tags_and_partial_tags_parse_as_none():
    inherited_settings = InheritedSettings(
        "flavor", "az1", (InheritedDisk("root", "volume", "", "", 40, "ceph/ssd", "nova", True),) * 3
    )
    tags = inherited_settings.to_port_tags()
    assert max(map(len, tags)) <= 60
    assert InheritedSettings.from_port_tags(build_resource(Port, tags=frozenset(tags))) == inherited_settings
    for removed in range(1, len(tags) + 1):
        assert InheritedSettings.from_port_tags(build_resource(Port, tags=frozenset(tags[removed:]))) is None


def test_scale_down_removes_stopped_machines_first_and_then_balances_the_zones():
    cluster = Cluster(zones=("az1", "az2"), a=6)
    assert cluster.plan_scale_down({"a": 4}) == ["a-5", "a-6"]
    assert cluster.stop_server("prod-a-2").plan_scale_down({"a": 4}) == ["a-2", "a-5"]
    assert cluster.plan_scale_down({"a": 5}, remove="prod-a-3") == ["a-3"]
    assert cluster.plan_scale_down({"a": 5}, dead="prod-a-1") == ["a-1"]
    assert (cluster.plan_scale_down({}, remove="a"), cluster.plan.validation_errors) == (
        [f"a-{number}" for number in range(1, 7)],
        [],
    )


@pytest.mark.parametrize(
    ("counts", "options", "expected_message"),
    [
        ({"m": 1, "a": 2}, {"remove": "prod-a-1"}, "prod-a-1 is not surplus"),
        ({"m": 1, "a": 2}, {"remove": "a"}, "the pool a has no surplus"),
        ({"m": 1, "a": 1}, {"remove": "prod-a-1,prod-a-2"}, "prod-a-1 is not surplus"),
        ({"m": 1, "a": 1}, {"remove": "prod-a-3"}, "'prod-a-3' is not in this cluster"),
        ({"m": 1, "a": 0}, {}, "would empty the pool a"),
        ({"m": 1, "renamed": 2}, {}, "would empty the pool a"),
        ({"a": 2}, {"remove": "m"}, "would remove the last master"),
    ],
)
def test_scale_down_rejects_invalid_removals(counts, options, expected_message):
    cluster = Cluster(m=1, a=2)
    cluster.plan_scale_down(counts, **options)
    assert expected_message in cluster.plan.validation_errors[0]


def test_scale_down_removes_nodes_that_are_not_ready_first():
    assert Cluster(a=3).plan_scale_down({"a": 2}, unready=["prod-a-1"]) == ["a-1"]


def test_scale_down_keeps_the_last_ready_worker_unless_it_is_named():
    cluster = Cluster(a=2, b=1)
    unready = ["prod-a-1", "prod-a-2"]
    assert (cluster.plan_scale_down({"a": 2}, unready, remove="b"), cluster.plan.validation_errors) == (["b-1"], [])
    cluster.plan_scale_down({"a": 2, "b": 0}, unready)
    assert any("would remove every Ready worker" in error for error in cluster.plan.validation_errors)


def test_scale_down_does_not_count_machines_without_a_server():
    cluster = Cluster(a=3)
    cluster.plan_scale_down({"a": 1, "b": 2})
    assert "prod-b-1, prod-b-2 of the same role has no server" in cluster.error


@pytest.mark.parametrize(
    ("arguments", "has_marker", "expected"),
    [
        ({}, False, Strategy.ROLL_BACK),
        ({"replace": "prod-a-2"}, False, Strategy.ROLL_BACK),
        ({"drifted": ["prod-a-1"]}, False, Strategy.SURGE),
        ({"unready": ["prod-a-1"]}, False, Strategy.SURGE),
        ({"replace": "a"}, False, Strategy.SURGE),
        ({"select": "slot == '1'"}, False, Strategy.SURGE),
        ({"dead": "prod-a-1"}, False, Strategy.SURGE),
        ({}, True, Strategy.SURGE),
    ],
)
def test_slot_is_rolled_back_only_if_it_is_not_selected_for_replacement(arguments, has_marker, expected):
    cluster = Cluster(a=2).add_machine("a", 1, "-new", "joined", generation=2)
    cluster.view = replace(cluster.view, roll_markers=(RollMarker("id", "other", 2),) if has_marker else ())
    cluster.plan_roll(**{"drifted": []} | arguments)
    assert (cluster.batches[0][0].old_name, cluster.batches[0][0].strategy) == ("prod-a-1", expected)


def test_scale_down_is_rejected_during_a_roll():
    cluster = Cluster(a=2).add_machine("a", 1, "-new", "joining")
    cluster.plan_scale_down({"a": 1})
    assert "A roll is in progress" in cluster.error
