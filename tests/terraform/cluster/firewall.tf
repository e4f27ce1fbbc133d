locals {
  security_groups = merge(
    { k8s = "Kubernetes", k8s-master = "Kubernetes Master", k8s-worker = "Kubernetes worker nodes", bastion = "Bastion Server" },
    var.extra_sec_groups ? { k8s-master-custom = "hand-made rules", k8s-worker-custom = "hand-made rules" } : {},
  )
  guards = {
    bastion = ["k8s", "bastion"]
    etcd    = ["k8s"]
    master  = ["k8s", "k8s-master", "k8s-master-custom"]
    node    = ["k8s", "k8s-worker", "k8s-worker-custom"]
  }
  anywhere = ["0.0.0.0/0", "::/0"]
  rules = concat(
    [for cidr in local.anywhere : { group = "k8s", cidr = cidr, peers = true }],
    [for cidr in local.anywhere : { group = "k8s", cidr = cidr, direction = "egress" }],
    [{ group = "k8s-master", cidr = "::/0", direction = "egress" }],
    [for cidr in var.k8s_allowed_remote_ips : { group = "k8s", cidr = cidr, protocol = "tcp", ports = [22, 22] }],
    [for cidr in concat(var.bastion_allowed_remote_ips, ["::/0"]) : { group = "bastion", cidr = cidr, protocol = "tcp", ports = [22, 22] } if var.number_of_bastions > 0],
    [for cidr in concat(var.master_allowed_remote_ips, ["::/0"]) : { group = "k8s-master", cidr = cidr, protocol = "tcp", ports = [6443, 6443] }],
    [for cidr in local.anywhere : { group = "k8s-worker", cidr = cidr, protocol = "tcp", ports = [30000, 32767] }],
    [for group in ["k8s-master", "k8s-worker"] : { group = group, cidr = "::/0", protocol = "ipv6-icmp", ports = [0, 0] }],
  )
}

resource "openstack_networking_secgroup_v2" "group" {
  for_each             = local.security_groups
  name                 = "${var.cluster_name}-${each.key}"
  description          = "${var.cluster_name} - ${each.value}"
  delete_default_rules = true
}

resource "openstack_networking_secgroup_rule_v2" "rule" {
  for_each          = { for rule in local.rules : jsonencode(rule) => rule }
  security_group_id = openstack_networking_secgroup_v2.group[each.value.group].id
  direction         = try(each.value.direction, "ingress")
  ethertype         = strcontains(each.value.cidr, ":") ? "IPv6" : "IPv4"
  protocol          = try(each.value.protocol, null)
  port_range_min    = try(each.value.ports[0], null)
  port_range_max    = try(each.value.ports[1], null)
  remote_ip_prefix  = can(each.value.peers) ? null : each.value.cidr
  remote_group_id   = can(each.value.peers) ? openstack_networking_secgroup_v2.group["k8s"].id : null
}
