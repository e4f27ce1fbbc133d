---
- name: Check that etcd's members are the cluster's machines
  hosts: etcd[0]
  gather_facts: false
  become: true
  vars_files: [vars/commands.yml]
  tasks:
    - name: List the members
      ansible.builtin.import_tasks: tasks/list_members.yml

    # A member that stays behind when its machine is deleted costs the quorum.
    - name: Compare their addresses with the inventory
      ansible.builtin.assert:
        that: unknown_addresses == []
        fail_msg: >-
          etcd has members at {{ unknown_addresses | join(', ') }}, and the inventory has none with that access address.
          Remove the members of deleted machines with etcdctl, or restore use_access_ip.
        quiet: true
      vars:
        unknown_addresses: >-
          {{ (member_list.stdout | from_json).members | map(attribute='peerURLs.0') | map('urlsplit', 'hostname')
             | difference(kubenodes_etcd_addresses) }}
