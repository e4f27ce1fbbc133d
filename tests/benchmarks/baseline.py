"""The contender `floor`, a minimal API client: baseline.py PHASE WORKLOAD_JSON [SURGE].

It receives every ID in WORKLOAD_JSON, validates nothing and never retries.
"""

import itertools
import json
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

THREAD_COUNT = 16
# Polling for error statuses would add requests, so this many seconds without a change count as a failure.
STALL_TIMEOUT = 240
MICROVERSIONS = {"compute": "compute 2.79", "block-storage": "volume 3.59"}


class BaselineClient:
    def __init__(self, workload: dict[str, Any]) -> None:
        self.workload, self.executor = workload, ThreadPoolExecutor(THREAD_COUNT)
        auth, domain = workload["auth"], {"id": "default"}
        user = {"name": auth["username"], "password": auth["password"], "domain": domain}
        identity = {"methods": ["password"], "password": {"user": user}}
        body = {"auth": {"identity": identity, "scope": {"project": {"name": auth["project_name"], "domain": domain}}}}
        headers, reply = send_request("POST", auth["auth_url"] + "/auth/tokens", body, {})
        self.token = headers["X-Subject-Token"]
        self.urls = {
            service["type"]: endpoint["url"].rstrip("/")
            for service in reply["token"]["catalog"]
            for endpoint in service["endpoints"]
            if endpoint["interface"] == "public"
        }

    def call_api(self, service: str, method: str, path: str, body: object = None) -> Any:
        version = {"OpenStack-API-Version": MICROVERSIONS[service]} if service in MICROVERSIONS else {}
        return send_request(method, self.urls[service] + path, body, {"X-Auth-Token": self.token, **version})[1]

    def submit_request(self, service: str, method: str, path: str, body: object = None) -> Future[Any]:
        return self.executor.submit(self.call_api, service, method, path, body)

    def list_ids(self, service: str, kind: str, query: str = "") -> set[str]:
        return {item["id"] for item in self.call_api(service, "GET", f"/{kind}{query}")[kind]}

    def create_machines(self) -> None:
        workload = self.workload
        slots = range(1, workload["machines"] + 1)
        names = [f"{workload['cluster']}-{workload['group']}-{slot}" for slot in slots]

        pending, writes = self.prepare_machines(names)
        self.boot_machines(pending)
        wait_for_futures(writes)

    def prepare_machines(self, names: list[str]) -> tuple[dict[str, tuple[str, list[str]]], list[Future[Any]]]:
        """Return the port ID and the volume IDs by name, and the writes that are still running."""
        workload = self.workload

        def submit_volume(**volume: object) -> Future[Any]:
            body = {"volume": {"volume_type": workload["volume_type"], **volume}}
            return self.submit_request("block-storage", "POST", "/volumes", body)

        # The image copies take longest, so they start first and the other requests overlap with them.
        root_volumes = [
            submit_volume(name=f"{name}-root", size=workload["root_gib"], imageRef=workload["image_id"])
            for name in names
        ]
        port_bodies = [{"name": name, "network_id": workload["network_id"]} for name in names]
        ports = self.submit_request("network", "POST", "/v2.0/ports", {"ports": port_bodies})
        kubelet_volumes = [submit_volume(name=f"{name}-kubelet", size=workload["kubelet_gib"]) for name in names]
        port_ids = {port["name"]: port["id"] for port in ports.result()["ports"]}
        common_tags = [f"KubernetesCluster={workload['cluster']}", f"InstanceGroup={workload['group']}"]
        writes = [
            self.submit_request(
                "network", "PUT", f"/v2.0/ports/{port_ids[name]}/tags", {"tags": [*common_tags, f"PortName={name}"]}
            )
            for name in names
        ]
        pending = {
            name: (port_ids[name], [future.result()["volume"]["id"] for future in pair])
            for name, *pair in zip(names, root_volumes, kubelet_volumes, strict=True)
        }
        return pending, writes

    def boot_machines(self, pending: dict[str, tuple[str, list[str]]]) -> None:
        boots = []
        for available in poll_ids(lambda: self.list_ids("block-storage", "volumes", "?status=available")):
            for name in [name for name, (_, volume_ids) in pending.items() if available.issuperset(volume_ids)]:
                boots.append(self.submit_server(name, *pending.pop(name)))
            if not pending:
                break
        server_ids = {boot.result()["server"]["id"] for boot in boots}
        next(
            ids for ids in poll_ids(lambda: self.list_ids("compute", "servers", "?status=ACTIVE")) if ids >= server_ids
        )

    def replace_machines(self, surge: str) -> None:
        """Replace `surge` machines at a time. Ports and volumes are created two batches ahead."""
        ports = self.call_api("network", "GET", "/v2.0/ports?fields=id&fields=name&fields=device_id")["ports"]
        batches = list(itertools.batched((port for port in ports if port["name"]), int(surge), strict=False))
        preparations, writes = list[Future[Any]](), list[Future[Any]]()
        with ThreadPoolExecutor(1) as background:
            for index, batch in enumerate(batches):
                for later_batch in batches[len(preparations) : index + 3]:
                    names = [f"{port['name']}-r" for port in later_batch]
                    preparations.append(background.submit(self.prepare_machines, names))
                pending, tag_writes = preparations[index].result()
                self.boot_machines(pending)
                writes += tag_writes + self.delete_servers({port["device_id"]: port["id"] for port in batch})
        wait_for_futures(writes)
        volume_count = 2 * self.workload["machines"]
        next(ids for ids in poll_ids(lambda: self.list_ids("block-storage", "volumes")) if len(ids) == volume_count)

    def submit_server(self, name: str, port_id: str, volume_ids: list[str]) -> Future[Any]:
        mapping = {"source_type": "volume", "destination_type": "volume", "delete_on_termination": True}
        server = {
            "name": name,
            "flavorRef": self.workload["flavor_id"],
            "key_name": self.workload["key_name"],
            "networks": [{"port": port_id}],
            "block_device_mapping_v2": [
                {**mapping, "uuid": resource_id, "boot_index": -index} for index, resource_id in enumerate(volume_ids)
            ],
        }
        return self.submit_request("compute", "POST", "/servers", {"server": server})

    def list_resources(self) -> None:
        list_requests = (
            ("compute", "/servers"),
            ("block-storage", "/volumes"),
            ("network", "/v2.0/ports?fields=id&fields=name"),
        )
        wait_for_futures([self.submit_request(service, "GET", path) for service, path in list_requests])

    def delete_machines(self) -> None:
        ports = self.call_api("network", "GET", "/v2.0/ports?fields=id&fields=name&fields=device_id")["ports"]
        wait_for_futures(self.delete_servers({port["device_id"]: port["id"] for port in ports if port["name"]}))
        next(remaining for remaining in poll_ids(lambda: self.list_ids("block-storage", "volumes")) if not remaining)

    def delete_servers(self, port_ids_by_server: dict[str, str]) -> list[Future[Any]]:
        """Wait until the servers are gone, and return the running deletions of their ports."""
        wait_for_futures([self.submit_request("compute", "DELETE", f"/servers/{each}") for each in port_ids_by_server])
        writes = []
        for remaining in poll_ids(lambda: self.list_ids("compute", "servers")):
            writes += [
                self.submit_request("network", "DELETE", f"/v2.0/ports/{port_ids_by_server.pop(resource_id)}")
                for resource_id in port_ids_by_server.keys() - remaining
            ]
            if not port_ids_by_server:
                break
        return writes


def send_request(method: str, url: str, body: object, headers: dict[str, str]) -> tuple[Any, Any]:
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    data = None if body is None else json.dumps(body)
    connection.request(method, url.partition(parts.netloc)[2], data, {"Content-Type": "application/json", **headers})
    reply = connection.getresponse()
    content = reply.read()
    connection.close()
    if reply.status >= 400:
        raise RuntimeError(f"{method} {url}: {reply.status} {content!r}")
    return reply.headers, json.loads(content or "null")


def poll_ids(list_ids: Callable[[], set[str]]) -> Iterator[set[str]]:
    """Yield each result of `list_ids`. The interval grows with its latency, since polls compete with the writes."""
    ids: set[str] = set()
    changed_at = time.monotonic()
    while (poll_started_at := time.monotonic()) < changed_at + STALL_TIMEOUT:
        previous_ids, ids = ids, list_ids()
        if ids != previous_ids:
            changed_at = poll_started_at
        yield ids
        time.sleep(max(0.5, 2 * (time.monotonic() - poll_started_at)))
    raise TimeoutError(f"The listed IDs did not change for {STALL_TIMEOUT} s: a resource has failed or is missing.")


def wait_for_futures(futures: list[Future[Any]]) -> None:
    for future in futures:
        future.result()


if __name__ == "__main__":
    client = BaselineClient(json.loads(sys.argv[2]))
    phases = {"create": client.create_machines, "noop": client.list_resources, "destroy": client.delete_machines}
    (phases | {"roll": client.replace_machines})[sys.argv[1]](*sys.argv[3:])
