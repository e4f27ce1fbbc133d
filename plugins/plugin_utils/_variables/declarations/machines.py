"""The variables of the machines and their server groups."""

from __future__ import annotations

from ....module_utils._inventory import BASTION, ETCD, MASTER, NODE, ROLES
from ..schema import COUNT_RANGE, Section, ValueType, Variable

ALL_MACHINES = Section(
    title="All machines",
    roles=("cluster", "master", "node"),
    variables=(
        Variable(
            "az_nova_optional",
            ValueType.BOOLEAN,
            "On a cloud without the zone `nova`, kubespray's default, a list of only that zone lets the scheduler"
            " choose.",
            default=False,
            machine_roles=(MASTER, ETCD, NODE),
        ),
        Variable(
            "az_list",
            ValueType.LIST,
            "Compute zones to spread masters and etcd hosts over. Unset leaves the choice to the scheduler.",
            is_terraform=True,
            machine_roles=(MASTER, ETCD, NODE),
        ),
        Variable("image", ValueType.TEXT, "The image, by name or ID.", is_terraform=True, machine_roles=ROLES),
        Variable(
            "image_uuid",
            ValueType.TEXT,
            "An image ID. It outranks `image` and `image_master`.",
            is_terraform=True,
            machine_roles=ROLES,
        ),
        Variable(
            "image_newest",
            ValueType.BOOLEAN,
            "Of several images with one name, take the newest. Otherwise they are an error.",
            default=False,
            machine_roles=ROLES,
        ),
        Variable(
            "ssh_user",
            ValueType.TEXT,
            "The image's login, which becomes `ansible_user`.",
            default="ubuntu",
            is_terraform=True,
            machine_roles=ROLES,
        ),
        Variable(
            "openstack_user_data",
            ValueType.TEXT,
            "cloud-init user data for machines whose role and pool have none.",
            is_sensitive=True,
            machine_roles=ROLES,
        ),
        Variable("openstack_metadata", ValueType.MAPPING, "Further metadata for every server.", machine_roles=ROLES),
        Variable(
            "openstack_config_drive",
            ValueType.BOOLEAN,
            "Give new servers a config drive.",
            default=False,
            machine_roles=ROLES,
        ),
        Variable(
            "volume_use_machine_az",
            ValueType.BOOLEAN,
            "Make volumes in the Cinder zone that has the name of their machine's compute zone.",
            default=False,
            machine_roles=ROLES,
        ),
        Variable("volume_az_map", ValueType.MAPPING, "The Cinder zone for each compute zone.", machine_roles=ROLES),
        Variable(
            "volume_allow_migration",
            ValueType.BOOLEAN,
            "Let Cinder move a volume to another backend when its type changes.",
            default=False,
            machine_roles=ROLES,
        ),
    ),
)

MASTERS = Section(
    title="Masters",
    roles=("cluster", "master"),
    variables=(
        Variable(
            "number_of_k8s_masters",
            ValueType.NUMBER,
            "Masters with etcd and a floating IP, named `CLUSTER-k8s-master-N`.",
            default=0,
            value_range=COUNT_RANGE,
            is_terraform=True,
        ),
        Variable(
            "number_of_k8s_masters_no_etcd",
            ValueType.NUMBER,
            "Masters with a floating IP and no etcd, named `CLUSTER-k8s-master-ne-N`.",
            default=0,
            value_range=COUNT_RANGE,
            is_terraform=True,
        ),
        Variable(
            "number_of_k8s_masters_no_floating_ip",
            ValueType.NUMBER,
            "Masters with etcd and no floating IP, named `CLUSTER-k8s-master-nf-N`.",
            default=0,
            value_range=COUNT_RANGE,
            is_terraform=True,
        ),
        Variable(
            "number_of_k8s_masters_no_floating_ip_no_etcd",
            ValueType.NUMBER,
            "Masters with neither, named `CLUSTER-k8s-master-ne-nf-N`.",
            default=0,
            value_range=COUNT_RANGE,
            is_terraform=True,
        ),
        Variable(
            "k8s_masters",
            ValueType.MAPPING,
            "One master for each key, named `CLUSTER-k8s-KEY`. They add to the counts.",
            is_terraform=True,
        ),
        Variable(
            "flavor_k8s_master",
            ValueType.TEXT,
            "The masters' flavor, by name or ID.",
            is_terraform=True,
            machine_roles=(MASTER,),
        ),
        Variable(
            "image_master",
            ValueType.TEXT,
            "The image of masters and etcd hosts. Unset uses `image`.",
            is_terraform=True,
            machine_roles=(MASTER, ETCD),
        ),
        Variable(
            "image_master_uuid",
            ValueType.TEXT,
            "An image ID for masters and etcd hosts. It outranks the other image variables.",
            is_terraform=True,
            machine_roles=(MASTER, ETCD),
        ),
        Variable(
            "master_root_volume_size_in_gb",
            ValueType.SIZE,
            "The masters' root volume. 0 boots from the flavor's own disk.",
            is_terraform=True,
            machine_roles=(MASTER,),
        ),
        Variable(
            "master_volume_type",
            ValueType.TEXT,
            "The Cinder type of the masters' root volumes. Unset uses the cloud's default.",
            is_terraform=True,
            machine_roles=(MASTER,),
        ),
        Variable("master_root_volume", ValueType.VOLUME, "The masters' root in full.", machine_roles=(MASTER,)),
        Variable(
            "master_kubelet_volume",
            ValueType.VOLUME,
            "A disk for `/var/lib/kubelet` on each master.",
            machine_roles=(MASTER,),
        ),
        Variable(
            "master_volumes",
            ValueType.LIST_OF_VOLUMES,
            "Further disks of each master. Each has a `name`.",
            machine_roles=(MASTER,),
        ),
        Variable(
            "master_volume_availability_zone",
            ValueType.TEXT,
            "The Cinder zone of the masters' volumes. Unset sends none.",
            machine_roles=(MASTER,),
        ),
        Variable(
            "master_user_data",
            ValueType.TEXT,
            "cloud-init user data for masters.",
            is_sensitive=True,
            machine_roles=(MASTER,),
        ),
        Variable(
            "k8s_master_fips",
            ValueType.LIST,
            "Existing floating IPs for the counted masters in order, first those with etcd. Unset allocates them.",
            is_terraform=True,
        ),
        Variable(
            "supplementary_master_groups",
            ValueType.LIST,
            "Further inventory groups for masters.",
            is_terraform=True,
            machine_roles=(MASTER,),
        ),
    ),
    group="kube_control_plane",
)

ETCD_HOSTS = Section(
    title="Dedicated etcd hosts",
    roles=("cluster", "master"),
    variables=(
        Variable(
            "number_of_etcd",
            ValueType.NUMBER,
            "etcd hosts, named `CLUSTER-etcd-N`. They have no floating IP.",
            default=0,
            value_range=COUNT_RANGE,
            is_terraform=True,
        ),
        Variable(
            "flavor_etcd",
            ValueType.TEXT,
            "The etcd hosts' flavor, by name or ID.",
            is_terraform=True,
            machine_roles=(ETCD,),
        ),
        Variable(
            "etcd_root_volume_size_in_gb",
            ValueType.SIZE,
            "The etcd hosts' root volume. 0 boots from the flavor's own disk.",
            is_terraform=True,
            machine_roles=(ETCD,),
        ),
        Variable(
            "etcd_volume_type",
            ValueType.TEXT,
            "The Cinder type of the etcd hosts' root volumes. Unset uses the cloud's default.",
            machine_roles=(ETCD,),
        ),
        Variable("etcd_root_volume", ValueType.VOLUME, "The etcd hosts' root in full.", machine_roles=(ETCD,)),
        Variable(
            "etcd_volumes",
            ValueType.LIST_OF_VOLUMES,
            "Further disks of each etcd host. Each has a `name`.",
            machine_roles=(ETCD,),
        ),
        Variable(
            "etcd_volume_availability_zone",
            ValueType.TEXT,
            "The Cinder zone of the etcd hosts' volumes. Unset sends none.",
            machine_roles=(ETCD,),
        ),
        Variable(
            "etcd_user_data",
            ValueType.TEXT,
            "cloud-init user data for etcd hosts.",
            is_sensitive=True,
            machine_roles=(ETCD,),
        ),
    ),
    group="etcd",
)

WORKERS = Section(
    title="Workers",
    roles=("cluster", "node"),
    variables=(
        Variable(
            "number_of_k8s_nodes",
            ValueType.NUMBER,
            "Workers with a floating IP, named `CLUSTER-k8s-node-N`.",
            default=0,
            value_range=COUNT_RANGE,
            is_terraform=True,
        ),
        Variable(
            "number_of_k8s_nodes_no_floating_ip",
            ValueType.NUMBER,
            "Workers without one, named `CLUSTER-k8s-node-nf-N`.",
            default=0,
            value_range=COUNT_RANGE,
            is_terraform=True,
        ),
        Variable(
            "k8s_nodes",
            ValueType.MAPPING,
            "One worker for each key, named `CLUSTER-k8s-node-KEY`. They add to the counts.",
            is_terraform=True,
        ),
        Variable(
            "az_list_node",
            ValueType.LIST,
            "Compute zones to spread workers over. Unset uses `az_list`.",
            is_terraform=True,
            machine_roles=(NODE,),
        ),
        Variable(
            "flavor_k8s_node",
            ValueType.TEXT,
            "The workers' flavor, by name or ID.",
            is_terraform=True,
            machine_roles=(NODE,),
        ),
        Variable(
            "node_root_volume_size_in_gb",
            ValueType.SIZE,
            "The workers' root volume. 0 boots from the flavor's own disk.",
            is_terraform=True,
            machine_roles=(NODE,),
        ),
        Variable(
            "node_volume_type",
            ValueType.TEXT,
            "The Cinder type of the workers' root volumes. Unset uses the cloud's default.",
            is_terraform=True,
            machine_roles=(NODE,),
        ),
        Variable("node_root_volume", ValueType.VOLUME, "The workers' root in full.", machine_roles=(NODE,)),
        Variable(
            "node_kubelet_volume",
            ValueType.VOLUME,
            "A disk for `/var/lib/kubelet` on each worker.",
            machine_roles=(NODE,),
        ),
        Variable(
            "node_volumes",
            ValueType.LIST_OF_VOLUMES,
            "Further disks of each worker. Each has a `name`.",
            machine_roles=(NODE,),
        ),
        Variable(
            "node_volume_availability_zone",
            ValueType.TEXT,
            "The Cinder zone of the workers' volumes. Unset sends none.",
            machine_roles=(NODE,),
        ),
        Variable(
            "node_user_data",
            ValueType.TEXT,
            "cloud-init user data for workers.",
            is_sensitive=True,
            machine_roles=(NODE,),
        ),
        Variable(
            "supplementary_node_groups",
            ValueType.LIST,
            "Further inventory groups for workers.",
            is_terraform=True,
            machine_roles=(NODE,),
        ),
    ),
    group="kube_node",
)

BASTIONS = Section(
    title="Bastions",
    roles=("cluster",),
    variables=(
        Variable(
            "number_of_bastions",
            ValueType.NUMBER,
            "Jump hosts with a floating IP, named `CLUSTER-bastion-N`. The scheduler picks their zone.",
            default=0,
            value_range=COUNT_RANGE,
            is_terraform=True,
        ),
        Variable(
            "flavor_bastion",
            ValueType.TEXT,
            "The bastions' flavor, by name or ID.",
            is_terraform=True,
            machine_roles=(BASTION,),
        ),
        Variable(
            "bastion_root_volume_size_in_gb",
            ValueType.SIZE,
            "The bastions' root volume. 0 boots from the flavor's own disk.",
            is_terraform=True,
            machine_roles=(BASTION,),
        ),
        Variable(
            "bastion_volume_type",
            ValueType.TEXT,
            "The Cinder type of the bastions' root volumes. Unset uses the cloud's default.",
            machine_roles=(BASTION,),
        ),
        Variable("bastion_root_volume", ValueType.VOLUME, "The bastions' root in full.", machine_roles=(BASTION,)),
        Variable(
            "bastion_volumes",
            ValueType.LIST_OF_VOLUMES,
            "Further disks of each bastion. Each has a `name`.",
            machine_roles=(BASTION,),
        ),
        Variable(
            "bastion_volume_availability_zone",
            ValueType.TEXT,
            "The Cinder zone of the bastions' volumes. Unset sends none.",
            machine_roles=(BASTION,),
        ),
        Variable(
            "bastion_user_data",
            ValueType.TEXT,
            "cloud-init user data for bastions.",
            is_sensitive=True,
            machine_roles=(BASTION,),
        ),
        Variable(
            "bastion_fips",
            ValueType.LIST,
            "Existing floating IPs for the bastions in order. Unset allocates them.",
            is_terraform=True,
        ),
    ),
    group="bastion",
)

CONTROL_PLANE_SERVER_GROUPS = Section(
    title="Server groups of masters and etcd hosts",
    roles=("cluster", "master", "network"),
    variables=(
        Variable(
            "master_server_group_policy",
            ValueType.POLICY,
            "Makes a server group for the masters.",
            is_terraform=True,
            machine_roles=(MASTER,),
        ),
        Variable(
            "master_server_group",
            ValueType.TEXT,
            "An existing server group for the masters. It outranks the policy.",
            machine_roles=(MASTER,),
        ),
        Variable(
            "etcd_server_group_policy",
            ValueType.POLICY,
            "Makes a server group for the etcd hosts.",
            is_terraform=True,
            machine_roles=(ETCD,),
        ),
        Variable(
            "etcd_server_group",
            ValueType.TEXT,
            "An existing server group for the etcd hosts. It outranks the policy.",
            machine_roles=(ETCD,),
        ),
    ),
)

WORKER_SERVER_GROUPS = Section(
    title="Server groups of workers",
    roles=("cluster", "node", "network"),
    variables=(
        Variable(
            "node_server_group_policy",
            ValueType.POLICY,
            "Makes a server group for the workers.",
            is_terraform=True,
            machine_roles=(NODE,),
        ),
        Variable(
            "node_server_group",
            ValueType.TEXT,
            "An existing server group for the workers. It outranks the policy.",
            machine_roles=(NODE,),
        ),
        Variable(
            "additional_server_groups",
            ValueType.MAPPING,
            "Server groups that entries of `k8s_nodes` can name, each with a `policy`.",
            is_terraform=True,
        ),
    ),
    group="kube_node",
)
