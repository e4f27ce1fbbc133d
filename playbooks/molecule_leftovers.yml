---
- name: List the clusters that Molecule created, and delete the confirmed ones
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Plan and apply
      kubenodes.openstack.molecule_leftovers:
        older_than: "{{ openstack_older_than | default(omit) }}"
        confirm: "{{ openstack_confirm | default(omit) }}"
      register: leftovers_result
