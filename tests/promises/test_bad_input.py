"""Invalid input causes an error message before any write. tests/unit/test_variables.py tests accepted formats."""

import random

import pytest

SERVER = {"name": "a", "flavor": "diskless.small", "image": "ubuntu-24.04", "network": "internal"}


def test_loosely_formatted_values_are_normalized(cluster):
    cluster.set_variables(
        az_list=" az2 ", node_root_volume_size_in_gb="40 GB", node_kubelet_volume={"size": "10G"}, key_name=""
    )
    preview = cluster.run_provision(
        "--check", "--diff", "-e", "number_of_k8s_nodes=2 node_server_group_policy=Affinity"
    ).text
    for expected_text in (
        "server prod-k8s-node-2: zone az2",
        "2-root: size 40",
        "2-kubelet: size 10",
        "policy affinity",
    ):
        assert expected_text in preview


def test_invalid_and_out_of_range_values_are_reported_before_any_request(cluster):
    invalid_variables = {
        "number_of_k8s_masters": -1,
        "number_of_etcd": 1.5,
        "number_of_k8s_nodes": 10**12,
        "node_root_volume_size_in_gb": "big",
        "image": ["a", "b"],
        "node_kubelet_volume": "yes",
        "k8s_allowed_remote_ips": "everyone",
        "openstack_metadata": {"kubernetes.io/role": "node"},
    }
    run = cluster.set_variables(**invalid_variables).run_provision(fails=True)
    assert [name for name in invalid_variables if f"- {name}" not in run.text] == []
    assert run.requests == []


def test_nova_limits_are_checked_before_any_request(project, modules):
    random_text = random.Random(0).randbytes(70_000).hex()
    message = modules.run_server_module(
        **SERVER, metadata={"a/b": "c"}, tags=["a/b"], user_data=f"#!/bin/sh\n# {random_text}\n", fails=True
    )["msg"]
    assert [name for name in ("metadata", "tags", "user_data") if f"- {name}: " not in message] == []
    assert "limit of 5000" in modules.run_port_module(ports=[{"name": f"p{n}"} for n in range(5001)], fails=True)["msg"]
    assert project.requests() == []


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ({"cloud": "nowhere"}, "Cannot load the cloud configuration"),
        ({"cloud": ["a", "b"]}, "cloud"),
        ({"cloud": {"auth": "me"}}, "cloud"),
        ({"cloud": "{'auth': {'password': 's3cret'}}"}, "cloud: expected a mapping, got a string"),
        ({"auth_type": "magic"}, "magic"),
        ({"region_name": "Atlantis"}, "Atlantis"),
    ],
)
def test_invalid_connection_option_returns_an_error_message(modules, arguments, expected_text):
    assert expected_text in modules.run_port_module(name="a", network="internal", **arguments, fails=True)["msg"]
