"""Nova's user_data for one server: the operator's user data, combined with the generated parts."""

from __future__ import annotations

import base64
import gzip

from .mime import combine_parts, encode_text, is_for_cloud_init
from .parts import generate_parts
from .spec import FILESYSTEMS, Guest, Mount, Partition
from .validation import validate_settings

__all__ = ["FILESYSTEMS", "Guest", "Mount", "Partition", "render_user_data", "validate_guest"]

MAX_USER_DATA_LENGTH = 65535  # characters of base64
# Real volume IDs compress worse than the placeholders that `validate_guest` receives.
MARGIN_PER_VOLUME = 128


def render_user_data(guest: Guest) -> str:
    """Return base64 text for Nova, or "" when there is nothing to send. `guest` must pass `validate_guest`."""
    parts = generate_parts(guest)
    document = combine_parts(guest.user_data, parts) if parts else encode_text(guest.user_data)
    encoded = base64.b64encode(document)
    # Only cloud-init is known to unpack gzip.
    if len(encoded) > _get_size_limit(guest) and (parts or is_for_cloud_init(guest.user_data)):
        encoded = base64.b64encode(gzip.compress(document, mtime=0))
    return encoded.decode("ascii")


def validate_guest(guest: Guest) -> list[str]:
    """Return the validation errors of `guest`. User data may hold secrets, so no error quotes it."""
    return [*validate_settings(guest), *_validate_format(guest), *_validate_size(guest)]


def _validate_format(guest: Guest) -> list[str]:
    text = guest.user_data.strip()
    if not text or not generate_parts(guest) or is_for_cloud_init(guest.user_data):
        return []
    if text.startswith("{"):
        return [
            "user_data is JSON, such as an Ignition config, and cannot be combined with the cloud-init data that"
            " sets up data volumes, extra partitions and critical DHCP. Use cloud-init user data, or leave those out."
        ]
    return [
        "user_data is not in a cloud-init format, so it would be ignored. Start it with '#cloud-config',"
        " '#!' or '## template: jinja', or give a MIME multipart message, as plain text and not as base64."
    ]


def _get_size_limit(guest: Guest) -> int:
    return MAX_USER_DATA_LENGTH - MARGIN_PER_VOLUME * sum(mount.volume_id is not None for mount in guest.mounts)


def _validate_size(guest: Guest) -> list[str]:
    size, limit = len(render_user_data(guest)), _get_size_limit(guest)
    if size <= limit:
        return []
    return [
        f"user_data is too large: {size} bytes after encoding, and the limit is {limit}."
        " Shorten it, or have the server fetch the large parts."
    ]
