---
# Generated from plugins/plugin_utils/_variables/declarations/ by `make docs`.
# An option is raw if Ansible's type would reject valid input, such as a blank value. The role checks every value
# itself, and reports all errors in one message.
# Variables that may hold secrets are in the description instead, as validation prints a template that fails.
argument_specs:
  main:
    short_description: Provisions a cluster's workers
    description:
      - Provisions a cluster's workers. docs/variables.md explains the types, and what is accepted for each.
      - It also reads the following. Set them in the inventory or under C(vars), not as role parameters.
      - C(openstack_cloud) - Text or mapping. A cloud of clouds.yaml, or its settings. Unset uses C(OS_CLOUD), the
        C(OS_*) variables or the only cloud.
      - C(openstack_pools) - Mapping. Further groups of machines, by name. docs/variables.md lists a pool's keys.
      - C(openstack_user_data) - Text. cloud-init user data for machines whose role and pool have none.
      - C(node_user_data) - Text. cloud-init user data for workers.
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
      az_nova_optional:
        description: Boolean. On a cloud without the zone C(nova), kubespray's default, a list of only that zone
          lets the scheduler choose.
        type: raw
        default: false
      az_list:
        description: List. Compute zones to spread masters and etcd hosts over. Unset leaves the choice to the scheduler.
        type: raw
      image:
        description: Text. The image, by name or ID.
        type: str
      image_uuid:
        description: Text. An image ID. It outranks C(image) and C(image_master).
        type: str
      image_newest:
        description: Boolean. Of several images with one name, take the newest. Otherwise they are an error.
        type: raw
        default: false
      ssh_user:
        description: Text. The image's login, which becomes C(ansible_user). The default is C(ubuntu).
        type: str
      openstack_metadata:
        description: Mapping. Further metadata for every server.
        type: raw
      openstack_config_drive:
        description: Boolean. Give new servers a config drive.
        type: raw
        default: false
      volume_use_machine_az:
        description: Boolean. Make volumes in the Cinder zone that has the name of their machine's compute zone.
        type: raw
        default: false
      volume_az_map:
        description: Mapping. The Cinder zone for each compute zone.
        type: raw
      volume_allow_migration:
        description: Boolean. Let Cinder move a volume to another backend when its type changes.
        type: raw
        default: false
      number_of_k8s_nodes:
        description: Number. Workers with a floating IP, named C(CLUSTER-k8s-node-N).
        type: raw
        default: 0
      number_of_k8s_nodes_no_floating_ip:
        description: Number. Workers without one, named C(CLUSTER-k8s-node-nf-N).
        type: raw
        default: 0
      k8s_nodes:
        description: Mapping. One worker for each key, named C(CLUSTER-k8s-node-KEY). They add to the counts.
        type: raw
      az_list_node:
        description: List. Compute zones to spread workers over. Unset uses C(az_list).
        type: raw
      flavor_k8s_node:
        description: Text. The workers' flavor, by name or ID.
        type: str
      node_root_volume_size_in_gb:
        description: Size. The workers' root volume. 0 boots from the flavor's own disk.
        type: raw
      node_volume_type:
        description: Text. The Cinder type of the workers' root volumes. Unset uses the cloud's default.
        type: str
      node_root_volume:
        description: Volume. The workers' root in full.
        type: raw
      node_kubelet_volume:
        description: Volume. A disk for C(/var/lib/kubelet) on each worker.
        type: raw
      node_volumes:
        description: List of volumes. Further disks of each worker. Each has a C(name).
        type: raw
      node_volume_availability_zone:
        description: Text. The Cinder zone of the workers' volumes. Unset sends none.
        type: str
      supplementary_node_groups:
        description: List. Further inventory groups for workers.
        type: raw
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
      openstack_allowed_address_pairs:
        description: Boolean or list. Further source addresses that ports may use, except on bastions. True stands
          for kubespray's pod and service networks. The machines admit all traffic from each of them that is a /8
          or smaller.
        type: raw
        default: false
      openstack_port_tags:
        description: Mapping or list. Further tags for the machines' ports.
        type: raw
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
      worker_allowed_ports:
        description: List of rules. Ways into workers, such as the NodePorts 30000 to 32767.
        type: raw
      worker_allowed_ports_ipv6:
        description: List of rules. Ways into workers over IPv6.
        type: raw
      use_access_ip:
        description: Boolean. Set each host's C(access_ip), to its floating IP if it has one.
        type: raw
        default: false
      openstack_first_master:
        description: Text. The machine or slot to put first in C(kube_control_plane) and C(etcd). Unset picks an
          established one.
        type: str
      openstack_jump_ssh_args:
        description: Text. Further ssh arguments for the connection to the jump host.
        type: str
      openstack_report:
        description: Text. A file to write an HTML page of the machines to. C(--check) writes none.
        type: str
