---
- name: Converge one machine with the modules of kubenodes.openstack
  hosts: machines
  gather_facts: false
  tasks:
    - name: Create the port
      when: state == 'present'
      kubenodes.openstack.os_port_tagged:
        cluster: "{{ workload.cluster }}"
        instance_group: "{{ workload.group }}"
        name: "{{ inventory_hostname }}"
        network: "{{ workload.network_id }}"

    - name: Converge the server
      kubenodes.openstack.os_boot_volume_server:
        state: "{{ state }}"
        cluster: "{{ workload.cluster }}"
        instance_group: "{{ workload.group }}"
        name: "{{ inventory_hostname }}"
        flavor: "{{ workload.flavor_id }}"
        image: "{{ workload.image_id }}"
        key_name: "{{ workload.key_name }}"
        ports: ["{{ inventory_hostname }}"]
        root_volume: {size: "{{ workload.root_gib }}", type: "{{ workload.volume_type }}"}
        kubelet_volume: {size: "{{ workload.kubelet_gib }}", type: "{{ workload.volume_type }}"}

    - name: Delete the port
      when: state == 'absent'
      kubenodes.openstack.os_port_tagged:
        state: absent
        cluster: "{{ workload.cluster }}"
        name: "{{ inventory_hostname }}"
