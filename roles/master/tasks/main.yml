---
- name: Provision the masters
  kubenodes.openstack.os_cluster:
    scope: master
  register: master_result

- name: Update the inventory and show the machines
  ansible.builtin.import_role:
    name: kubenodes.openstack.cluster
    tasks_from: hosts
  vars:
    cluster_result: "{{ master_result }}"
