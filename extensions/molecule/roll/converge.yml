---
- name: Roll
  ansible.builtin.import_playbook: kubenodes.openstack.roll
