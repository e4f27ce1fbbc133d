from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from ansible_collections.kubenodes.openstack.plugins.module_utils._machines import Stage
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._kubernetes.api_address import ApiAddress


@dataclass
class Client:
    configured_url: str
    urls: list = field(default_factory=list)


def create_master(number, stage=Stage.NONE):
    addresses = {"fixed_ip": f"10.0.0.{number}", "floating_ip": f"198.18.0.{number}"}
    return SimpleNamespace(name=f"master-{number}", role="master", machine=SimpleNamespace(stage=stage), **addresses)


def create_address(tmp_path, url):
    (tmp_path / "config").write_text(f"server: {url}\n")
    return ApiAddress.from_client(Client(url, [url]), str(tmp_path / "config"), [create_master(1), create_master(2)])


@pytest.mark.parametrize(
    ("hostname", "expected"), [("10.0.0.1", "10.0.0.2"), ("198.18.0.1", "198.18.0.2"), ("api.example.org",) * 2]
)
def test_client_and_kubeconfig_move_to_the_same_kind_of_address(tmp_path, hostname, expected):
    address = create_address(tmp_path, f"https://{hostname}:6443")
    address.select_servers([create_master(2)])
    assert address.client.urls == [f"https://{expected}:6443"]
    address.redirect_kubeconfig([create_master(1, Stage.LEAVING)], [create_master(2)])
    assert (tmp_path / "config").read_text() == f"server: https://{expected}:6443\n"


def test_kubeconfig_stays_when_the_replacement_keeps_the_port(tmp_path):
    address = create_address(tmp_path, "https://10.0.0.1:6443")
    address.redirect_kubeconfig([create_master(1, Stage.VACATING)], [create_master(2)])
    assert (tmp_path / "config").read_text() == "server: https://10.0.0.1:6443\n"
