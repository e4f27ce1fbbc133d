---
- name: Converge all ports with one call
  hosts: machines[0]
  gather_facts: false
  tasks:
    - name: Converge the ports
      kubenodes.openstack.os_port_tagged:
        state: "{{ state }}"
        cluster: "{{ workload.cluster }}"
        instance_group: "{{ workload.group }}"
        network: "{{ workload.network_id }}"
        ports: "{{ port_items }}"
