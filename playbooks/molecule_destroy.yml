---
- name: Destroy the scenario's instances
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Plan and apply
      kubenodes.openstack.molecule_instances:
        state: absent
        directory: "{{ molecule_ephemeral_directory }}"
        scenario: "{{ molecule_yml.scenario.name }}"
