"""The operations and resource kinds of a plan. The values are printed, and returned in `findings`."""

from __future__ import annotations

from enum import StrEnum


class Operation(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"
    REPLACE = "replace"
    RESIZE = "resize"
    ADOPT = "adopt"
    WAIT = "wait for"
    # Findings, which cause no write.
    DRIFT = "drift"
    SURPLUS = "surplus"
    KEPT = "kept"
    ATTENTION = "attention"


class Kind(StrEnum):
    SERVER = "server"
    VOLUME = "volume"
    PORT = "port"
    TRUNK = "trunk"
    FLOATING_IP = "floating IP"
    NETWORK = "network"
    SUBNET = "subnet"
    ROUTER = "router"
    ROUTER_INTERFACE = "router interface"
    SECURITY_GROUP = "security group"
    RULE = "rule"
    # All rules of one security group.
    RULES = "rules"
    LOAD_BALANCER = "load balancer"
    LISTENER = "listener"
    POOL = "balancer pool"
    MONITOR = "health monitor"
    MEMBER = "member"
    KEYPAIR = "keypair"
    CREDENTIAL = "application credential"
    KUBECONFIG = "kubeconfig"
    SERVER_GROUP = "server group"
    ROLL_MARKER = "roll marker"
    MOLECULE_MARKER = "Molecule marker"
    MACHINE = "machine"
    NODE = "Node"
    # One batch of a roll.
    STEP = "step"

    @classmethod
    def from_neutron_name(cls, name: str) -> Kind:
        return cls.FLOATING_IP if name == "floatingip" else cls(name.replace("_", " "))
