---
# Generated from plugins/plugin_utils/_variables/declarations/ by `make docs`.
# An option is raw if Ansible's type would reject valid input, such as a blank value. The role checks every value
# itself, and reports all errors in one message.
# Variables that may hold secrets are in the description instead, as validation prints a template that fails.
argument_specs:
  main:
    short_description: Provisions a cluster's network, security groups, keypair and server groups
    description:
      - Provisions a cluster's network, security groups, keypair and server groups. docs/variables.md explains the
        types, and what is accepted for each.
      - It also reads the following. Set them in the inventory or under C(vars), not as role parameters.
      - C(openstack_cloud) - Text or mapping. A cloud of clouds.yaml, or its settings. Unset uses C(OS_CLOUD), the
        C(OS_*) variables or the only cloud.
      - C(openstack_pools) - Mapping. Further groups of machines, by name. docs/variables.md lists a pool's keys.
    options:
      openstack_cluster_name:
        description: Text. Required. Starts every name and marks all that the cluster owns. Lower-case letters,
          digits and C(-).
        type: str
      openstack_concurrency:
        description: Number. How many writes are in flight at once, up to 100.
        type: raw
        default: 8
      openstack_timeout:
        description: Number. Seconds to wait for a server.
        type: raw
        default: 1800
      openstack_volume_timeout:
        description: Number. Seconds to wait for a volume.
        type: raw
        default: 3600
      openstack_lock_timeout:
        description: Number. Seconds to wait for another run on the same cluster.
        type: raw
        default: 600
      openstack_require_lock:
        description: Boolean. C(false) lets a run write with no lock, on a cloud that forbids subnet pools.
        type: raw
        default: true
      openstack_api_timeout:
        description: Number. Seconds to wait for one reply. Unset uses the cloud's C(api_timeout), or 120.
        type: raw
      key_name:
        description: Text. An existing keypair. It outranks C(public_key) and C(public_key_path).
        type: str
      public_key:
        description: Text. An OpenSSH public key to upload. It outranks C(public_key_path).
        type: str
      public_key_path:
        description: Text. The file of the public key to upload. The default is C(~/.ssh/id_rsa.pub).
        type: str
      master_server_group_policy:
        description: Policy. Makes a server group for the masters.
        type: str
      master_server_group:
        description: Text. An existing server group for the masters. It outranks the policy.
        type: str
      etcd_server_group_policy:
        description: Policy. Makes a server group for the etcd hosts.
        type: str
      etcd_server_group:
        description: Text. An existing server group for the etcd hosts. It outranks the policy.
        type: str
      node_server_group_policy:
        description: Policy. Makes a server group for the workers.
        type: str
      node_server_group:
        description: Text. An existing server group for the workers. It outranks the policy.
        type: str
      additional_server_groups:
        description: Mapping. Server groups that entries of C(k8s_nodes) can name, each with a C(policy).
        type: raw
      network_name:
        description: Text. The network to make, or the name or ID of the one to use. Unset is C(CLUSTER-network).
        type: str
      use_existing_network:
        description: Boolean. Use the network C(network_name), and make no network, subnet or router.
        type: raw
        default: false
      use_neutron:
        description: Boolean. False means the same as C(use_existing_network).
        type: raw
        default: true
      openstack_subnets:
        description: 'List. Existing subnets of one network, by name or ID: at most one each for IPv4 and IPv6.
          No network is made.'
        type: raw
      subnet_cidr:
        description: Text. The IPv4 subnet to make, which cannot change later. If set for an existing network, the
          subnet to use. The default is C(10.0.0.0/24).
        type: str
      subnet_cidr_ipv6:
        description: Text. An IPv6 /64 to make as well, with SLAAC. On an existing network, the subnet to use.
        type: str
      dns_nameservers:
        description: List. The resolvers of the cluster's own subnets. Unset leaves them as they are.
        type: raw
      network_dns_domain:
        description: Text. The C(dns_domain) of the network that is made.
        type: str
      openstack_network_mtu:
        description: Number. The MTU of the network that is made, at most the cloud's maximum. Unset leaves it as
          it is.
        type: raw
      openstack_subnet_host_routes:
        description: List. Routes that DHCP gives the machines, each a mapping of C(destination) and C(nexthop).
          Unset leaves them as they are.
        type: raw
      floatingip_pool:
        description: Text. The network of floating IPs, by name or ID. Unset uses C(external_net), or the only external
          network.
        type: str
      external_net:
        description: Text. The network of the router's gateway, by name or ID. Unset uses C(floatingip_pool).
        type: str
      router_id:
        description: Text. An existing router, by name or ID, to attach the subnets to. Unset makes one.
        type: str
      port_security_enabled:
        description: Boolean. Set on the network and the ports. False also makes no security groups. Unset leaves
          it to the cloud.
        type: raw
      force_null_port_security:
        description: Boolean. Leave C(port_security_enabled) out of port requests, for clouds that forbid it.
        type: raw
        default: false
      k8s_allowed_remote_ips:
        description: List. Networks that may reach SSH on every machine.
        type: raw
      k8s_allowed_remote_ips_ipv6:
        description: List. IPv6 networks that may reach SSH on every machine.
        type: raw
      k8s_allowed_egress_ips:
        description: List. Networks that the machines may reach. An empty list allows none.
        type: raw
        default:
          - 0.0.0.0/0
      k8s_allowed_egress_ipv6_ips:
        description: List. IPv6 networks that the machines may reach. An empty list allows none.
        type: raw
        default:
          - ::/0
      openstack_security_groups:
        description: List. Existing security groups, by name or ID, for every machine.
        type: raw
      openstack_create_security_groups:
        description: Boolean. False makes no security groups, so the variables for rules are refused.
        type: raw
        default: true
      extra_sec_groups:
        description: Boolean. Adds a group each to masters and workers, for rules made by hand.
        type: raw
        default: false
      extra_sec_groups_name:
        description: Text. What the names of those two groups end in. The default is C(custom).
        type: str
      master_allowed_remote_ips:
        description: List. Networks that may reach the API, on the masters and through the load balancer.
        type: raw
      master_allowed_remote_ipv6_ips:
        description: List. IPv6 networks that may reach the API on the masters.
        type: raw
      master_allowed_ports:
        description: List of rules. Further ways into masters.
        type: raw
      master_allowed_ports_ipv6:
        description: List of rules. Further ways into masters over IPv6.
        type: raw
      worker_allowed_ports:
        description: List of rules. Ways into workers, such as the NodePorts 30000 to 32767.
        type: raw
      worker_allowed_ports_ipv6:
        description: List of rules. Ways into workers over IPv6.
        type: raw
      bastion_allowed_remote_ips:
        description: List. Networks that may reach SSH on bastions.
        type: raw
      bastion_allowed_remote_ipv6_ips:
        description: List. IPv6 networks that may reach SSH on bastions.
        type: raw
      bastion_allowed_ports:
        description: List of rules. Further ways into bastions.
        type: raw
      bastion_allowed_ports_ipv6:
        description: List of rules. Further ways into bastions over IPv6.
        type: raw
