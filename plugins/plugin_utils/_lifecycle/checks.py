"""What a roll or scale_down would destroy or fail on, found before its first write. Pure."""

from __future__ import annotations

from collections.abc import Iterable
from posixpath import normpath

from ...module_utils._cloud.view import View
from ...module_utils._deletion import DeletionPolicy, decide_deletion, is_unused
from ...module_utils._engine.plan import Plan
from ...module_utils._errors import format_names
from ...module_utils._machines import Machine, Stage
from ...module_utils._servers.record import Record
from ...module_utils._servers.removal import describe_disk
from ...module_utils._servers.volume_spec import KUBELET, KUBELET_DIRECTORY, LOCAL, ROOT
from .._cluster.teardown import plan_machine_removal

# The directories of the kubelet, the container runtimes and etcd, which a new machine fills by itself.
REPLACEABLE_MOUNTS = (
    KUBELET_DIRECTORY,
    "/var/lib/containerd",
    "/var/lib/containers",
    "/var/lib/docker",
    "/var/lib/etcd",
)


def plan_full_removal(view: View, machine: Machine, policy: DeletionPolicy) -> Plan:
    """Return the plan that would delete `machine` now. Its errors say why that is not possible."""
    plan = Plan()
    plan_machine_removal(plan, view, machine, policy)
    return plan


def list_discarded_data(view: View, machine: Machine, policy: DeletionPolicy) -> list[str]:
    """Describe each data volume and local disk that is deleted with `machine`, and whose content nothing restores."""
    if machine.server is None or machine.stage is Stage.JOINING:
        return []
    disks = Record.from_server(machine.server).disks
    mounts = {disk.name: disk.mount for disk in disks}

    def is_replaceable(purpose: str) -> bool:
        return purpose in (ROOT, KUBELET) or normpath(mounts.get(purpose, "")) in REPLACEABLE_MOUNTS

    volumes = [
        f"{volume.name} ({describe_disk(volume.size, mounts.get(volume.purpose, ''))})"
        for volume in machine.volumes
        if decide_deletion(volume, view, policy, {machine.server.id}).is_allowed
        and not (is_replaceable(volume.purpose) or is_unused(volume, view))
    ]
    local_names = [disk.name for disk in disks if disk.storage == LOCAL and not is_replaceable(disk.name)]
    return [*volumes, *(f"local disk {name} of {machine.name}" for name in local_names)]


def check_data_confirmation(view: View, machines: Iterable[Machine], policy: DeletionPolicy, confirm: str) -> list[str]:
    data = [description for machine in machines for description in list_discarded_data(view, machine, policy)]
    if not data or confirm == view.cluster:
        return []
    return [
        f"openstack_confirm: this roll deletes the data in {format_names(data)}. To keep a volume, give it"
        f" delete_on_termination: false. To delete it, pass -e openstack_confirm={view.cluster}"
    ]
