# Turns the counts and the maps into one map of machines, keyed by name without the cluster's prefix.

locals {
  roles = {
    bastion = { flavor = var.flavor_bastion, size = var.bastion_root_volume_size_in_gb, type = null, zones = [null], policy = "", groups = ["bastion"] }
    etcd    = { flavor = var.flavor_etcd, size = var.etcd_root_volume_size_in_gb, type = null, zones = var.az_list, policy = var.etcd_server_group_policy, groups = [] }
    master  = { flavor = var.flavor_k8s_master, size = var.master_root_volume_size_in_gb, type = var.master_volume_type, zones = var.az_list, policy = var.master_server_group_policy, groups = ["kube_control_plane", var.supplementary_master_groups, "k8s_cluster"] }
    node    = { flavor = var.flavor_k8s_node, size = var.node_root_volume_size_in_gb, type = var.node_volume_type, zones = var.az_list_node, policy = var.node_server_group_policy, groups = ["kube_node", "k8s_cluster", var.supplementary_node_groups] }
  }
  classes = {
    bastion          = { role = "bastion", count = var.number_of_bastions, etcd = false, floating = true, listed = var.bastion_fips }
    etcd             = { role = "etcd", count = var.number_of_etcd, etcd = true, floating = false }
    k8s-master       = { role = "master", count = var.number_of_k8s_masters, etcd = true, floating = true, listed = var.k8s_master_fips }
    k8s-master-ne    = { role = "master", count = var.number_of_k8s_masters_no_etcd, etcd = false, floating = true }
    k8s-master-nf    = { role = "master", count = var.number_of_k8s_masters_no_floating_ip, etcd = true, floating = false }
    k8s-master-ne-nf = { role = "master", count = var.number_of_k8s_masters_no_floating_ip_no_etcd, etcd = false, floating = false }
    k8s-node         = { role = "node", count = var.number_of_k8s_nodes, etcd = false, floating = true }
    k8s-node-nf      = { role = "node", count = var.number_of_k8s_nodes_no_floating_ip, etcd = false, floating = false }
  }
  counted = merge([
    for stem, class in local.classes : {
      for index in range(class.count) : "${stem}-${index + 1}" => {
        role                 = class.role
        etcd                 = class.etcd
        floating_ip          = class.floating
        az                   = element(local.roles[class.role].zones, index)
        reserved_floating_ip = try(class.listed[index], "")
      }
    }
  ]...)
  given = merge(
    local.counted,
    { for key, master in var.k8s_masters : "k8s-${key}" => merge(master, { role = "master" }) },
    { for key, node in var.k8s_nodes : "k8s-node-${key}" => merge(node, { role = "node", etcd = false }) },
  )
  machines = {
    for name, given in local.given : name => {
      role     = given.role
      zone     = given.az
      floating = given.floating_ip
      listed   = try(given.reserved_floating_ip, "")
      flavor   = try(given.flavor, local.roles[given.role].flavor)
      size     = try(given.root_volume_size_in_gb, local.roles[given.role].size)
      type     = try(given.volume_type, local.roles[given.role].type)
      groups = concat(
        given.etcd ? ["etcd"] : [],
        local.roles[given.role].groups,
        given.floating_ip ? [] : ["no_floating"],
        try([given.extra_groups], []),
      )
    }
  }
}
