"""On an existing resource, each option of the two modules is applied, reported as drift, or refused."""

from dataclasses import dataclass
from types import SimpleNamespace

from ansible_collections.kubenodes.openstack.plugins.module_utils._options import CONNECTION
from ansible_collections.kubenodes.openstack.plugins.modules import os_boot_volume_server, os_port_tagged

from tests.integration.harness import PUBLIC_KEY, create_network, index_by_name
from tests.integration.module_playbook import PORT, SERVER, list_drifted_fields, run_calls
from tests.integration.resources import create_qos_policy, create_snapshot, create_volume
from tests.promises.test_external_changes import upload_image


@dataclass
class Case:
    option: str
    outcome: str
    # A predicate on the cloud's final state, the drifted field, or a part of the error message.
    expected: object
    arguments: dict


def expect_applied(option, predicate, **arguments):
    return Case(option, "applied", predicate, arguments)


def expect_drift(option, field, **arguments):
    return Case(option, "drift", field, arguments)


def expect_refusal(option, text, **arguments):
    return Case(option, "refused", text, arguments)


def build_data_volume(**keys):
    return [{"name": "data", **keys}]


def list_addresses(port):
    return sorted(entry["ip_address"] for entry in port.fixed_ips)


def is_deleted_with_server(state, server, volume):
    flags = {each.id: each.delete_on_termination for each in state.servers[server].attached_volumes}
    return flags[state.volumes[volume].id]


SERVERS = [
    {
        "name": "a",
        "image": "golden",
        "availability_zone": "az1",
        "ports": ["first", "second"],
        "key_name": "deleted",
        "server_group": "one",
        "config_drive": True,
        "scheduler_hints": {"rack": "r1"},
        "user_data": "#!/bin/sh\ntrue\n",
        "root_volume": {"size": 4, "type": "ceph_hdd"},
        "volumes": build_data_volume(size=2, type="ceph_hdd", mount="/data"),
    },
    {"name": "b", "volumes": build_data_volume(volume="supplied", delete_on_termination=True)},
    {"name": "kept", "volumes": build_data_volume(size=2, delete_on_termination=False)},
    {"name": "locked"},
]
SERVER_CASES = [
    expect_refusal("cluster", "The name a is taken", cluster="other"),
    expect_applied("name", lambda s: "renamed" not in s.servers, name="b"),
    expect_applied("instance_group", lambda s: s.servers["a"].metadata["kubenodes.group"] == "g", instance_group="g"),
    expect_drift("flavor", "flavor", flavor="diskless.large"),
    expect_refusal("flavor", "'huge' matches no flavor", flavor="huge"),
    expect_drift("image", "image", image="rocky-9"),
    expect_refusal("image", "'nowhere' matches no image", image="nowhere"),
    expect_refusal("image", "'a-root' holds image", image="rocky-9", root_volume={"volume": "a-root"}),
    expect_drift("image_newest", "image", image="golden", image_newest=True),
    expect_drift("availability_zone", "zone", availability_zone="az2"),
    expect_drift("ports", "ports", ports=["first"]),
    expect_drift("ports", "ports", ports=["second", "first"]),
    expect_drift("ports", "ports", ports=["first", "second", "spare"]),
    expect_drift("ports", "ports", ports=[]),
    expect_refusal("ports", "'nowhere' matches no port", ports=["first", "second", "nowhere"]),
    expect_refusal("ports", "is null or blank", ports=["first", "second", None]),
    expect_drift("network", "network", name="b", network="other"),
    expect_refusal("network", "'nowhere' matches no network", name="b", network="nowhere"),
    expect_refusal("network", "none of the ports first, second is on it", ports=["first", "second"], network="other"),
    expect_drift("key_name", "key_name", key_name="mine"),
    expect_refusal("key_name", "'nowhere' matches no keypair", key_name="nowhere"),
    expect_drift("server_group", "server_group", server_group="two"),
    expect_refusal("server_group", "'nowhere' matches no server group", server_group="nowhere"),
    expect_drift("scheduler_hints", "scheduler_hints", scheduler_hints={"rack": "r2"}),
    expect_refusal("scheduler_hints", "'b' is not the ID of a server", scheduler_hints={"different_host": "b"}),
    expect_refusal("scheduler_hints", "use server_group", scheduler_hints={"group": "one"}),
    expect_drift("config_drive", "config_drive", config_drive=False),
    expect_drift("config_drive", "config_drive", name="b", config_drive=True),
    expect_drift("user_data", "user_data", user_data="#!/bin/sh\nfalse\n"),
    expect_applied("metadata", lambda s: s.servers["a"].metadata["team"] == "db", metadata={"team": "db"}),
    expect_drift("metadata", "metadata.team", name="locked", metadata={"team": "db"}),
    expect_applied("tags", lambda s: "blue" in s.servers["a"].tags, tags=["blue"]),
    expect_applied(
        "servers", lambda s: "red" in s.servers["b"].tags, name=None, servers=[{"name": "b", "tags": ["red"]}]
    ),
    expect_applied("root_volume", lambda s: s.volumes["a-root"].size == 5, root_volume={"size": 5}),
    expect_drift("kubelet_volume", "kubelet.storage", kubelet_volume={"size": 1}),
    expect_drift("volumes", "data.storage", volumes=[]),
    expect_drift("volume.name", "logs.storage", volumes=[{"name": "data"}, {"name": "logs"}]),
    expect_drift("volume.storage", "data.storage", volumes=build_data_volume(storage="local")),
    expect_drift("volume.size", "data.size", volumes=build_data_volume(size=1)),
    expect_drift("volume.size", "data.size", name="kept", volumes=build_data_volume(size=1)),
    expect_drift("volume.size", "data.size", name="b", volumes=build_data_volume(size=9)),
    expect_applied(
        "volume.type", lambda s: s.volumes["a-root"].volume_type == "ceph_ssd", root_volume={"type": "ceph_ssd"}
    ),
    expect_drift("volume.type", "data.type", volumes=build_data_volume(type="archive")),
    expect_drift("volume.type", "data.type", name="b", volumes=build_data_volume(volume="supplied", type="luks")),
    expect_applied(
        "allow_migration",
        lambda s: s.volumes["a-data"].volume_type == "archive",
        volumes=build_data_volume(type="archive"),
        allow_migration=True,
    ),
    expect_drift("volume.encrypted", "data.encrypted", volumes=build_data_volume(encrypted=True)),
    expect_applied(
        "volume.delete_on_termination",
        lambda s: not is_deleted_with_server(s, "a", "a-root"),
        root_volume={"delete_on_termination": False},
    ),
    expect_applied(
        "volume.delete_on_termination",
        lambda s: not is_deleted_with_server(s, "b", "supplied"),
        name="b",
        volumes=build_data_volume(volume="supplied", delete_on_termination=False),
    ),
    expect_drift("volume.volume", "data.volume", volumes=build_data_volume(volume="supplied")),
    expect_drift("volume.snapshot", "data.snapshot", volumes=build_data_volume(snapshot="monday")),
    expect_refusal("volume.snapshot", "'nowhere' matches no snapshot", volumes=build_data_volume(snapshot="nowhere")),
    expect_drift("volume.availability_zone", "data.zone", volumes=build_data_volume(availability_zone="az1")),
    expect_drift("volume.use_machine_az", "data.zone", volumes=build_data_volume(use_machine_az=True)),
    expect_drift("volume.az_map", "data.zone", volumes=build_data_volume(az_map={"az1": "az1"})),
    expect_refusal("volume.az_map", "no entry for the compute zone", volumes=build_data_volume(az_map={"az2": "az1"})),
    expect_drift("volume.mount", "data.mount", volumes=build_data_volume(mount="/srv")),
    expect_drift("volume.filesystem", "data.filesystem", volumes=build_data_volume(filesystem="xfs")),
    expect_refusal("volume.filesystem", "Set `mount`", name="kept", volumes=build_data_volume(filesystem="xfs")),
    expect_refusal("state", "it belongs to cluster prod", state="absent", cluster=None),
    # The cloud soft-deletes, so only force_delete can succeed.
    expect_applied("force_delete", lambda s: "kept" not in s.servers, name="kept", state="absent", force_delete=True),
    expect_applied(
        "delete_kept_volumes",
        lambda s: "kept-data" not in s.volumes,
        name="kept",
        state="absent",
        delete_kept_volumes=True,
    ),
]
PORTS = [
    {"name": "a", "fixed_ips": ["10.1.0.10", "10.1.0.11"]},
    {"name": "attached", "fixed_ips": ["10.1.0.20"]},
    {"name": "floating", "fixed_ips": ["10.1.0.30"], "floating_ip": "public"},
    {"name": "released", "fixed_ips": ["10.1.0.40"], "floating_ip": "public"},
    {"name": "spare", "tags": ["old"]},
    {"name": "doomed", "trunk": True},
    {"name": "parent", "trunk": True, "qos_policy": "gold"},
]
PORT_CASES = [
    expect_refusal("cluster", "it belongs to cluster prod", state="absent", cluster=None),
    expect_applied("state", lambda s: "doomed" not in s.ports, name="doomed", state="absent"),
    expect_applied("name", lambda s: "renamed" not in s.ports),
    expect_refusal("id", "'nowhere' is not a port", id="nowhere"),
    expect_applied("instance_group", lambda s: "InstanceGroup=g" in s.ports["a"].tags, instance_group="g"),
    expect_drift("network", "network", network="other"),
    expect_drift("network", "network fixed_ips", network="other", fixed_ips=["10.2.0.10"]),
    expect_refusal("network", "'nowhere' matches no network", network="nowhere"),
    expect_applied(
        "subnet", lambda s: list_addresses(s.ports["spare"])[0].startswith("10.3."), name="spare", subnet="second"
    ),
    expect_applied("fixed_ips", lambda s: list_addresses(s.ports["a"]) == ["10.1.0.11"], fixed_ips=["10.1.0.11"]),
    expect_drift("fixed_ips", "fixed_ips", name="attached", fixed_ips=["10.1.0.21"]),
    expect_refusal("fixed_ips", "maps to 10.1.0.30", name="floating", fixed_ips=["10.1.0.31"]),
    expect_applied(
        "fixed_ips",
        lambda s: s.floating_ips[s.ports["floating"].id].fixed_ip_address == "10.1.0.31",
        name="floating",
        fixed_ips=["10.1.0.31"],
        floating_ip="public",
    ),
    expect_applied(
        "floating_ip",
        lambda s: list_addresses(s.ports["released"]) == ["10.1.0.41"] and len(s.floating_ips) == 2,
        name="released",
        fixed_ips=["10.1.0.41"],
        floating_ip=False,
    ),
    expect_drift("floating_ip", "floating_ip", name="floating", floating_ip="other"),
    expect_drift("floating_ip", "floating_ip", name="attached", floating_ip=False),
    expect_applied("security_groups", lambda s: s.ports["a"].security_group_ids == [], security_groups=[]),
    expect_refusal("security_groups", "'nowhere' matches no security group", security_groups=["nowhere"]),
    expect_applied(
        "allowed_address_pairs",
        lambda s: [pair["ip_address"] for pair in s.ports["a"].allowed_address_pairs] == ["10.9.0.0/24"],
        allowed_address_pairs=["10.9.0.0/24"],
    ),
    expect_applied(
        "port_security_enabled",
        lambda s: not s.ports["spare"].is_port_security_enabled,
        name="spare",
        port_security_enabled=False,
    ),
    expect_applied("vnic_type", lambda s: s.ports["a"].binding_vnic_type == "direct", vnic_type="direct"),
    expect_drift("vnic_type", "vnic_type", name="attached", vnic_type="direct"),
    expect_applied("qos_policy", lambda s: s.ports["attached"].qos_policy_id, name="attached", qos_policy="gold"),
    expect_applied("qos_policy", lambda s: not s.ports["parent"].qos_policy_id, name="parent", qos_policy=False),
    expect_refusal("qos_policy", "'nowhere' matches no QoS policy", qos_policy="nowhere"),
    expect_applied("trunk", lambda s: s.ports["a"].trunk_details, trunk=True),
    expect_applied("trunk", lambda s: not s.ports["parent"].trunk_details, name="parent", trunk=False),
    expect_drift("trunk", "trunk", name="attached", trunk=True),
    expect_applied("tags", lambda s: "team=db" in s.ports["a"].tags, tags={"team": "db"}),
    expect_applied("purge_tags", lambda s: "old" not in s.ports["spare"].tags, name="spare", purge_tags=True),
    expect_applied(
        "ports", lambda s: "x" in s.ports["floating"].tags, name=None, ports=[{"name": "floating", "tags": "x"}]
    ),
]


def read_state(cloud):
    return SimpleNamespace(
        servers=index_by_name(cloud.compute.servers()),
        volumes=index_by_name(cloud.block_storage.volumes()),
        ports=index_by_name(port for port in cloud.network.ports() if port.name),
        floating_ips={address.port_id: address for address in cloud.network.ips()},
    )


def is_as_expected(case, result, state):
    if case.outcome == "refused":
        return result["failed"] and not result["changed"] and case.expected in result["msg"]
    if result["failed"]:
        return False
    if case.outcome == "drift":
        return not result["changed"] and list_drifted_fields(result) == case.expected.split()
    return result["changed"] and not list_drifted_fields(result) and case.expected(state)


def run_cases(cluster, cloud, module, cases):
    """Run `cases` on the resource `a`, or on the one that they name. Return the results that are not as expected."""
    calls = {index: (module, {"cluster": "prod", "name": "a"} | case.arguments) for index, case in enumerate(cases)}
    results, state = run_calls(cluster, calls).values(), read_state(cloud)
    return [result for case, result in zip(cases, results, strict=True) if not is_as_expected(case, result, state)]


def test_every_option_has_a_case():
    server_options = os_boot_volume_server.ARGUMENT_SPEC
    volume_options = [
        spec["options"] for name, spec in server_options.items() if "options" in spec and name != "servers"
    ]
    expected = (server_options.keys() - CONNECTION.keys()) | {
        f"volume.{key}" for keys in volume_options for key in keys
    }
    assert {case.option for case in SERVER_CASES} == expected
    assert {case.option for case in PORT_CASES} == os_port_tagged.OPTIONS.keys() - CONNECTION.keys()


def test_no_server_option_is_ignored(project, cloud, cluster, modules, network):
    create_network(cloud, "other", "10.2.0.0/24")
    for name in ("first", "second", "spare", "added"):
        cloud.network.create_port(name=name, network_id=network.id)
    for name in ("deleted", "mine"):
        cloud.compute.create_keypair(name=name, public_key=PUBLIC_KEY)
    for name in ("one", "two"):
        cloud.compute.create_server_group(name=name, policy="soft-anti-affinity")
    create_snapshot(cloud, create_volume(cloud, name="source", size=1).id, "monday")
    create_volume(cloud, name="supplied", size=1)
    upload_image(cloud, "golden")
    batch = {"cluster": "prod", "flavor": "m1.medium", "image": "ubuntu-24.04", "network": "internal"}
    batch["servers"] = [{"root_volume": {"storage": "local"}} | server for server in SERVERS]
    modules.run_server_module(**batch)

    # None of these changes is drift.
    state = read_state(cloud)
    cloud.compute.delete_keypair("deleted")
    cloud.compute.create_server_interface(state.servers["a"], port_id=state.ports["added"].id)
    cloud.compute.lock_server(state.servers["locked"])
    upload_image(cloud, "golden")
    rerun = modules.run_server_module(**batch)
    assert (project.writes(), [server["drift"] for server in rerun["servers"]]) == ([], [[]] * len(SERVERS))

    cloud.compute.update_server(state.servers["b"], name="renamed")
    project.knobs(soft_delete=True)
    assert run_cases(cluster, cloud, SERVER, SERVER_CASES) == []


def test_no_port_option_is_ignored(project, cloud, cluster, modules):
    network, other_network = create_network(cloud, routed=True), create_network(cloud, "other", "10.2.0.0/24")
    # A second external network, which only this project sees.
    cloud.network.create_rbac_policy(
        object_type="network", object_id=other_network.id, action="access_as_external", target_project_id=project.id
    )
    create_qos_policy(project, "gold")
    batch = {"cluster": "prod", "network": "internal", "ports": PORTS}
    modules.run_port_module(**batch)
    ports, public_id = read_state(cloud).ports, cloud.network.find_network("public", ignore_missing=False).id
    cloud.network.create_subnet(name="second", network_id=network.id, cidr="10.3.0.0/24", ip_version=4)
    cloud.network.update_port(ports["attached"], device_id="appliance")
    cloud.network.create_ip(floating_network_id=public_id, port_id=ports["attached"].id)
    rerun = modules.run_port_module(**batch)
    assert (project.writes(), [port["drift"] for port in rerun["ports"]]) == ([], [[]] * len(PORTS))

    cloud.network.update_port(ports["a"], name="renamed")
    floating_ip_id = read_state(cloud).floating_ips[ports["floating"].id].id
    assert run_cases(cluster, cloud, PORT, PORT_CASES) == []
    assert cloud.network.get_ip(floating_ip_id).port_id == ports["floating"].id
