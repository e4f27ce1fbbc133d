---
- name: Delete every resource that the cluster owns
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Plan and apply
      kubenodes.openstack.os_cluster:
        command: destroy
      register: cluster_result
