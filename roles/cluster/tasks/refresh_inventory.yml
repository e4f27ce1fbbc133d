---
- name: Refresh the inventory
  ansible.builtin.meta: refresh_inventory
