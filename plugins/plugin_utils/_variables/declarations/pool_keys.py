"""The keys of an entry of openstack_pools, k8s_masters or k8s_nodes."""

from __future__ import annotations

from ..schema import ValueType, Variable

# The keys of a pool for its first port, and of an entry of `networks` for a further one.
PORT_ATTRIBUTES = (
    Variable("network", ValueType.TEXT, "An existing network, by name or ID, in place of the cluster's."),
    Variable("subnet", ValueType.TEXT, "The subnet of the port's address, by name or ID. It implies its network."),
    Variable("fixed_ips", ValueType.LIST, "One address for each machine. `roll` deletes such a machine first."),
    Variable("security_groups", ValueType.LIST, "Further existing security groups, by name or ID."),
    Variable("security_group_rules", ValueType.LIST_OF_RULES, "Ways in, in a security group of the pool's own."),
    Variable("allowed_address_pairs", ValueType.LIST, "Further source addresses, as in `os_port_tagged`."),
    Variable("vnic_type", ValueType.TEXT, "Such as `direct`."),
    Variable("qos_policy", ValueType.TEXT, "An existing QoS policy, by name or ID. `false` removes the port's."),
    Variable("trunk", ValueType.BOOLEAN, "Make the port the parent of a trunk."),
    Variable("tags", ValueType.MAPPING_OR_LIST, "Further tags. Their keys go over those of `openstack_port_tags`."),
)

POOL_ATTRIBUTES = (
    Variable("count", ValueType.NUMBER, "Required. The machines are named `CLUSTER-POOL-N`."),
    Variable("role", ValueType.TEXT, "`node` (the default), `master`, `etcd` or `bastion`."),
    Variable("flavor", ValueType.TEXT, "By name or ID."),
    Variable("image", ValueType.TEXT, "By name or ID."),
    Variable("zones", ValueType.LIST, "Compute zones to spread the machines over."),
    Variable(
        "floating_ip",
        ValueType.BOOLEAN,
        "Give each machine a floating IP. The default is true only for bastions and with `floating_ips`.",
    ),
    Variable("floating_ips", ValueType.LIST, "Existing floating IPs, at least one for each machine."),
    Variable(
        "etcd",
        ValueType.BOOLEAN,
        "Whether the machines are etcd members. The default is true for masters. etcd hosts always are.",
    ),
    Variable("root_volume", ValueType.VOLUME, "Its keys go over those of the role's root."),
    Variable("kubelet_volume", ValueType.VOLUME, "Its keys go over the role's. `storage: none` opts out."),
    Variable(
        "volumes",
        ValueType.LIST_OF_VOLUMES,
        "They add to the role's. The keys of one with the same `name` go over the role's.",
    ),
    Variable("user_data", ValueType.TEXT, "Replaces the role's cloud-init user data."),
    Variable("labels", ValueType.MAPPING, "The hosts' `node_labels`."),
    Variable("taints", ValueType.LIST, "The hosts' `node_taints`, such as `gpu=true:NoSchedule`."),
    Variable("groups", ValueType.LIST, "Further inventory groups."),
    Variable("server_group_policy", ValueType.POLICY, "Makes a server group for this pool alone."),
    Variable("server_group", ValueType.TEXT, "An existing server group. It outranks the policy."),
    Variable("metadata", ValueType.MAPPING, "Server metadata. Its keys go over those of `openstack_metadata`."),
    Variable("scheduler_hints", ValueType.MAPPING, "As in `os_boot_volume_server`."),
    *PORT_ATTRIBUTES,
    Variable(
        "networks",
        ValueType.LIST,
        "A further port for each entry: an existing network, or a mapping with the keys from `network` to `tags`.",
    ),
    Variable("ssh_user", ValueType.TEXT, "The image's login."),
)

COMMON_MAP_ATTRIBUTES = (
    Variable("az", ValueType.TEXT, "The compute zone."),
    Variable("flavor", ValueType.TEXT, "By name or ID."),
    Variable(
        "floating_ip", ValueType.BOOLEAN, "Give it a floating IP. The default is true only with `reserved_floating_ip`."
    ),
    Variable(
        "reserved_floating_ip", ValueType.TEXT, "An existing floating IP. It is ignored with `floating_ip: false`."
    ),
    Variable("image_id", ValueType.TEXT, "The image, by name or ID."),
    Variable("root_volume_size_in_gb", ValueType.SIZE, "0 boots from the flavor's own disk."),
    Variable("volume_type", ValueType.TEXT, "The Cinder type of the root volume."),
    Variable("network_id", ValueType.TEXT, "An existing network, by name or ID, in place of the cluster's."),
)

MASTER_MAP_ATTRIBUTES = (Variable("etcd", ValueType.BOOLEAN, "Whether it is an etcd member. The default is true."),)

NODE_MAP_ATTRIBUTES = (
    Variable("extra_groups", ValueType.LIST, "Further inventory groups."),
    Variable(
        "server_group", ValueType.TEXT, "A key of `additional_server_groups`, in place of the workers' server group."
    ),
    Variable("additional_server_groups", ValueType.LIST, "No effect, as in kubespray."),
    Variable(
        "cloudinit",
        ValueType.MAPPING,
        "`netplan_critical_dhcp_interface` names an interface that keeps its DHCP lease. `extra_partitions` lists"
        " partitions to make and mount, each with `volume_path`, `partition_path`, `partition_start`,"
        " `partition_end` and `mount_path`.",
    ),
)
