---
- name: Show the cluster and what needs attention
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Read the cluster
      kubenodes.openstack.os_cluster:
        command: status
      register: cluster_result

    - name: Show the machines
      kubenodes.openstack.show_table:
        table: "{{ cluster_result.table }}"
