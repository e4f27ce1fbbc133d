---
- name: Scale down
  ansible.builtin.import_playbook: kubenodes.openstack.scale_down
  vars: {kubenodes_is_required: true}

- name: Report
  ansible.builtin.import_playbook: artefacts.yml
