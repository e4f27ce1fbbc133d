---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the cluster
      ansible.builtin.import_tasks: ../shared/read_cluster.yml

    - name: Check the zones of each machine and its root
      ansible.builtin.assert:
        that:
          - machine.availability_zone == item.compute_zone
          - machine.volumes[0].availability_zone == item.volume_zone
      vars:
        machine: "{{ seen.machines | selectattr('pool', '==', item.pool) | first }}"
      loop:
        - {pool: unasked, compute_zone: az1, volume_zone: nova}
        - {pool: following, compute_zone: az1, volume_zone: az1}
        - {pool: mapped, compute_zone: az2, volume_zone: az1}
