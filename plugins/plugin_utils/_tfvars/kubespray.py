"""The variables of kubespray's Terraform, with its defaults."""

from __future__ import annotations

from typing import Any

from .._variables.pools import COUNT_VARIABLES


def _build_rule(protocol: str, min_port: int, max_port: int, cidr: str) -> dict[str, Any]:
    return {"protocol": protocol, "port_range_min": min_port, "port_range_max": max_port, "remote_ip_prefix": cidr}


# The sections of the generated file, in order. Each variable has the type of its default; None means a string.
SECTIONS: dict[str, dict[str, Any]] = {
    "Cluster": {"cluster_name": "example", "az_list": ["nova"], "az_list_node": ["nova"]},
    "Images and login": {
        "image": "",
        "image_uuid": "",
        "image_master": "",
        "image_master_uuid": "",
        "ssh_user": "ubuntu",
        "public_key_path": "~/.ssh/id_rsa.pub",
    },
    "Masters": {
        "number_of_k8s_masters": 2,
        "number_of_k8s_masters_no_etcd": 2,
        "number_of_k8s_masters_no_floating_ip": 2,
        "number_of_k8s_masters_no_floating_ip_no_etcd": 2,
        "flavor_k8s_master": "3",
        "master_root_volume_size_in_gb": 0,
        "master_volume_type": "Default",
        "master_server_group_policy": "",
        "k8s_master_fips": [],
        "k8s_masters": {},
    },
    "Dedicated etcd hosts": {
        "number_of_etcd": 2,
        "flavor_etcd": "3",
        "etcd_root_volume_size_in_gb": 0,
        "etcd_server_group_policy": "",
    },
    "Workers": {
        "number_of_k8s_nodes": 1,
        "number_of_k8s_nodes_no_floating_ip": 1,
        "flavor_k8s_node": "3",
        "node_root_volume_size_in_gb": 0,
        "node_volume_type": "Default",
        "node_server_group_policy": "",
        "additional_server_groups": {},
        "k8s_nodes": {},
    },
    "Bastions": {
        "number_of_bastions": 1,
        "flavor_bastion": "3",
        "bastion_root_volume_size_in_gb": 0,
        "bastion_fips": [],
    },
    "Network": {
        "network_name": "internal",
        "use_existing_network": False,
        "use_neutron": 1,
        "subnet_cidr": "10.0.0.0/24",
        "dns_nameservers": [],
        "network_dns_domain": None,
        "external_net": None,
        "floatingip_pool": "external",
        "router_id": None,
        "port_security_enabled": True,
        "force_null_port_security": False,
    },
    "Firewall": {
        "k8s_allowed_remote_ips": [],
        "k8s_allowed_remote_ips_ipv6": [],
        "bastion_allowed_remote_ips": ["0.0.0.0/0"],
        "bastion_allowed_remote_ipv6_ips": ["::/0"],
        "master_allowed_remote_ips": ["0.0.0.0/0"],
        "master_allowed_remote_ipv6_ips": ["::/0"],
        "k8s_allowed_egress_ips": ["0.0.0.0/0"],
        "k8s_allowed_egress_ipv6_ips": ["::/0"],
        "master_allowed_ports": [],
        "master_allowed_ports_ipv6": [_build_rule("ipv6-icmp", 0, 0, "::/0")],
        "worker_allowed_ports": [_build_rule("tcp", 30000, 32767, "0.0.0.0/0")],
        "worker_allowed_ports_ipv6": [_build_rule("tcp", 30000, 32767, "::/0"), _build_rule("ipv6-icmp", 0, 0, "::/0")],
        "bastion_allowed_ports": [],
        "bastion_allowed_ports_ipv6": [],
        "extra_sec_groups": False,
        "extra_sec_groups_name": "custom",
    },
    "API load balancer": {
        "k8s_master_loadbalancer_enabled": False,
        "k8s_master_loadbalancer_listener_port": 6443,
        "k8s_master_loadbalancer_server_port": 6443,
        "k8s_master_loadbalancer_public_ip": "",
    },
    "Inventory": {"use_access_ip": 1, "supplementary_master_groups": "", "supplementary_node_groups": ""},
    "Without effect": {
        "number_of_gfs_nodes_no_floating_ip": 0,
        "flavor_gfs_node": "3",
        "gfs_root_volume_size_in_gb": 0,
        "gfs_volume_size_in_gb": 75,
        "image_gfs": "",
        "image_gfs_uuid": "",
        "ssh_user_gfs": "ubuntu",
        "router_internal_port_id": None,
        "wait_for_floatingip": False,
        "group_vars_path": "./group_vars",
    },
}
# kubespray has no variable for these, so a fork that sets them uses names of its own.
FORK_VARIABLES = {
    **dict.fromkeys(("mtu", "network_mtu", "openstack_network_mtu"), "openstack_network_mtu"),
    **dict.fromkeys(
        ("host_routes", "subnet_host_routes", "openstack_subnet_host_routes"), "openstack_subnet_host_routes"
    ),
}
# The names in Terraform's resources, where they differ from Neutron's.
ROUTE_ATTRIBUTES = {"destination_cidr": "destination", "next_hop": "nexthop"}
DEFAULTS = {name: default for section in SECTIONS.values() for name, default in section.items()}
# The import always writes these, because the collection's defaults differ. public_key_path has the same default,
# and is written for visibility.
EXPLICIT_DEFAULTS = (
    *COUNT_VARIABLES,
    *"""
    cluster_name az_list az_list_node public_key_path flavor_k8s_master flavor_etcd flavor_k8s_node flavor_bastion
    master_root_volume_size_in_gb etcd_root_volume_size_in_gb node_root_volume_size_in_gb
    bastion_root_volume_size_in_gb network_name floatingip_pool port_security_enabled bastion_allowed_remote_ips
    bastion_allowed_remote_ipv6_ips master_allowed_remote_ips master_allowed_remote_ipv6_ips master_allowed_ports_ipv6
    worker_allowed_ports worker_allowed_ports_ipv6 use_access_ip
    """.split(),
)
