---
galaxy_info:
  author: The kubenodes.openstack maintainers
  description: Grow a node's filesystems after its volumes were extended.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
  platforms:
    - name: GenericLinux
      versions: [all]
  galaxy_tags: [openstack, kubernetes]
dependencies: []
