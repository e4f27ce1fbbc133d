# A small cluster, written the way people keep these files.
cluster_name = "shop"

az_list      = ["az1", "az2"]
az_list_node = [
  "az2", # the large hosts
  "az3",
]

public_key_path = "~/.ssh/id_rsa.pub"
image           = "ubuntu-24.04"
ssh_user        = "ubuntu"

// No jump host: the master has an address.
number_of_bastions = 0
#flavor_bastion = "<UUID>"
number_of_etcd = 0

number_of_k8s_masters                        = 1
number_of_k8s_masters_no_etcd                = 0
number_of_k8s_masters_no_floating_ip         = 0
number_of_k8s_masters_no_floating_ip_no_etcd = "0"
flavor_k8s_master                            = "m1.medium"

k8s_masters = {
  # "one" = { "az" = "az1" }
}

/* Workers boot
   from Ceph. */
number_of_k8s_nodes_no_floating_ip = 1
flavor_k8s_node                    = "diskless.small"
node_root_volume_size_in_gb        = 20
node_volume_type                   = "ceph_hdd"

external_net    = ""
floatingip_pool = "public"
subnet_cidr     = "10.7.0.0/24"

k8s_allowed_remote_ips = ["203.0.113.0/24"]
master_allowed_ports = [
  { "protocol" : "tcp", "port_range_min" : 443, "port_range_max" : 443 },
]
