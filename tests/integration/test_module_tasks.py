"""A module task returns the same result in the Ansible worker process as in a subprocess."""

import json
import sys

import pytest
import yaml

from tests.integration.harness import create_network, index_by_name
from tests.sandbox import Project

PORT = "kubenodes.openstack.os_port_tagged"
JINJA = "{{ 6 * 7 }}"
# Ansible logs this at -vvv whenever it packages a module.
PACKAGING_LOG_MESSAGE = "Using module file"
pytestmark = pytest.mark.usefixtures("network")


def build_port_task(name="one", **keywords):
    return {PORT: {"name": name, "network": "internal"}, **keywords}


def build_save_task(cluster, expression):
    return {
        "copy": {"dest": str(cluster.work_directory / "saved.json"), "content": f"{{{{ {expression} | to_json }}}}"}
    }


def is_port_module_packaged(run):
    return any(PACKAGING_LOG_MESSAGE in line and "os_port_tagged" in line for line in run.output.splitlines())


@pytest.mark.parametrize(
    ("keywords", "is_packaged"),
    [
        ({}, False),
        ({"delegate_to": "localhost", "environment": {"OS_REGION_NAME": ""}}, False),
        ({"environment": {"PYTHONHASHSEED": "1"}}, True),
        ({"async": 60, "poll": 1}, True),
    ],
    ids=["plain", "delegated", "environment", "async"],
)
def test_task_returns_results_warnings_and_failures(cloud, cluster, keywords, is_packaged):
    # By default Ansible writes a job under $HOME and looks for it in the account's home, which may differ.
    cluster.env["ANSIBLE_ASYNC_DIR"] = str(cluster.work_directory / "async")
    foreign_port = cloud.network.create_port(
        name="theirs", network_id=cloud.network.find_network("internal", ignore_missing=False).id
    )
    cloud.network.set_tags(foreign_port, [JINJA])
    create_network(cloud, "other", "10.2.0.0/24")
    tasks = [
        {PORT: {"id": foreign_port.id, "tags": ["ours"]}, "register": "tagged"},
        build_port_task(register="created", until="created is not changed", delay=0),
        {PORT: {"name": "one", "network": "other"}, "register": "drifted"},
        {PORT: {"name": "two", "network": "nowhere"}, "register": "refused", "ignore_errors": True},
        {PORT: {"name": "two", "colour": "red"}, "register": "misspelt", "ignore_errors": True},
    ]
    save_task = build_save_task(cluster, "[tagged, drifted, refused, misspelt]")
    run = cluster.run_plays({"tasks": [*(task | keywords for task in tasks), save_task]}, arguments=["-vvv"])
    tagged, drifted, refused, misspelt = json.loads((cluster.work_directory / "saved.json").read_text())
    assert is_port_module_packaged(run) == is_packaged
    assert (tagged["changed"], tagged["port"]["tags"]) == (True, ["ours", JINJA])
    assert (drifted["changed"], "[WARNING]: drift port one" in run.text) == (False, True)
    assert (refused["failed"], "'nowhere' matches no network" in refused["msg"]) == (True, True)
    assert (misspelt["failed"], "colour: unknown key" in misspelt["msg"]) == (True, True)
    assert set(index_by_name(port for port in cloud.network.ports() if port.name)) == {"theirs", "one"}


def test_custom_python_interpreter_is_used(cluster, tmp_path):
    wrapper = tmp_path / "python"
    wrapper.write_text(f'#!/bin/sh\ntouch {tmp_path}/used\nexec {sys.executable} "$@"\n')
    wrapper.chmod(0o755)
    assert cluster.run_plays({"tasks": [build_port_task(vars={"ansible_python_interpreter": str(wrapper)})]}).changed
    assert (tmp_path / "used").exists()


def test_check_mode_writes_nothing(cluster):
    run = cluster.run_plays({"tasks": [build_port_task()]}, arguments=["--check", "--diff"])
    assert (run.changed, run.writes, "+ create port one" in run.text) == (True, [], True)


def test_clouds_file_in_playbook_directory_overrides_the_one_in_working_directory(project, cloud, cluster):
    other_project, plays_directory = Project.create(), cluster.work_directory / "plays"
    plays_directory.mkdir()
    for directory, owner in ((cluster.work_directory, other_project), (plays_directory, project)):
        (directory / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"mine": {"auth": owner.auth}}}))
    (plays_directory / "play.yml").write_text(
        yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": [build_port_task()]}])
    )
    del cluster.env["OS_CLIENT_CONFIG_FILE"]
    cluster.env["OS_CLOUD"] = "mine"
    assert not is_port_module_packaged(cluster.run_playbook(plays_directory / "play.yml", "-vvv"))
    assert (cloud.network.find_port("one", ignore_missing=False).project_id, other_project.requests()) == (
        project.id,
        [],
    )


@pytest.mark.parametrize(
    "task", [build_port_task(), {"kubenodes.openstack.os_cluster": {"scope": "network"}}], ids=["port", "cluster"]
)
def test_loop_item_does_not_inherit_the_cloud_of_the_previous_item(project, cluster, task):
    other_project = Project.create()
    create_network(other_project.connect())
    run = cluster.run_plays({"tasks": [task | {"loop": [other_project.env, {}], "environment": "{{ item }}"}]})
    assert (bool(other_project.writes()), bool(run.writes)) == (True, True)
