---
openstack_cluster_name: demo
image: ubuntu-24.04
# No guest boots in the sandbox, and nobody has this key's other half. Use public_key_path for your own.
public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBNUyQgjQ5u/UkO6Wv4GQ2w9a6fxKmK1B01iG/rayksc demo
floatingip_pool: public
az_list: [az1, az2, az3]

number_of_k8s_masters: 3
flavor_k8s_master: diskless.small
master_volume_type: ceph_ssd

number_of_k8s_nodes_no_floating_ip: 3
flavor_k8s_node: diskless.large
node_root_volume_size_in_gb: 40
node_volume_type: ceph_hdd
node_kubelet_volume: {storage: volume, size: 100}

k8s_allowed_remote_ips: [203.0.113.0/24]
master_allowed_remote_ips: [203.0.113.0/24]
