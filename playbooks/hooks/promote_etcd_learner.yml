---
- name: Give the new etcd member a vote
  hosts: "{{ kubenodes_machines | default([]) }}"
  gather_facts: false
  become: true
  vars_files: [vars/commands.yml, vars/new_member.yml]
  tasks:
    - name: List the members
      ansible.builtin.import_tasks: tasks/list_members.yml

    - name: Promote the learner
      ansible.builtin.import_tasks: tasks/promote_learner.yml
