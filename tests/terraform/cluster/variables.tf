# The part of kubespray's variables that the tests use, with its defaults.

variable "cluster_name" {}
variable "external_net" {}
variable "image" {}
variable "public_key_path" {}
variable "floatingip_pool" { default = "external" }
variable "ssh_user" { default = "ubuntu" }
variable "use_access_ip" { default = 1 }
variable "az_list" { default = ["nova"] }
variable "az_list_node" { default = ["nova"] }
variable "network_name" { default = "internal" }
variable "subnet_cidr" { default = "10.0.0.0/24" }
variable "use_neutron" { default = 1 }
variable "use_existing_network" { default = false }
variable "router_id" { default = null }
variable "number_of_bastions" { default = 1 }
variable "number_of_etcd" { default = 2 }
variable "number_of_k8s_masters" { default = 2 }
variable "number_of_k8s_masters_no_etcd" { default = 2 }
variable "number_of_k8s_masters_no_floating_ip" { default = 2 }
variable "number_of_k8s_masters_no_floating_ip_no_etcd" { default = 2 }
variable "number_of_k8s_nodes" { default = 1 }
variable "number_of_k8s_nodes_no_floating_ip" { default = 1 }
variable "k8s_masters" { default = {} }
variable "k8s_nodes" { default = {} }
variable "flavor_bastion" { default = 3 }
variable "flavor_etcd" { default = 3 }
variable "flavor_k8s_master" { default = 3 }
variable "flavor_k8s_node" { default = 3 }
variable "bastion_root_volume_size_in_gb" { default = 0 }
variable "etcd_root_volume_size_in_gb" { default = 0 }
variable "master_root_volume_size_in_gb" { default = 0 }
variable "node_root_volume_size_in_gb" { default = 0 }
variable "master_volume_type" { default = "Default" }
variable "node_volume_type" { default = "Default" }
variable "etcd_server_group_policy" { default = "" }
variable "master_server_group_policy" { default = "" }
variable "node_server_group_policy" { default = "" }
variable "supplementary_master_groups" { default = "" }
variable "supplementary_node_groups" { default = "" }
variable "bastion_fips" { default = [] }
variable "k8s_master_fips" { default = [] }
variable "bastion_allowed_remote_ips" { default = ["0.0.0.0/0"] }
variable "master_allowed_remote_ips" { default = ["0.0.0.0/0"] }
variable "k8s_allowed_remote_ips" { default = [] }
variable "extra_sec_groups" { default = false }
variable "k8s_master_loadbalancer_enabled" { default = false }
variable "k8s_master_loadbalancer_public_ip" { default = "" }
