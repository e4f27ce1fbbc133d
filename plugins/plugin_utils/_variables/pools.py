"""Parse kubespray's count and map variables, and openstack_pools, into one list of pools."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...module_utils._errors import NonFatalError
from ...module_utils._fields import Fields, Ref, parse_address, parse_mapping
from ...module_utils._guest.user_data import Partition
from ...module_utils._inventory import BASTION, ETCD, MASTER, NODE, ROLES
from ...module_utils._machines import build_slot_name
from ...module_utils._servers.spec import ServerSpec, validate_disks
from .declarations.pool_keys import COMMON_MAP_ATTRIBUTES, MASTER_MAP_ATTRIBUTES, NODE_MAP_ATTRIBUTES, POOL_ATTRIBUTES
from .machine_variables import MachineVariables
from .pool_ports import PoolPort, parse_pool_ports
from .registry import read_bool, read_int
from .server_groups import Placement, parse_additional_placement, parse_placement
from .template import get_role_defaults, merge_levels, parse_server_template


@dataclass(frozen=True)
class CountVariable:
    """The pool that one of kubespray's number_of_* variables defines."""

    group: str
    role: str
    etcd: bool
    floating: bool


@dataclass(frozen=True)
class MapVariable:
    """The settings shared by all entries of k8s_masters or k8s_nodes."""

    group: str
    role: str


COUNT_VARIABLES = {
    "number_of_bastions": CountVariable("bastion", BASTION, etcd=False, floating=True),
    "number_of_etcd": CountVariable("etcd", ETCD, etcd=True, floating=False),
    "number_of_k8s_masters": CountVariable("k8s-master", MASTER, etcd=True, floating=True),
    "number_of_k8s_masters_no_etcd": CountVariable("k8s-master-ne", MASTER, etcd=False, floating=True),
    "number_of_k8s_masters_no_floating_ip": CountVariable("k8s-master-nf", MASTER, etcd=True, floating=False),
    "number_of_k8s_masters_no_floating_ip_no_etcd": CountVariable(
        "k8s-master-ne-nf", MASTER, etcd=False, floating=False
    ),
    "number_of_k8s_nodes": CountVariable("k8s-node", NODE, etcd=False, floating=True),
    "number_of_k8s_nodes_no_floating_ip": CountVariable("k8s-node-nf", NODE, etcd=False, floating=False),
}
MAP_VARIABLES = {
    "k8s_masters": MapVariable("k8s-masters", MASTER),
    "k8s_nodes": MapVariable("k8s-nodes", NODE),
}
RESERVED_POOL_NAMES = {entry.group for entry in COUNT_VARIABLES.values()} | {
    entry.group for entry in MAP_VARIABLES.values()
}
MAX_MAP_KEY_LENGTH = 40
POOL_KEYS = [attribute.name for attribute in POOL_ATTRIBUTES]
MAP_KEYS = {
    MASTER: [attribute.name for attribute in (*COMMON_MAP_ATTRIBUTES, *MASTER_MAP_ATTRIBUTES)],
    NODE: [attribute.name for attribute in (*COMMON_MAP_ATTRIBUTES, *NODE_MAP_ATTRIBUTES)],
}
PARTITION_KEYS = ("volume_path", "partition_path", "partition_start", "partition_end", "mount_path")


@dataclass(frozen=True)
class PoolDefinition:
    """What the variables of the whole cluster say about a pool."""

    group: str
    role: str
    count: int
    # The variable that sets the count.
    origin: str
    # It has the keys of an openstack_pools entry.
    overrides: Fields
    # False for one of kubespray's counts that is not set.
    is_declared: bool = True
    # An entry of kubespray's maps is a pool of one machine, whose slot is the entry's key.
    key: str = ""
    map_entry: Fields | None = None

    @cached_property
    def etcd(self) -> bool:
        return self.role == ETCD or self.overrides.get_bool("etcd", self.role == MASTER)

    @cached_property
    def addresses(self) -> tuple[Ref, ...]:
        origin = self.overrides.get_origin("floating_ips")
        return tuple(Ref(address, origin) for address in self.overrides.get_list("floating_ips", parse_address))

    @cached_property
    def floating(self) -> bool:
        return self.overrides.get_bool("floating_ip", self.role == BASTION or bool(self.addresses))


@dataclass(frozen=True)
class Pool:
    """A pool, with the settings of one variant: groups and host_vars can make its machines differ."""

    group: str
    role: str
    count: int
    origin: str
    template: ServerSpec
    zones: tuple[Ref, ...]
    # Whether to ignore the zone `nova`, kubespray's default, if the cloud does not have it.
    nova_optional: bool
    floating: bool
    reserved: tuple[Ref, ...]
    placement: Placement | None
    ports: tuple[PoolPort, ...]
    key: str
    # Returns the variant for a slot name and a zone name, which is None while the zone is not chosen.
    select_variant: Callable[[str, str | None], Pool] = field(compare=False, repr=False)
    # The variants of all slots. Only the pools of a `ClusterSpec` have them.
    variants: tuple[Pool, ...] = field(default=(), compare=False, repr=False)

    @property
    def network(self) -> Ref | None:
        return self.ports[0].network

    @property
    def has_fixed_address(self) -> bool:
        return any(port.addresses for port in self.ports)

    def get_slot_name(self, cluster: str, slot: str) -> str:
        return build_slot_name(cluster, self.group, slot)

    def select_zone_variant(self, cluster: str, slot: str, zone: Ref | None) -> Pool:
        """Return the pool with all settings of the machine in `slot`."""
        return self.select_variant(self.get_slot_name(cluster, slot), zone.value if zone else "")

    def get_reserved_address(self, slot: str) -> Ref | None:
        """Return the floating IP that the variables list for `slot`, if any."""
        index = 0 if self.key else int(slot) - 1
        return self.reserved[index] if index < len(self.reserved) else None


def list_pool_definitions(variables: Fields) -> list[PoolDefinition]:
    return [*_parse_count_pools(variables), *_parse_map_pools(variables), *_parse_named_pools(variables)]


def build_pool(
    definition: PoolDefinition,
    machine_variables: MachineVariables,
    errors: list[str],
    select_variant: Callable[[str, str | None], Pool],
) -> Pool:
    """The pool's keys override its role's variables, apart from those that a more specific group or a host sets."""
    group, role, count = definition.group, definition.role, definition.count
    variables = replace(machine_variables.merged, validation_errors=errors)
    cluster_level, role_level, machine_level = (
        get_role_defaults(replace(level, validation_errors=errors), role)
        for level in (machine_variables.cluster, machine_variables.role, machine_variables.machine)
    )
    overrides = replace(definition.overrides, validation_errors=errors)
    levels = cluster_level, role_level, overrides, machine_level
    fields, template = merge_levels(levels), parse_server_template(variables, role, levels, definition.etcd)
    if count:
        errors += validate_disks(template, fields.get_origin("user_data") if "user_data" in fields else group)
    if definition.floating and 0 < len(definition.addresses) < count:
        message = f"lists {len(definition.addresses)} addresses for the {count} machines of {definition.origin}."
        overrides.add_error("floating_ips", message)
    placements = [parse_placement(level, group if level is overrides else role) for level in levels]
    if definition.map_entry:
        entry = replace(definition.map_entry, validation_errors=errors)
        template = _apply_cloudinit(template, entry)
        placements.insert(-1, parse_additional_placement(variables, entry))
    return Pool(
        group=group,
        role=role,
        count=count,
        origin=definition.origin,
        template=template,
        zones=fields.get_refs("zones"),
        nova_optional=read_bool(variables, "az_nova_optional"),
        floating=definition.floating,
        reserved=definition.addresses if definition.floating else (),
        placement=next(filter(None, reversed(placements)), None),
        ports=parse_pool_ports(fields, definition.overrides.path, count),
        key=definition.key,
        select_variant=select_variant,
    )


def _parse_count_pools(variables: Fields) -> Iterator[PoolDefinition]:
    # kubespray assigns the same addresses to both master pools. Here the second pool takes the remaining ones.
    unassigned_addresses = {
        MASTER: variables.get_texts("k8s_master_fips"),
        BASTION: variables.get_texts("bastion_fips"),
    }
    for variable, definition in COUNT_VARIABLES.items():
        role, count = definition.role, read_int(variables, variable)
        overrides = Fields.from_mapping(
            {"etcd": definition.etcd, "floating_ip": definition.floating}, variables.validation_errors
        )
        address_variable = "k8s_master_fips" if role == MASTER else "bastion_fips"
        if definition.floating and role in unassigned_addresses and variables.get_texts(address_variable):
            if count and not unassigned_addresses[role]:
                variables.add_error(address_variable, f"has no addresses left for the {count} machines of {variable}.")
            overrides = Fields(
                {"floating_ips": (unassigned_addresses[role], address_variable)}, variables.validation_errors
            ).merge_defaults(overrides)
            unassigned_addresses[role] = unassigned_addresses[role][count:]
        yield PoolDefinition(definition.group, role, count, variable, overrides, variable in variables)


def _read_entries(variables: Fields, variable: str) -> dict[str, Fields]:
    """Return the entries of the mapping `variable`, including null ones, whose machines would otherwise be omitted."""
    section = variables.get_section(variable)
    return {str(key): section.get_section(str(key)) for key in variables.read_value(variable, parse_mapping, {})}


def _parse_map_pools(variables: Fields) -> Iterator[PoolDefinition]:
    for variable, definition in MAP_VARIABLES.items():
        for key, entry in _read_entries(variables, variable).items():
            entry.reject_unknown_keys(MAP_KEYS[definition.role])
            if len(key) > MAX_MAP_KEY_LENGTH:
                variables.add_error(variable, f"the key {key!r} is longer than {MAX_MAP_KEY_LENGTH} characters.")
            unchanged_keys = {
                name: name for name in ("flavor", "floating_ip", "etcd", "root_volume_size_in_gb", "volume_type")
            }
            overrides = entry.rename_keys(
                zones="az",
                floating_ips="reserved_floating_ip",
                image="image_id",
                network="network_id",
                groups="extra_groups",
                **unchanged_keys,
            )
            yield PoolDefinition(definition.group, definition.role, 1, entry.path, overrides, key=key, map_entry=entry)


def _apply_cloudinit(template: ServerSpec, entry: Fields) -> ServerSpec:
    if "cloudinit" not in entry:
        return template
    cloudinit = entry.get_section("cloudinit").reject_unknown_keys(
        ("extra_partitions", "netplan_critical_dhcp_interface")
    )
    partitions = []
    for partition in cloudinit.get_sections("extra_partitions"):
        for key in PARTITION_KEYS:
            if key not in partition.reject_unknown_keys(PARTITION_KEYS):
                partition.add_error(key, "is required.")
        partitions.append(
            Partition(
                volume_path=partition.get_text("volume_path"),
                partition_path=partition.get_text("partition_path"),
                partition_start=partition.get_text("partition_start"),
                partition_end=partition.get_text("partition_end"),
                mount_path=partition.get_text("mount_path"),
            )
        )
    interface = cloudinit.get_text("netplan_critical_dhcp_interface")
    template = replace(template, partitions=tuple(partitions), critical_dhcp_interface=interface)
    entry.validation_errors.extend(validate_disks(template, cloudinit.path))
    return template


def _parse_named_pools(variables: Fields) -> Iterator[PoolDefinition]:
    for name, overrides in _read_entries(variables, "openstack_pools").items():
        overrides.reject_unknown_keys(POOL_KEYS)
        if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?", name):
            variables.add_error(
                "openstack_pools",
                NonFatalError(f"{name!r} cannot be part of a host name. Use up to 40 of a-z, 0-9 and '-'."),
            )
        elif name in RESERVED_POOL_NAMES:
            variables.add_error(
                "openstack_pools",
                f"{name!r} is reserved for the machines of a kubespray variable. Choose another name.",
            )
        if "count" not in overrides:
            overrides.add_error("count", "is required. Set it to the number of machines.")
        role, count = overrides.get_choice("role", ROLES, NODE), overrides.get_int("count", 0)
        yield PoolDefinition(name, role, count, overrides.get_origin("count"), overrides)
