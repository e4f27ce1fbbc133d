---
- name: Create
  ansible.builtin.import_playbook: kubenodes.openstack.molecule_create
