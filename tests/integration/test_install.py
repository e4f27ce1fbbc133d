"""The install playbook. A recorder stands in for kubespray, which tests/cluster runs for real."""

import json
import stat
import subprocess

import openstack
import pytest

from tests.integration.harness import list_resource_ids
from tests.kubernetes.hooks import HookFailed
from tests.sandbox.layout import PASSWORD, REGION

MASTER, NODE, NODE_2 = "prod-k8s-master-1", "prod-k8s-node-nf-1", "prod-k8s-node-nf-2"


@pytest.fixture
def kubeconfig(tmp_path):
    return tmp_path / "kube/config"


@pytest.fixture
def cluster(cluster, kubeconfig):
    (cluster.inventory / "kubenodes.yml").write_text("plugin: kubenodes.openstack.kubespray\n")
    return cluster.set_variables(number_of_k8s_masters=1, flavor_k8s_master="m1.medium", flavor_k8s_node="m1.medium")


@pytest.fixture(autouse=True)
def recorder(kubernetes, kubeconfig):
    variables = kubernetes.hooks.build_variables() | kubernetes.build_kubespray_variables()
    kubernetes.configure_cluster(openstack_kubeconfig=str(kubeconfig), **variables)
    kubernetes.poll_thread.start()


def pop_summaries(kubernetes):
    summaries = [call.summary for call in kubernetes.list_kubespray_calls()]
    kubernetes.calls.clear()
    return summaries


def fail_after(kubernetes, playbook):
    def fail_hook(call):
        if call.playbook == playbook:
            raise HookFailed("interrupted")

    kubernetes.after_hook = fail_hook


def read_master_variables(cluster, *names):
    """Return the variables as kubespray sees them when the operator runs it with the inventory plugin."""
    path = cluster.work_directory / "variables.json"
    content = "{{ dict(names | zip(query('vars', *names, default='undefined'))) | to_json }}"
    task = {"copy": {"content": content, "dest": str(path)}, "vars": {"names": list(names)}, "delegate_to": "localhost"}
    cluster.run_plays({"hosts": MASTER, "tasks": [task]})
    return json.loads(path.read_text())


def test_install_resumes_joins_only_what_is_new_and_then_does_nothing(cluster, kubernetes, kubeconfig):
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1)
    preview = cluster.run_playbook("install", "--check", "--diff")
    assert (preview.writes, pop_summaries(kubernetes)) == ([], ["check_settings.yml"])
    assert f"create Node {NODE}" in preview.text

    # The Nodes are registered by then, but kubespray has not installed the network plugin.
    fail_after(kubernetes, "cluster.yml")
    cluster.run_playbook("install", fails=True)
    kubernetes.calls.clear()
    fail_after(kubernetes, None)
    cluster.run_playbook("install")
    assert pop_summaries(kubernetes) == [
        "check_settings.yml",
        "prepare_machines.yml",
        "cluster.yml",
        "fetch_kubeconfig.yml",
    ]
    assert stat.S_IMODE(kubeconfig.stat().st_mode) == 0o600

    fail_after(kubernetes, "scale.yml")
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2).run_playbook("install", fails=True)
    kubernetes.calls.clear()
    fail_after(kubernetes, None)
    cluster.run_playbook("install")
    assert pop_summaries(kubernetes) == [
        "check_settings.yml",
        f"facts.yml --limit={MASTER},{NODE} --skip-tags=bootstrap_os",
        "prepare_machines.yml",
        f"scale.yml --limit={NODE_2}",
    ]

    finished = cluster.run_playbook("install")
    assert (finished.changed, finished.writes, pop_summaries(kubernetes)) == (False, [], [])
    assert sum("/servers/detail" in request for request in finished.requests) == 1
    kubeconfig.unlink()
    assert (cluster.run_playbook("install").writes, pop_summaries(kubernetes)) == ([], ["fetch_kubeconfig.yml"])
    assert kubeconfig.exists()


def test_install_refuses_before_any_write(cluster, kubernetes, kubeconfig):
    def read_refusal(**extra_vars):
        refused = cluster.run_playbook("install", fails=True, **extra_vars)
        assert refused.writes == []
        return refused.text

    assert "is not a kubespray directory" in read_refusal(openstack_kubespray_path=str(cluster.inventory))
    assert "left from an earlier cluster" in read_refusal(openstack_kubeconfig=str(kubernetes.api.kubeconfig))
    assert "needs at least one master" in read_refusal(number_of_k8s_masters=0)
    fail_after(kubernetes, "check_settings.yml")
    assert "The hook kubespray check exited with status 1" in read_refusal()


def test_cluster_gets_the_balancer_and_an_application_credential(project, cloud, cluster, kubernetes):
    tls = project.tls()
    cluster.env |= tls.env | {"OS_PASSWORD": PASSWORD}
    own_credential = {"cinder_application_credential_name": "mine", "cinder_application_credential_id": "my-id"}
    switches = {"cloud_provider": "external", "external_cloud_provider": "openstack", "cinder_csi_enabled": True}
    (cluster.inventory / "group_vars/k8s_cluster.json").write_text(json.dumps(switches | own_credential))
    cluster.set_variables(
        k8s_master_loadbalancer_enabled=True,
        k8s_master_loadbalancer_listener_port=443,
        supplementary_addresses_in_ssl_keys="{{ openstack_api_cert_sans + ['api.example.org'] }}",
    )
    output = cluster.run_playbook("install").output

    (balancer,), (credential,) = (
        cloud.load_balancer.load_balancers(),
        cloud.identity.application_credentials(cloud.current_user_id),
    )
    expected = {
        "loadbalancer_apiserver": {"address": balancer.vip_address, "port": 443},
        "external_openstack_auth_url": tls.auth["auth_url"],
        "external_openstack_region": REGION,
        "external_openstack_password": "",
        "external_openstack_application_credential_name": credential.name,
        "external_openstack_cloud_controller_extra_args": {"cluster-name": "prod"},
        "cinder_cacert": str(tls.ca_file),
        "cinder_password": "",
    }
    hook_variables = next(c for c in kubernetes.calls if c.playbook == "cluster.yml").inventory["all"]["vars"]
    assert {name: hook_variables[name] for name in expected} == expected

    id_name, secret_name = (f"external_openstack_application_credential_{key}" for key in ("id", "secret"))
    names = [*expected, *own_credential, id_name, secret_name, "supplementary_addresses_in_ssl_keys"]
    variables = read_master_variables(cluster, *names)
    secret = variables.pop(secret_name)
    assert {balancer.vip_address, "api.example.org"} < set(variables.pop("supplementary_addresses_in_ssl_keys"))
    assert variables == expected | own_credential | {id_name: credential.id}
    auth = {"application_credential_id": credential.id, "application_credential_secret": secret}
    connection = openstack.connect(auth_type="v3applicationcredential", auth_url=project.auth["auth_url"], **auth)
    assert connection.current_project_id == project.id
    command = ["ansible-inventory", "-i", cluster.inventory, "--list"]
    assert secret not in output + subprocess.check_output(command, env=cluster.env, stdin=subprocess.DEVNULL, text=True)

    assert credential.id in cluster.run_destroy("--check", "--diff").text
    cluster.run_destroy()
    assert (list(cloud.identity.application_credentials(cloud.current_user_id)), list_resource_ids(cloud)) == ([], {})


def test_cluster_that_install_did_not_create_keeps_its_settings(cluster, kubernetes):
    cluster.set_variables(k8s_master_loadbalancer_enabled=True, external_cloud_provider="openstack").run_provision()
    kubernetes.kubelets.register_node(MASTER)
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1).run_playbook("install")
    assert pop_summaries(kubernetes)[-1] == f"scale.yml --limit={NODE}"
    names = ("loadbalancer_apiserver", "external_openstack_cloud_controller_extra_args")
    assert read_master_variables(cluster, *names) == dict.fromkeys(names, "undefined")
