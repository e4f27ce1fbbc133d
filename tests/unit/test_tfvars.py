"""Tests of the tfvars import, from HCL text to the parsed cluster."""

import json
import stat
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from ansible_collections.kubenodes.openstack.plugins.module_utils._errors import KubenodesError
from ansible_collections.kubenodes.openstack.plugins.module_utils._fields import Fields
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._tfvars.convert import convert_tfvars
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._tfvars.files import import_file
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._tfvars.hcl import read_tfvars
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._tfvars.kubespray import DEFAULTS
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._tfvars.render import render_variables
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.cluster import parse_cluster
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._variables.pools import COUNT_VARIABLES
from hypothesis import example, given, settings
from hypothesis import strategies as st

SAMPLE = Path(__file__).with_name("data") / "cluster.tfvars"
BASE_TFVARS = {"cluster_name": '"prod"', "image": '"ubuntu"', "external_net": '"public"'} | dict.fromkeys(
    COUNT_VARIABLES, "0"
)
hypothesis_settings = settings(derandomize=True, max_examples=100, deadline=None, database=None)


class Loader(yaml.SafeLoader):
    pass


Loader.add_constructor("!unsafe", Loader.construct_scalar)


class ImportResult:
    def __init__(self, text):
        conversion = convert_tfvars(read_tfvars(text))
        self.notes = conversion.notes
        self.validation_errors = conversion.validation_errors
        self.text = render_variables(conversion)
        self.variables = yaml.load(self.text, Loader) or {}
        assert self.variables == conversion.variables
        self.cluster = parse_cluster(Fields.from_mapping(self.variables, []))
        self.pools = {pool.key or pool.group: pool for pool in self.cluster.pools if pool.count}
        self.noted_variables = [note.partition(":")[0] for note in self.notes]


def import_variables(extra_hcl="", **hcl_values):
    """Import `BASE_TFVARS`, which yields no notes, with `hcl_values` and `extra_hcl`. None omits a variable."""
    return ImportResult(
        "".join(f"{name} = {hcl}\n" for name, hcl in (BASE_TFVARS | hcl_values).items() if hcl is not None) + extra_hcl
    )


def test_sample_file_yields_expected_pools():
    result = ImportResult(SAMPLE.read_text())
    actual = {name: (pool.count, pool.floating, pool.template.root.storage) for name, pool in result.pools.items()}
    assert actual == {
        "k8s-master": (1, True, "local"),
        "k8s-node": (1, True, "volume"),
        "k8s-node-nf": (1, False, "volume"),
    }
    assert result.noted_variables == ["number_of_k8s_nodes", "external_net"]
    assert "cluster_name" not in result.variables
    assert "number_of_k8s_nodes: 1  # kubespray's default\n" in result.text
    assert "number_of_k8s_masters_no_floating_ip_no_etcd: 0\n" in result.text


def test_omitted_variables_use_kubespray_defaults():
    result = ImportResult("")
    assert (result.cluster.name, sum(pool.count for pool in result.pools.values())) == ("example", 13)
    assert result.cluster.network.name.value == "internal"
    assert any("The total number of machines is 13." in note for note in result.notes)
    assert all(group.ingress for group in result.cluster.firewall.groups if group.purpose != "k8s")
    assert result.variables["image_newest"] is True
    assert "etcd needs an odd number of members, and this makes 6" in result.notes[-1]
    explicit = parse_cluster(Fields.from_mapping(result.variables | DEFAULTS, []))
    assert result.cluster.firewall == explicit.firewall
    assert result.cluster.network == replace(explicit.network, nameservers=None)
    assert [pool.template.host for pool in result.cluster.pools] == [pool.template.host for pool in explicit.pools]


def test_base_file_yields_no_notes():
    assert import_variables().notes == []


def test_workers_do_not_inherit_the_masters_zones():
    assert [
        zone.value for zone in import_variables(az_list='["a"]', number_of_k8s_nodes=1).pools["k8s-node"].zones
    ] == ["nova"]


def test_empty_rule_list_overrides_the_default():
    firewall = import_variables(k8s_allowed_egress_ips="[]", worker_allowed_ports="[]").cluster.firewall
    worker = next(group for group in firewall.groups if group.purpose == "k8s-worker")
    assert {rule.ethertype for rule in (*firewall.egress, *worker.ingress)} == {"IPv6"}


@pytest.mark.parametrize(
    ("size", "volume_type", "expected_root", "expected_noted"),
    [
        (None, None, ("local", 0, None), []),
        (0, '"ssd"', ("local", 0, None), ["node_volume_type"]),
        (30, '"ssd"', ("volume", 30, "ssd"), []),
        ('"30"', None, ("volume", 30, "Default"), ["node_volume_type"]),
        (30, '""', ("volume", 30, None), []),
    ],
)
def test_root_volume_matches_terraform(size, volume_type, expected_root, expected_noted):
    result = import_variables(number_of_k8s_nodes=1, node_root_volume_size_in_gb=size, node_volume_type=volume_type)
    assert (get_root_settings(result.pools["k8s-node"]), result.noted_variables) == (expected_root, expected_noted)


def get_root_settings(pool):
    root = pool.template.root
    return root.storage, root.size, root.type and root.type.value


@pytest.mark.parametrize(("volume_type", "inherited_type"), [(None, "Default"), ('"hdd"', "hdd")])
def test_map_entry_root_volumes_match_terraform(volume_type, inherited_type):
    nodes = """{
      a = {}
      b = { volume_type = "ssd" }
      c = { root_volume_size_in_gb = 9 }
      d = { root_volume_size_in_gb = 9, volume_type = "" }
    }"""
    assert {
        key: get_root_settings(pool)
        for key, pool in import_variables(k8s_nodes=nodes, node_volume_type=volume_type).pools.items()
    } == {
        "a": ("local", 0, None),
        "b": ("local", 0, None),
        "c": ("volume", 9, inherited_type),
        "d": ("volume", 9, None),
    }


@pytest.mark.parametrize(
    ("variable", "count", "value"),
    [("k8s_nodes", "number_of_k8s_nodes", None), ("k8s_masters", "number_of_k8s_masters_no_etcd", 1)],
)
def test_map_ignored_by_terraform_is_omitted(variable, count, value):
    result = import_variables(**{variable: "{ a = { az = var.zone } }", count: value})
    assert variable not in result.variables
    defaulted_counts = [] if value else [count]
    assert (result.noted_variables, result.validation_errors) == ([variable, *defaulted_counts], [])
    assert count in result.notes[0]


@pytest.mark.parametrize(
    ("extra_hcl", "expected_text"),
    [
        ('cloud_password = "hunter2"', "cloud_password: left out"),
        ('etcd_volume_type = "hunter2"', "etcd_volume_type: left out, as kubespray has no such variable. kubenodes"),
        ("node_volumes_type = file(hunter2)", "Did you mean node_volume_type?"),
        ('k8s_nodes = { a = { token = "hunter2" } }', "k8s_nodes.a.token: left out"),
        ('bastion_allowed_ports = [{ port_range_min = 1, why = "hunter2" }]', "bastion_allowed_ports[0].why: left"),
        ('image_gfs = "hunter2"', "image_gfs: left out, as it has no effect"),
        ('subnet_cidr = "<cidr>"', "subnet_cidr: '<cidr>' is a placeholder"),
        ('k8s_nodes = { a = { flavor = "<UUID>" } }', "k8s_nodes.a.flavor: '<UUID>' is a placeholder"),
        ('ssh_user = "hunter2"\nssh_user = "core"', "ssh_user: set on line 12 and again on line 13"),
        ('k8s_nodes = {\n a = { az = "hunter2" }\n "a" = {}\n}', "k8s_nodes.a: set on line 13 and again on line 14"),
        ("number_of_gfs_nodes_no_floating_ip = 2", "reject this: number_of_gfs_nodes_no_floating_ip"),
        ("node_root_volume_size_in_gb = -1", "reject this: node_root_volume_size_in_gb: -1"),
        ('public_key_path = "keys/id.pub"', "public_key_path: a relative path"),
        ("use_existing_network = true", "use_existing_network: no network"),
    ],
)
def test_review_note_names_the_variable_once(extra_hcl, expected_text):
    result = import_variables(extra_hcl)
    (note,) = result.notes
    assert expected_text in note
    assert expected_text in " ".join(result.text.replace("#", "").split())
    assert "hunter2" not in result.text


def test_cluster_name_is_lowercased():
    result = import_variables(cluster_name='"Prod-EU"')
    assert (result.cluster.name, result.noted_variables) == ("prod-eu", ["cluster_name"])


@pytest.mark.parametrize(
    "source",
    ["var.x", "bare", "2 * 20", 'upper("a")', '"a-${var.x}"', '"%{if x}a%{endif}"', "<<E\n${x}\nE", r'"C:\keys"'],
)
def test_expression_fails_the_import(source):
    result = import_variables(ssh_user=source, az_list=f'["a", {source}\n]')
    assert sorted(error.split()[0] for error in result.validation_errors) == ["az_list[1]", "ssh_user"]
    assert result.variables == {}


def test_block_error_names_the_variable():
    assert import_variables("k8s_nodes {\n}").validation_errors == [
        "k8s_nodes (line 12) is a block. Put '=' after its name."
    ]


@pytest.mark.parametrize("source", ["<image name>", "'single'", "\u201ccurly\u201d", "[1 2]", "{", '"open'])
def test_syntax_error_names_the_location(source):
    with pytest.raises(KubenodesError, match=r"not valid HCL at .*, in or after ssh_user\."):
        import_variables(ssh_user=source)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        *((f'"{word}"', word) for word in "no on null true ~ 010 1e3 22.04 1:30 2024-01-01 0x1f = *a y".split()),
        ("3", "3"),
        ("22.04", "22.04"),
        ("1e3", "1000"),
        ("(true)", "true"),
        ('"Ubuntu 24.04 # LTS: é"', "Ubuntu 24.04 # LTS: é"),
        (r'"a\"b\\n\t\u00e9 $${x} %%{y}"', 'a"b\\n\té ${x} %{y}'),
        ("<<-EOT\n  a\n   $${b}\n  EOT", "a\n ${b}\n"),
    ],
)
def test_string_values_stay_strings(source, text):
    result = import_variables(image=source, k8s_nodes=f"{{ no = {{ flavor = {source}\n}}, 7 = {{}} }}")
    assert result.variables["image"] == text
    assert result.variables["k8s_nodes"] == {"no": {"flavor": text}, "7": {}}


@pytest.mark.parametrize("text", ["{{ 6 * 7 }}", "a {% raw %}", "{# gone #}"])
def test_jinja_is_marked_unsafe(text):
    assert f'image: !unsafe "{text}"\n' in import_variables(image=f'"{text}"').text


@hypothesis_settings
@given(st.text(st.sampled_from("\\\"'${}%#:-[], \n\x85\u2028a1") | st.characters(codec="utf-8"), min_size=1))
@example("a" * 300 + " b")
def test_any_string_round_trips_as_value_key_and_note(text):
    escaped = "".join(each if each.isalnum() or each in " #:{}" else f"\\U{ord(each):08x}" for each in text)
    result = import_variables(az_list=f'["{escaped}"]', k8s_nodes=f'{{ "{escaped}" = {{ "x{escaped}" = 1 }} }}')
    assert (result.variables["az_list"], result.variables["k8s_nodes"]) == ([text], {text: {}})


@hypothesis_settings
@given(
    st.sampled_from(sorted(DEFAULTS)),
    st.recursive(
        st.none() | st.booleans() | st.integers(-2, 3) | st.sampled_from(["", "0", "x", 1.5]),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", "az", "volume_type", "policy"]), inner),
        max_leaves=4,
    ),
)
def test_any_literal_imports(name, value):
    assert import_variables(**{name: json.dumps(value)}).validation_errors == []


def test_missing_library_error_names_the_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "hcl2", None)
    with pytest.raises(KubenodesError, match=r"pip install 'python-hcl2"):
        read_tfvars("")


def run_import(dest, source=SAMPLE, overwrite=False, check_mode=False):
    return import_file(source, dest, overwrite, check_mode)


def test_check_mode_matches_the_real_run_and_rerun_is_unchanged(tmp_path):
    dest = tmp_path / "group_vars/all/cluster.yml"
    preview = run_import(dest, check_mode=True)
    assert (preview["changed"], list(tmp_path.iterdir())) == (True, [])
    assert run_import(dest) == preview
    assert (dest.read_text(), list(dest.parent.iterdir())) == (preview["diff"]["after"], [dest])
    assert run_import(dest)["changed"] is False


def test_replacing_dest_requires_overwrite_and_preserves_mode_and_symlink(tmp_path):
    dest, link = tmp_path / "cluster.yml", tmp_path / "link.yml"
    dest.write_text("existing: 1\n")
    dest.chmod(0o600)
    link.symlink_to(dest)
    assert "tfvars_overwrite=true" in run_import(link)["msg"]
    assert dest.read_text() == "existing: 1\n"
    assert run_import(link, overwrite=True)["diff"]["before"] == "existing: 1\n"
    assert "openstack_cluster_name: shop" in dest.read_text()
    assert (stat.S_IMODE(dest.stat().st_mode), link.is_symlink()) == (0o600, True)


def test_failed_write_preserves_the_existing_file(tmp_path, monkeypatch):
    def raise_disk_full(path, text, encoding):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    dest = tmp_path / "cluster.yml"
    dest.write_text("existing: 1\n")
    monkeypatch.setattr(Path, "write_text", raise_disk_full)
    with pytest.raises(KubenodesError, match=r"tfvars_dest: cannot write .*No space"):
        run_import(dest, overwrite=True)
    assert (dest.read_text(), list(tmp_path.iterdir())) == ("existing: 1\n", [dest])


def test_an_expression_writes_nothing(tmp_path):
    source = tmp_path / "cluster.tfvars"
    source.write_text("number_of_etcd = 1 + 2")
    assert "number_of_etcd (line 1) is an expression" in run_import(tmp_path / "out.yml", source)["msg"]
    assert list(tmp_path.iterdir()) == [source]


def test_bom_and_crlf_do_not_change_the_output(tmp_path):
    source = tmp_path / "cluster.tfvars"
    source.write_text(SAMPLE.read_text().rstrip(), encoding="utf-8-sig", newline="\r\n")
    assert [run_import(tmp_path / "out.yml", each)["changed"] for each in (SAMPLE, source)] == [True, False]


@pytest.mark.parametrize(
    ("source", "dest", "expected_text"),
    [
        ("absent", "out.yml", "tfvars_file: cannot read"),
        ("utf16", "out.yml", "is not UTF-8"),
        ("empty", "out.yml", "sets none of the variables"),
        ("plain", ".", "is a directory"),
        ("plain", "plain", "tfvars_file itself"),
        ("plain", "utf16/out.yml", "tfvars_dest: cannot write"),
    ],
)
def test_invalid_path_raises_an_error(tmp_path, source, dest, expected_text):
    (tmp_path / "utf16").write_text("a = 1", encoding="utf-16")
    (tmp_path / "plain").write_text("image = 1")
    (tmp_path / "empty").touch()
    with pytest.raises(KubenodesError, match=expected_text):
        run_import(tmp_path / dest, tmp_path / source, overwrite=True)


def test_dest_shadowed_by_a_directory_yields_a_note(tmp_path):
    (tmp_path / "group_vars/all").mkdir(parents=True)
    assert "Ansible does not read" in run_import(tmp_path / "group_vars/all.yml")["notes"][-1]


def test_dest_with_other_comments_is_unchanged(tmp_path):
    dest = tmp_path / "cluster.yml"
    run_import(dest)
    expected = "# Written by an earlier release.\n" + dest.read_text()
    dest.write_text(expected)
    result = run_import(dest)
    assert (result["changed"], result.get("failed"), dest.read_text()) == (False, None, expected)


def test_mtu_and_host_routes_of_a_fork_are_imported():
    routes = '[{destination_cidr = "192.0.2.0/24", next_hop = "10.0.0.254"}]'
    result = import_variables(network_mtu="1400", host_routes=routes)
    network = result.cluster.network
    assert (network.mtu, list(map(str, network.host_routes))) == (1400, ["192.0.2.0/24 via 10.0.0.254"])
    assert result.noted_variables == ["network_mtu", "host_routes"]
