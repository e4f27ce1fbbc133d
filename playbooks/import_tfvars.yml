---
- name: Convert kubespray's Terraform variables to group variables
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Import the file
      kubenodes.openstack.import_tfvars:
        tfvars_file: "{{ tfvars_file | default(omit, true) }}"
        tfvars_dest: "{{ tfvars_dest | default(omit, true) }}"
        tfvars_overwrite: "{{ tfvars_overwrite | default(false, true) }}"
      register: tfvars_result
