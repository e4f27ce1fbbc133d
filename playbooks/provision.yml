---
- name: Provision the cluster's machines
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  become: false
  # Not the role `cluster`: its argument check fails on a template whose variables only the machines' groups define.
  tasks:
    - name: Plan and apply
      kubenodes.openstack.os_cluster:
        command: provision
      register: cluster_result

    - name: Update the inventory and show the machines
      ansible.builtin.import_role:
        name: kubenodes.openstack.cluster
        tasks_from: hosts
