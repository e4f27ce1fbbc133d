---
- name: Destroy
  ansible.builtin.import_playbook: kubenodes.openstack.destroy
  vars: {kubenodes_is_required: true}

- name: Report
  ansible.builtin.import_playbook: artefacts.yml
