"""A two-replica service with a disruption budget, and a client that probes it."""

import json
import threading
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from .registry import TAG

NODE_PORT = 30080
# The guests share two CPUs with kubespray.
PROBE_TIMEOUT = 20
LABELS = {"app": "web"}
CONTAINER = {
    "name": "web",
    "image": f"images.test/library/nginx:{TAG}",
    "command": ["sh", "-c", "echo ok >/tmp/index.html && exec httpd -f -p 8000 -h /tmp"],
    "readinessProbe": {"httpGet": {"port": 8000}, "timeoutSeconds": PROBE_TIMEOUT},
    "lifecycle": {"preStop": {"sleep": {"seconds": 15}}},
}
SPECS = {
    ("apps/v1", "Deployment"): {
        "replicas": 2,
        "selector": {"matchLabels": LABELS},
        "template": {
            "metadata": {"labels": LABELS},
            "spec": {"containers": [CONTAINER], "terminationGracePeriodSeconds": 20},
        },
    },
    ("policy/v1", "PodDisruptionBudget"): {"minAvailable": 1, "selector": {"matchLabels": LABELS}},
    ("v1", "Service"): {"type": "NodePort", "selector": LABELS, "ports": [{"port": 8000, "nodePort": NODE_PORT}]},
}


@dataclass
class ProbeResults:
    success_count: int = 0
    errors: list[str] = field(default_factory=list)


def deploy_service(cluster):
    items = [
        {"apiVersion": version, "kind": kind, "metadata": {"name": "web"}, "spec": spec}
        for (version, kind), spec in SPECS.items()
    ]
    cluster.run_kubectl("apply", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    cluster.run_kubectl("rollout", "status", "deployment/web", "--timeout=10m")


def send_probe(cluster_address):
    """Return the error, or an empty string."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(f"http://{cluster_address}:{NODE_PORT}/", timeout=PROBE_TIMEOUT) as response:
            return "" if response.read() == b"ok\n" else "unexpected body"
    except OSError as error:
        return repr(error)


def get_master_address(cluster):
    url = cluster.run_kubectl("config", "view", "--output=jsonpath={.clusters[0].cluster.server}")
    return urlsplit(url).hostname


@contextmanager
def probe_continuously(send_request):
    """Call `send_request`, which returns an error or an empty string, once a second."""
    results, stop_event = ProbeResults(), threading.Event()

    def send_requests():
        while not stop_event.wait(1):
            if error := send_request():
                results.errors.append(error)
            else:
                results.success_count += 1

    thread = threading.Thread(target=send_requests)
    thread.start()
    try:
        yield results
    finally:
        stop_event.set()
        thread.join()
        print(results)
