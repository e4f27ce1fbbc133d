---
# One inventory host per machine. The port has no tags, because openstack.cloud cannot tag it.
- name: Converge the machines with openstack.cloud
  hosts: machines
  strategy: free
  gather_facts: false
  tasks:
    - name: Create the machine
      when: state == 'present'
      block:
        - name: Create the kubelet volume without waiting
          openstack.cloud.volume:
            name: "{{ inventory_hostname }}-kubelet"
            size: "{{ workload.kubelet_gib }}"
            volume_type: "{{ workload.volume_type }}"
            wait: false
          register: kubelet

        - name: Create the boot volume
          openstack.cloud.volume:
            name: "{{ inventory_hostname }}-root"
            size: "{{ workload.root_gib }}"
            volume_type: "{{ workload.volume_type }}"
            image: "{{ workload.image_id }}"
            is_bootable: true
            timeout: 1800
          register: root

        - name: Create the port
          openstack.cloud.port:
            name: "{{ inventory_hostname }}"
            network: "{{ workload.network_id }}"
          register: nic

        - name: Boot the server
          openstack.cloud.server:
            name: "{{ inventory_hostname }}"
            flavor: "{{ workload.flavor_id }}"
            key_name: "{{ workload.key_name }}"
            boot_volume: "{{ root.volume.id }}"
            terminate_volume: true
            volumes: ["{{ kubelet.volume.id }}"]
            nics: [{port-id: "{{ nic.port.id }}"}]
            security_groups: [default]  # or a second run removes it
            auto_ip: false
            timeout: 1800

    - name: Delete the machine
      when: state == 'absent'
      block:
        - name: Delete the server with its boot volume
          openstack.cloud.server:
            name: "{{ inventory_hostname }}"
            state: absent
            timeout: 1800

        - name: Delete the port
          openstack.cloud.port:
            name: "{{ inventory_hostname }}"
            state: absent

        - name: Delete the kubelet volume
          openstack.cloud.volume:
            name: "{{ inventory_hostname }}-kubelet"
            state: absent
            wait: false
