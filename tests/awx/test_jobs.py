import json
import os
import re

import pytest

from tests.awx.awx import Awx, inject_builtin_credential, inject_credential
from tests.integration.harness import list_resource_ids
from tests.kubernetes.hooks import HookFailed

ONE_NODE = {"number_of_k8s_masters": 0, "number_of_k8s_nodes_no_floating_ip": 1}
CONFIRMATION = {"survey_openstack_confirm": "prod"}


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    """Unset the OS_* variables, because ansible-runner passes its own environment to jobs."""
    for name in [name for name in os.environ if name.startswith("OS_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def awx(project, tmp_path):
    awx = Awx(project, tmp_path, inject_builtin_credential(project, tmp_path), **ONE_NODE)
    awx.sync_inventory()
    return awx


def test_workflow_from_an_empty_inventory(awx, cloud):
    assert awx.stored_inventory["all"]["vars"]["openstack_api_address"] is None
    plan = awx.launch_job("plan", {"survey_openstack_concurrency": None})
    assert (plan.writes, plan.artifacts["kubenodes_machines"]) == ([], [])
    assert "+ create server prod-k8s-node-nf-1" in plan.output

    provisioned = awx.launch_job("provision", {"survey_openstack_concurrency": 4}, **plan.artifacts)
    (server,) = cloud.compute.servers()
    (machine,) = provisioned.artifacts["kubenodes_machines"]
    assert (machine["name"], machine["id"], machine["status"]) == (server.name, server.id, "ACTIVE")
    assert len(json.dumps(machine)) < 300
    assert provisioned.artifacts["kubenodes_summary"] == plan.artifacts["kubenodes_summary"]
    assert provisioned.artifacts["kubenodes_summary"]["create"] > 0
    assert "has no effect" not in provisioned.output

    awx.revision = "pushed after the approval"
    assert "changed since the plan" in awx.launch_job("provision", fails=True, **plan.artifacts).output


def test_status_template(awx):
    awx.launch_job("provision")
    awx.set_variables(image="rocky-9")
    awx.sync_inventory()
    job = awx.launch_job("status")
    (item,), (machine,) = job.artifacts["kubenodes_attention"], job.artifacts["kubenodes_machines"]
    assert (item["machine"], item["command"], job.writes) == (machine["name"], "roll", [])
    failed = awx.launch_job("status", {"survey_openstack_fail_on_drift": "yes"}, fails=True)
    assert "has drifted in image. Next: roll" in failed.output


@pytest.mark.campaign
def test_roll_scale_down_and_destroy_templates(awx, cloud, tmp_path):
    awx.launch_job("provision")
    (old_server,) = cloud.compute.servers()
    awx.set_variables(
        openstack_kubernetes=False,
        openstack_replace=old_server.name,
        openstack_max_surge=0,
        openstack_max_unavailable=1,
    )
    awx.sync_inventory()
    assert awx.stored_inventory["kube_node"]["hosts"] == [old_server.name]
    for name in ("roll", "scale down", "destroy"):
        assert awx.launch_job(name, {"survey_openstack_confirm": "other"}, fails=True).writes == []

    # Only the inventory's values replace the machine at all, and delete it first, which keeps its port.
    ports = list_resource_ids(cloud)["ports"]
    rolled = awx.launch_job("roll", CONFIRMATION | {"survey_openstack_replace": "", "survey_openstack_max_surge": None})
    (new,) = cloud.compute.servers()
    assert (new.id != old_server.id, list_resource_ids(cloud)["ports"]) == (True, ports)
    assert [machine["id"] for machine in rolled.artifacts["kubenodes_machines"]] == [new.id]

    awx.set_variables(
        number_of_k8s_nodes_no_floating_ip=None, openstack_replace=None, openstack_remove="no-such-machine"
    )
    awx.sync_inventory()
    answers = CONFIRMATION | {"survey_openstack_remove": f"{new.name}\n"}
    assert awx.launch_job("scale down", answers, check=True).writes == []
    assert awx.launch_job("scale down", answers).artifacts["kubenodes_machines"] == []
    assert "servers" not in list_resource_ids(cloud)

    destroyed = awx.launch_job("destroy", CONFIRMATION | {"survey_openstack_delete_kept_volumes": "no"})
    assert (destroyed.artifacts["kubenodes_summary"]["delete"] > 0, list_resource_ids(cloud)) == (True, {})


def test_errors_name_survey_fields_instead_of_the_command_line(awx):
    def read_refusal(answers, **extra_vars):
        job = awx.launch_job("scale down", answers, fails=True, **extra_vars)
        assert (job.writes, "pass -e" in job.output) == ([], False)
        return " ".join(job.output.split())

    answers = {"survey_openstack_confirm": "prd", "survey_openstack_drain": "maybe"}
    output = read_refusal(answers, survey_openstack_drian="no", survey_openstack_evict="no", survey_ticket="OPS-1")
    assert 'launch the job again with prod in the survey field "The cluster\'s name"' in output
    assert "\"Evict pods first\" (survey_openstack_drain): 'maybe' is not a boolean" in output
    assert re.search(r"survey_openstack_drian: [^:]* Did you mean survey_openstack_drain\?", output)
    assert ("survey_openstack_evict: " in output, "survey_ticket" in output) == (True, False)

    awx.launch_job("provision")
    awx.set_variables(number_of_k8s_nodes_no_floating_ip=0)
    awx.sync_inventory()
    output = read_refusal(CONFIRMATION | {"survey_openstack_drain": "no"})
    assert 'with k8s-node-nf in the survey field "Machines or pools to remove"' in output
    output = read_refusal(CONFIRMATION | {"survey_openstack_drain": "no", "survey_openstack_remove": "k8s-node-nf"})
    assert 'whether or not pods are evicted. Add a credential of the type "Kubeconfig for kubenodes"' in output
    assert "to drain" not in output


@pytest.mark.parametrize("private_ca", [True, pytest.param(False, marks=pytest.mark.campaign)])
def test_application_credential(project, cloud, tmp_path, private_ca):
    secret = "a: 'hard' \"one\" #\\"
    credential = cloud.identity.create_application_credential(cloud.current_user_id, name="awx", secret=secret)
    tls = project.tls()
    inputs = {"auth_url": project.auth["auth_url"], "region": "", "ca_bundle": ""}
    if private_ca:
        inputs = {"auth_url": tls.auth["auth_url"], "region": cloud.config.region_name}
        inputs["ca_bundle"] = tls.ca_file.read_text()
    injected = inject_credential(
        "OpenStack application credential", tmp_path, credential_id=credential.id, credential_secret=secret, **inputs
    )
    awx = Awx(project, tmp_path, injected["env"], **ONE_NODE)
    awx.sync_inventory()
    plan = awx.launch_job("plan")
    assert plan.artifacts["kubenodes_summary"]["create"] > 0
    assert "hard" not in plan.output


@pytest.mark.campaign
def test_roll_with_the_kubeconfig_credential_and_a_failing_hook(project, cloud, kubernetes, tmp_path):
    kubernetes.install_cluster(**ONE_NODE)
    (old_server,) = cloud.compute.servers()
    awx = Awx(project, tmp_path, inject_builtin_credential(project, tmp_path))
    awx.env["ANSIBLE_SSH_EXECUTABLE"] = "false"
    (awx.checkout / "inventory/group_vars/all.yml").write_text(json.dumps(kubernetes.cluster.variables))
    (awx.checkout / "join.yml").write_text("[{hosts: localhost, gather_facts: false, tasks: [{fail: {msg: No room}}]}]")
    awx.set_variables(openstack_kubeconfig=None, openstack_join_hook="join.yml")
    awx.sync_inventory()
    injected = inject_credential("Kubeconfig for kubenodes", tmp_path, kubeconfig=kubernetes.api.kubeconfig.read_text())
    answers = CONFIRMATION | {"survey_openstack_replace": old_server.name}
    failed = awx.launch_job("roll", answers, fails=True, **injected["extra_vars"])
    assert "No room" in failed.output
    assert not re.search(r"(\x1b|\\u001b)\[K", failed.output), "the hook's output has event codes"

    awx.set_variables(openstack_join_hook=kubernetes.cluster.variables["openstack_join_hook"])
    awx.sync_inventory()
    rolled = awx.launch_job("roll", answers, **injected["extra_vars"])
    (new,) = rolled.artifacts["kubenodes_machines"]
    assert (new["id"] != old_server.id, list(kubernetes.list_nodes())) == (True, [new["name"]])


@pytest.fixture
def awx_with_kubespray(project, kubernetes, tmp_path):
    """A project with one master that does not exist yet."""
    hook_variables = kubernetes.hooks.build_variables() | kubernetes.build_kubespray_variables()
    variables = kubernetes.configure_cluster(**hook_variables, openstack_kubeconfig=str(tmp_path / "config")).variables
    awx = Awx(project, tmp_path, inject_builtin_credential(project, tmp_path))
    awx.env["ANSIBLE_SSH_EXECUTABLE"] = "false"
    master = {"number_of_k8s_masters": 1, "flavor_k8s_master": "m1.medium"}
    (awx.checkout / "inventory/group_vars/all.yml").write_text(json.dumps(variables | master))
    kubernetes.poll_thread.start()
    return awx


def test_install_gives_kubespray_the_group_vars_of_a_cluster_that_does_not_exist_yet(awx_with_kubespray, kubernetes):
    awx = awx_with_kubespray
    (awx.checkout / "inventory/group_vars/k8s_cluster.yml").write_text("kube_network_plugin: cilium")
    awx.sync_inventory()

    (machine,) = awx.launch_job("install").artifacts["kubenodes_machines"]
    call = next(call for call in kubernetes.calls if call.playbook == "cluster.yml")
    group = call.inventory["all"]["children"]["k8s_cluster"]
    assert (list(group["hosts"]), group["vars"]) == ([machine["name"]], {"kube_network_plugin": "cilium"})


@pytest.mark.campaign
def test_stored_variables_of_a_destroyed_cluster_do_not_reach_the_next(awx_with_kubespray, cloud, kubernetes, tmp_path):
    awx = awx_with_kubespray
    awx.set_variables(k8s_master_loadbalancer_enabled=True, external_cloud_provider="openstack")
    awx.sync_inventory()
    assert "loadbalancer_apiserver" not in awx.stored_inventory["all"]["vars"]
    awx.launch_job("install")
    awx.sync_inventory()
    (balancer,) = cloud.load_balancer.load_balancers()
    names = ("openstack_api_address", "loadbalancer_apiserver", "external_openstack_application_credential_name")
    api_address, api_server, credential_name = awx.read_variables(*names)
    assert api_address in [address.floating_ip_address for address in cloud.network.ips()]
    assert api_server == {"address": balancer.vip_address, "port": 6443}

    awx.launch_job("destroy", CONFIRMATION)
    awx.set_variables(k8s_master_loadbalancer_enabled=None)
    awx.sync_inventory()
    assert awx.read_variables(*names) == [None, "undefined", ""]

    def stop_at_installation(call):
        if call.playbook == "cluster.yml":
            raise HookFailed("The test's control plane cannot be installed twice.")

    (tmp_path / "config").unlink()
    kubernetes.before_hook = stop_at_installation
    assert "cannot be installed twice" in awx.launch_job("install", fails=True).output
    call = kubernetes.calls[-1]
    assert not set(names[:2]) & set(call.inventory["all"]["vars"])
    assert call.inventory["all"]["vars"][names[2]] == credential_name
    assert [each.name for each in cloud.identity.application_credentials(cloud.current_user_id)] == [credential_name]
