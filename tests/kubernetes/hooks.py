"""Handle the calls of hook.py in the test process."""

import json
import socketserver
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .programs import LOOPBACK

HOOK_SCRIPT = Path(__file__).with_name("hook.py")


@dataclass(frozen=True)
class HookCall:
    kind: str
    cluster: str
    machines: list[str]
    dead: list[str]
    inventory: dict
    hidden: list[str]
    arguments: list[str]

    @property
    def playbook(self):
        return next((Path(each).name for each in reversed(self.arguments) if each.endswith(".yml")), "")

    @property
    def summary(self):
        """The playbook, and the options that select its hosts and tasks."""
        options = (each for each in self.arguments if each.startswith(("--limit", "--tags", "--skip-tags")))
        return " ".join([self.playbook, *options])

    @property
    def extra_vars(self):
        return {
            key: value for each in self.arguments if each.startswith("{") for key, value in json.loads(each).items()
        }

    def list_group(self, name):
        return list(self.inventory["all"]["children"].get(name, {}).get("hosts", ()))


class HookFailed(Exception):
    """Makes the hook print the exception message and exit with status 1."""


class HookServer(socketserver.ThreadingTCPServer):
    def __init__(self, handle_call):
        super().__init__((LOOPBACK, 0), _Handler)
        self.handle_call = handle_call
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def build_command(self, kind):
        return [sys.executable, "-IS", str(HOOK_SCRIPT), str(self.server_address[1]), kind]

    def build_variables(self):
        return {f"openstack_{kind}_hook": self.build_command(kind) for kind in ("join", "leave", "etcd_health")}


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        fields = self.rfile.readline().decode().rstrip("\n").split("\t")
        kind, cluster, machines, dead, inventory_path, hidden, *arguments = fields
        inventory = json.loads(Path(inventory_path).read_text())
        response = "ok"
        try:
            self.server.handle_call(
                HookCall(
                    kind,
                    cluster,
                    _split_names(machines),
                    _split_names(dead),
                    inventory,
                    _split_names(hidden),
                    arguments,
                )
            )
        except HookFailed as failure:
            response = str(failure)
        with suppress(OSError):  # the playbook may have been killed during the call
            self.wfile.write(response.encode() + b"\n")


def _split_names(text):
    return [name for name in text.split(",") if name]
