"""Clouds with other configurations. Each test combines several independent settings."""

import pytest
import yaml

from tests.integration.harness import create_network, list_resource_ids
from tests.promises.resource_snapshot import UNMANAGED_COUNTS, WITH_BALANCER, count_resources, list_server_statuses
from tests.sandbox import Project, admin

pytestmark = pytest.mark.campaign


def write_cloud_config(cluster, **entry):
    path = cluster.work_directory / "other-cloud.yaml"
    path.write_text(yaml.safe_dump({"clouds": {cluster.project.name: entry}}))
    cluster.env["OS_CLIENT_CONFIG_FILE"] = str(path)


def assert_full_lifecycle(cloud, cluster, machine_count):
    initial_ids = list_resource_ids(cloud)
    first_run = cluster.run_provision()
    assert [status for _, status in list_server_statuses(cloud)] == ["ACTIVE"] * machine_count
    assert len(list(cloud.network.ports(tags="KubernetesCluster=prod", device_owner="compute:az1"))) == machine_count
    assert cluster.run_provision().writes == []
    cluster.run_destroy()
    assert list_resource_ids(cloud) == initial_ids
    return first_run


def test_train_with_page_size_two_and_cross_az_attach_disabled(project, cloud, cluster):
    project.knobs(train=True, page_size=2, cross_az_attach=False)
    cluster.set_variables(**WITH_BALANCER, number_of_k8s_nodes=2, az_list="az1", node_volume_type="ceph_ssd")
    assert "volume_use_machine_az" in cluster.run_provision(fails=True).text
    cluster.set_variables(volume_use_machine_az=True).run_provision()
    assert [status for _, status in list_server_statuses(cloud)] == ["ACTIVE"] * 3
    assert [volume.availability_zone for volume in cloud.block_storage.volumes()] == ["az1"] * 4
    assert len(list(cloud.network.ports(tags="InstanceGroup=k8s-node"))) == 2
    assert cluster.run_provision().writes == []
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}


def test_application_credential_over_tls_with_tags_on_create_and_no_port_security(project, cloud, cluster):
    project.knobs(tags_on_create=True)
    credential = cloud.identity.create_application_credential(cloud.current_user_id, "ci")
    auth = {"auth_url": project.tls().auth["auth_url"]}
    auth |= {"application_credential_id": credential.id, "application_credential_secret": credential.secret}
    entry = {"auth": auth, "auth_type": "v3applicationcredential"}
    cluster.set_variables(number_of_k8s_nodes=1, az_list="az1", port_security_enabled=False)
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        cluster.env.pop(name, None)
    write_cloud_config(cluster, **entry)
    assert "For a private CA, set `cacert`" in cluster.run_provision(fails=True).text
    write_cloud_config(cluster, **entry, cacert=str(cluster.work_directory / "missing.pem"))
    assert "missing.pem" in cluster.run_provision(fails=True).text
    write_cloud_config(cluster, **entry, cacert=str(project.tls().ca_file))
    assert not any(write.endswith("/tags") for write in assert_full_lifecycle(cloud, cluster, 1).writes)


@pytest.mark.parametrize("port_security", [True, False])
def test_shared_network_with_unreadable_quotas_and_no_subnet_pools(project, cloud, cluster, port_security):
    network = create_network(Project.create().connect(), "provider", port_security_enabled=port_security)
    admin().network.create_rbac_policy(
        object_type="network", object_id=network.id, action="access_as_shared", target_project_id=project.id
    )
    project.knobs(faults=[{"match": "/limits|/os-quota-sets|/quotas/|/subnetpools", "status": 403}])
    cluster.set_variables(
        network_name="provider", use_existing_network=True, number_of_k8s_nodes_no_floating_ip=1, az_list="az1"
    )
    cluster.set_variables(openstack_require_lock=False)
    if not port_security:
        assert "set port_security_enabled: false" in cluster.run_provision(fails=True).text
        cluster.set_variables(port_security_enabled=False)
    output = assert_full_lifecycle(cloud, cluster, 1).text
    assert "quota was not checked" in output
    assert "Running without a lock" in output
    assert cloud.network.get_network(network.id).subnet_ids


@pytest.mark.usefixtures("unmanaged_network")
def test_soft_deleted_servers_block_destroy_until_force_delete(project, cloud, cluster):
    project.knobs(soft_delete=True)
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=3).run_provision()
    for _ in range(2):
        output = cluster.run_destroy(fails=True).text
        assert "only soft-deleted, so the cloud still holds its ports and volumes" in output
        assert "openstack_force_delete" in output
        assert (count_resources(cloud)["volumes"], {"keypairs", "locks"} & set(list_resource_ids(cloud))) == (3, set())
    run = cluster.run_provision()
    assert "is SOFT_DELETED" in run.text
    assert not any(" nova " in write or " cinder " in write for write in run.writes)
    cluster.run_destroy(openstack_force_delete=True)
    assert count_resources(cloud) == UNMANAGED_COUNTS


@pytest.mark.usefixtures("unmanaged_network")
def test_thousand_foreign_resources_add_no_requests(cloud, cluster, record_metric):
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1).run_provision()
    baseline_request_count = len(cluster.run_provision().requests)
    # Ports without addresses are the fastest to create of the resources that the collection lists.
    network = cloud.network.create_network(name="theirs", port_security_enabled=False)
    for _ in range(10):
        body = {"ports": [{"network_id": network.id, "name": "prod-k8s-node-nf-1"}] * 100}
        cloud.network.post("/ports", json=body).raise_for_status()
    assert len(cluster.run_provision().requests) == baseline_request_count
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2).run_provision()
    assert len(list_server_statuses(cloud)) == 2
    cluster.run_destroy()
    assert count_resources(cloud) == UNMANAGED_COUNTS | {"networks": 2, "ports": 1000}
    record_metric("foreign resources checked", 1001)
