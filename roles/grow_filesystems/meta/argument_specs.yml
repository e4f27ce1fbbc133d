---
argument_specs:
  main:
    short_description: Grow a node's filesystems after its volumes were extended
    description:
      - Runs on the nodes, as root, and grows the root filesystem and those of the data volumes to fill their disks.
        Nothing is unmounted or restarted. Without this role they grow at the next boot.
      - Grows ext4 and XFS on a whole disk or a partition. It reports and leaves anything else, such as LVM.
      - Extra partitions keep their size.
    author: The kubenodes.openstack maintainers
    options:
      grow_filesystems_root:
        description:
          - Whether to grow the root filesystem and its partition too. A partition needs C(growpart) on the node.
        type: bool
        default: true
