---
all:
  vars:
    openstack_pools:
      unasked: {count: 1, zones: [az1]}
      following: {count: 1, zones: [az1], root_volume: {use_machine_az: true}}
      mapped: {count: 1, zones: [az2], root_volume: {az_map: {az2: az1}}}
