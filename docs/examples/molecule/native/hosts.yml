---
all:
  vars:
    k8s_allowed_remote_ips: [203.0.113.0/24] # where Molecule connects from
  hosts:
    web:
      openstack_instance:
        flavor: diskless.small
        image: ubuntu-24.04
        root_volume: {size: 20, type: ceph_ssd}
