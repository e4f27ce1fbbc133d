"""A create that completes after its retry leaves a duplicate. So can a run without a lock."""

import pytest

from tests.integration.harness import list_resource_ids
from tests.integration.resources import create_volume
from tests.promises.resource_snapshot import ONE_MASTER

PORT = {"cluster": "prod", "name": "a", "network": "internal"}


def create_duplicate_port(cloud, name):
    port = cloud.network.find_port(name, ignore_missing=False)
    return cloud.network.create_port(name=name, network_id=port.network_id, description=port.description)


def test_provision_deletes_each_kind_of_unused_duplicate(cloud, cluster):
    cluster.set_variables(**ONE_MASTER).run_provision()
    expected, network = list_resource_ids(cloud), cloud.network
    (server_group,), volume = (
        cloud.compute.server_groups(),
        cloud.block_storage.find_volume("prod-k8s-master-1-kubelet", ignore_missing=False),
    )
    duplicates = [
        create_resource(name=name, description=find_resource(name, ignore_missing=False).description)
        for create_resource, find_resource, name in (
            (network.create_network, network.find_network, "prod-network"),
            (network.create_router, network.find_router, "prod-router"),
            (network.create_security_group, network.find_security_group, "prod-k8s"),
        )
    ]
    duplicates += [
        create_duplicate_port(cloud, "prod-k8s-master-1"),
        cloud.compute.create_server_group(name=server_group.name, policy=server_group.policy),
        create_volume(cloud, name=volume.name, size=1, metadata=volume.metadata | {"kubenodes.used": "false"}),
    ]
    preview = cluster.run_provision("--check", "--diff")
    assert [duplicate.id for duplicate in duplicates if duplicate.id not in preview.text] == []
    cluster.run_provision()
    assert (list_resource_ids(cloud), cluster.run_provision().writes) == (expected, [])


@pytest.mark.usefixtures("network")
def test_port_module_deletes_an_unused_duplicate(cloud, modules):
    modules.run_port_module(**PORT)
    create_duplicate_port(cloud, "a")
    port = modules.run_port_module(**PORT)["port"]
    assert (list_resource_ids(cloud)["ports"], "PortName=a" in port["tags"]) == ([port["id"]], True)


@pytest.mark.usefixtures("unmanaged_network")
@pytest.mark.parametrize("cause", ["policy", "quota"])
def test_without_subnet_pools_a_run_needs_require_lock_false(project, cloud, cluster, modules, cause):
    if cause == "policy":
        project.knobs(faults=[{"match": "/subnetpools", "status": 403}])
    else:
        project.set_quotas(subnetpool=0)
    initial = list_resource_ids(cloud)
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2, flavor_k8s_node="m1.medium", openstack_kubernetes=False)
    for arguments in (["--check"], []):
        assert "set openstack_require_lock" in cluster.run_provision(*arguments, fails=True).text
    assert "require_lock" in modules.run_port_module(**PORT, fails=True)["msg"]
    assert list_resource_ids(cloud) == initial

    cluster.set_variables(openstack_require_lock=False, openstack_confirm="prod").run_provision()
    old_ids = set(list_resource_ids(cloud)["servers"])
    assert "Running without a lock" in cluster.run_playbook("roll", openstack_replace="prod-k8s-node-nf-1").text
    assert len(old_ids & set(list_resource_ids(cloud)["servers"])) == 1
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1).run_playbook("scale_down")
    cluster.run_destroy()
    assert list_resource_ids(cloud) == initial
