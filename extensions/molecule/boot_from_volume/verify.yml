---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the cluster
      ansible.builtin.import_tasks: ../shared/read_cluster.yml

    - name: Check that the master runs on a typed volume
      ansible.builtin.assert:
        that:
          - seen.machines | length == 1
          - master.status == 'ACTIVE'
          - master.flavor == 'diskless.small'
          - master.volumes | map(attribute='name') | list == ['root']
          - master.volumes[0].size == 20
          - master.volumes[0].type == 'ceph_ssd'
          - master.volumes[0].delete_on_termination
      vars:
        master: "{{ seen.machines[0] }}"
