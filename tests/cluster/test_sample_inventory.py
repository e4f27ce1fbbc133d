"""kubespray's sample inventory, with settings at each level. It needs no guest: kubespray only checks the inventory."""

import json
import os
import shutil
from pathlib import Path

import yaml

from tests.integration.harness import BASE, PLUGIN, Cluster
from tests.sandbox import Project

from .kubespray import install_requirements

SLOT, TAINTS = "prod-k8s-node-nf-2", ["ingress=true:NoSchedule"]


def test_sample_inventory_keeps_its_settings_through_two_rolls(tmp_path):
    kubespray, project = Path(os.environ["KUBESPRAY"]), Project.create()
    cluster, cloud = Cluster(project, tmp_path), project.connect()
    shutil.rmtree(cluster.inventory)
    shutil.copytree(kubespray / "inventory/sample", cluster.inventory)
    static_inventory = (cluster.inventory / "inventory.ini").read_text()
    cluster.write_files(
        {
            "kubenodes.yml": PLUGIN,
            "inventory.ini": f"{static_inventory}\n[ingress]\n{SLOT}\n",
            "group_vars/all/machines.yml": BASE | {"openstack_kubernetes": False, "az_list": ["az1", "az2"]},
            "group_vars/k8s_cluster/machines.yml": {
                "number_of_k8s_masters": 1,
                "number_of_k8s_nodes_no_floating_ip": 2,
            },
            "group_vars/kube_node.yml": {"node_volume_type": "ceph_hdd"},
            "group_vars/pool_k8s_node_nf.yml": {"node_root_volume_size_in_gb": 11},
            "group_vars/zone_az2.yml": {"openstack_metadata": {"rack": "b"}},
            "group_vars/ingress.yml": {"node_kubelet_volume": {"size": 2, "type": "ceph_ssd"}},
            f"host_vars/{SLOT}.yml": {"flavor_k8s_node": "diskless.large", "node_taints": TAINTS},
        }
    )
    validation = tmp_path / "validate.yml"
    play = {"hosts": "all", "gather_facts": False, "roles": ["dynamic_groups", "validate_inventory"]}
    validation.write_text(yaml.safe_dump([play]))
    cluster.env["ANSIBLE_ROLES_PATH"] = str(kubespray / "roles")
    kubespray_playbook = install_requirements(kubespray) / "bin/ansible-playbook"

    cluster.run_provision()
    names = set()
    for _ in range(2):
        cluster.run_playbook("roll", openstack_replace=SLOT)
        (server,) = cloud.compute.servers(name=SLOT)
        names.add(server.name)
        volumes = {each.name: (each.size, each.volume_type) for each in cloud.block_storage.volumes()}
        assert volumes[f"{server.name}-root"] == (11, "ceph_hdd")
        assert volumes[f"{server.name}-kubelet"] == (2, "ceph_ssd")
        assert (server.flavor.original_name, server.metadata["rack"]) == ("diskless.large", "b")
        inventory = json.loads(cluster.run_command("ansible-inventory", "-i", "inventory", "--list"))
        host_variables = inventory["_meta"]["hostvars"]
        assert (inventory["ingress"]["hosts"], len(host_variables)) == ([server.name], 3)
        assert host_variables[server.name]["node_taints"] == TAINTS
        assert "failed=0" in cluster.run_command(kubespray_playbook, "-i", "inventory", validation)
    assert len(names - {SLOT}) == 2
    assert cluster.run_provision().writes == []
