"""Parse the `ServerSpec` template that all servers of a pool share."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from ...module_utils._fields import Fields, format_input_value, parse_gibibytes, parse_text
from ...module_utils._inventory import BASTION, ETCD, MASTER, NODE
from ...module_utils._marks import Mark
from ...module_utils._servers.hints import parse_hints
from ...module_utils._servers.spec import ServerSpec, parse_metadata, parse_user_data
from ...module_utils._servers.volume_spec import (
    KUBELET,
    LOCAL,
    ROOT,
    VOLUME,
    ZONE_KEYS,
    VolumeSpec,
    index_named_volumes,
    parse_volume,
)
from .registry import read_bool, read_text

FLAVOR_VARIABLES = {
    MASTER: "flavor_k8s_master",
    NODE: "flavor_k8s_node",
    ETCD: "flavor_etcd",
    BASTION: "flavor_bastion",
}
PER_ROLE_KEYS = """
    root_volume root_volume_size_in_gb volume_type volume_availability_zone kubelet_volume volumes user_data
    server_group_policy server_group
""".split()
NORMALIZERS: dict[str, Callable[[Any], object]] = {
    "size": parse_gibibytes,
    "storage": lambda value: parse_text(value).lower(),
}


def get_role_defaults(variables: Fields, role: str) -> Fields:
    """Return the variables of `role`, renamed to the keys of an openstack_pools entry."""

    def find_first_set(*names: str) -> str:
        return next((name for name in names if name in variables), names[-1])

    image_variables = ("image_master_uuid", "image_uuid", "image_master") if role in (MASTER, ETCD) else ("image_uuid",)
    zones = {NODE: find_first_set("az_list_node", "az_list"), BASTION: ""}.get(role, "az_list")
    return variables.rename_keys(
        **{key: f"{role}_{key}" for key in PER_ROLE_KEYS}
        | {"user_data": find_first_set(f"{role}_user_data", "openstack_user_data")},
        flavor=FLAVOR_VARIABLES[role],
        image=find_first_set(*image_variables, "image"),
        zones=zones,
        ssh_user="ssh_user",
    )


def merge_levels(levels: Sequence[Fields]) -> Fields:
    return reduce(lambda defaults, overrides: overrides.merge_defaults(defaults), levels)


def parse_server_template(variables: Fields, role: str, levels: Sequence[Fields], etcd: bool) -> ServerSpec:
    """Each of `levels` has the keys of an openstack_pools entry, and overrides those before it."""
    fields = merge_levels(levels)
    cluster_zones = variables.rename_keys(use_machine_az="volume_use_machine_az", az_map="volume_az_map")
    pool_zone = fields.rename_keys(availability_zone="volume_availability_zone")
    zones = pool_zone if pool_zone.entries else cluster_zones
    root = _merge_volume_levels([_merge_root_fields(level) for level in levels], f"{role}_root_volume")
    return ServerSpec(
        name="",
        mark=Mark.from_names(""),
        flavor=fields.get_ref("flavor"),
        flavor_origin=FLAVOR_VARIABLES[role],
        image=fields.get_ref("image"),
        image_newest=read_bool(variables, "image_newest"),
        root=_parse_pool_volume(ROOT, root, zones),
        data=tuple(
            _parse_pool_volume(name, volume_fields, zones)
            for name, volume_fields in _merge_data_volume_fields(levels).items()
        ),
        uses_kubespray_root_default=True,
        allow_migration=read_bool(variables, "volume_allow_migration"),
        user_data=fields.read_value("user_data", parse_user_data, ""),
        metadata=parse_metadata(variables, "openstack_metadata") | parse_metadata(fields, "metadata"),
        scheduler_hints=parse_hints(fields),
        config_drive=read_bool(variables, "openstack_config_drive"),
        host=_parse_host_settings(variables, role, fields, etcd),
        etcd=etcd,
    )


def _parse_pool_volume(name: str, volume_fields: Fields, zones: Fields) -> VolumeSpec:
    if "volume" in volume_fields:
        volume_fields.add_error(
            "volume", "a pool cannot use an existing volume. Use os_boot_volume_server to attach one."
        )
    return parse_volume(name, volume_fields, zones)


def _merge_root_fields(fields: Fields) -> Fields:
    """Merge the root_volume mapping with kubespray's flat variables, and report contradictions."""
    nested = fields.get_section("root_volume")
    flat = fields.rename_keys(size="root_volume_size_in_gb", type="volume_type")
    zone = fields.rename_keys(availability_zone="volume_availability_zone")
    if flat.read_value("size", parse_gibibytes, None) == 0:
        # In kubespray, size 0 selects the flavor's local disk.
        if "size" in nested and "storage" not in nested:
            nested.add_error(
                "size",
                f"{format_input_value(nested.get_raw_value('size'))} contradicts {flat.get_origin('size')},"
                " which means 'local'.",
            )
        flat = Fields(
            {"storage": (LOCAL, flat.get_origin("size"))}, flat.validation_errors, flat.get_origin("size")
        ).merge_defaults(flat.omit_keys("size"))
    flat_with_zone = flat.merge_defaults(zone)
    for key in sorted(flat_with_zone.entries.keys() & nested.entries.keys()):
        normalize = NORMALIZERS.get(key, parse_text)
        if nested.read_value(key, normalize, "") != flat_with_zone.read_value(key, normalize, ""):
            nested.add_error(
                key,
                f"{nested.get_raw_value(key)!r} contradicts {flat_with_zone.get_origin(key)},"
                f" which means {flat_with_zone.get_raw_value(key)!r}.",
            )
    path = nested.path if "root_volume" in fields else flat.path
    return replace(nested.merge_defaults(flat), path=path)


def _merge_volume_levels(levels: Sequence[Fields], fallback_path: str) -> Fields:
    """Merge one volume's keys, each level over those before it.

    A zone replaces all zone keys of the lower levels, and a size discards their `storage` other than volume.
    """
    merged, *higher_levels = levels
    for overrides in filter(lambda level: level.entries or level.blank_keys, higher_levels):
        if any(key in overrides for key in ZONE_KEYS):
            merged = merged.omit_keys(*ZONE_KEYS)
        if "size" in overrides and str(merged.get_raw_value("storage")).strip().lower() != VOLUME:
            merged = merged.omit_keys("storage")
        merged = replace(overrides.merge_defaults(merged), path=overrides.path if overrides.entries else merged.path)
    return replace(merged, path=merged.path or fallback_path)


def _merge_data_volume_fields(levels: Sequence[Fields]) -> dict[str, Fields]:
    volumes_by_name: dict[str, list[Fields]] = {}
    for level in levels:
        kubelet = {KUBELET: level.get_section("kubelet_volume")} if "kubelet_volume" in level else {}
        for name, volume in (kubelet | index_named_volumes(level, "volumes")).items():
            volumes_by_name.setdefault(name, []).append(volume)
    return {name: _merge_volume_levels(volumes, volumes[-1].path) for name, volumes in volumes_by_name.items()}


def _parse_host_settings(variables: Fields, role: str, fields: Fields, etcd: bool) -> dict[str, Any]:
    def parse_taint(value: Any) -> str:
        if not re.fullmatch(r"[\w./-]+(=[\w.-]*)?:(NoSchedule|PreferNoSchedule|NoExecute)", parse_text(value)):
            raise ValueError(f"{value!r} is not a taint such as gpu=true:NoSchedule.")
        return parse_text(value)

    host = {
        "role": role,
        "etcd": etcd,
        "groups": [*variables.get_texts(f"supplementary_{role}_groups"), *fields.get_texts("groups")],
        "labels": fields.get_text_mapping("labels"),
        "taints": list(fields.get_list("taints", parse_taint)),
        "ssh_user": read_text(fields, "ssh_user"),
        "access_ip": read_bool(variables, "use_access_ip"),
    }
    return {key: value for key, value in host.items() if value or key == "etcd"}
