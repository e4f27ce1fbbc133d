"""The services' configuration files."""

import shutil
from pathlib import Path

from .layout import (
    ADMIN_AUTH,
    APIS,
    ARRAYS,
    CA_FILE,
    CA_KEY_FILE,
    COMPUTE_ZONES,
    DB_PORT,
    MQ_PORT,
    REGION,
    RUN,
    STATE,
    VENV,
    get_internal_url,
)

ETC, CODE = RUN / "etc", RUN / "code"
ADMIN_AUTH_OPTIONS = {**ADMIN_AUTH, "auth_type": "password", "region_name": REGION}
INTERNAL_CLIENT_OPTIONS = {**ADMIN_AUTH_OPTIONS, "valid_interfaces": "internal"}
# No service fails here, so heartbeats would only cost CPU. Those in the saved database must not expire.
HEARTBEAT_OPTIONS = {"report_interval": 3600, "service_down_time": 10**9}


def get_config_path(name: str) -> Path:
    return ETC / name / ("glance-api.conf" if name == "glance" else f"{name}.conf")


def write_configs() -> None:
    service_sections = {
        "keystone": _build_keystone_config(),
        "glance": _build_glance_config(),
        "placement": {"placement_database": _build_database_options("placement")},
        "neutron": _build_neutron_config(),
        "cinder": _build_cinder_config(),
        "nova": _build_nova_config(),
        "octavia": _build_octavia_config(),
    }
    for name in APIS:
        (STATE / name).mkdir(parents=True, exist_ok=True)
        _write_ini(get_config_path(name), _build_common_config(name), service_sections[name])
    shutil.copy(VENV / "etc/nova/api-paste.ini", ETC / "nova")
    for host in COMPUTE_ZONES:
        (STATE / host).mkdir(exist_ok=True)
        _write_ini(get_config_path(host), {"DEFAULT": {"host": host, "state_path": STATE / host}})
    copy_code()


def copy_code() -> None:
    """Copy the services' code to `CODE`, so that the checkout that started them may be changed or deleted."""
    source_directory = Path(__file__).parent
    shutil.copytree(source_directory / "inside", CODE / "sandbox/inside", dirs_exist_ok=True)
    shutil.copy(source_directory / "layout.py", CODE / "sandbox")
    shutil.copy(source_directory / "inside/sitecustomize.py", CODE)
    # Neutron and Octavia find drivers by entry point alone.
    entry_points = {
        "neutron.ml2.mechanism_drivers": {"sandbox": "sandbox.inside.switch:Switch"},
        "octavia.compute.drivers": {"sandbox": "sandbox.inside.amphorae:Amphorae"},
    }
    _write_ini(CODE / "sandbox-1.dist-info/entry_points.txt", entry_points)
    (CODE / "sandbox-1.dist-info/METADATA").write_text("Name: sandbox\nVersion: 1\n")


def _write_ini(path: Path, *layers: dict) -> None:
    merged: dict[str, dict] = {}
    for layer in layers:
        for section, options in layer.items():
            merged.setdefault(section, {}).update(options)
    lines = []
    for section, options in merged.items():
        lines += [f"[{section}]", *(f"{key} = {value}" for key, value in options.items())]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def _build_database_options(name: str) -> dict:
    return {"connection": f"mysql+pymysql://root@127.0.0.1:{DB_PORT}/{name}", "max_pool_size": 20}


def _build_unlimited_quotas(names: str, prefix: str = "") -> dict:
    return {prefix + name: -1 for name in names.split()}


def _build_common_config(name: str) -> dict:
    return {
        "DEFAULT": {
            "transport_url": f"rabbit://guest:guest@127.0.0.1:{MQ_PORT}/",
            "host": "sandbox",
            "my_ip": "127.0.0.1",
            "state_path": STATE / name,
            "use_stderr": True,
            "default_log_levels": "=WARNING",  # The empty name selects the root logger.
            "log_options": False,
        },
        "api": {"response_validation": "ignore"},  # Skip schema validation of responses.
        "database": _build_database_options(name),
        "oslo_concurrency": {"lock_path": STATE / name},
        "oslo_messaging_notifications": {"driver": "noop"},
        "oslo_messaging_rabbit": {"heartbeat_timeout_threshold": 0},
        "keystone_authtoken": {
            **ADMIN_AUTH_OPTIONS,
            "interface": "internal",
            "www_authenticate_uri": get_internal_url("keystone"),
            "service_token_roles": "admin",
            "service_type": APIS[name].catalog_type,
        },
        "service_user": {**ADMIN_AUTH_OPTIONS, "send_service_user_token": True},
    }


def _build_keystone_config() -> dict:
    repositories = ("fernet_tokens", "fernet_receipts", "credential")
    return {
        "identity": {"password_hash_rounds": 4},
        "token": {"expiration": 86400},
        "cache": {"enabled": True, "backend": "dogpile.cache.memory"},
        **{name: {"key_repository": STATE / "keystone" / name} for name in repositories},
    }


def _build_glance_config() -> dict:
    stores = ("disk", "os_glance_staging_store", "os_glance_tasks_store")
    return {
        "DEFAULT": {"enabled_backends": "disk:file", "worker_self_reference_url": get_internal_url("glance")},
        "paste_deploy": {"flavor": "keystone", "config_file": VENV / "etc/glance/glance-api-paste.ini"},
        "glance_store": {"default_backend": "disk"},
        **{name: {"filesystem_store_datadir": STATE / "glance" / name} for name in stores},
    }


def _build_neutron_config() -> dict:
    return {
        "DEFAULT": {
            "core_plugin": "ml2",
            "service_plugins": "router,trunk,qos",
            "rpc_workers": 0,
            "api_paste_config": VENV / "etc/neutron/api-paste.ini",
            "dhcp_agent_notification": False,
            "router_auto_schedule": False,
            "notify_nova_on_port_status_changes": False,
            "notify_nova_on_port_data_changes": True,
            "dns_domain": "sandbox.test.",
        },
        "ml2": {
            "type_drivers": "local,vxlan",
            "tenant_network_types": "vxlan",
            "project_network_types": "vxlan",
            "mechanism_drivers": "sandbox",
            # The last one works only for projects with the knob tags_on_create.
            "extension_drivers": "port_security,dns,qos,tag_ports_during_bulk_creation",
        },
        "ml2_type_vxlan": {"vni_ranges": "1:10000"},
        "quotas": _build_unlimited_quotas(
            "network subnet port router floatingip security_group security_group_rule", "quota_"
        ),
        "nova": {**ADMIN_AUTH_OPTIONS, "endpoint_type": "internal"},
    }


def _build_cinder_config() -> dict:
    return {
        "DEFAULT": {
            "api_paste_config": VENV / "etc/cinder/api-paste.ini",
            "resource_query_filters_file": VENV / "etc/cinder/resource_filters.json",
            "enabled_backends": ",".join(ARRAYS),
            "glance_api_servers": get_internal_url("glance"),
            "image_conversion_dir": STATE / "cinder/conversion",
            "use_default_quota_class": False,
            **_build_unlimited_quotas("volumes gigabytes snapshots", "quota_"),
            **HEARTBEAT_OPTIONS,
        },
        "key_manager": {"backend": "cinder.keymgr.conf_key_mgr.ConfKeyManager", "fixed_key": "ab" * 32},
        "nova": {**ADMIN_AUTH_OPTIONS, "interface": "internal"},
        **{
            array: {
                "volume_driver": "sandbox.inside.storage.Storage",
                "backend_availability_zone": zone,
                "volume_backend_name": backend,
                "target_helper": "fake",
            }
            for array, (zone, backend) in ARRAYS.items()
        },
    }


def _build_nova_config() -> dict:
    return {
        "DEFAULT": {
            "compute_driver": "sandbox.Hypervisor",
            "allow_resize_to_same_host": True,  # Each zone has one host.
            "vif_plugging_timeout": 0,
            "vif_plugging_is_fatal": False,
            "max_concurrent_builds": 30,  # One project's slow builds must not block other projects.
            "rpc_response_timeout": 300,
            "periodic_enable": False,
            **HEARTBEAT_OPTIONS,
        },
        "api_database": _build_database_options("nova_api"),
        "wsgi": {"api_paste_config": VENV / "etc/nova/api-paste.ini"},
        "conductor": {"workers": 1},
        "scheduler": {"workers": 1},
        # Otherwise the load that other tests put on the hosts would outweigh a soft policy.
        "filter_scheduler": {"soft_affinity_weight_multiplier": 100, "soft_anti_affinity_weight_multiplier": 100},
        "vnc": {"enabled": False},
        "quota": _build_unlimited_quotas(
            "instances cores ram server_groups server_group_members key_pairs metadata_items"
        ),
        # On the first start, the conductor creates its client before the catalog has Placement.
        "placement": {**INTERNAL_CLIENT_OPTIONS, "endpoint_override": get_internal_url("placement")},
        "neutron": INTERNAL_CLIENT_OPTIONS,
        "keystone": {"valid_interfaces": "internal"},
        "glance": {"valid_interfaces": "internal"},
        "cinder": {**ADMIN_AUTH_OPTIONS, "catalog_info": "block-storage::internalURL"},
    }


def _build_octavia_config() -> dict:
    return {
        "oslo_messaging": {"topic": "octavia_provisioning"},
        "service_auth": ADMIN_AUTH_OPTIONS,
        "neutron": {**INTERNAL_CLIENT_OPTIONS, "endpoint_override": get_internal_url("neutron")},
        "controller_worker": {
            "workers": 1,
            "amphora_driver": "amphora_noop_driver",
            "compute_driver": "sandbox",
            "image_driver": "image_noop_driver",
            "network_driver": "allowed_address_pairs_driver",
            "client_ca": CA_FILE,
        },
        "certificates": {
            "cert_manager": "noop_cert_manager",
            "ca_certificate": CA_FILE,
            "ca_private_key": CA_KEY_FILE,
        },
    }
