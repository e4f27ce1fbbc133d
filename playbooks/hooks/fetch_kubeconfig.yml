---
- name: Fetch the administrator's kubeconfig from each master that has one
  hosts: kube_control_plane
  strategy: linear
  gather_facts: false
  become: true
  vars_files: [vars/commands.yml]
  tasks:
    - name: Wait for SSH, and look for the file
      ansible.builtin.raw: test -e {{ kubenodes_config_dir | quote }}/admin.conf && echo found || echo missing
      vars:
        ansible_ssh_retries: "{{ 5 + kubenodes_timeout // 30 }}"
      register: search_result
      changed_when: false

    - name: Fetch the file
      ansible.builtin.fetch:
        src: "{{ kubenodes_config_dir }}/admin.conf"
        dest: "{{ kubenodes_output_directory }}/{{ inventory_hostname }}"
        flat: true
      when: "'missing' not in search_result.stdout_lines"
