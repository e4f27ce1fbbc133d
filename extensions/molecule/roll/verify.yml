---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the cluster
      ansible.builtin.import_tasks: ../shared/read_cluster.yml

    - name: Check that a new machine with the new flavor has taken the slot
      ansible.builtin.assert:
        that:
          - seen.machines | length == 1
          - new.id != old.id
          - new.volumes[0].id != old.volumes[0].id
          - new.slot == old.slot
          - (old.flavor, new.flavor) == ('diskless.small', 'diskless.large')
          - new.status == 'ACTIVE'
          - new.stage is none
      vars:
        old: "{{ lookup('ansible.builtin.file', molecule_ephemeral_directory ~ '/old.json') | from_json }}"
        new: "{{ seen.machines[0] }}"
