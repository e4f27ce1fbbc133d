locals {
  balancers = var.k8s_master_loadbalancer_enabled ? 1 : 0
  # kubespray leaves out masters that have a floating IP or come from the map.
  members = [for name, machine in local.counted : name if machine.role == "master" && !machine.floating_ip && local.balancers > 0]
}

resource "openstack_lb_loadbalancer_v2" "api" {
  count         = local.balancers
  name          = "${var.cluster_name}-api-loadbalancer"
  vip_subnet_id = openstack_networking_subnet_v2.own[0].id
}

resource "openstack_lb_listener_v2" "api" {
  count           = local.balancers
  name            = "api-listener"
  loadbalancer_id = openstack_lb_loadbalancer_v2.api[0].id
  protocol        = "TCP"
  protocol_port   = 6443
}

resource "openstack_lb_pool_v2" "api" {
  count       = local.balancers
  name        = "api-pool"
  listener_id = openstack_lb_listener_v2.api[0].id
  protocol    = "TCP"
  lb_method   = "ROUND_ROBIN"
}

resource "openstack_lb_monitor_v2" "api" {
  count       = local.balancers
  name        = "Api Monitor"
  pool_id     = openstack_lb_pool_v2.api[0].id
  type        = "TCP"
  delay       = 10
  timeout     = 5
  max_retries = 5
}

resource "openstack_lb_member_v2" "api" {
  for_each      = toset(local.members)
  name          = "${var.cluster_name}-${each.key}"
  pool_id       = openstack_lb_pool_v2.api[0].id
  address       = openstack_networking_port_v2.machine[each.key].all_fixed_ips[0]
  protocol_port = 6443
}

resource "openstack_networking_floatingip_v2" "api" {
  count = var.k8s_master_loadbalancer_public_ip == "" ? local.balancers : 0
  pool  = var.floatingip_pool
}

resource "openstack_networking_floatingip_associate_v2" "api" {
  count       = local.balancers
  floating_ip = try(openstack_networking_floatingip_v2.api[0].address, var.k8s_master_loadbalancer_public_ip)
  port_id     = openstack_lb_loadbalancer_v2.api[0].vip_port_id
  depends_on  = [openstack_networking_router_interface_v2.own]
}
