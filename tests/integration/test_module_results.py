"""The two modules compose in check mode, and their results and errors say what is true."""

import re

import yaml

from tests.integration.harness import ROOT, index_by_name, list_resource_ids
from tests.integration.module_playbook import PORT, SERVER, list_drifted_fields, run_calls
from tests.integration.resources import create_volume

LOCAL_SERVER = {"flavor": "m1.medium", "image": "ubuntu-24.04", "root_volume": {"storage": "local"}}


def list_diff_lines(run):
    return re.findall(r"(?m)^[-+~!] .*", run.output)


def test_readme_pair_previews_its_creation_and_deletion(cloud, cluster, network):
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "README.md").read_text())
    (readme_tasks,) = (yaml.safe_load(block) for block in blocks if PORT in block)
    tasks = [
        *readme_tasks,
        {PORT: {"cluster": "prod", "network": "internal", "ports": [{"name": "b"}, {"name": "c"}]}, "register": "made"},
        {
            SERVER: LOCAL_SERVER
            | {
                "cluster": "prod",
                "servers": [
                    {"name": "b", "ports": ["b"]},
                    {"name": "c", "ports": "{{ made.ports[1:] | map(attribute='id') | list }}"},
                ],
            }
        },
    ]
    names = [{"name": name} for name in ("web-1", "b", "c")]
    removal_tasks = [
        {SERVER: {"cluster": "prod", "state": "absent", "servers": names}},
        {PORT: {"cluster": "prod", "state": "absent", "ports": names}},
    ]
    initial_ids = list_resource_ids(cloud)

    def preview_and_run(play_tasks, expected_warning):
        preview = cluster.run_plays({"tasks": play_tasks}, arguments=["--check", "--diff"])
        assert (preview.writes, expected_warning in preview.text) == ([], True)
        lines = list_diff_lines(cluster.run_plays({"tasks": play_tasks}, arguments=["--diff"]))
        assert (list_diff_lines(preview), len(lines)) == (lines, 7)

    preview_and_run(tasks, "'b' matches no port. Check mode assumes that an earlier task creates it")
    servers = index_by_name(cloud.compute.servers())
    assert {port.name: port.device_id for port in cloud.network.ports()} == {n: s.id for n, s in servers.items()}
    preview_and_run(removal_tasks, "Check mode assumes that an earlier task deletes that server")
    assert list_resource_ids(cloud) == initial_ids


def test_absent_acts_on_an_id_and_names_what_it_leaves(cloud, cluster, modules, network):
    supplied = create_volume(cloud, name="supplied", size=1)
    volumes = [{"name": "data", "volume": "supplied", "delete_on_termination": True}]
    servers = [{"name": "a", "volumes": volumes}, {"name": "theirs"}]
    server_id, foreign_server_id = (
        server["id"]
        for server in modules.run_server_module(**LOCAL_SERVER, cluster="prod", network="internal", servers=servers)[
            "servers"
        ]
    )
    cloud.compute.delete_server_metadata(foreign_server_id, ["kubenodes.format"])
    port_id = modules.run_port_module(cluster="prod", name="a", network="internal")["port"]["id"]
    foreign_port_id = cloud.network.create_port(name="theirs", network_id=network.id).id
    absent = {"state": "absent", "cluster": "prod"}
    kept_volumes = [volumes[0] | {"delete_on_termination": False}]
    calls = {(SERVER, "present"): (SERVER, {"cluster": "prod", "name": server_id})}
    for module, own_id, foreign_id, options in (
        (SERVER, server_id, foreign_server_id, {"volumes": kept_volumes}),
        (PORT, port_id, foreign_port_id, {}),
    ):
        arguments_by_case = {
            "no cluster": {"state": "absent", "name": "a"},
            "no cluster, by ID": {"state": "absent", "name": own_id},
            "other cluster": absent | {"name": "a", "cluster": "test"},
            "foreign": absent | {"name": "theirs"},
            "foreign, by ID": {"state": "absent", "name": foreign_id},
            "by ID": absent | {"name": own_id} | options,
            "again": absent | {"name": own_id},
        }
        calls |= {(module, case): (module, arguments) for case, arguments in arguments_by_case.items()}
    results = run_calls(cluster, calls)

    assert "Only state=absent takes an ID" in results[SERVER, "present"]["msg"]
    for module, kind, own_id, foreign_id in (
        (SERVER, "server", server_id, foreign_server_id),
        (PORT, "port", port_id, foreign_port_id),
    ):
        for case in ("no cluster", "no cluster, by ID"):
            assert f"({own_id}): it belongs to cluster prod. To manage it, set" in results[module, case]["msg"]
        assert f"({foreign_id}): it has no mark" in results[module, "foreign, by ID"]["msg"]
        assert f"{own_id} is not deleted: it belongs to cluster prod" in str(results[module, "other cluster"]["diff"])
        assert f"{foreign_id} is not deleted: it has no mark" in str(results[module, "foreign"]["warnings"])
        assert results[module, "by ID"][kind]["id"] is None
    assert [case for (_, case), result in results.items() if result["changed"]] == ["by ID"] * 2
    assert not any(results[module, case]["failed"] for module in (SERVER, PORT) for case in ("foreign", "again"))
    ids = list_resource_ids(cloud)
    assert (ids["servers"], ids["volumes"]) == ([foreign_server_id], [supplied.id])
    assert (port_id in ids["ports"], foreign_port_id in ids["ports"]) == (False, True)


def test_refused_retype_is_drift_and_no_change(cloud, cluster, modules, network):
    server = {"name": "a", "flavor": "diskless.small", "image": "ubuntu-24.04", "network": "internal"}
    modules.run_server_module(**server, root_volume={"type": "ceph_hdd"})
    call = (SERVER, server | {"root_volume": {"type": "archive"}})
    for result in run_calls(cluster, {"first": call, "second": call}).values():
        assert (result["changed"], list_drifted_fields(result)) == (False, ["root.type"])
        assert "(Cinder refused to retype it; allow_migration may help)" in str(result["warnings"])
        assert "in place" not in result["diff"]["prepared"]
    assert [volume.volume_type for volume in cloud.block_storage.volumes()] == ["ceph_hdd"]


def test_foreign_port_refuses_each_option_that_differs(cloud, cluster, network):
    subnet = cloud.network.find_subnet("internal-v4", ignore_missing=False)
    port = cloud.network.create_port(name="theirs", network_id=network.id, fixed_ips=[{"ip_address": "10.1.0.9"}])
    cloud.network.create_network(name="other")
    matching = {"name": "theirs", "network": "internal", "subnet": subnet.id, "fixed_ips": ["10.1.0.9"]}
    matching |= {"security_groups": ["default"], "allowed_address_pairs": [], "port_security_enabled": True}
    matching |= {"vnic_type": "normal", "floating_ip": False}
    differing = {"name": "ours", "network": "other", "fixed_ips": ["10.1.0.10"], "security_groups": []}
    differing |= {"allowed_address_pairs": ["10.9.0.1"], "port_security_enabled": False, "vnic_type": "direct"}
    differing |= {"floating_ip": "public"}
    calls = {name: (PORT, {"id": port.id, "tags": ["refused"], name: value}) for name, value in differing.items()}
    results = run_calls(cluster, calls | {"matching": (PORT, matching | {"id": port.id, "tags": ["ours"]})})
    for name in differing:
        assert re.search(f"- {name}.*: cannot take effect on port theirs", results[name]["msg"])
    assert results["matching"]["diff"]["prepared"] == "~ update port theirs: tags [] -> [ours] (in place)\n"
    assert cloud.network.get_port(port.id).tags == ["ours"]


def test_unknown_options_are_explained_together(project, cluster):
    server = {"name": "a", "security_groups": ["web"], "auto_ip": False, "nics": [], "meta": {}, "userdata": "s3cret"}
    server |= {"flavour": "x", "verify": False, "volumes": ["photos"]}
    results = run_calls(
        cluster,
        {
            "server": (SERVER, server),
            "batch": (SERVER, {"servers": [{"name": "a", "boot_volume": "x", "state": "absent"}]}),
            "port": (PORT, {"name": "a", "binding_vnic_type": "direct"}),
            "types": (PORT, {"name": "a", "state": "sideways", "purge_tags": "maybe"}),
        },
    )
    expected_lines = {
        "server": [
            "security_groups: .*Set `security_groups` on a port of `os_port_tagged`",
            "auto_ip: .*`floating_ip: true`",
            "nics: .*Use `network` for one network, or `ports`",
            "meta: .*Use `metadata`",
            "userdata: .*Use `user_data`",
            "verify: .*Use `validate_certs`",
            r"flavour: unknown key. Did you mean flavor\?",
            "volumes: expected a mapping for each volume",
        ],
        "batch": [r"servers\[0\].boot_volume: .*root_volume: {volume: NAME}", r"servers\[0\].state: .*top level"],
        "port": ["binding_vnic_type: .*Use `vnic_type`"],
        "types": ["value of state must be one of", "argument 'purge_tags'"],
    }
    for case, patterns in expected_lines.items():
        assert [each for each in patterns if not re.search(f"- {each}", results[case]["msg"])] == [], results[case]
    assert ("s3cret" in results["server"]["msg"], project.requests()) == (False, [])
