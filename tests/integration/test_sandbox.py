"""The sandbox's knobs take effect, and only in the project that set them."""

from concurrent.futures import ThreadPoolExecutor

import openstack
import pytest
from keystoneauth1.exceptions import ConnectFailure, EndpointNotFound, SSLError

from tests.integration.harness import wait_until
from tests.sandbox import Project, SandboxError


def connect_via_gateway(auth, **settings):
    """Return a connection through the gateway, like the one that the collection opens."""
    return openstack.connect(auth=dict(auth), load_envvars=False, load_yaml_config=False, **settings)


def wait_for_stable_volume(cloud, volume):
    def get_volume_if_stable():
        current = cloud.block_storage.get_volume(volume.id)
        return current.status in ("available", "in-use", "error") and current

    return wait_until(get_volume_if_stable)


def create_subnet(cloud):
    return cloud.network.create_subnet(network_id=cloud.network.create_network().id, cidr="10.0.0.0/24", ip_version=4)


def create_root_volume(cloud):
    image = cloud.image.find_image("ubuntu-24.04", ignore_missing=False)
    return wait_for_stable_volume(
        cloud, cloud.block_storage.create_volume(size=4, image_id=image.id, volume_type="ceph_hdd")
    )


def boot_server(cloud, volume, name="machine"):
    server = cloud.compute.create_server(
        name=name,
        flavor_id=cloud.compute.find_flavor("diskless.small", ignore_missing=False).id,
        availability_zone="az2",
        networks=[{"uuid": create_subnet(cloud).network_id}],
        block_device_mapping=[
            {"boot_index": 0, "source_type": "volume", "destination_type": "volume", "uuid": volume.id}
        ],
    )
    wait_until(lambda: cloud.compute.get_server(server.id).status != "BUILD")
    return cloud.compute.get_server(server.id)


def post_network(cloud):
    return cloud.network.post("/networks", json={"network": {}}, connect_retries=0)


def list_project_networks(project):
    return list(project.connect().network.networks(project_id=project.id))


def test_request_log_has_only_this_projects_gateway_requests(project):
    post_network(connect_via_gateway(Project.create().auth))
    post_network(project.connect())
    assert project.requests() == []
    post_network(connect_via_gateway(project.auth))
    assert {"POST keystone /v3/auth/tokens", "GET keystone /v3"} < set(project.requests())
    assert project.writes() == ["POST neutron /v2.0/networks"]
    project.forget_requests()
    assert project.requests() == []


def test_faults_inject_error_statuses_and_dropped_connections(project):
    cloud = connect_via_gateway(project.auth)
    project.knobs(faults=[{"match": "POST neutron", "status": 429, "skip": 1, "times": 1, "retry_after": 7}])
    replies = [post_network(cloud) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [201, 429, 201]
    assert replies[1].headers["Retry-After"] == "7"
    project.knobs(faults=[{"match": "POST neutron", "status": "drop", "after": True}])
    with pytest.raises(ConnectFailure):
        post_network(cloud)
    assert len(list_project_networks(project)) == 3
    with pytest.raises(SandboxError, match="latency_s"):
        project.knobs(latency=1)


def test_held_reply_is_sent_after_the_request_is_executed(project):
    project.knobs(faults=[{"match": "POST neutron", "status": "hang", "seconds": 60}])
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(post_network, connect_via_gateway(project.auth))
        assert project.wait_held() == "POST neutron /v2.0/networks"
        assert len(list_project_networks(project)) == 1
        assert not reply.done()
        project.knobs()
        assert reply.result().status_code == 201
    project.wait_idle()


def test_expired_tokens_force_a_new_login(project):
    cloud = connect_via_gateway(project.auth)
    post_network(cloud)
    project.expire_tokens()
    assert post_network(cloud).status_code == 201
    assert project.requests().count("POST keystone /v3/auth/tokens") == 2


def test_tls_endpoints_require_the_sandbox_ca(project):
    tls = project.tls()
    cloud = connect_via_gateway(tls.auth, cacert=str(tls.ca_file))
    assert post_network(cloud).url.startswith("https:")
    assert cloud.compute.get("/servers").url.startswith("https:")
    with pytest.raises(SSLError):
        cloud.session.get(tls.auth["auth_url"], verify=True)


def test_quotas_are_enforced(project):
    project.set_quotas(networks=0, volumes_ceph_ssd=0)
    cloud = project.connect()
    assert post_network(cloud).status_code == 409
    assert (
        cloud.block_storage.post("/volumes", json={"volume": {"size": 1, "volume_type": "ceph_ssd"}}).status_code == 413
    )


@pytest.mark.parametrize("enabled", [False, True])
def test_tags_on_create_controls_tags_in_bulk_port_creation(project, enabled):
    project.knobs(tags_on_create=enabled)
    network = connect_via_gateway(project.auth).network
    port = {"network_id": network.create_network().id, "tags": ["a"]}
    created_port = network.post("/ports", json={"ports": [port]}).json()["ports"][0]
    assert network.get_port(created_port["id"]).tags == (["a"] if enabled else [])
    assert network.get("/extensions/tag-ports-during-bulk-creation").ok == enabled


@pytest.mark.parametrize("train", [False, True])
def test_train_limits_microversions_and_the_tags_api(project, train):
    project.knobs(train=train, octavia=not train)
    cloud = connect_via_gateway(project.auth)
    assert (cloud.compute.get_endpoint_data().max_microversion == (2, 79)) == train
    assert (cloud.block_storage.get_endpoint_data().max_microversion == (3, 59)) == train
    assert (cloud.compute.get("/servers", microversion="2.80").status_code == 406) == train
    assert (cloud.block_storage.get("/volumes", microversion="3.60").status_code == 406) == train
    tagged = cloud.network.post(f"/networks/{cloud.network.create_network().id}/tags", json={"tags": ["a"]})
    assert tagged.status_code == (404 if train else 200)


def test_octavia_false_removes_the_catalog_entry(project):
    project.knobs(octavia=False)
    with pytest.raises(EndpointNotFound):
        connect_via_gateway(project.auth).session.auth.get_access(
            connect_via_gateway(project.auth).session
        ).service_catalog.url_for("load-balancer")


def test_page_size_limits_list_responses(project):
    project.knobs(page_size=2)
    cloud = connect_via_gateway(project.auth)
    for _ in range(3):
        cloud.network.create_network()
        cloud.block_storage.create_volume(size=1)
    for proxy, kind in [
        (cloud.compute, "flavors"),
        (cloud.block_storage, "volumes"),
        (cloud.network, "networks"),
        (cloud.image, "images"),
    ]:
        assert len(proxy.get(f"/{kind}").json()[kind]) == 2
        assert len(list(getattr(proxy, kind)())) > 2


def test_builds_and_cross_zone_attachments_fail_when_configured(project):
    cloud = connect_via_gateway(project.auth)
    volume = create_root_volume(cloud)
    project.knobs(cross_az_attach=False)
    with pytest.raises(openstack.exceptions.BadRequestException, match="availability"):
        boot_server(cloud, volume)
    project.knobs(fail_spawn="^bad$", fail_volume="^bad$")
    assert wait_for_stable_volume(cloud, cloud.block_storage.create_volume(size=1, name="bad")).status == "error"
    assert "the hypervisor refused" in boot_server(cloud, volume, name="bad").fault["message"]


def test_attached_volume_is_extended_retyped_and_retained_by_soft_delete(project):
    cloud = connect_via_gateway(project.auth)
    volume = create_root_volume(cloud)
    server = boot_server(cloud, volume)

    def run_volume_action(**action):
        cloud.block_storage.post(f"/volumes/{volume.id}/action", json=action, microversion="3.42", raise_exc=True)
        return wait_for_stable_volume(cloud, volume)

    assert run_volume_action(**{"os-extend": {"new_size": 8}}).size == 8
    assert run_volume_action(**{"os-retype": {"new_type": "ceph_ssd"}}).volume_type == "ceph_ssd"
    assert run_volume_action(**{"os-retype": {"new_type": "archive"}}).volume_type == "ceph_ssd"
    assert (
        run_volume_action(**{"os-retype": {"new_type": "archive", "migration_policy": "on-demand"}}).volume_type
        == "archive"
    )
    wait_until(lambda: [a.volume_id for a in cloud.compute.volume_attachments(server)] == [volume.id])
    project.knobs(soft_delete=True)
    cloud.compute.delete_server(server)
    wait_until(lambda: cloud.compute.get_server(server.id).status == "SOFT_DELETED")
    assert wait_for_stable_volume(cloud, volume).status == "in-use"


def test_load_balancer_is_created_and_deleted(project):
    cloud = connect_via_gateway(project.auth)
    octavia, subnet = cloud.load_balancer, create_subnet(cloud)
    balancer = octavia.create_load_balancer(vip_subnet_id=subnet.id)

    def wait_until_active(resource):
        octavia.wait_for_load_balancer(balancer.id, interval=0.3, wait=120)
        return resource

    assert cloud.network.get_port(wait_until_active(balancer).vip_port_id).device_owner == "Octavia"
    listener = wait_until_active(
        octavia.create_listener(load_balancer_id=balancer.id, protocol="TCP", protocol_port=6443)
    )
    pool = wait_until_active(octavia.create_pool(listener_id=listener.id, protocol="TCP", lb_algorithm="ROUND_ROBIN"))
    member = wait_until_active(octavia.create_member(pool, address="10.0.0.9", protocol_port=6443, subnet_id=subnet.id))
    wait_until_active(octavia.create_health_monitor(pool_id=pool.id, type="TCP", delay=5, timeout=5, max_retries=3))
    assert octavia.get_member(member, pool).provisioning_status == "ACTIVE"
    octavia.delete_load_balancer(balancer, cascade=True)
    wait_until(lambda: not list(octavia.load_balancers()))
    cloud.network.delete_network(subnet.network_id)
