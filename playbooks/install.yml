---
- name: Provision the machines, and install Kubernetes on them with kubespray
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Plan and apply
      kubenodes.openstack.os_cluster:
        command: install
      register: cluster_result

    - name: Update the inventory and show the machines
      ansible.builtin.import_role:
        name: kubenodes.openstack.cluster
        tasks_from: hosts
