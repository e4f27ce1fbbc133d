"""The port tags in which `install` and `roll` record progress and settings. They are stored data: see docs/marks.md."""

from __future__ import annotations

import re

from ._cloud.ports import Port
from ._cloud.view import View
from ._marks import PREFIX

# A part of what a replacement inherits, while a roll deletes first.
INHERITANCE_TAG = re.compile(re.escape(PREFIX) + r"(\d+)=(.*)")
# On a machine's port from before its join until kubespray has finished.
PENDING_TAG = f"{PREFIX}join=pending"
# On the machines' ports of a cluster that `install` created. A later release that sets more needs another value.
SETTINGS_TAG = f"{PREFIX}settings=1"
# On the VIP port, with the listener's port, if the cluster reaches its API through the balancer.
API_PORT_KEY = f"{PREFIX}api-port"
# With the prefix of kubespray's variables that get the application credential.
CREDENTIAL_USER_KEY = f"{PREFIX}credential"


def find_api_port(vip: Port) -> int | None:
    return next((int(value) for value in _list_values(vip, API_PORT_KEY) if value.isdecimal()), None)


def is_installed(view: View) -> bool:
    return any(SETTINGS_TAG in port.tags for port in view.filter_owned(view.ports))


def list_credential_users(view: View) -> list[str]:
    return sorted(
        {value for port in view.filter_owned(view.ports) for value in _list_values(port, CREDENTIAL_USER_KEY)}
    )


def _list_values(port: Port, key: str) -> list[str]:
    return [tag.removeprefix(f"{key}=") for tag in port.tags if tag.startswith(f"{key}=")]
