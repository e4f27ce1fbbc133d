---
- name: Add the machines to the inventory
  ansible.builtin.add_host: "{{ item }}"
  loop: "{{ cluster_result.hosts }}"
  loop_control:
    label: "{{ item.name }}"
  changed_when: false
