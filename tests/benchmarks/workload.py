"""The workload of every contender: its parameters, its sandbox project and the verification of its result."""

import tempfile
import time
from pathlib import Path
from typing import Any

from tests.integration.harness import PUBLIC_KEY, create_network
from tests.sandbox import Project, SandboxError

from .measure import require_condition

CLUSTER, GROUP, NETWORK, KEY = "bench", "k8s-node-nf", "internal", "bench"
IMAGE, FLAVOR, VOLUME_TYPE, ROOT_GIB, KUBELET_GIB = "ubuntu-24.04", "diskless.small", "ceph_ssd", 20, 30
PACINGS: dict[str, dict[str, float]] = {"instant": {}, "paced": {"latency_s": 0.05, "image_copy_s": 20, "spawn_s": 10}}
FOREIGN_NAME = "foreign"
Json = dict[str, Any]


class Workload:
    """The machines to create, and a project with a network and a keypair. Later runs reuse `project_name`."""

    def __init__(self, machine_count: int, temp_directory: Path, project_name: str | None = None) -> None:
        try:
            self.project = Project.named(project_name) if project_name else Project.create()
        except SandboxError:
            self.project = Project.create(project_name)
        self.machine_count, self.temp_directory = machine_count, temp_directory
        self.cloud = self.project.connect()
        self.machine_names = [f"{CLUSTER}-{GROUP}-{slot}" for slot in range(1, machine_count + 1)]
        if not (network := next(self.cloud.network.networks(name=NETWORK), None)):
            network = create_network(self.cloud, NETWORK, "10.1.0.0/20")
            self.cloud.compute.create_keypair(name=KEY, public_key=PUBLIC_KEY)
        self.parameters = {
            "cluster": CLUSTER,
            "group": GROUP,
            "machines": machine_count,
            "network_id": network.id,
            "image_id": self.cloud.image.find_image(IMAGE, ignore_missing=False).id,
            "flavor_id": self.cloud.compute.find_flavor(FLAVOR, ignore_missing=False).id,
            "key_name": KEY,
            "volume_type": VOLUME_TYPE,
            "root_gib": ROOT_GIB,
            "kubelet_gib": KUBELET_GIB,
        }

    def create_directory(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.temp_directory))

    def set_pacing(self, pacing: str) -> None:
        self.project.knobs(**PACINGS[pacing])

    def list_servers(self) -> list[Json]:
        return _list_all_pages(self.cloud.compute, "/servers/detail", "servers")

    def list_volumes(self, foreign: bool = False) -> list[Json]:
        volumes = _list_all_pages(self.cloud.block_storage, "/volumes/detail", "volumes")
        return [volume for volume in volumes if (volume["name"] == FOREIGN_NAME) == foreign]

    def list_ports(self, foreign: bool = False) -> list[Json]:
        ports = _list_all_pages(self.cloud.network, "/ports", "ports")
        return [port for port in ports if port["name"] and (port["name"] == FOREIGN_NAME) == foreign]

    def verify_created(self, tagged: bool = True, kubelet_gib: int = KUBELET_GIB, is_renamed: bool = False) -> None:
        servers, volumes, ports = self.list_servers(), self.list_volumes(), self.list_ports()
        names, expected_names = sorted(server["name"] for server in servers), sorted(self.machine_names)
        is_match = len(names) == len(expected_names) if is_renamed else names == expected_names
        require_condition(is_match, f"Expected the servers {expected_names}, got {names}.")
        counts, expected_counts = (len(ports), len(volumes)), (self.machine_count, 2 * self.machine_count)
        require_condition(
            counts == expected_counts, f"Expected (port count, volume count) {expected_counts}, got {counts}."
        )
        expected_tag_count = 3 if tagged else 0
        ports_by_server = {port["device_id"]: port for port in ports}
        volume_attributes = {
            volume["id"]: (volume["size"], volume["volume_type"], volume["bootable"], volume["status"])
            for volume in volumes
        }
        expected_volumes = {(ROOT_GIB, VOLUME_TYPE, "true", "in-use"), (kubelet_gib, VOLUME_TYPE, "false", "in-use")}
        for server in servers:
            name = server["name"]
            attached = {volume_attributes[volume["id"]] for volume in server["os-extended-volumes:volumes_attached"]}
            require_condition(
                attached == expected_volumes, f"{name}: expected the volumes {expected_volumes}, got {attached}."
            )
            state = server["status"], server["key_name"]
            require_condition(
                state == ("ACTIVE", KEY), f"{name}: expected status ACTIVE and key_name {KEY}, got {state}."
            )
            tags = ports_by_server[server["id"]]["tags"]
            require_condition(
                len(tags) == expected_tag_count, f"{name}: expected {expected_tag_count} port tags, got {tags}."
            )

    def verify_no_writes(self, contender: str, phase: str) -> None:
        writes = self.project.writes()
        require_condition(not writes, f"{contender} sent write requests in the phase {phase}: {writes}")

    def verify_deleted(self) -> None:
        # The peers exit while Cinder is still deleting the volumes of the deleted servers.
        deadline = time.monotonic() + 60
        while self.list_volumes() and time.monotonic() < deadline:
            time.sleep(1)
        remaining_ids = [resource["id"] for resource in self.list_servers() + self.list_ports() + self.list_volumes()]
        require_condition(not remaining_ids, f"Servers, ports or volumes remain after destroy: {remaining_ids}.")

    def create_foreign_resources(self, count: int) -> None:
        """Create ports and volumes outside the cluster until the project has `count` of each."""
        port = {"name": FOREIGN_NAME, "network_id": self.parameters["network_id"]}
        for missing_count in range(count - len(self.list_ports(foreign=True)), 0, -50):
            self.cloud.network.post("/ports", json={"ports": [port] * min(50, missing_count)}).raise_for_status()
        for _ in range(count - len(self.list_volumes(foreign=True))):
            self.cloud.block_storage.post(
                "/volumes", json={"volume": {"name": FOREIGN_NAME, "size": 1}}
            ).raise_for_status()
        while any(volume["status"] == "creating" for volume in self.list_volumes(foreign=True)):
            time.sleep(3)


def _list_all_pages(proxy: Any, path: str, key: str) -> list[Json]:
    """Return the items of all pages as raw JSON, since building SDK objects takes far longer than the requests."""
    items: list[Json] = []
    marker: dict[str, str] = {}
    while True:
        page = proxy.get(path, params=marker).json()
        items += page[key]
        if not any(link["rel"] == "next" for link in page.get(f"{key}_links", ())):
            return items
        marker = {"marker": items[-1]["id"]}
