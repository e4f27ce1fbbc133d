---
- name: Pass a stored result through the rest of provision
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Return the stored result of os_cluster
      replay:
        inventory_update: "{{ update | default(none) }}"
      register: cluster_result

    - name: Add the machines to the inventory
      ansible.builtin.import_role:
        name: kubenodes.openstack.cluster
        tasks_from: hosts
        rolespec_validate: false

    - name: Check the host count of kube_node
      ansible.builtin.assert:
        that: groups.kube_node | default([]) | length == expected_host_count
