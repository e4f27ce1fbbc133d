"""The roles and the two modules build their requests with the same code."""

import base64
import email
import json
import re

from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.client import Cloud
from ansible_collections.kubenodes.openstack.plugins.module_utils._deletion import DeletionPolicy
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine.converge import Run, converge_job
from ansible_collections.kubenodes.openstack.plugins.module_utils._fields import Fields
from ansible_collections.kubenodes.openstack.plugins.module_utils._ports.job import PortsJob
from ansible_collections.kubenodes.openstack.plugins.module_utils._ports.spec import parse_port
from ansible_collections.kubenodes.openstack.plugins.module_utils._servers.item import parse_server_item
from ansible_collections.kubenodes.openstack.plugins.module_utils._servers.job import ServersJob
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.destroy import DestroyJob
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.provision import ProvisionJob
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.cluster import parse_cluster

from tests.integration.harness import PUBLIC_KEY, create_network, index_by_name

NAME = "prod-db-1"
SHARED = {
    "flavor": "diskless.small",
    "image": "ubuntu-24.04",
    "root_volume": {"size": 10, "type": "ceph_ssd"},
    "kubelet_volume": {"size": 2, "type": "luks", "encrypted": True},
    "volumes": [{"name": "data", "size": 1, "mount": "/data", "delete_on_termination": False}],
    "user_data": "#cloud-config\npackages: [jq]\n",
    "server_group": "spread",
}


class RecordingCloud(Cloud):
    def __init__(self, project):
        super().__init__({"auth": project.auth}, "prod")
        self.writes = []

    def send_request(self, api, method, path, body=None, **options):
        if method != "GET" and "subnetpools" not in path:
            self.writes.append(json.dumps([method, path, body], sort_keys=True))
        return super().send_request(api, method, path, body, **options)


def normalize_writes(writes, cloud):
    """Remove the marks, and replace the IDs of new resources with their names."""
    resources = index_by_name([*cloud.block_storage.volumes(), *cloud.network.ports(name=NAME)])
    normalized = []
    for write in writes:
        text = re.sub(r'"(description|kubenodes\.(slot|record\.\d+))": "(\\.|[^"])*"(, )?', "", write)
        if user_data := re.search(r'"user_data": "([^"]*)"', text):
            text = text.replace(user_data[1], decode_user_data(user_data[1]))
        for name, resource in resources.items():
            text = text.replace(resource.id, name)
        # The boot hook has a digest of the volume IDs.
        normalized.append(re.sub(r"installed-\w+", "installed", text))
    return sorted(normalized)


def decode_user_data(encoded):
    message = email.message_from_bytes(base64.b64decode(encoded))
    return "".join(part.get_payload(decode=True).decode() for part in message.walk() if not part.is_multipart())


def record_writes(project, *jobs):
    cloud = RecordingCloud(project)
    for job in jobs:
        assert converge_job(Run(cloud), job).failure == ""
    return normalize_writes(cloud.writes, project.connect())


def test_role_and_modules_send_the_same_requests_apart_from_the_marks(project, cloud):
    create_network(cloud, routed=True)
    cloud.network.create_security_group(name="web")
    cloud.compute.create_server_group(name="spread", policy="soft-anti-affinity")
    cloud.compute.create_keypair(name="mine", public_key=PUBLIC_KEY)
    variables = {
        "openstack_cluster_name": "prod",
        "openstack_pools": {"db": SHARED | {"count": 1, "zones": ["az1"], "floating_ip": True}},
        "openstack_subnets": ["internal-v4"],
        "openstack_create_security_groups": False,
        "openstack_security_groups": ["web"],
        "openstack_allowed_address_pairs": ["10.233.0.0/18"],
        "openstack_port_tags": {"team": "db"},
        "openstack_metadata": {"owner": "me"},
        "key_name": "mine",
    }
    identity = {"cluster": "prod", "instance_group": "db", "name": NAME}
    port = identity | {"subnet": "internal-v4", "security_groups": ["web"], "floating_ip": True}
    port |= {"allowed_address_pairs": ["10.233.0.0/18"], "tags": {"team": "db"}}
    server = identity | SHARED | {"ports": [NAME], "availability_zone": "az1", "key_name": "mine"}
    server |= {"metadata": {"owner": "me"}}
    errors = []
    role_job = ProvisionJob(parse_cluster(Fields.from_mapping(variables, errors)))
    port_job = PortsJob([parse_port(Fields.from_mapping(port, errors))], True)
    server_job = ServersJob([parse_server_item(Fields.from_mapping(server, errors))], True, True, DeletionPolicy())
    assert errors == []

    expected = record_writes(project, port_job, server_job)
    record_writes(project, DestroyJob(DeletionPolicy(delete_kept=True)))
    actual = record_writes(project, role_job)
    assert actual == expected
    assert sum('"/volumes"' in write or '"/servers"' in write or '"/ports"' in write for write in actual) == 5
