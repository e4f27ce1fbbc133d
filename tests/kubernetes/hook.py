"""The hook command for the playbooks. It forwards the call to the test, whose response sets the exit status."""

import os
import socket
import sys

port, kind, *arguments = sys.argv[1:]
values = [os.environ[f"KUBENODES_{name}"] for name in ("CLUSTER", "MACHINES", "DEAD", "INVENTORY", "HIDDEN")]
with socket.create_connection(("127.0.0.1", int(port))) as connection:
    connection.sendall("\t".join([kind, *values, *arguments]).encode() + b"\n")
    response = connection.makefile().readline().strip()
sys.exit(0 if response == "ok" else response or "the test process closed the connection")
