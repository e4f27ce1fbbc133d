import pytest

from tests.integration.harness import create_network, index_by_name, list_resource_ids

NODE = {"cluster": "prod", "instance_group": "nodes", "name": "prod-nodes-1", "network": "internal"}
IDENTITY_TAGS = {"KubernetesCluster=prod", "InstanceGroup=nodes", "PortName=1"}
pytestmark = pytest.mark.usefixtures("network")


def get_port_tags(cloud, result):
    return set(cloud.network.get_port(result["port"]["id"]).tags)


@pytest.mark.parametrize("knobs", [{}, {"tags_on_create": True}, {"train": True}], ids=str)
def test_tags_are_created_updated_and_purged(project, cloud, modules, knobs):
    project.knobs(**knobs)
    tags = {"team": "db", "k8s.io/role": "a/b", "file": "x.json", "v": "1.2", "odd": "a b?#%é"}
    preview = modules.run_port_module(**NODE, tags=tags, check=True)
    assert preview["port"] == {"id": None, "name": "prod-nodes-1", "drift": []}
    assert project.writes() == []

    created = modules.run_port_module(**NODE, tags=tags)
    assert get_port_tags(cloud, created) == IDENTITY_TAGS | {f"{key}={value}" for key, value in tags.items()}
    assert any("/tags" in write for write in project.writes()) != ("tags_on_create" in knobs)
    assert not modules.run_port_module(**NODE, tags=tags)["changed"]
    assert project.writes() == []

    port = cloud.network.get_port(created["port"]["id"])
    refused = modules.run_port_module(**NODE, tags={"team": "web", "k8s.io/role": "c"}, fails=True)
    assert (project.writes(), f"port unset --tag k8s.io/role=a/b {port.id}" in refused["msg"]) == ([], True)
    remaining_tags = set(port.tags) - {"k8s.io/role=a/b", "odd=a b?#%é"}
    cloud.network.set_tags(port, [*remaining_tags, "theirs", "team=stale", "their/key=1"])
    modules.run_port_module(**NODE, tags={"team": "web", "k8s.io/role": "c"})
    assert get_port_tags(cloud, created) == IDENTITY_TAGS | {"theirs", "their/key=1", "team=web", "k8s.io/role=c"}

    modules.run_port_module(**NODE, tags=["plain"], purge_tags=True)
    assert get_port_tags(cloud, created) == IDENTITY_TAGS | {"plain"}


@pytest.mark.parametrize("train", [False, True])
def test_entries_added_between_read_and_write_are_preserved(project, cloud, modules, train):
    created = modules.run_port_module(**NODE, tags={"team": "db"})
    project.knobs(
        train=train, faults=[{"match": f"GET neutron .*/ports/{created['port']['id']}$", "status": "hang", "times": 1}]
    )
    process = modules.start_module(
        "os_port_tagged", **NODE, tags={"team": "web"}, allowed_address_pairs=["10.9.0.0/16"]
    )
    project.wait_held()
    port = cloud.network.update_port(created["port"]["id"], allowed_address_pairs=[{"ip_address": "10.8.0.1"}])
    port.add_tag(cloud.network, "late")
    project.knobs(train=train)
    modules.read_result(process)
    port = cloud.network.get_port(port.id)
    assert set(port.tags) == IDENTITY_TAGS | {"late", "team=web"}
    assert {pair["ip_address"] for pair in port.allowed_address_pairs} == {"10.8.0.1", "10.9.0.0/16"}


def test_long_names_are_truncated_to_unique_stable_tags(cloud, modules):
    first, second = ({**NODE, "cluster": "c" * 80 + suffix, "name": "n" * 200} for suffix in "12")
    ids = [modules.run_port_module(**arguments)["port"]["id"] for arguments in (first, second, first)]
    assert ids[0] == ids[2] != ids[1]
    tags = [set(cloud.network.get_port(id_).tags) for id_ in ids[:2]]
    assert tags[0] != tags[1]
    assert max(len(tag.encode()) for tag in tags[0]) == 60


def test_renamed_port_is_found_and_foreign_port_with_same_name_is_preserved(cloud, modules, network):
    foreign_port = cloud.network.create_port(network_id=network.id, name="prod-nodes-1")
    cloud.network.set_tags(foreign_port, sorted(IDENTITY_TAGS))
    created = modules.run_port_module(**NODE)["port"]
    cloud.network.set_tags(cloud.network.update_port(created["id"], name="renamed"), [])
    assert modules.run_port_module(**NODE)["port"] == created
    modules.run_port_module(**NODE, state="absent")
    assert list_resource_ids(cloud)["ports"] == [foreign_port.id]
    assert not modules.run_port_module(**NODE, state="absent")["changed"]


def test_all_options_apply_and_only_managed_entries_are_removed(cloud, modules):
    groups = {name: cloud.network.create_security_group(name=name).id for name in ("a", "b", "theirs")}
    options = {
        "subnet": "internal-v4",
        "fixed_ips": ["10.1.0.50"],
        "vnic_type": "direct",
        "port_security_enabled": True,
    }
    created = modules.run_port_module(
        **NODE, **options, security_groups=["a"], allowed_address_pairs=["10.233.0.0/18"]
    )["port"]
    port = cloud.network.get_port(created["id"])
    assert (port.fixed_ips[0]["ip_address"], port.binding_vnic_type) == ("10.1.0.50", "direct")
    pairs = [*port.allowed_address_pairs, {"ip_address": "10.7.0.1"}]
    cloud.network.update_port(port, security_group_ids=[groups["a"], groups["theirs"]], allowed_address_pairs=pairs)
    assert not modules.run_port_module(
        **NODE, **options, security_groups=["a"], allowed_address_pairs=["10.233.0.0/18"]
    )["changed"]

    modules.run_port_module(**NODE, security_groups=[groups["b"]], allowed_address_pairs=[])
    port = cloud.network.get_port(port.id)
    assert set(port.security_group_ids) == {groups["b"], groups["theirs"]}
    assert [pair["ip_address"] for pair in port.allowed_address_pairs] == ["10.7.0.1"]

    modules.run_port_module(**NODE, port_security_enabled=False)
    assert not cloud.network.get_port(port.id).is_port_security_enabled


def test_all_errors_are_reported_before_any_write(project, cloud, modules):
    create_network(cloud, "open", port_security_enabled=False)
    assert "splits its tag filters at commas" in modules.run_port_module(**NODE, tags=["a,b"], fails=True)["msg"]
    ports = [
        {"name": "fine"},
        {"name": "b", "network": "nowhere"},
        {"name": "c", "network": "open", "security_groups": ["default"]},
        {"name": "d", "fixed_ips": ["10.200.0.1"], "floating_ip": "198.18.0.1"},
    ]
    project.set_quotas(port=3)
    message = modules.run_port_module(network="internal", ports=ports, fails=True)["msg"]
    for expected_error in (
        "ports[1].network: 'nowhere'",
        "need port security",
        "outside 10.1.0.0/22",
        "not a floating IP",
        "Raise the quota by 1.",
    ):
        assert expected_error in message
    assert project.writes() == []


def test_floating_ips_are_allocated_or_used_unmanaged(cloud, modules):
    create_network(cloud, "routed", "10.2.0.0/24", routed=True)
    unmanaged_ip = cloud.network.create_ip(
        floating_network_id=cloud.network.find_network("public", ignore_missing=False).id
    )
    ports = [
        {"name": "own", "floating_ip": "public"},
        {"name": "lent", "floating_ip": unmanaged_ip.floating_ip_address},
    ]
    managed_port, unmanaged_ip_port = modules.run_port_module(network="routed", ports=ports)["ports"]
    assert {ip.floating_ip_address: ip.port_id for ip in cloud.network.ips()} == {
        managed_port["floating_ip"]: managed_port["id"],
        unmanaged_ip.floating_ip_address: unmanaged_ip_port["id"],
    }
    assert not modules.run_port_module(network="routed", ports=ports)["changed"]
    assert (
        "is in use"
        in modules.run_port_module(
            name="thief", network="routed", floating_ip=unmanaged_ip_port["floating_ip"], fails=True
        )["msg"]
    )

    modules.run_port_module(name="lent", floating_ip=False)
    assert cloud.network.get_ip(unmanaged_ip.id).port_id is None
    modules.run_port_module(network="routed", ports=ports)
    modules.run_port_module(ports=ports, state="absent")
    assert list_resource_ids(cloud)["floating_ips"] == [unmanaged_ip.id]


def test_foreign_port_is_only_tagged(cloud, modules, network):
    foreign_port = cloud.network.create_port(network_id=network.id, name="theirs", description="mine")
    assert get_port_tags(cloud, modules.run_port_module(id=foreign_port.id, tags={"team": "db"})) == {"team=db"}
    modules.run_port_module(id=foreign_port.id, tags={"team": "db"}, state="absent")
    actual = cloud.network.get_port(foreign_port.id)
    assert (actual.name, actual.description, actual.tags) == ("theirs", "mine", [])


def test_batch_preserves_order_and_continues_after_one_invalid_port(project, cloud, modules, network):
    cloud.network.create_port(network_id=network.id, name="squatter", fixed_ips=[{"ip_address": "10.1.3.9"}])
    names = [f"prod-nodes-{number}" for number in range(24, 0, -1)]
    ports = [{"name": name} for name in names]
    ports[3]["fixed_ips"] = ["10.1.3.9"]
    result = modules.run_port_module(
        cluster="prod", instance_group="nodes", network="internal", ports=ports, fails=True
    )
    assert result["changed"]
    assert "already allocated" in result["msg"]
    assert [port["name"] for port in result["ports"]] == names
    ports_by_name = index_by_name(cloud.network.ports(tags="InstanceGroup=nodes"))
    assert set(ports_by_name) == set(names) - {names[3]}
    assert [port["id"] for port in result["ports"]] == [
        ports_by_name[name].id if name in ports_by_name else None for name in names
    ]
