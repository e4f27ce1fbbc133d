---
- name: Hand the result to AWX
  hosts: "{{ lookup('kubenodes.openstack.play_hosts') }}"
  run_once: true
  gather_facts: false
  tasks:
    - name: Set the job's artefacts
      ansible.builtin.set_stats:
        aggregate: false
        data:
          kubenodes_summary: "{{ cluster_result.summary }}"
          kubenodes_machines: "{{ cluster_result.machines | kubenodes.openstack.brief_machines }}"
          kubenodes_attention: "{{ cluster_result.attention | default([]) }}"
          kubenodes_revision: "{{ awx_project_revision | default('') }}"
