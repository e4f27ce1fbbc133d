"""The cloud executes a request, and the reply is lost."""

import re

import pytest
import yaml

from tests.integration.harness import list_resource_ids
from tests.promises.resource_snapshot import WITH_BALANCER, count_resources, list_server_statuses

# The number of requests matching each pattern that a run without faults sends.
EXPECTED_REQUEST_COUNTS = {
    "POST neutron .*/subnetpools$": 1,
    "POST neutron .*/networks$": 1,
    "POST neutron .*/subnets$": 1,
    "POST neutron .*/routers$": 1,
    "PUT neutron .*/add_router_interface$": 1,
    "POST neutron .*/security-groups$": 3,
    "POST neutron .*/security-group-rules$": 2,
    "POST neutron .*/floatingips$": 2,
    "POST nova .*/os-keypairs$": 1,
    "POST nova .*/os-server-groups$": 1,
    "POST nova .*/servers$": 1,
    "POST cinder .*/volumes$": 2,
    "POST cinder .*/action$": 0,
    "POST octavia .*/loadbalancers$": 1,
    "POST octavia .*/members$": 1,
}
BULK_PORTS = "POST neutron .*/ports$"


def enable_sdk_retries(cluster):
    config = yaml.safe_load(cluster.project.clouds_file.read_text())
    config["clouds"][cluster.project.name] |= {"connect_retries": 3, "status_code_retries": 3}
    path = cluster.work_directory / "retrying.yaml"
    path.write_text(yaml.safe_dump(config))
    cluster.env["OS_CLIENT_CONFIG_FILE"] = str(path)


@pytest.mark.parametrize("status", [503, pytest.param("drop", marks=pytest.mark.campaign)])
def test_lost_replies_cause_no_duplicate_requests(project, cloud, cluster, status, record_metric):
    lost_reply = {"status": status, "after": True}
    enable_sdk_retries(cluster.set_variables(**WITH_BALANCER))
    faults = [lost_reply | {"match": match} for match in (*EXPECTED_REQUEST_COUNTS, BULK_PORTS)]
    project.knobs(faults=[*faults, lost_reply | {"match": "POST neutron .*/tags$", "times": 1}])
    writes = cluster.run_provision().writes
    assert {
        match: sum(bool(re.search(match, write)) for write in writes) for match in EXPECTED_REQUEST_COUNTS
    } == EXPECTED_REQUEST_COUNTS
    assert list_server_statuses(cloud) == [("prod-k8s-master-1", "ACTIVE")]
    assert [len(list(cloud.network.ports(tags=tag))) for tag in ("KubernetesCluster=prod", "PortName=1")] == [2, 1]
    record_metric("lost replies", len(project.faulted()))

    writes = cluster.set_variables(master_root_volume={"size": 51, "type": "ceph_ssd"}).run_provision().writes
    root = cloud.block_storage.find_volume("prod-k8s-master-1-root", ignore_missing=False)
    assert (root.size, root.volume_type, sum(write.endswith("/action") for write in writes)) == (51, "ceph_ssd", 2)
    assert count_resources(cloud)["volumes"] == 2
    record_metric("lost replies", len(project.faulted()))

    project.knobs(faults=[lost_reply | {"match": "^DELETE |remove_router_interface", "rate": 0.4, "seed": 1}])
    cluster.run_destroy()
    assert list_resource_ids(cloud) == {}
    record_metric("lost replies", len(project.faulted()))
