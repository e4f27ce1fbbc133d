"""The deletion policy, the guard that rejects unplanned deletions, and the view that they rely on."""

from dataclasses import replace
from unittest.mock import Mock

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud import servers
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.guard import DeletionGuard
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.view import View
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.volumes import KEEP, UNUSED, USED, Snapshot
from ansible_collections.kubenodes.openstack.plugins.module_utils._deletion import (
    CONVERGING,
    DeletionPolicy,
    Verdict,
    decide_deletion,
)
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine.plan import Change, Plan
from ansible_collections.kubenodes.openstack.plugins.module_utils._errors import KubenodesError
from ansible_collections.kubenodes.openstack.plugins.module_utils._machines import index_machines
from ansible_collections.kubenodes.openstack.plugins.module_utils._marks import Mark
from ansible_collections.kubenodes.openstack.plugins.module_utils._servers.removal import plan_server_removal

from tests.unit.test_planners import build_fake_cloud, build_pool_variables
from tests.unit.test_upgrade import FrozenCloud

DELETE, RETAIN, BLOCKED = Verdict
KEPT_BY_VARIABLES = DeletionPolicy(kept_purposes={"prod-a-1": {"root"}})


@pytest.fixture(scope="module")
def view():
    pools = {
        "a": build_pool_variables(1, [])["openstack_pools"]["a"] | {"floating_ip": True, "root_volume": {"size": 10}}
    }
    return build_fake_cloud({"openstack_pools": pools}).create_view()


@pytest.mark.parametrize(
    ("metadata", "nova_flag", "policy", "expected"),
    [
        ({}, True, DeletionPolicy(), DELETE),
        ({KEEP: "true"}, True, DeletionPolicy(), RETAIN),
        ({}, False, DeletionPolicy(), RETAIN),
        ({}, True, KEPT_BY_VARIABLES, RETAIN),
        ({USED: UNUSED}, True, KEPT_BY_VARIABLES, RETAIN),
        ({KEEP: "true"}, False, replace(KEPT_BY_VARIABLES, delete_kept=True), DELETE),
    ],
)
def test_attached_volume_is_retained_if_any_source_requires_it(view, metadata, nova_flag, policy, expected):
    (server,), (volume,) = view.servers, view.volumes
    view = replace(view, servers=(replace(server, attached={volume.id: nova_flag}),))
    volume = replace(volume, metadata=volume.metadata | metadata)
    assert decide_deletion(volume, view, policy, {server.id}).verdict is expected


@pytest.mark.parametrize(("metadata", "expected"), [({USED: UNUSED}, DELETE), ({USED: "id"}, RETAIN), ({}, RETAIN)])
def test_converging_deletes_only_a_volume_that_is_known_to_be_unused(view, metadata, expected):
    volume = replace(view.volumes[0], metadata=metadata, status="available", server_ids=())
    assert decide_deletion(volume, replace(view, servers=()), CONVERGING).verdict is expected


def test_resources_in_use_are_blocked_until_their_holder_is_released(view):
    for resource, holder in zip(
        (*view.volumes, *view.ports, *view.floating_ips), view.servers * 2 + view.ports, strict=True
    ):
        assert decide_deletion(resource, view, DeletionPolicy()).verdict is BLOCKED
        assert decide_deletion(resource, view, DeletionPolicy(), {holder.id}).verdict is DELETE


def test_snapshot_and_lock_block_a_deletion(view):
    (server,), (volume,) = view.servers, view.volumes
    view = replace(view, snapshots=(Snapshot("s", "nightly", "available", 10, volume.id),))
    assert "snapshots: nightly" in decide_deletion(volume, view, DeletionPolicy(), {server.id}).reason
    assert decide_deletion(replace(server, locked=True), view, DeletionPolicy(force=True)).verdict is BLOCKED


def test_converging_retains_a_launched_server_and_any_address(view):
    for resource in (*view.servers, *view.floating_ips):
        assert decide_deletion(resource, view, CONVERGING, {view.ports[0].id}).verdict is RETAIN


@pytest.mark.parametrize("mark", [None, Mark.from_names("other")])
def test_resource_of_another_owner_is_retained(view, mark):
    for resource in (*view.servers, *view.volumes, *view.ports, *view.floating_ips):
        assert decide_deletion(replace(resource, mark=mark), view, DeletionPolicy(True, True)).verdict is RETAIN


def test_server_delete_is_refused_unless_the_plan_names_it_and_its_volumes():
    cloud = FrozenCloud({})
    cloud.deletion_guard = DeletionGuard()
    for allowed_id, unplanned_id in (("other", "server"), ("server", "volume")):
        cloud.deletion_guard.allow_ids([allowed_id])
        with pytest.raises(KubenodesError, match=f"Refusing to delete {unplanned_id}"):
            servers.delete_server(cloud, "server", False, ("volume",))


def test_plan_rejects_a_deletion_without_an_id():
    with pytest.raises(ValueError, match="has no resource_id"):
        Plan().add_change(Change("delete", "volume", "data"))


@pytest.mark.parametrize("operation", [list, len, bool, lambda part: "x" in part])
def test_unread_part_of_a_view_raises(operation):
    with pytest.raises(RuntimeError, match=r"View\.snapshots was used, but has not been read"):
        operation(View("prod").snapshots)


def test_server_delete_waits_until_nova_has_forgotten_a_detached_volume(view, monkeypatch):
    (server,), (volume,) = view.servers, view.volumes
    volume = replace(volume, mark=replace(volume.mark, purpose="data"), metadata={KEEP: "true"})
    plan, train_view = Plan(), replace(view, volumes=(volume,), can_change_delete_flag=False)
    plan_server_removal(plan, train_view, index_machines(train_view)["prod-a-1"], DeletionPolicy())
    detach, delete = plan.steps
    assert detach.key in delete.needs

    attachment = detach.call.function(Mock(), *detach.call.arguments)
    monkeypatch.setattr(servers, "find_server", Mock(side_effect=[server, replace(server, attached={})]))
    assert [detach.condition.is_reached(None, attachment) for _ in range(2)] == [False, True]
