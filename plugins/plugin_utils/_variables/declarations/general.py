"""The variables of the cluster as a whole: its name, connection, keypair and inventory."""

from __future__ import annotations

from ....module_utils._inventory import ROLES
from ....module_utils._options import CONNECTION
from ..schema import Section, ValueType, Variable

CLUSTER = Section(
    title="Cluster and connection",
    roles=("cluster", "master", "node", "network"),
    variables=(
        Variable(
            "openstack_cluster_name",
            ValueType.TEXT,
            "Required. Starts every name and marks all that the cluster owns. Lower-case letters, digits and `-`.",
        ),
        Variable(
            "openstack_cloud",
            ValueType.TEXT_OR_MAPPING,
            "A cloud of clouds.yaml, or its settings. Unset uses `OS_CLOUD`, the `OS_*` variables or the only cloud.",
            connection_option="cloud",
            is_sensitive=True,
        ),
        Variable(
            "openstack_concurrency",
            ValueType.NUMBER,
            "How many writes are in flight at once, up to 100.",
            default=CONNECTION["concurrency"]["default"],
            connection_option="concurrency",
        ),
        Variable(
            "openstack_timeout",
            ValueType.NUMBER,
            "Seconds to wait for a server.",
            default=CONNECTION["timeout"]["default"],
            connection_option="timeout",
        ),
        Variable(
            "openstack_volume_timeout",
            ValueType.NUMBER,
            "Seconds to wait for a volume.",
            default=CONNECTION["volume_timeout"]["default"],
            connection_option="volume_timeout",
        ),
        Variable(
            "openstack_lock_timeout",
            ValueType.NUMBER,
            "Seconds to wait for another run on the same cluster.",
            default=CONNECTION["lock_timeout"]["default"],
            connection_option="lock_timeout",
        ),
        Variable(
            "openstack_require_lock",
            ValueType.BOOLEAN,
            "`false` lets a run write with no lock, on a cloud that forbids subnet pools.",
            default=CONNECTION["require_lock"]["default"],
            connection_option="require_lock",
        ),
        Variable(
            "openstack_api_timeout",
            ValueType.NUMBER,
            "Seconds to wait for one reply. Unset uses the cloud's `api_timeout`, or 120.",
            connection_option="api_timeout",
        ),
        Variable(
            "openstack_pools",
            ValueType.MAPPING,
            "Further groups of machines, by name. docs/variables.md lists a pool's keys.",
            is_sensitive=True,
        ),
    ),
)

KEYPAIR = Section(
    title="Keypair",
    roles=("cluster", "master", "node", "network"),
    variables=(
        Variable("key_name", ValueType.TEXT, "An existing keypair. It outranks `public_key` and `public_key_path`."),
        Variable("public_key", ValueType.TEXT, "An OpenSSH public key to upload. It outranks `public_key_path`."),
        Variable(
            "public_key_path",
            ValueType.TEXT,
            "The file of the public key to upload.",
            default="~/.ssh/id_rsa.pub",
            is_terraform=True,
        ),
    ),
)

INVENTORY = Section(
    title="Inventory and report",
    roles=("cluster", "master", "node"),
    variables=(
        Variable(
            "use_access_ip",
            ValueType.BOOLEAN,
            "Set each host's `access_ip`, to its floating IP if it has one.",
            default=False,
            is_terraform=True,
            machine_roles=ROLES,
        ),
        Variable(
            "openstack_first_master",
            ValueType.TEXT,
            "The machine or slot to put first in `kube_control_plane` and `etcd`. Unset picks an established one.",
        ),
        Variable(
            "openstack_jump_ssh_args", ValueType.TEXT, "Further ssh arguments for the connection to the jump host."
        ),
        Variable(
            "openstack_report",
            ValueType.TEXT,
            "A file to write an HTML page of the machines to. `--check` writes none.",
        ),
    ),
)
