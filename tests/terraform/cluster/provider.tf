# Builds what kubespray's Terraform would: the same names, metadata and rules, from the same variables.

terraform {
  required_providers {
    # conda-forge files the provider under its former address.
    openstack = { source = "hashicorp/openstack" }
  }
}

provider "openstack" {
  use_octavia = true
}
