---
- name: Converge all servers with one call
  hosts: machines[0]
  gather_facts: false
  tasks:
    - name: Converge the servers
      kubenodes.openstack.os_boot_volume_server:
        state: "{{ state }}"
        cluster: "{{ workload.cluster }}"
        instance_group: "{{ workload.group }}"
        flavor: "{{ workload.flavor_id }}"
        image: "{{ workload.image_id }}"
        key_name: "{{ workload.key_name }}"
        root_volume: {size: "{{ workload.root_gib }}", type: "{{ workload.volume_type }}"}
        kubelet_volume: {size: "{{ workload.kubelet_gib }}", type: "{{ workload.volume_type }}"}
        servers: "{{ server_items }}"
