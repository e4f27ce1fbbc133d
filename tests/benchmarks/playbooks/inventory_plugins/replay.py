"""A subclass of the inventory plugin that reads inventory.json in the working directory instead of the cloud."""

import json
from pathlib import Path
from typing import Any

from ansible_collections.kubenodes.openstack.plugins.inventory import kubespray

DOCUMENTATION = kubespray.DOCUMENTATION.replace("[kubenodes.openstack.kubespray]", "[replay]")


class InventoryModule(kubespray.InventoryModule):
    NAME = "replay"

    def read_through_cache(self, *_: object) -> Any:
        return json.loads(Path("inventory.json").read_text())
