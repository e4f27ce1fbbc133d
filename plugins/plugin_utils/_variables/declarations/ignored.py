"""The variables that are accepted only so that kubespray's Terraform files work."""

from __future__ import annotations

from ..schema import COUNT_RANGE, Section, ValueType, Variable

GLUSTER_DESCRIPTION = "No effect: it was for GlusterFS."
UNUSED_DESCRIPTION = "No effect, as in kubespray."

IGNORED = Section(
    title="Accepted without effect",
    roles=("cluster",),
    variables=(
        Variable(
            "number_of_gfs_nodes_no_floating_ip",
            ValueType.NUMBER,
            "A count above 0 is refused, since kubespray has removed GlusterFS.",
            default=0,
            value_range=COUNT_RANGE,
            is_terraform=True,
        ),
        Variable("flavor_gfs_node", ValueType.TEXT, GLUSTER_DESCRIPTION, is_terraform=True),
        Variable("gfs_root_volume_size_in_gb", ValueType.SIZE, GLUSTER_DESCRIPTION, is_terraform=True),
        Variable("gfs_volume_size_in_gb", ValueType.SIZE, GLUSTER_DESCRIPTION, is_terraform=True),
        Variable("image_gfs", ValueType.TEXT, GLUSTER_DESCRIPTION, is_terraform=True),
        Variable("image_gfs_uuid", ValueType.TEXT, GLUSTER_DESCRIPTION, is_terraform=True),
        Variable("ssh_user_gfs", ValueType.TEXT, GLUSTER_DESCRIPTION, is_terraform=True),
        Variable("router_internal_port_id", ValueType.TEXT, UNUSED_DESCRIPTION, is_terraform=True),
        Variable("wait_for_floatingip", ValueType.BOOLEAN, UNUSED_DESCRIPTION, is_terraform=True),
        Variable(
            "group_vars_path",
            ValueType.TEXT,
            "No effect: the jump host's settings are host variables, not a file.",
            is_terraform=True,
        ),
    ),
)
