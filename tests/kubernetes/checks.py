"""Queries and assertions shared by the tests of roll and scale_down."""

import threading

from tests.integration.harness import index_by_name, list_resource_ids, wait_until
from tests.promises.killing import kill_process_tree

from .hooks import HookFailed


def list_server_names(cloud):
    return sorted(index_by_name(cloud.compute.servers(details=False)))


def index_floating_addresses(cloud):
    """Return the floating addresses by the group and slot of their server, which a roll does not change."""
    slots = {s.id: f"{s.metadata['kubenodes.group']}-{s.metadata['kubenodes.slot']}" for s in cloud.compute.servers()}
    devices = {port.id: port.device_id for port in cloud.network.ports()}
    return {slots.get(devices.get(address.port_id)): address.floating_ip_address for address in cloud.network.ips()}


def count_resources(cloud):
    return {kind: len(ids) for kind, ids in list_resource_ids(cloud).items()}


def assert_cluster_converged(kubernetes):
    """Assert that the Nodes and etcd members match the servers, and that no roll marks or locks remain."""
    cloud, etcd = kubernetes.cloud, kubernetes.etcd
    names = list_server_names(cloud)
    assert sorted(kubernetes.list_nodes()) == names
    assert kubernetes.list_cordoned_nodes() == set()
    assert sorted(kubernetes.members) == [name for name in names if "-master-" in name]
    if kubernetes.members:
        assert etcd.list_peer_urls() == {member.peer_url for member in kubernetes.members.values()}
        assert all(map(etcd.is_healthy, etcd.members))
    for port in cloud.network.ports():
        assert "stage=" not in port.description
        assert not [tag for tag in port.tags if tag.startswith("kubenodes.")]
    assert "locks" not in list_resource_ids(cloud)


def kill_playbook_at(kubernetes, point, playbook, **extra_vars):
    """Run `playbook` until `point`, then kill its process tree.

    `point` is "before KIND" or "after KIND" of a hook, "cordoned", or a regex for a request that the cloud executes
    but never answers. It may also be a tuple of a regex and the number of matching requests to skip.
    """
    project, reached, killed = kubernetes.cluster.project, threading.Event(), threading.Event()
    point, skip_count = (point, 0) if isinstance(point, str) else point

    def create_blocking_hook(phase):
        def block_at_point(call):
            if point == f"{phase} {call.kind}":
                reached.set()
                killed.wait()
                raise HookFailed("killed")

        return block_at_point

    def has_reached_point():
        assert process.poll() is None, f"{playbook} exited before point={point!r}:\n{process.stdout.read()}"
        return kubernetes.list_cordoned_nodes() if point == "cordoned" else reached.is_set() or project.held()

    kubernetes.before_hook, kubernetes.after_hook = create_blocking_hook("before"), create_blocking_hook("after")
    project.knobs(faults=[{"match": point, "status": "hang", "skip": skip_count, "times": 1}])
    with kubernetes.cluster.start_playbook(playbook, **extra_vars) as process:
        try:
            wait_until(has_reached_point, timeout=300)
        finally:
            if process.poll() is None:
                kill_process_tree(process)
            killed.set()
    kubernetes.before_hook = kubernetes.after_hook = lambda call: None
    project.knobs()
    project.wait_idle()
    # Delete the lock to avoid waiting for it to expire.
    (lock,) = kubernetes.cloud.network.subnet_pools(name="kubenodes-lock-prod")
    kubernetes.cloud.network.delete_subnet_pool(lock)
    kubernetes.poll_cluster()
    print(f"killed at {point}")  # the output of a failed test shows the last point reached
