---
- name: Provision the network
  kubenodes.openstack.os_cluster:
    scope: network
  register: network_result
