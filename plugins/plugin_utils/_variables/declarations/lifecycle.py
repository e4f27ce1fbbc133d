"""The variables of install, status, roll, scale_down and destroy."""

from __future__ import annotations

from ..schema import TIMEOUT_RANGE, Section, ValueType, Variable

DAY_TWO = Section(
    title="Day-two operations",
    roles=(),
    variables=(
        Variable(
            "openstack_confirm",
            ValueType.TEXT,
            "The cluster's name. `scale_down` and `destroy` need it, and so does a `roll` that deletes data.",
        ),
        Variable(
            "openstack_delete_kept_volumes",
            ValueType.BOOLEAN,
            "`scale_down` and `destroy` also delete kept volumes.",
            default=False,
        ),
        Variable(
            "openstack_force_delete",
            ValueType.BOOLEAN,
            "End servers that the cloud would only soft-delete.",
            default=False,
        ),
        Variable(
            "openstack_remove",
            ValueType.LIST,
            "The machines, slots or pools that `scale_down` removes. The count must be lowered to match.",
        ),
        Variable(
            "openstack_replace",
            ValueType.LIST,
            "Machines, slots or pools that `roll` replaces, instead of the drifted ones.",
        ),
        Variable(
            "openstack_select",
            ValueType.TEXT,
            "The same as a JMESPath condition, such as `availability_zone == 'az2'`.",
        ),
        Variable("openstack_dead", ValueType.LIST, "Machines or slots that cannot be drained. `roll` replaces them."),
        Variable(
            "openstack_max_surge",
            ValueType.NUMBER_OR_PERCENTAGE,
            "New machines at a time. A percentage of the pool is rounded up.",
            default=1,
        ),
        Variable(
            "openstack_max_unavailable",
            ValueType.NUMBER_OR_PERCENTAGE,
            "Machines deleted first or resized at a time. A percentage of the pool is rounded down.",
            default=0,
        ),
        Variable("openstack_roll_control_plane", ValueType.BOOLEAN, "Also roll masters and etcd hosts.", default=False),
        Variable(
            "openstack_resize_in_place",
            ValueType.BOOLEAN,
            "`roll` resizes a machine whose only drift is its flavor.",
            default=False,
        ),
        Variable(
            "openstack_fail_on_drift",
            ValueType.BOOLEAN,
            "`status` fails if anything needs attention.",
            default=False,
        ),
        Variable(
            "openstack_kubeconfig",
            ValueType.TEXT,
            "The path of a kubeconfig. `install` writes it if it is missing.",
        ),
        Variable(
            "openstack_kubernetes",
            ValueType.BOOLEAN,
            "`false` says that nothing is installed: no hooks, no drain.",
            default=True,
        ),
        Variable("openstack_drain", ValueType.BOOLEAN, "`false` skips eviction and nothing else.", default=True),
        Variable(
            "openstack_drain_force",
            ValueType.BOOLEAN,
            "Also evict pods that no controller will recreate.",
            default=False,
        ),
        Variable(
            "openstack_drain_timeout",
            ValueType.NUMBER,
            "Seconds to wait for a drain.",
            default=600,
            value_range=TIMEOUT_RANGE,
        ),
        Variable(
            "openstack_ready_timeout",
            ValueType.NUMBER,
            "Seconds to wait for a new machine's SSH, and for its Node to take pods.",
            default=900,
            value_range=TIMEOUT_RANGE,
        ),
        Variable(
            "openstack_detach_timeout",
            ValueType.NUMBER,
            "Seconds to wait for volumes that the cluster does not own to detach.",
            default=300,
            value_range=TIMEOUT_RANGE,
        ),
        Variable(
            "openstack_hook_timeout",
            ValueType.NUMBER,
            "Seconds to wait for a hook.",
            default=7200,
            value_range=TIMEOUT_RANGE,
        ),
        Variable(
            "openstack_log_directory",
            ValueType.TEXT,
            "Each run that has hooks keeps their logs in a directory under this one.",
            default="~/.ansible/kubenodes",
        ),
        Variable("openstack_kubespray_path", ValueType.TEXT, "A copy of kubespray, to install and join machines with."),
        Variable(
            "openstack_kubespray_command",
            ValueType.COMMAND,
            "Runs kubespray's playbooks. Name the `ansible-playbook` of kubespray's own environment.",
            default="ansible-playbook --become",
        ),
        Variable("openstack_join_hook", ValueType.COMMAND, "The hook that joins machines, instead of kubespray."),
        Variable(
            "openstack_leave_hook",
            ValueType.COMMAND,
            "The hook that removes machines from Kubernetes and etcd, instead of kubespray.",
        ),
        Variable(
            "openstack_etcd_health_hook",
            ValueType.COMMAND,
            "Runs once per etcd member, and exits with 0 if it is healthy. Unset runs `etcdctl.sh endpoint health` on"
            " the member.",
        ),
    ),
)
