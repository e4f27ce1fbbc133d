---
- name: Provision
  ansible.builtin.import_playbook: kubenodes.openstack.provision
