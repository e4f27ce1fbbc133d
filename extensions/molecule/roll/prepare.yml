---
- name: Provision the machine that will be replaced
  hosts: localhost
  gather_facts: false
  vars:
    flavor_k8s_node: diskless.small
  roles:
    - kubenodes.openstack.cluster
  tasks:
    - name: Remember it
      ansible.builtin.copy:
        content: "{{ cluster_result.machines[0] | to_json }}"
        dest: "{{ molecule_ephemeral_directory }}/old.json"
        mode: "0600"
