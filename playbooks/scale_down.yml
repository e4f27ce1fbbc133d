---
- name: Drain and delete the surplus machines
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Plan and apply
      kubenodes.openstack.os_cluster:
        command: scale_down
      register: cluster_result

    - name: Show the machines
      kubenodes.openstack.show_table:
        table: "{{ cluster_result.table }}"
