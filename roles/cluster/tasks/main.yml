---
- name: Provision the cluster
  kubenodes.openstack.os_cluster:
    scope: cluster
  register: cluster_result

- name: Update the inventory and show the machines
  ansible.builtin.import_tasks: hosts.yml
