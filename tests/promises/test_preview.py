"""The preview is the plan: over generated clusters and edits, a real run writes only what --check --diff named."""

import re
import tempfile
from collections import Counter

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.integration.harness import Cluster, list_resource_ids
from tests.sandbox import Project

UUID = r"[0-9a-f]{8}-[0-9a-f-]{27}"
# For each key of `list_resource_ids`, a regex for the kind's name in the preview.
KINDS = {
    "servers": "server",
    "volumes": "volume",
    "ports": "(?:port|router interface)",
    "trunks": "trunk",
    "floating_ips": "floating IP",
    "networks": "network",
    "subnets": "subnet",
    "routers": "router",
    "security_groups": "security group",
    "server_groups": "server group",
    "keypairs": "keypair",
}
DATA_VOLUME = st.fixed_dictionaries(
    {"name": st.just("data"), "size": st.sampled_from([1, 2])}, optional={"delete_on_termination": st.booleans()}
)
POOL = st.fixed_dictionaries(
    {"count": st.integers(1, 2), "flavor": st.just("m1.medium"), "floating_ip": st.booleans()},
    optional={
        "image": st.just("rocky-9"),
        "volumes": st.lists(DATA_VOLUME, min_size=1, max_size=1),
        "server_group_policy": st.just("soft-anti-affinity"),
        "labels": st.just({"tier": "gold"}),
    },
)
VARIABLES = st.fixed_dictionaries(
    {
        "openstack_pools": st.fixed_dictionaries({"a": POOL}),
        "k8s_allowed_remote_ips": st.sampled_from([[], ["203.0.113.0/24"]]),
        "openstack_port_tags": st.sampled_from([{}, {"team": "db"}]),
        "openstack_max_surge": st.integers(0, 2),
    }
)
PLAYBOOKS = st.permutations(["provision", "roll", "scale_down"])
COMMON = {"openstack_kubernetes": False, "openstack_confirm": "prod", "openstack_max_unavailable": 1}


def list_names(cloud):
    """Return the name that the preview uses for each resource, by ID."""
    network = cloud.network
    resources = [*cloud.compute.servers(), *cloud.block_storage.volumes(), *network.ports(), *network.networks()]
    resources += [*network.subnets(), *network.routers(), *network.security_groups(), *network.trunks()]
    return {resource.id: resource.name for resource in resources} | {
        ip.id: ip.floating_ip_address for ip in network.ips()
    }


def assert_writes_were_previewed(cloud, cluster, playbook):
    ids_before, names = list_resource_ids(cloud), list_names(cloud)
    preview = cluster.run_playbook(playbook, "--check", "--diff")
    assert preview.writes == []
    lines = re.findall(r"(?m)^[-+~] .*", preview.output)
    deleted_ids = {match[1] for line in lines if (match := re.match(r"- .*\[(.+)\]$", line))}
    writes = [write for write in cluster.run_playbook(playbook).writes if "subnetpools" not in write]
    ids_after = list_resource_ids(cloud)

    for kind, title in KINDS.items():
        old_ids, new_ids = set(ids_before.get(kind, ())), set(ids_after.get(kind, ()))
        assert [id_ for id_ in old_ids - new_ids if id_ not in deleted_ids and f" {id_}" not in "".join(lines)] == []
        assert len(new_ids - old_ids) == sum(
            bool(re.match(rf"\+ create {title} (?!group|interface)", line)) for line in lines
        )
    changed_words = Counter(word.strip(":") for line in lines for word in line.split())
    for write in writes:
        if match := re.fullmatch(rf"DELETE \w+ [^ ]*/({UUID})", write):
            assert match[1] in deleted_ids, write
        elif target_id := next((id_ for id_ in re.findall(UUID, write) if id_ in names), None):
            assert changed_words[names[target_id]] or "router_interface" in write, write
    assert bool(writes) == bool(lines)


def run_scenario(initial, edited, playbooks):
    project = Project.create()
    cloud = project.connect()
    with tempfile.TemporaryDirectory() as work_directory:
        cluster = Cluster(project, work_directory, **COMMON | initial)
        assert_writes_were_previewed(cloud, cluster, "provision")
        cluster.set_variables(**edited)
        for playbook in (*playbooks, "destroy"):
            assert_writes_were_previewed(cloud, cluster, playbook)


def test_roll_with_edited_firewall_pool_and_volume_writes_only_what_it_previews():
    pool = {"count": 2, "flavor": "m1.medium", "floating_ip": True, "volumes": [{"name": "data", "size": 1}]}
    edited_pool = pool | {"count": 1, "image": "rocky-9", "floating_ip": False, "server_group_policy": "soft-affinity"}
    initial = {"openstack_pools": {"a": pool}, "k8s_allowed_remote_ips": ["203.0.113.0/24"]}
    run_scenario(initial, {"openstack_pools": {"a": edited_pool}, "k8s_allowed_remote_ips": []}, ["roll", "provision"])


@pytest.mark.campaign
def test_port_settings_and_a_resize_write_only_what_they_preview():
    pool = {"count": 1, "flavor": "m1.medium", "trunk": True}
    pools = {"a": pool | {"fixed_ips": ["10.0.0.11"]}, "b": pool, "c": pool}
    edited_pools = {
        "a": pool | {"fixed_ips": ["10.0.0.12"], "security_group_rules": [{"port_range_min": 443}]},
        "b": pool | {"image": "rocky-9"},
        "c": pool | {"flavor": "d1.large"},
    }
    edited = {"openstack_pools": edited_pools, "openstack_resize_in_place": True, "openstack_network_mtu": 1400}
    run_scenario({"openstack_pools": pools, "openstack_api_vip": True}, edited, ["roll", "provision"])


@pytest.mark.campaign
@settings(derandomize=True, max_examples=10, deadline=None, database=None, phases=[Phase.generate])
@given(VARIABLES, VARIABLES, PLAYBOOKS)
def test_real_run_writes_only_what_its_preview_names(initial, edited, playbooks):
    run_scenario(initial, edited, playbooks)
