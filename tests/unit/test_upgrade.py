"""A cluster that an earlier release built is recognized as managed, and the same input changes nothing in it."""

import base64
from pathlib import Path

import pytest
import yaml
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud import servers
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.client import Cloud
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.view import View
from ansible_collections.kubenodes.openstack.plugins.module_utils._deletion import DeletionPolicy
from ansible_collections.kubenodes.openstack.plugins.module_utils._errors import KubenodesError
from ansible_collections.kubenodes.openstack.plugins.module_utils._fields import Fields
from ansible_collections.kubenodes.openstack.plugins.module_utils._marks import Mark
from ansible_collections.kubenodes.openstack.plugins.module_utils._servers.record import Record
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.destroy import DestroyJob
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.provision import ProvisionJob
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._lifecycle.inheritance import (
    InheritedDisk,
    InheritedSettings,
)
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.cluster import parse_cluster

FROZEN_YAML = (Path(__file__).parent / "data/format_1.yml").read_text()
FROZEN = yaml.safe_load(FROZEN_YAML)


class FrozenCloud(Cloud):
    def __init__(self, replies):
        self.replies, self.project_id, self.cluster, self.mark = (
            replies,
            FROZEN["project_id"],
            "prod",
            Mark.from_names("prod"),
        )

    def call_api(self, *arguments, **options):
        return self.send_request(*arguments, **options)

    def has_service(self, api):
        return True

    def get_max_microversion(self, api):
        return 2, 100

    def send_request(self, api, method, path, body=None, params=None):
        assert method == "GET"
        ((key, items),) = self.replies.get(path, {path.strip("/"): []}).items()
        if owners := params.get("device_owner"):
            items = [item for item in items if item["device_owner"] in owners]
        return {key: items[params.get("offset", 0) :]}


def create_plan(job, replies=FROZEN["replies"]):
    return job.create_plan(job.read_state(FrozenCloud(replies), View("prod", FROZEN["project_id"])))


def create_provision_job(**overrides):
    fields = Fields.from_mapping(FROZEN["variables"] | overrides, [])
    spec = parse_cluster(fields)
    assert fields.validation_errors == []
    return ProvisionJob(spec)


def test_the_same_input_finds_no_drift_and_only_adds_the_rules_for_address_pairs():
    plan = create_plan(create_provision_job())
    (step,) = plan.steps
    assert (plan.changes, plan.findings, plan.validation_errors) == ([step.change], [], [])
    assert [(difference.old, difference.new) for difference in step.change.differences] == [
        (None, f"IPv4 all from {cidr}") for cidr in ("10.233.0.0/18", "10.233.64.0/18")
    ]


def test_only_the_operators_own_change_of_user_data_is_drift():
    assert create_plan(create_provision_job(node_user_data="#cloud-config  \r\npackages: [jq]\n\n")).findings == []
    (drift,) = create_plan(create_provision_job(node_user_data="#cloud-config\npackages: [git]\n")).findings
    assert (drift.name, [difference.field for difference in drift.differences]) == ("prod-k8s-node-a", ["user_data"])


def test_stored_claims_still_identify_managed_entries():
    changes = create_plan(create_provision_job(openstack_port_tags={"owner": "me"})).changes
    changes = [change for change in changes if change.kind != "rules"]
    assert [
        ("team=db" in tags.old, "team=db" in tags.new) for (tags,) in (change.differences for change in changes)
    ] == [(True, False)] * 2


def test_destroy_plans_the_deletion_of_every_resource():
    plan = create_plan(DestroyJob(DeletionPolicy()))
    assert sorted(change.kind for change in plan.changes) == sorted(
        ["keypair", "load balancer", "member", "network", "router", "router interface", "server group", "subnet"]
        + ["floating IP", "server"] * 2
        + ["port", "security group", "volume"] * 3
    )
    assert ([finding.name for finding in plan.findings], plan.deferred_errors) == (["prod-k8s-node-a-data"], [])


def test_marks_of_a_later_format_stop_the_run():
    newer_replies = yaml.safe_load(FROZEN_YAML.replace("kubenodes/1 ", "kubenodes/2 "))["replies"]
    with pytest.raises(KubenodesError, match="marks of format 2"):
        create_plan(DestroyJob(DeletionPolicy()), newer_replies)


def test_stored_record_is_written_back_unchanged():
    for server in servers.list_servers(FrozenCloud(FROZEN["replies"])):
        stored = {key: value for key, value in server.metadata.items() if key.startswith("kubenodes.")}
        assert server.mark.to_metadata() | Record.from_server(server).to_metadata() == stored


def test_inherited_settings_keep_their_stored_form():
    stored = '["small","az1",[["data","volume","/data","xfs",2,"ssd","nova",true,false]]]'
    disk = InheritedDisk("data", "volume", "/data", "xfs", size=2, type="ssd", zone="nova", encrypted=True, kept=False)
    tags = InheritedSettings(flavor="small", zone="az1", disks=(disk,)).to_port_tags()
    assert base64.urlsafe_b64decode("".join(tag.partition("=")[2] for tag in tags)).decode() == stored
