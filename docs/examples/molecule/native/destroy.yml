---
- name: Destroy
  ansible.builtin.import_playbook: kubenodes.openstack.molecule_destroy
