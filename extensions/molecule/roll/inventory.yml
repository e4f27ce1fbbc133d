---
all:
  vars:
    number_of_k8s_nodes_no_floating_ip: 1
    flavor_k8s_node: diskless.large
    openstack_kubernetes: false
