"""The machines that one hook sees and acts on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from ...module_utils._cloud.view import View
from ...module_utils._inventory import MASTER, Host


@dataclass(frozen=True)
class HookContext:
    view: View
    # In the order of the hook's inventory.
    hosts: Sequence[Host]
    target_hosts: Sequence[Host]
    # The targets that cannot be reached.
    dead: Collection[str] = ()
    # Omitted from the inventory, because one unreachable host fails a whole kubespray run.
    hidden: Collection[str] = ()
    # The hosts that cannot be a jump host.
    unreachable: Collection[str] = ()
    # The hosts that have not joined yet, although no roll has marked them.
    pending: Collection[str] = ()

    @property
    def names(self) -> str:
        return join_names(self.target_hosts)

    @property
    def visible_hosts(self) -> list[Host]:
        return [host for host in self.hosts if host.name not in self.hidden]

    def hide_hosts(self, hosts: Iterable[Host]) -> HookContext:
        return replace(self, hidden=list(dict.fromkeys([*self.hidden, *(host.name for host in hosts)])))


def join_names(hosts: Iterable[Host]) -> str:
    return ",".join(host.name for host in hosts)


def is_control_plane(host: Host) -> bool:
    return host.role == MASTER or host.etcd
