---
galaxy_info:
  author: The kubenodes.openstack maintainers
  description: Provisions a cluster's workers.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
