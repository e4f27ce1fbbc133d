---
- name: Replace the machines that have drifted
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Plan and apply
      kubenodes.openstack.os_cluster:
        command: roll
      register: cluster_result

    - name: Show the machines
      kubenodes.openstack.show_table:
        table: "{{ cluster_result.table }}"
