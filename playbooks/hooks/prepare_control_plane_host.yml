---
- name: Prepare the machine
  ansible.builtin.import_playbook: prepare_machines.yml

# The next run, scale.yml --tags=etcd, needs Python there. The tag bootstrap_os would also change the established hosts.
- name: Install Python and the system packages, as kubespray does
  hosts: "{{ kubenodes_machines | default([]) }}"
  strategy: linear
  gather_facts: false
  become: true
  tasks:
    - name: Load kubespray's defaults
      ansible.builtin.include_role:
        name: kubespray_defaults
        public: true

    - name: Run kubespray's role
      ansible.builtin.include_role:
        name: bootstrap_os
        apply:
          environment: "{{ proxy_disable_env }}"
      tags: bootstrap_os
