---
- name: Create the scenario's instances
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Plan and apply
      kubenodes.openstack.molecule_instances:
        directory: "{{ molecule_ephemeral_directory }}"
        scenario: "{{ molecule_yml.scenario.name }}"
        platforms: "{{ molecule_yml.platforms }}"
        require_ssh: "{{ openstack_wait_for_ssh | default(true) }}"
      register: cluster_result

    - name: Show the machines
      kubenodes.openstack.show_table:
        table: "{{ cluster_result.table }}"

    - name: Refresh the inventory
      ansible.builtin.meta: refresh_inventory

- name: Wait for the instances
  hosts: openstack_instances
  gather_facts: false
  become: false
  tasks:
    # Ansible forks a worker for each host even to skip a task.
    - name: End the play if no instance is waited for
      ansible.builtin.meta: end_play
      when: >-
        ansible_play_hosts | map('extract', hostvars) | map(attribute='openstack_wait_for_ssh', default=true)
        | map('bool') is not any

    - name: Wait for SSH
      ansible.builtin.wait_for_connection:
        timeout: "{{ openstack_ssh_timeout | default(600) }}"
      when: openstack_wait_for_ssh | default(true) | bool
