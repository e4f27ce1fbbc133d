"""The only fake component: sends the API server the status updates of all kubelets."""

from datetime import UTC, datetime

from .control_plane import NODES, PODS

KUBELET_VERSION = "1.34.3"


def is_ready(resource):
    conditions = resource.get("status", {}).get("conditions", ())
    return any((condition["type"], condition["status"]) == ("Ready", "True") for condition in conditions)


class Kubelets:
    def __init__(self, api):
        self.api = api
        self.running_nodes, self.startup_taints = set(), []
        # Returns whether the kubelet of a running Node posts its unchanged status again.
        self.sends_heartbeat = lambda name: False

    def register_node(self, name):
        """Create the Node `name`. It becomes Ready at the next `report_status` call."""
        self.api.call_api("POST", NODES, {"metadata": {"name": name}, "spec": {"taints": self.startup_taints}})
        self.running_nodes.add(name)

    def stop_kubelet(self, name):
        self.running_nodes.discard(name)

    def report_status(self, nodes):
        for name, node in nodes.items():
            if is_ready(node) != (name in self.running_nodes) or self.sends_heartbeat(name):
                condition = {"type": "Ready", "status": "True" if name in self.running_nodes else "Unknown"}
                condition["lastHeartbeatTime"] = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
                status = {"conditions": [condition], "nodeInfo": {"kubeletVersion": f"v{KUBELET_VERSION}"}}
                self.api.call_api("PATCH", f"{NODES}/{name}/status", {"status": status})
        for name, pod in self.api.list_items(PODS).items():
            if pod["spec"]["nodeName"] not in self.running_nodes:
                continue
            if "deletionTimestamp" in pod["metadata"]:
                self.api.call_api("DELETE", f"{PODS}/{name}", {"gracePeriodSeconds": 0})
            elif pod["status"]["phase"] == "Pending":
                status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
                self.api.call_api("PATCH", f"{PODS}/{name}/status", {"status": status})
