---
- name: Provision only what was approved
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  gather_facts: false
  tasks:
    # In a workflow, the plan's artefacts arrive as variables.
    - name: Check that the project is as it was for the plan
      ansible.builtin.assert:
        that: kubenodes_revision is undefined or kubenodes_revision == awx_project_revision
        fail_msg: The project has changed since the plan. Start the workflow again.
        quiet: true

- name: Provision
  ansible.builtin.import_playbook: kubenodes.openstack.provision
  vars: {kubenodes_is_required: true}

- name: Report
  ansible.builtin.import_playbook: artefacts.yml
