resource "openstack_networking_network_v2" "own" {
  count                 = var.use_neutron
  name                  = var.network_name
  port_security_enabled = true
}

resource "openstack_networking_subnet_v2" "own" {
  count      = var.use_neutron
  name       = "${var.cluster_name}-internal-network"
  network_id = openstack_networking_network_v2.own[0].id
  cidr       = var.subnet_cidr
}

resource "openstack_networking_router_v2" "own" {
  count               = var.router_id == null ? var.use_neutron : 0
  name                = "${var.cluster_name}-router"
  external_network_id = var.external_net
}

resource "openstack_networking_router_interface_v2" "own" {
  count     = var.use_neutron
  router_id = local.router_id
  subnet_id = openstack_networking_subnet_v2.own[0].id
}

data "openstack_networking_network_v2" "existing" {
  count = var.use_existing_network ? 1 : 0
  name  = var.network_name
}

locals {
  router_id  = try(openstack_networking_router_v2.own[0].id, var.router_id)
  network_id = concat(data.openstack_networking_network_v2.existing[*].id, openstack_networking_network_v2.own[*].id)[0]
}
