# The same structure as kubespray's: one port per server, and volumes that Nova creates.

terraform {
  required_providers {
    openstack = { source = "hashicorp/openstack" }
  }
}

variable "workload" {}

resource "openstack_networking_port_v2" "node" {
  count          = var.workload.machines
  name           = "${var.workload.cluster}-${var.workload.group}-${count.index + 1}"
  network_id     = var.workload.network_id
  admin_state_up = true
  tags           = ["KubernetesCluster=${var.workload.cluster}", "InstanceGroup=${var.workload.group}", "PortName=${count.index + 1}"]
}

resource "openstack_compute_instance_v2" "node" {
  count     = var.workload.machines
  name      = "${var.workload.cluster}-${var.workload.group}-${count.index + 1}"
  flavor_id = var.workload.flavor_id
  key_pair  = var.workload.key_name

  block_device {
    source_type           = "image"
    destination_type      = "volume"
    uuid                  = var.workload.image_id
    volume_size           = var.workload.root_gib
    volume_type           = var.workload.volume_type
    boot_index            = 0
    delete_on_termination = true
  }

  # Cheaper for Terraform than a volume resource, which needs its own polling and refresh.
  block_device {
    source_type           = "blank"
    destination_type      = "volume"
    volume_size           = var.workload.kubelet_gib
    volume_type           = var.workload.volume_type
    boot_index            = -1
    delete_on_termination = true
  }

  network {
    port = openstack_networking_port_v2.node[count.index].id
  }
}
