---
- name: Read the cluster from the cloud
  kubenodes.openstack.os_cluster_info:
    cluster: "{{ openstack_cluster_name }}"
  register: seen
