---
- name: Check the health of an etcd member
  hosts: "{{ kubenodes_machines | default([]) }}"
  gather_facts: false
  become: true
  vars_files: [vars/commands.yml]
  tasks:
    - name: Run the etcdctl wrapper that kubespray installs
      ansible.builtin.command: "{{ kubenodes_etcdctl }} endpoint health"
      changed_when: false
