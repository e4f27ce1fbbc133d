---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the cluster
      ansible.builtin.import_tasks: ../shared/read_cluster.yml

    - name: Check that the root, the kubelet and containerd each have a volume
      ansible.builtin.assert:
        that:
          - volumes | map(attribute='id') | unique | length == 3
          - "volumes | items2dict(key_name='name', value_name='size') == {'root': 10, 'kubelet': 30, 'containerd': 40}"
          - volumes | map(attribute='type') | list == ['ceph_hdd', 'luks', 'ceph_ssd']
          - volumes | map(attribute='encrypted') | list == [false, true, false]
          - volumes[1:] | map(attribute='mount') | list == ['/var/lib/kubelet', '/var/lib/containerd']
      vars:
        volumes: "{{ seen.machines[0].volumes }}"
