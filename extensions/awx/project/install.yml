---
- name: Install
  ansible.builtin.import_playbook: kubenodes.openstack.install
  vars: {kubenodes_is_required: true}

- name: Report
  ansible.builtin.import_playbook: artefacts.yml
