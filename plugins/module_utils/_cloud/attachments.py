"""Attach ports and volumes to an existing server, and release them from a deleted one."""

from __future__ import annotations

from .._kinds import Kind
from . import neutron, ports, servers, volumes
from .client import CINDER, NOVA, Cloud, Json
from .conditions import WaitCondition
from .retry import create_at_most_once

ATTACH_FLAG_MICROVERSION = (2, 79)


def attach_port(cloud: Cloud, server_id: str, port_id: str) -> None:
    def find_attachment() -> Json | None:
        return {} if ports.get_port(cloud, port_id).device_id == server_id else None

    path, body = f"/servers/{server_id}/os-interface", {"interfaceAttachment": {"port_id": port_id}}
    if find_attachment() is None:
        create_at_most_once(lambda: cloud.send_request(NOVA, "POST", path, body), find_attachment)


def attach_volume(cloud: Cloud, server_id: str, volume_id: str, delete_on_termination: bool) -> str:
    """Before Nova 2.79 the flag cannot be set, and the volume is kept."""

    def find_attachment() -> Json | None:
        server = servers.find_server(cloud, server_id)
        return {} if server and volume_id in server.attached else None

    attachment: Json = {"volumeId": volume_id}
    if cloud.get_max_microversion(NOVA) >= ATTACH_FLAG_MICROVERSION:
        attachment["delete_on_termination"] = delete_on_termination
    path, body = f"/servers/{server_id}/os-volume_attachments", {"volumeAttachment": attachment}
    create_at_most_once(lambda: cloud.send_request(NOVA, "POST", path, body), find_attachment)
    return volume_id


def unbind_port(cloud: Cloud, port_id: str, server_id: str) -> None:
    port = ports.get_port(cloud, port_id)
    if port.device_id == server_id:
        neutron.update_resource(cloud, ports.KIND, port_id, {"device_id": "", "device_owner": ""}, port.revision)


def remove_attachments(cloud: Cloud, volume_id: str, server_id: str) -> None:
    """Cinder permits this to a member only if Nova does not know the attachment."""
    raw = cloud.find_json(CINDER, f"/volumes/{volume_id}", "volume")
    for attachment in raw["attachments"] if raw else ():
        if attachment["server_id"] == server_id:
            cloud.remove_entry(CINDER, f"/attachments/{attachment['attachment_id']}")


ATTACHED = WaitCondition(
    Kind.VOLUME, "be attached", lambda cloud, volume_id: volumes.has_status(cloud, volume_id, "in-use")
)
