---
- name: Provision the workers
  kubenodes.openstack.os_cluster:
    scope: node
  register: node_result

- name: Update the inventory and show the machines
  ansible.builtin.import_role:
    name: kubenodes.openstack.cluster
    tasks_from: hosts
  vars:
    cluster_result: "{{ node_result }}"
