"""No secret reaches the output, a diff, a job's artefacts or a file left behind."""

import base64
import subprocess

import pytest
import yaml

from tests.sandbox.layout import GATEWAY_URL, PASSWORD

USER_DATA = "#cloud-config\npassword: user-data-s3cret\n"
FERNET_TOKEN = "gAAAAA"


def find_leaks(secrets, texts):
    encodings = [
        encoding for secret in secrets for encoding in (secret, base64.b64encode(secret.encode()).decode()[:-4])
    ]
    return [(source, encoding) for source, text in texts.items() for encoding in encodings if encoding in text]


@pytest.mark.campaign
@pytest.mark.usefixtures("unmanaged_network")
def test_verbose_job_leaks_no_secret(project, cloud, cluster, tmp_path, tmp_path_factory):
    """Run under ansible-runner, as AWX does, with a success and a failure of each module."""
    credential = cloud.identity.create_application_credential(cloud.current_user_id, "ci")
    auth = {"auth_url": project.auth["auth_url"]}
    auth |= {"application_credential_id": credential.id, "application_credential_secret": credential.secret}
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text("users: [{name: admin, user: {token: kube-s3cret}}]\nclusters: [}")
    cluster.set_variables(
        number_of_k8s_nodes_no_floating_ip=1,
        node_user_data=USER_DATA,
        openstack_cloud={"auth": auth, "auth_type": "v3applicationcredential"},
    )
    common_arguments = {"auth": project.auth, "name": "a", "network": "internal"}
    server = common_arguments | {"flavor": "m1.medium", "image": "ubuntu-24.04", "root_volume": {"storage": "local"}}
    port_module, server_module = "kubenodes.openstack.os_port_tagged", "kubenodes.openstack.os_boot_volume_server"
    failing_tasks = [
        {port_module: common_arguments | {"auth": project.auth | {"password": "wrong-s3cret"}}},
        {port_module: common_arguments | {"state": "sideways"}},
        {server_module: server | {"user_data": USER_DATA, "name": "b", "flavor": "huge"}},
        {
            "kubenodes.openstack.os_cluster": {"command": "scale_down"},
            "vars": {
                "number_of_k8s_nodes_no_floating_ip": 0,
                "openstack_confirm": "prod",
                "openstack_kubeconfig": str(kubeconfig),
            },
        },
    ]
    # ansible-core quotes the playbook's lines around a failed task, so the secrets come from a file, as from a vault.
    arguments = [next(iter(task.values())) for task in failing_tasks]
    cluster.set_variables(failing_arguments=arguments, valid_arguments=server | {"user_data": USER_DATA})
    tasks = [
        {"import_role": {"name": "kubenodes.openstack.cluster"}},
        {
            "kubenodes.openstack.os_cluster": {},
            "vars": {"node_user_data": "{{ valid_arguments.user_data }}ssh_pwauth: no"},
        },
        {server_module: {name: f"{{{{ valid_arguments.{name} }}}}" for name in cluster.variables["valid_arguments"]}},
    ]
    for index, task in enumerate(failing_tasks):
        templated = {name: f"{{{{ failing_arguments[{index}].{name} }}}}" for name in arguments[index]}
        tasks.append(task | {next(iter(task)): templated, "register": "result", "failed_when": "result is not failed"})
    # Ansible creates a Unix socket under TMPDIR, so its path must be short.
    job_directory, temp_directory = tmp_path_factory.mktemp("job"), tmp_path_factory.mktemp("t")
    (tmp_path / "play.yml").write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    directory_variables = dict.fromkeys(
        ("TMPDIR", "HOME", "ANSIBLE_LOCAL_TEMP", "ANSIBLE_REMOTE_TEMP"), str(temp_directory)
    )
    command = ["ansible-runner", "run", job_directory, "-p", tmp_path / "play.yml", "--inventory", cluster.inventory]
    run = subprocess.run(
        [*command, "-vvvv", "--cmdline=--diff"],
        env=cluster.env | directory_variables | {"ANSIBLE_LOG_PATH": str(temp_directory / "ansible.log")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "user_data as built -> changed" in run.stdout
    files = [path for directory in (job_directory, temp_directory) for path in directory.rglob("*") if path.is_file()]
    assert any(path.parent.name == "job_events" for path in files)
    texts = {"output": run.stdout + run.stderr} | {path: path.read_text(errors="replace") for path in files}
    assert find_leaks([PASSWORD, credential.secret, "s3cret", USER_DATA], texts) == []
    assert [source for source, text in texts.items() if FERNET_TOKEN in text] == []


def test_invalid_clouds_file_is_not_quoted(project, cluster):
    path = cluster.work_directory / "clouds.yaml"
    path.write_text(f"clouds:\n  {project.name}:\n    auth:\n      auth_url: {GATEWAY_URL}\n      password: *s3cret\n")
    cluster.env["OS_CLIENT_CONFIG_FILE"] = str(path)
    assert "s3cret" not in cluster.run_provision("-vvvv", fails=True).output
