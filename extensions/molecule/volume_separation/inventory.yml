---
all:
  vars:
    number_of_k8s_nodes_no_floating_ip: 1
    node_root_volume: {size: 10, type: ceph_hdd}
    node_kubelet_volume: {size: 30, type: luks, encrypted: true}
    node_volumes:
      - {name: containerd, size: 40, type: ceph_ssd, mount: /var/lib/containerd}
