---
requires_ansible: ">=2.18.0"
action_groups:
  openstack:
    - os_boot_volume_server
    - os_cluster
    - os_cluster_info
    - os_port_tagged
