"""Which playbooks the running ansible-playbook was given."""

from __future__ import annotations

from pathlib import Path

from ansible import context

COLLECTION_PREFIX = "kubenodes.openstack."
PLAYBOOK_DIRECTORY = Path(__file__).resolve().parents[3] / "playbooks"


def list_playbooks() -> list[str]:
    """Return nothing under another program, such as ansible-inventory."""
    return list(context.CLIARGS["args"]) if "listtasks" in context.CLIARGS else []


def is_own_playbook(name: str) -> bool:
    return name.startswith(COLLECTION_PREFIX) or Path(name).resolve().parent == PLAYBOOK_DIRECTORY
