"""What to use in place of each option of openstack.cloud that the modules lack. docs/modules.md has the same tables."""

from __future__ import annotations

from collections.abc import Mapping

Hints = Mapping[tuple[str, ...], str]

CONNECTION_HINTS: Hints = {
    ("verify",): "Use `validate_certs`.",
    ("cacert",): "Use `ca_cert`.",
    ("cert",): "Use `client_cert`.",
    ("key",): "Use `client_key`.",
    ("endpoint_type",): "Use `interface`.",
    ("sdk_log_path", "sdk_log_level"): "Remove it. The modules write no log.",
}
SERVER_HINTS: Hints = {
    ("security_groups",): "Set `security_groups` on a port of `os_port_tagged`, and list that port in `ports`.",
    ("auto_ip", "auto_floating_ip", "public_ip"): (
        "A server gets no floating IP by default. For one, set `floating_ip: true` on a port of `os_port_tagged`, and"
        " list that port in `ports`."
    ),
    ("floating_ips",): "Set `floating_ip: ADDRESS` on a port of `os_port_tagged`, and list that port in `ports`.",
    ("floating_ip_pools",): "Set `floating_ip: NETWORK` on a port of `os_port_tagged`, and list that port in `ports`.",
    ("reuse_ips",): "Remove it. An existing address is used only if `floating_ip` of `os_port_tagged` names it.",
    ("delete_ips", "delete_fip"): "Remove it. `os_port_tagged` releases the floating IP when it deletes the port.",
    ("nics",): "Use `network` for one network, or `ports` for ports of `os_port_tagged`.",
    ("meta",): "Use `metadata`.",
    ("userdata",): "Use `user_data`.",
    ("boot_from_volume",): "That is the default. For the flavor's disk, use `root_volume: {storage: local}`.",
    ("boot_volume",): "Use `root_volume: {volume: NAME}`.",
    ("volume_size",): "Use `root_volume: {size: GIB}`.",
    ("terminate_volume",): "That is the default. To keep it, use `root_volume: {delete_on_termination: false}`.",
    ("flavor_ram", "flavor_include"): "Use `flavor`, with a name or ID.",
    ("image_exclude",): "Use `image` with an exact name or an ID. `image_newest` chooses among images of one name.",
    ("description",): "Use `metadata` or `tags`.",
}
PORT_HINTS: Hints = {
    ("binding_vnic_type",): "Use `vnic_type`.",
    ("is_port_security_enabled",): "Use `port_security_enabled`.",
    ("no_security_groups",): "Use `security_groups: []`.",
    ("description",): "The description holds the ownership mark. Use `tags`.",
    ("device_id", "device_owner"): "To attach the port, list it in `ports` of `os_boot_volume_server`.",
    (
        "admin_state_up",
        "is_admin_state_up",
        "binding_profile",
        "dns_domain",
        "dns_name",
        "extra_dhcp_opts",
        "mac_address",
    ): "Not supported. Create the port with `openstack.cloud.port`, and tag it here by `id`.",
}
# Options that exist here, and that take the names of existing volumes in openstack.cloud.
VOLUME_NAME_HINTS = {
    "root_volume": "Use `root_volume: {volume: NAME}`.",
    "volumes": "Use `volumes: [{name: data, volume: NAME}]`.",
}
