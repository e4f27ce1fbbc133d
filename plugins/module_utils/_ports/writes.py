"""The API calls that create or update a port to match its PortRequest."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .._cloud import ports
from .._cloud.client import Cloud
from .._cloud.ports import PortSettings
from .._cloud.retry import TRANSIENT_STATUS_CODES
from .._errors import CloudError, KubenodesError
from .._tags import TagChange
from .request import PortRequest, build_create_settings, build_update_settings, compute_tag_change

MAX_UPDATE_ATTEMPTS = 5


def create_tagged_ports(cloud: Cloud, requests: Sequence[PortRequest]) -> list[str | KubenodesError]:
    """Create and tag the ports in one bulk request. Return the port ID or the error for each of `requests`."""
    desired_settings = [build_create_settings(request, request.mark or cloud.mark) for request in requests]
    try:
        created_ports = ports.create_ports(cloud, desired_settings)
    except CloudError as error:
        if len(requests) == 1 or error.status in TRANSIENT_STATUS_CODES:
            raise
        # Neutron rejects the bulk request if one port is invalid, so retry each port separately.
        return [_create_single_port(cloud, *pair) for pair in zip(requests, desired_settings, strict=True)]
    return [_tag_new_port(cloud, request, port) for request, port in zip(requests, created_ports, strict=True)]


def _create_single_port(cloud: Cloud, request: PortRequest, settings: PortSettings) -> str | KubenodesError:
    try:
        created_ports = ports.list_created_ports(cloud, [settings]) or ports.create_ports(cloud, [settings])
        return _tag_new_port(cloud, request, created_ports[0])
    except KubenodesError as error:
        return error


def _tag_new_port(cloud: Cloud, request: PortRequest, port: ports.Port) -> str | KubenodesError:
    """Add the missing tags to `port`: by default, Neutron silently ignores the tags of a create request."""
    try:
        ports.change_tags(cloud, port.id, compute_tag_change(request, port))
    except KubenodesError as error:
        return error
    return port.id


def converge_port(cloud: Cloud, port_id: str, request: PortRequest) -> str:
    """Update the port. Its mark records the managed tags, so it is written after removals and before additions."""
    port = ports.get_port(cloud, port_id)
    tag_change = compute_tag_change(request, port)
    ports.change_tags(cloud, port_id, TagChange((), tag_change.remove))
    if tag_change.remove:
        port = ports.get_port(cloud, port_id)
    update_current_port(cloud, port, lambda current: build_update_settings(request, current))
    ports.change_tags(cloud, port_id, TagChange(tag_change.add, ()))
    return port_id


def update_current_port(cloud: Cloud, port: ports.Port, build_settings: Callable[[ports.Port], PortSettings]) -> None:
    """Apply `build_settings(port)`. If the port has changed since it was read, read it and try again."""
    for attempt in range(MAX_UPDATE_ATTEMPTS):
        try:
            if (settings := build_settings(port)) != PortSettings():
                ports.update_port(cloud, port, settings)
            return
        except CloudError as error:
            if error.status != 412 or attempt == MAX_UPDATE_ATTEMPTS - 1:
                raise
        port = ports.get_port(cloud, port.id)
