data "openstack_images_image_v2" "image" {
  name        = var.image
  most_recent = true
}

resource "openstack_compute_keypair_v2" "key" {
  name       = "kubernetes-${var.cluster_name}"
  public_key = trimspace(file(var.public_key_path))
}

resource "openstack_compute_servergroup_v2" "role" {
  for_each = { for name, role in local.roles : name => role.policy if role.policy != "" }
  name     = "k8s-${each.key}-srvgrp"
  policies = [each.value]
}

resource "openstack_networking_port_v2" "machine" {
  for_each       = local.machines
  name           = "${var.cluster_name}-${each.key}"
  network_id     = local.network_id
  admin_state_up = true
  security_group_ids = [
    for name, group in openstack_networking_secgroup_v2.group : group.id if contains(local.guards[each.value.role], name)
  ]

  dynamic "fixed_ip" {
    for_each = openstack_networking_subnet_v2.own
    content {
      subnet_id = fixed_ip.value.id
    }
  }
}

resource "openstack_compute_instance_v2" "machine" {
  for_each          = local.machines
  name              = "${var.cluster_name}-${each.key}"
  availability_zone = each.value.zone
  flavor_id         = each.value.flavor
  image_id          = each.value.size > 0 ? null : data.openstack_images_image_v2.image.id
  key_pair          = openstack_compute_keypair_v2.key.name
  user_data         = "#cloud-config\n"
  metadata = {
    ssh_user         = var.ssh_user
    kubespray_groups = join(",", each.value.groups)
    depends_on       = local.router_id == null ? "" : " ${local.router_id} "
    use_access_ip    = var.use_access_ip
  }

  network {
    port = openstack_networking_port_v2.machine[each.key].id
  }

  dynamic "block_device" {
    for_each = each.value.size > 0 ? [each.value] : []
    content {
      source_type           = "image"
      destination_type      = "volume"
      uuid                  = data.openstack_images_image_v2.image.id
      volume_size           = block_device.value.size
      volume_type           = block_device.value.type
      boot_index            = 0
      delete_on_termination = true
    }
  }

  dynamic "scheduler_hints" {
    for_each = [for role, group in openstack_compute_servergroup_v2.role : group.id if role == each.value.role]
    content {
      group = scheduler_hints.value
    }
  }
}

resource "openstack_networking_floatingip_v2" "machine" {
  for_each = { for name, machine in local.machines : name => machine if machine.floating && machine.listed == "" }
  pool     = var.floatingip_pool
}

resource "openstack_networking_floatingip_associate_v2" "machine" {
  for_each    = { for name, machine in local.machines : name => machine if machine.floating }
  floating_ip = try(openstack_networking_floatingip_v2.machine[each.key].address, each.value.listed)
  port_id     = openstack_networking_port_v2.machine[each.key].id
  depends_on  = [openstack_networking_router_interface_v2.own]
}
