"""Create the catalog, flavors, images, volume types and external network of a new cloud."""

import struct

from .layout import APIS, COMPUTE_ZONES, REGION, get_internal_url, get_public_url
from .rest import find_keystone_id, send_admin_request

GIB = 1024**3
# Name: (vCPUs, root GB, ephemeral GB)
FLAVORS = {"diskless.small": (2, 0, 0), "diskless.large": (4, 0, 0), "m1.medium": (2, 40, 0), "d1.large": (4, 40, 100)}
# Name: (virtual size, min_disk). Where min_disk is 0, only the virtual size sets the minimum root volume size.
IMAGES = {"ubuntu-24.04": (7 * GIB // 2, 0), "ubuntu-26.04": (4 * GIB, 20), "rocky-9": (10 * GIB, 0)}
CEPH_EXTRA_SPECS = {"volume_backend_name": "ceph"}
VOLUME_TYPES = {
    "ceph_hdd": CEPH_EXTRA_SPECS,
    "ceph_ssd": CEPH_EXTRA_SPECS,
    "luks": CEPH_EXTRA_SPECS,
    "az1_only": {**CEPH_EXTRA_SPECS, "RESKEY:availability_zones": "az1"},
    "archive": {"volume_backend_name": "archive"},
}


def seed_catalog() -> None:
    for name, api in APIS.items():
        if name == "keystone":
            continue
        service = send_admin_request(
            "keystone", "POST", "/services", {"service": {"name": name, "type": api.catalog_type}}
        )
        for interface, url in (("public", get_public_url(name)), ("internal", get_internal_url(name))):
            endpoint = {"service_id": service["service"]["id"], "interface": interface, "url": url, "region_id": REGION}
            send_admin_request("keystone", "POST", "/endpoints", {"endpoint": endpoint})
    # The services call each other as admin, and some of those calls need the service role.
    project, user, role = (
        find_keystone_id("project", "admin"),
        find_keystone_id("user", "admin"),
        find_keystone_id("role", "service"),
    )
    send_admin_request("keystone", "PUT", f"/projects/{project}/users/{user}/roles/{role}")


def seed_content() -> None:
    _seed_compute()
    _seed_images()
    _seed_volume_types()
    _seed_external_network()


def _seed_compute() -> None:
    for host, zone in COMPUTE_ZONES.items():
        response = send_admin_request(
            "nova", "POST", "/os-aggregates", {"aggregate": {"name": zone, "availability_zone": zone}}
        )
        send_admin_request(
            "nova", "POST", f"/os-aggregates/{response['aggregate']['id']}/action", {"add_host": {"host": host}}
        )
    for name, (vcpus, disk, ephemeral) in FLAVORS.items():
        flavor = {"name": name, "vcpus": vcpus, "ram": 2048 * vcpus, "disk": disk}
        send_admin_request("nova", "POST", "/flavors", {"flavor": {**flavor, "OS-FLV-EXT-DATA:ephemeral": ephemeral}})


def _seed_images() -> None:
    for name, (virtual_size, min_disk) in IMAGES.items():
        image = {"name": name, "disk_format": "qcow2", "container_format": "bare", "visibility": "public"}
        response = send_admin_request("glance", "POST", "/v2/images", {**image, "min_disk": min_disk})
        send_admin_request("glance", "PUT", f"/v2/images/{response['id']}/file", build_qcow2_header(virtual_size))


def build_qcow2_header(virtual_size: int) -> bytes:
    """Return the part of a qcow2 file that Glance inspects: version 3, 64 KiB clusters, no backing file."""
    header = struct.pack(">4sIQIIQ", b"QFI\xfb", 3, 0, 0, 16, virtual_size).ljust(96, b"\0")
    refcount_order, header_length = 4, 104
    return (header + struct.pack(">II", refcount_order, header_length)).ljust(65536, b"\0")


def _seed_volume_types() -> None:
    type_ids = {}
    for name, specs in VOLUME_TYPES.items():
        response = send_admin_request("cinder", "POST", "/types", {"volume_type": {"name": name, "extra_specs": specs}})
        type_ids[name] = response["volume_type"]["id"]
    encryption = {"provider": "luks", "cipher": "aes-xts-plain64", "key_size": 256, "control_location": "front-end"}
    send_admin_request("cinder", "POST", f"/types/{type_ids['luks']}/encryption", {"encryption": encryption})
    default_type = send_admin_request("cinder", "GET", "/types/default")["volume_type"]
    send_admin_request("cinder", "POST", f"/types/{default_type['id']}/extra_specs", {"extra_specs": CEPH_EXTRA_SPECS})


def _seed_external_network() -> None:
    response = send_admin_request(
        "neutron", "POST", "/v2.0/networks", {"network": {"name": "public", "router:external": True}}
    )
    subnet = {"network_id": response["network"]["id"], "cidr": "198.18.0.0/16", "ip_version": 4, "enable_dhcp": False}
    send_admin_request("neutron", "POST", "/v2.0/subnets", {"subnet": subnet})
