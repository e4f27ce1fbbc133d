---
galaxy_info:
  author: The kubenodes.openstack maintainers
  description: Provisions all machines of a cluster, and their network.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
