"""The variables of the network, the ports, the firewall and the load balancer."""

from __future__ import annotations

from ..schema import PORT_RANGE, Section, ValueType, Variable

API_PORT = 6443
MTU_RANGE = (68, 65535)

NETWORK = Section(
    title="Network",
    roles=("cluster", "master", "node", "network"),
    variables=(
        Variable(
            "network_name",
            ValueType.TEXT,
            "The network to make, or the name or ID of the one to use. Unset is `CLUSTER-network`.",
            is_terraform=True,
        ),
        Variable(
            "use_existing_network",
            ValueType.BOOLEAN,
            "Use the network `network_name`, and make no network, subnet or router.",
            default=False,
            is_terraform=True,
        ),
        Variable(
            "use_neutron",
            ValueType.BOOLEAN,
            "False means the same as `use_existing_network`.",
            default=True,
            is_terraform=True,
        ),
        Variable(
            "openstack_subnets",
            ValueType.LIST,
            "Existing subnets of one network, by name or ID: at most one each for IPv4 and IPv6. No network is made.",
        ),
        Variable(
            "subnet_cidr",
            ValueType.TEXT,
            "The IPv4 subnet to make, which cannot change later. If set for an existing network, the subnet to use.",
            default="10.0.0.0/24",
            is_terraform=True,
        ),
        Variable(
            "subnet_cidr_ipv6",
            ValueType.TEXT,
            "An IPv6 /64 to make as well, with SLAAC. On an existing network, the subnet to use.",
        ),
        Variable(
            "dns_nameservers",
            ValueType.LIST,
            "The resolvers of the cluster's own subnets. Unset leaves them as they are.",
            is_terraform=True,
        ),
        Variable(
            "network_dns_domain", ValueType.TEXT, "The `dns_domain` of the network that is made.", is_terraform=True
        ),
        Variable(
            "openstack_network_mtu",
            ValueType.NUMBER,
            "The MTU of the network that is made, at most the cloud's maximum. Unset leaves it as it is.",
            value_range=MTU_RANGE,
        ),
        Variable(
            "openstack_subnet_host_routes",
            ValueType.LIST,
            "Routes that DHCP gives the machines, each a mapping of `destination` and `nexthop`. Unset leaves them as"
            " they are.",
        ),
        Variable(
            "floatingip_pool",
            ValueType.TEXT,
            "The network of floating IPs, by name or ID. Unset uses `external_net`, or the only external network.",
            is_terraform=True,
        ),
        Variable(
            "external_net",
            ValueType.TEXT,
            "The network of the router's gateway, by name or ID. Unset uses `floatingip_pool`.",
            is_terraform=True,
        ),
        Variable(
            "router_id",
            ValueType.TEXT,
            "An existing router, by name or ID, to attach the subnets to. Unset makes one.",
            is_terraform=True,
        ),
        Variable(
            "port_security_enabled",
            ValueType.BOOLEAN,
            "Set on the network and the ports. False also makes no security groups. Unset leaves it to the cloud.",
            is_terraform=True,
        ),
        Variable(
            "force_null_port_security",
            ValueType.BOOLEAN,
            "Leave `port_security_enabled` out of port requests, for clouds that forbid it.",
            default=False,
            is_terraform=True,
        ),
    ),
)

PORTS = Section(
    title="Ports",
    roles=("cluster", "master", "node"),
    variables=(
        Variable(
            "openstack_allowed_address_pairs",
            ValueType.BOOLEAN_OR_LIST,
            "Further source addresses that ports may use, except on bastions. True stands for kubespray's pod and"
            " service networks. The machines admit all traffic from each of them that is a /8 or smaller.",
            default=False,
        ),
        Variable("openstack_port_tags", ValueType.MAPPING_OR_LIST, "Further tags for the machines' ports."),
    ),
)

FIREWALL = Section(
    title="Firewall",
    roles=("cluster", "master", "node", "network"),
    variables=(
        Variable(
            "k8s_allowed_remote_ips", ValueType.LIST, "Networks that may reach SSH on every machine.", is_terraform=True
        ),
        Variable(
            "k8s_allowed_remote_ips_ipv6",
            ValueType.LIST,
            "IPv6 networks that may reach SSH on every machine.",
            is_terraform=True,
        ),
        Variable(
            "k8s_allowed_egress_ips",
            ValueType.LIST,
            "Networks that the machines may reach. An empty list allows none.",
            default=("0.0.0.0/0",),
            is_terraform=True,
        ),
        Variable(
            "k8s_allowed_egress_ipv6_ips",
            ValueType.LIST,
            "IPv6 networks that the machines may reach. An empty list allows none.",
            default=("::/0",),
            is_terraform=True,
        ),
        Variable(
            "openstack_security_groups", ValueType.LIST, "Existing security groups, by name or ID, for every machine."
        ),
        Variable(
            "openstack_create_security_groups",
            ValueType.BOOLEAN,
            "False makes no security groups, so the variables for rules are refused.",
            default=True,
        ),
        Variable(
            "extra_sec_groups",
            ValueType.BOOLEAN,
            "Adds a group each to masters and workers, for rules made by hand.",
            default=False,
            is_terraform=True,
        ),
        Variable(
            "extra_sec_groups_name",
            ValueType.TEXT,
            "What the names of those two groups end in.",
            default="custom",
            is_terraform=True,
        ),
    ),
)

MASTER_FIREWALL = Section(
    title="Firewall of masters",
    roles=("cluster", "master", "network"),
    variables=(
        Variable(
            "master_allowed_remote_ips",
            ValueType.LIST,
            "Networks that may reach the API, on the masters and through the load balancer.",
            is_terraform=True,
        ),
        Variable(
            "master_allowed_remote_ipv6_ips",
            ValueType.LIST,
            "IPv6 networks that may reach the API on the masters.",
            is_terraform=True,
        ),
        Variable("master_allowed_ports", ValueType.LIST_OF_RULES, "Further ways into masters.", is_terraform=True),
        Variable(
            "master_allowed_ports_ipv6",
            ValueType.LIST_OF_RULES,
            "Further ways into masters over IPv6.",
            is_terraform=True,
        ),
    ),
    group="kube_control_plane",
)

WORKER_FIREWALL = Section(
    title="Firewall of workers",
    roles=("cluster", "node", "network"),
    variables=(
        Variable(
            "worker_allowed_ports",
            ValueType.LIST_OF_RULES,
            "Ways into workers, such as the NodePorts 30000 to 32767.",
            is_terraform=True,
        ),
        Variable(
            "worker_allowed_ports_ipv6", ValueType.LIST_OF_RULES, "Ways into workers over IPv6.", is_terraform=True
        ),
    ),
    group="kube_node",
)

BASTION_FIREWALL = Section(
    title="Firewall of bastions",
    roles=("cluster", "network"),
    variables=(
        Variable(
            "bastion_allowed_remote_ips", ValueType.LIST, "Networks that may reach SSH on bastions.", is_terraform=True
        ),
        Variable(
            "bastion_allowed_remote_ipv6_ips",
            ValueType.LIST,
            "IPv6 networks that may reach SSH on bastions.",
            is_terraform=True,
        ),
        Variable("bastion_allowed_ports", ValueType.LIST_OF_RULES, "Further ways into bastions.", is_terraform=True),
        Variable(
            "bastion_allowed_ports_ipv6",
            ValueType.LIST_OF_RULES,
            "Further ways into bastions over IPv6.",
            is_terraform=True,
        ),
    ),
    group="bastion",
)

LOAD_BALANCER = Section(
    title="The API's address",
    roles=("cluster", "master"),
    variables=(
        Variable(
            "k8s_master_loadbalancer_enabled",
            ValueType.BOOLEAN,
            "Makes an Octavia load balancer with all masters as members.",
            default=False,
            is_terraform=True,
        ),
        Variable(
            "k8s_master_loadbalancer_listener_port",
            ValueType.NUMBER,
            "The port that the balancer listens on. To change it, delete the balancer.",
            default=API_PORT,
            value_range=PORT_RANGE,
            is_terraform=True,
        ),
        Variable(
            "k8s_master_loadbalancer_server_port",
            ValueType.NUMBER,
            "The API's port on the masters.",
            default=API_PORT,
            value_range=PORT_RANGE,
            is_terraform=True,
        ),
        Variable(
            "k8s_master_loadbalancer_public_ip",
            ValueType.TEXT,
            "An existing floating IP for the balancer. Unset allocates one, unless it is private.",
            is_terraform=True,
        ),
        Variable(
            "k8s_master_loadbalancer_provider",
            ValueType.TEXT,
            "The Octavia provider. Unset uses the cloud's default. To change it, delete the balancer.",
        ),
        Variable(
            "k8s_master_loadbalancer_algorithm",
            ValueType.TEXT,
            "How connections are spread. Unset, a new balancer gets `ROUND_ROBIN`, or `SOURCE_IP_PORT` with `ovn`.",
        ),
        Variable(
            "k8s_master_loadbalancer_floating_ip",
            ValueType.BOOLEAN,
            "False makes a private balancer. Unset, it gets a floating IP if `floatingip_pool` or `external_net` is"
            " set.",
        ),
        Variable(
            "k8s_master_loadbalancer_vip_address",
            ValueType.TEXT,
            "The balancer's fixed address in the cluster's network. It cannot change later.",
        ),
        Variable(
            "k8s_master_loadbalancer_flavor",
            ValueType.TEXT,
            "An Octavia flavor, by name or ID. To change it, delete the balancer.",
        ),
        Variable(
            "k8s_master_loadbalancer_availability_zone",
            ValueType.TEXT,
            "An Octavia availability zone. To change it, delete the balancer.",
        ),
        Variable(
            "k8s_master_loadbalancer_extra_listener_ports",
            ValueType.LIST,
            "Further TCP ports, each forwarded to the same port of the masters, and open to the same networks as the"
            " API.",
        ),
        Variable(
            "openstack_api_vip",
            ValueType.BOOLEAN_OR_TEXT,
            "In place of a balancer: true or an address reserves one that the masters may hold, for kube-vip or"
            " keepalived. It gets a floating IP if masters have them.",
        ),
    ),
    group="kube_control_plane",
)
