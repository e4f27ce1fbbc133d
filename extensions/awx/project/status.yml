---
- name: Show the status
  ansible.builtin.import_playbook: kubenodes.openstack.status
  vars: {kubenodes_is_required: true}

- name: Report
  ansible.builtin.import_playbook: artefacts.yml
