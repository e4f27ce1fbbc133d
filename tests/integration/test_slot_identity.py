"""What the operator writes for a slot's name follows each machine that holds the slot."""

import json

import pytest
import yaml

from tests.integration.harness import PLUGIN
from tests.integration.test_roll_hooks import LOCAL_CONNECTION
from tests.kubernetes.checks import list_server_names

SLOT = "prod-k8s-node-nf-1"
SEEN_NAMES = ("node_taints", "from_inline", "from_vault", "ansible_user", "groups")


def build_recording_play(hosts, directory):
    seen = {name: f"{{{{ {name} }}}}" for name in SEEN_NAMES}
    task = {"copy": {"content": "{{ seen | to_json }}", "dest": f"{directory}/{{{{ inventory_hostname }}}}.json"}}
    return {"hosts": hosts, "gather_facts": False, "vars": {"seen": seen}, "tasks": [task]}


@pytest.mark.usefixtures("ansible_release")
def test_variables_and_groups_follow_the_slot_through_two_rolls(cloud, workers, kubernetes, tmp_path):
    def assert_recorded(name, user, expected_hosts):
        path = tmp_path / f"{name}.json"
        seen = json.loads(path.read_text())
        path.unlink()
        groups = seen.pop("groups")
        assert sorted(groups["all"]) == sorted(groups["ingress"]) == sorted(groups["kube_node"]) == expected_hosts
        taints = [f"host={name}:NoSchedule"]
        assert seen == {"node_taints": taints, "from_inline": "inline", "from_vault": "s3cret", "ansible_user": user}

    (tmp_path / "password").write_text("vault password")
    workers.env["ANSIBLE_VAULT_PASSWORD_FILE"] = "password"
    (tmp_path / "join.yml").write_text(yaml.safe_dump([build_recording_play("{{ kubenodes_machines }}", tmp_path)]))
    workers.write_files(
        {
            "kubenodes.yml": PLUGIN,
            "groups": f"[ingress]\n{SLOT} from_inline=inline\n",
            "group_vars/ingress.yml": LOCAL_CONNECTION | {"node_kubelet_volume": {"size": 2}},
            f"host_vars/{SLOT}/node.yml": {"node_taints": ["host={{ inventory_hostname }}:NoSchedule"]},
            f"host_vars/{SLOT}/vault.yml": {"from_vault": "s3cret"},
        }
    )
    workers.run_command("ansible-vault", "encrypt", f"inventory/host_vars/{SLOT}/vault.yml")
    kubernetes.install_cluster(openstack_join_hook="join.yml")
    kubernetes.user_data_joins = True

    for user in ("debian", "rocky"):
        (old_name,) = list_server_names(cloud)
        workers.set_variables(ssh_user=user).run_playbook("roll", openstack_replace=SLOT)
        (new_name,) = list_server_names(cloud)
        assert_recorded(new_name, user, sorted([old_name, new_name]))
        assert "WARNING" not in workers.run_plays(build_recording_play(SLOT, tmp_path)).output
        assert_recorded(new_name, user, [new_name])

    assert [(volume.name, volume.size) for volume in cloud.block_storage.volumes()] == [(f"{new_name}-kubelet", 2)]
    assert ["s3cret" in json.dumps(call.inventory) for call in kubernetes.calls] == [False, False]
    assert workers.run_provision().writes == []


def test_slot_name_works_in_dead_and_remove(cloud, workers, kubernetes):
    kubernetes.install_cluster(number_of_k8s_nodes_no_floating_ip=2)
    for _ in range(2):
        old_name, _ = list_server_names(cloud)
        kubernetes.crash_node(old_name)
        workers.run_playbook("roll", openstack_dead=SLOT)
        assert old_name not in list_server_names(cloud)
    repeated = workers.run_playbook("roll", openstack_dead=SLOT)
    assert (repeated.writes, f"holds the slot {SLOT} and is Ready" in repeated.text) == ([], True)

    workers.set_variables(number_of_k8s_nodes_no_floating_ip=1, openstack_confirm="prod")
    assert "is not in this cluster" in workers.run_playbook("scale_down", fails=True, openstack_remove=f"{SLOT}0").text
    workers.run_playbook("scale_down", openstack_remove=SLOT)
    assert list_server_names(cloud) == ["prod-k8s-node-nf-2"]


def test_first_master_survives_a_roll_only_by_its_slot_name(cloud, workers):
    slot = "prod-k8s-master-ne-nf-2"
    workers.set_variables(number_of_k8s_nodes_no_floating_ip=0, number_of_k8s_masters_no_floating_ip_no_etcd=2)
    workers.set_variables(flavor_k8s_master="m1.medium", openstack_kubernetes=False, openstack_roll_control_plane=True)
    workers.set_variables(openstack_first_master=slot).write_files({"kubenodes.yml": PLUGIN}).run_provision()
    workers.run_playbook("roll", openstack_replace=slot)
    other_name, name = list_server_names(cloud)
    inventory = json.loads(workers.run_command("ansible-inventory", "-i", "inventory", "--list"))
    assert (inventory["kube_control_plane"]["hosts"], name != slot) == ([name, other_name], True)
    refused = workers.set_variables(openstack_first_master=name).run_playbook(
        "roll", fails=True, openstack_replace=slot
    )
    assert (refused.writes, f"openstack_first_master: this removes {name}" in refused.text) == ([], True)


def test_roll_refuses_what_cannot_follow_the_slot(cloud, workers):
    def assert_refused(expected, files):
        refused = workers.write_files(files).run_playbook("roll", fails=True, openstack_replace=SLOT)
        assert (refused.writes, [text for text in expected if text not in refused.text]) == ([], []), refused.text
        for name in files:
            (workers.inventory / name).unlink()

    workers.set_variables(openstack_kubernetes=False).run_provision()
    files = {"inventory.ini": f"[ingress]\n{SLOT}\n", f"host_vars/{SLOT}.yml": {"node_taints": []}}
    assert_refused([f"inventory.ini lists {SLOT}, which would stay", "only the inventory plugin can pass"], files)
    workers.write_files({"kubenodes.yml": PLUGIN})
    files = {"static.ini": f"[kube_node]\n{SLOT}\n", f"host_vars/{SLOT}.yml": {"ip": "10.1.0.9"}}
    assert_refused([f"static.ini lists {SLOT}, and Ansible reads it after", "ip is right for only one"], files)

    workers.run_playbook("roll", openstack_replace=SLOT)
    (name,) = list_server_names(cloud)
    files = {"inventory.ini": f"[ingress]\n{name}\n", f"host_vars/{name}.yml": {"node_taints": []}}
    assert_refused(["inventory.ini uses the machine's name", f"{name}.yml uses the machine's name"], files)
