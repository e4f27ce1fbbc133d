---
- name: Update the inventory
  ansible.builtin.include_tasks: "{{ cluster_result.inventory_update or 'keep_inventory' }}.yml"

- name: Show the machines
  kubenodes.openstack.show_table:
    table: "{{ cluster_result.table }}"
