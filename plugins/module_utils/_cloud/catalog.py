"""List the cloud's flavors, images, volume types and availability zones."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .client import CINDER, GLANCE, NOVA, Cloud, Json
from .retry import ignore_not_found

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The filters for the images that Glance's default list omits.
UNLISTED_IMAGE_FILTERS = {
    "a community image, which any project can publish": {"visibility": "community"},
    "a shared image that this project has not accepted": {"visibility": "shared", "member_status": "all"},
    "a hidden image": {"os_hidden": "true"},
}


@dataclass(frozen=True)
class Flavor:
    id: str
    name: str
    vcpus: int
    ram: int
    disk: int
    ephemeral: int


@dataclass(frozen=True)
class Image:
    id: str
    name: str
    status: str
    created: str
    min_disk: int
    min_ram: int
    # For a snapshot of a volume-backed server, which has no data itself: the Cinder snapshot of the root volume.
    root_snapshot_id: str = ""
    # Whether its block_device_mapping makes Nova create volumes.
    has_volume_mappings: bool = False
    # Set if Glance's default list omits it, to what it is. Such an image is used only by its ID.
    unlisted_kind: str = ""


@dataclass(frozen=True)
class VolumeType:
    id: str
    name: str
    # Empty when the type works in every zone.
    zones: tuple[str, ...] = ()


def list_flavors(cloud: Cloud) -> tuple[Flavor, ...]:
    return tuple(
        Flavor(raw["id"], raw["name"], raw["vcpus"], raw["ram"], raw["disk"], raw["OS-FLV-EXT-DATA:ephemeral"])
        for raw in cloud.list_items(NOVA, "/flavors/detail", "flavors")
    )


def _list_volume_mappings(raw: Json) -> list[Json]:
    try:
        mappings = json.loads(raw.get("block_device_mapping") or "[]")
        return [each for each in mappings if each.get("snapshot_id") or each.get("destination_type") == "volume"]
    except (ValueError, TypeError, AttributeError):  # The property is free text.
        return []


def _parse_image(raw: Json) -> Image:
    mappings = _list_volume_mappings(raw)
    root = next((each for each in mappings if str(each.get("boot_index")) == "0"), {})
    size_bytes = max(raw.get("size") or 0, raw.get("virtual_size") or 0)
    return Image(
        id=raw["id"],
        name=raw["name"] or "",
        status=raw["status"],
        created=raw["created_at"],
        min_disk=max(1, raw["min_disk"], math.ceil(size_bytes / 2**30)),
        min_ram=raw["min_ram"],
        root_snapshot_id=root.get("snapshot_id") or "",
        has_volume_mappings=bool(mappings),
    )


def find_image(cloud: Cloud, image_id: str) -> Image | None:
    raw = ignore_not_found(lambda: cloud.call_api(GLANCE, "GET", f"/images/{image_id}"))
    return _parse_image(raw) if raw else None


def list_images(cloud: Cloud, names_or_ids: Iterable[str]) -> tuple[Image, ...]:
    """Return the images in `names_or_ids`. If one is missing, return all, so that the error can list the choices."""
    names_or_ids = set(names_or_ids)

    def query_images(unlisted_kind: str = "", **filters: str) -> dict[str, Image]:
        raw_images = cloud.list_items(GLANCE, "/images", "images", limit=1000, **filters)
        return {raw["id"]: replace(_parse_image(raw), unlisted_kind=unlisted_kind) for raw in raw_images}

    unlisted: dict[str, Image] = {}
    for image_id in sorted(filter(UUID.fullmatch, names_or_ids)):
        if image := find_image(cloud, image_id):
            unlisted[image_id] = replace(image, unlisted_kind="an image that Glance does not list")
    names, listed = names_or_ids - unlisted.keys(), dict[str, Image]()
    if names and not any(re.search(r'["\\]', name) for name in names):
        listed = query_images(name="in:" + ",".join(f'"{name}"' for name in sorted(names)))
    if names - {image.name for image in listed.values()}:
        listed |= query_images()
    for name in sorted(names - {image.name for image in listed.values()}):
        for kind, filters in UNLISTED_IMAGE_FILTERS.items():
            unlisted |= query_images(kind, name=name, **filters)
    return tuple((unlisted | listed).values())


def _parse_volume_type(raw: Json) -> VolumeType:
    zones = (raw.get("extra_specs") or {}).get("RESKEY:availability_zones", "")
    return VolumeType(raw["id"], raw["name"], tuple(zone.strip() for zone in zones.split(",") if zone.strip()))


def list_volume_types(cloud: Cloud) -> tuple[VolumeType, ...]:
    if not cloud.has_service(CINDER):
        return ()
    return tuple(map(_parse_volume_type, cloud.list_items(CINDER, "/types", "volume_types")))


def get_default_volume_type(cloud: Cloud) -> VolumeType | None:
    raw = cloud.find_json(CINDER, "/types/default", "volume_type") if cloud.has_service(CINDER) else None
    return raw and _parse_volume_type(raw)


def _filter_available_zones(zones: list[Json]) -> tuple[str, ...]:
    return tuple(zone["zoneName"] for zone in zones if zone["zoneState"]["available"])


def list_compute_zones(cloud: Cloud) -> tuple[str, ...]:
    return _filter_available_zones(cloud.get_json(NOVA, "/os-availability-zone", "availabilityZoneInfo"))


def list_volume_zones(cloud: Cloud) -> tuple[str, ...]:
    return _filter_available_zones(cloud.get_json(CINDER, "/os-availability-zone", "availabilityZoneInfo"))
