---
all:
  vars:
    number_of_k8s_masters: 1
    master_root_volume_size_in_gb: 20
    master_volume_type: ceph_ssd
