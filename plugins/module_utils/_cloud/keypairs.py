"""Nova's keypairs, whose only mark is their name."""

from __future__ import annotations

from urllib.parse import quote

from .client import NOVA, Cloud
from .retry import create_at_most_once


def list_keypairs(cloud: Cloud) -> dict[str, str]:
    """Return the public key of each of the user's keypairs, without its comment, by name."""
    raw_keypairs = (raw["keypair"] for raw in cloud.list_items(NOVA, "/os-keypairs", "keypairs"))
    return {raw["name"]: " ".join(raw["public_key"].split()[:2]) for raw in raw_keypairs}


def create_keypair(cloud: Cloud, name: str, public_key: str) -> str:
    body = {"keypair": {"name": name, "public_key": public_key}}
    create_at_most_once(
        lambda: cloud.send_request(NOVA, "POST", "/os-keypairs", body),
        lambda: cloud.find_json(NOVA, f"/os-keypairs/{quote(name)}", "keypair"),
    )
    return name


def delete_keypair(cloud: Cloud, name: str) -> None:
    cloud.delete_resource(NOVA, "/os-keypairs", name)
