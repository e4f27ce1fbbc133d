import pytest

from tests.integration.harness import list_resource_ids


def list_pool_members(cloud):
    (pool,) = cloud.load_balancer.pools()
    return {(member.name, member.address, member.protocol_port) for member in cloud.load_balancer.members(pool)}


def list_master_endpoints(cloud, protocol_port=6443):
    return {
        (port.name, port.fixed_ips[0]["ip_address"], protocol_port)
        for port in cloud.network.ports()
        if "-master-" in port.name
    }


def test_pool_members_match_masters_after_scale_up_and_scale_down(cloud, cluster):
    cluster.set_variables(
        number_of_k8s_masters=1, k8s_master_loadbalancer_enabled=True, master_allowed_remote_ips=["203.0.113.0/24"]
    )
    cluster.run_provision()
    (balancer,), (listener,) = cloud.load_balancer.load_balancers(), cloud.load_balancer.listeners()
    assert balancer.provisioning_status == "ACTIVE"
    assert balancer.vip_port_id in {address.port_id for address in cloud.network.ips()}
    assert set(listener.allowed_cidrs) == {"203.0.113.0/24", "10.0.0.0/24"}
    rerun = cluster.run_provision()
    assert (rerun.writes, len(rerun.requests) <= 25) == ([], True)

    cluster.set_variables(
        number_of_k8s_masters_no_floating_ip_no_etcd=2, master_allowed_remote_ips=["0.0.0.0/0"]
    ).run_provision()
    assert list_pool_members(cloud) == list_master_endpoints(cloud)
    assert len(list_pool_members(cloud)) == 3
    assert not cloud.load_balancer.get_listener(listener.id).allowed_cidrs

    cluster.set_variables(
        number_of_k8s_masters_no_floating_ip_no_etcd=1, k8s_master_loadbalancer_server_port=8443
    ).run_provision()
    cluster.run_playbook("scale_down", openstack_confirm="prod", openstack_kubernetes=False)
    assert list_pool_members(cloud) == list_master_endpoints(cloud, 8443)
    assert len(list_pool_members(cloud)) == 2
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}


def test_missing_octavia_is_reported_before_any_write(project, cluster):
    project.knobs(octavia=False)
    run = cluster.set_variables(number_of_k8s_masters=1, k8s_master_loadbalancer_enabled=True).run_provision(fails=True)
    assert ("this cloud has no Octavia" in run.text, run.writes) == (True, [])


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_provider_that_rejects_vip_port_id(project, cloud, cluster, is_interrupted):
    rejection = {"match": "POST octavia .*/loadbalancers$", "status": 409, "times": 1}
    cluster.set_variables(number_of_k8s_masters_no_floating_ip=1, flavor_k8s_master="m1.medium")
    cluster.set_variables(k8s_master_loadbalancer_enabled=True)
    if is_interrupted:
        # The first run leaves only the port, and the second a balancer whose port has no mark.
        project.knobs(faults=[rejection | {"status": 400}])
        cluster.run_provision(fails=True)
        project.knobs(faults=[rejection, {"match": "GET octavia .*/loadbalancers/[0-9a-f]", "status": 400}])
        cluster.run_provision(fails=True)
        assert len(list_resource_ids(cloud)["balancers"]) == 1
    project.knobs(faults=[] if is_interrupted else [rejection])
    cluster.run_provision()
    assert is_interrupted or project.faulted()
    (balancer,), (address,) = cloud.load_balancer.load_balancers(), cloud.network.ips()
    (vip,) = (port for port in cloud.network.ports(tags="KubernetesCluster=prod") if "purpose=vip" in port.description)
    assert vip.id == balancer.vip_port_id == address.port_id
    assert list_pool_members(cloud) == list_master_endpoints(cloud)
    assert cluster.run_provision().writes == []
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}


def test_algorithm_and_gateway_are_changed_in_place(cloud, cluster):
    cluster.set_variables(number_of_k8s_masters_no_floating_ip=1, flavor_k8s_master="m1.medium").run_provision()
    (router,) = cloud.network.routers()
    cloud.network.update_router(router.id, external_gateway_info={})
    cluster.set_variables(k8s_master_loadbalancer_enabled=True).run_provision()
    gateway = cloud.network.get_router(router.id).external_gateway_info
    assert gateway["network_id"] == router.external_gateway_info["network_id"]
    cluster.run_provision(k8s_master_loadbalancer_algorithm="least_connections")
    assert [pool.lb_algorithm for pool in cloud.load_balancer.pools()] == ["LEAST_CONNECTIONS"]
    assert cluster.run_provision().writes == []
