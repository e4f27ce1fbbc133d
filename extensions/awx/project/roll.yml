---
- name: Roll only the cluster that was meant
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  gather_facts: false
  tasks:
    - name: Check the cluster's name
      ansible.builtin.assert:
        that: survey_openstack_confirm | default('') | trim == openstack_cluster_name
        fail_msg: The name in the survey is not this cluster's.
        quiet: true

- name: Roll
  ansible.builtin.import_playbook: kubenodes.openstack.roll
  vars: {kubenodes_is_required: true}

- name: Report
  ansible.builtin.import_playbook: artefacts.yml
