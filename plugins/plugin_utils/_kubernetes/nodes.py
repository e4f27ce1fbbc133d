"""Reads, cordons, drains and deletes Nodes."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http import HTTPStatus

from ...module_utils._cloud.view import View
from ...module_utils._errors import KubenodesError, format_names
from ...module_utils._inventory import MASTER, NODE, list_hosts
from ...module_utils._wait import wait_until
from .client import RETRY_TIMEOUT, Json, KubernetesClient

CORDONED = "kubenodes.openstack/cordoned"
# The taints that a controller removes once a new Node works: Kubernetes' own, the cloud controller's and Cilium's.
STARTUP_TAINT = re.compile(r"node\.kubernetes\.io/(?!unschedulable).*|.*/uninitialized|.*/agent-not-ready")
NOT_FOUND = (HTTPStatus.NOT_FOUND,)


@dataclass(frozen=True)
class NodeStates:
    names: frozenset[str]
    ready_names: frozenset[str]
    # Those that a run of this collection cordoned.
    cordoned_names: frozenset[str]
    # By name, why the Node takes no new pods, or an empty string.
    scheduling_obstacles: Mapping[str, str] = field(default_factory=dict)
    # By name, the kubelet's version, such as 1.34.3.
    versions: Mapping[str, str] = field(default_factory=dict)
    # By name, when the kubelet last posted its status, in UTC, such as 2027-01-08T10:00:00Z.
    heartbeat_times: Mapping[str, str] = field(default_factory=dict)

    def describe_restart_obstacle(self, name: str, launched_at: str) -> str:
        """A Node stays Ready for most of a minute after its machine has stopped, so the status has to be newer."""
        if name not in self.ready_names:
            return "not Ready" if name in self.names else "not registered"
        launch_time = datetime.fromisoformat(launched_at).replace(tzinfo=UTC)
        heartbeat = self.heartbeat_times.get(name)
        return "" if heartbeat and datetime.fromisoformat(heartbeat) > launch_time else "no status since its restart"

    def check_cluster(self, view: View) -> str:
        """Return an error if none of the cluster's machines is among the Nodes."""
        hosts = [host for host in list_hosts(view) if host.role in (MASTER, NODE)]
        if all(host.machine.stage for host in hosts) or any(host.name in self.names for host in hosts):
            return ""
        return f"openstack_kubeconfig leads to another cluster, whose Nodes are: {format_names(self.names)}."

    def list_master_versions(self, view: View) -> set[str]:
        return {self.versions[h.name] for h in list_hosts(view) if h.role == MASTER and h.name in self.versions}

    def list_unready_names(self, view: View) -> list[str]:
        """Return the masters and workers whose Node is missing or not Ready."""
        return [h.name for h in list_hosts(view) if h.role in (MASTER, NODE) and h.name not in self.ready_names]


class Nodes:
    def __init__(self, client: KubernetesClient, report_progress: Callable[[str], None]) -> None:
        self._client, self._report_progress = client, report_progress
        self.has_written = False

    def read_states(self, retry_timeout: float = RETRY_TIMEOUT) -> NodeStates:
        items = self._client.call_api("list_node", retry_timeout=retry_timeout).body["items"]
        nodes = {node["metadata"]["name"]: node for node in items}
        return NodeStates(
            frozenset(nodes),
            frozenset(name for name, node in nodes.items() if _is_ready(node)),
            frozenset(name for name, node in nodes.items() if _has_cordon_annotation(node)),
            {name: _describe_scheduling_obstacle(node) for name, node in nodes.items()},
            {name: version for name, node in nodes.items() if (version := _get_version(node))},
            {name: _get_ready_condition(node).get("lastHeartbeatTime") or "" for name, node in nodes.items()},
        )

    def check_unmanaged_pods(self, names: Collection[str]) -> list[str]:
        """Return an error if a pod on these Nodes has no controller to recreate it."""
        pods = self._client.call_api("list_pod_for_all_namespaces").body["items"] if names else []
        return _check_unmanaged_pods([pod for pod in pods if pod["spec"].get("nodeName") in names])

    def cordon_nodes(self, names: Iterable[str]) -> None:
        for name, node in self._read_nodes(names).items():
            if not node["spec"].get("unschedulable"):
                self._set_cordon(name, is_cordoned=True)

    def uncordon_nodes(self, names: Iterable[str]) -> None:
        """Uncordon the Nodes, apart from those that someone else cordoned."""
        for name, node in self._read_nodes(names).items():
            if _has_cordon_annotation(node):
                self._set_cordon(name, is_cordoned=False)

    def evict_pods(self, names: Iterable[str], timeout: float, force: bool) -> None:
        """Evict the pods and wait until they are gone. `force` includes those that no controller recreates."""
        nodes = self._read_nodes(names)
        # A pod that tolerates the cordon comes back to the Node, so only the pods of this moment count.
        uids = {pod["metadata"]["uid"] for name in nodes for pod in self._list_pods(name)}

        def evict_remaining_pods() -> list[str]:
            # The Nodes are read each time, because one that has just died is still Ready at first.
            current_nodes = self._read_nodes(nodes).items()
            return [pod for name, node in current_nodes for pod in self._evict_once(name, _is_ready(node), uids, force)]

        if remaining := wait_until(
            evict_remaining_pods,
            operator.not_,
            timeout,
            lambda remaining: self._report_progress(f"draining {format_names(nodes)}: {len(remaining)} pods left"),
        ):
            raise KubenodesError(
                f"Timed out after {timeout:g} s (openstack_drain_timeout) draining {format_names(nodes)}."
                f" Remaining pods: {format_names(remaining)}."
            )

    def delete_node(self, name: str) -> None:
        self.has_written = True
        self._client.call_api("delete_node", name, accepted_statuses=NOT_FOUND)

    def _read_nodes(self, names: Iterable[str]) -> dict[str, Json]:
        nodes = {name: self._client.call_api("read_node", name, accepted_statuses=NOT_FOUND).body for name in names}
        return {name: node for name, node in nodes.items() if node}

    def _set_cordon(self, name: str, is_cordoned: bool) -> None:
        self.has_written = True
        annotations = {CORDONED: "true" if is_cordoned else None}
        patch = {"metadata": {"annotations": annotations}, "spec": {"unschedulable": is_cordoned}}
        self._client.call_api("patch_node", name, patch, accepted_statuses=NOT_FOUND)

    def _list_pods(self, node_name: str) -> list[Json]:
        selector = f"spec.nodeName={node_name}"
        return list(self._client.call_api("list_pod_for_all_namespaces", field_selector=selector).body["items"])

    def _evict_once(self, node_name: str, is_node_ready: bool, uids: Collection[str], force: bool) -> list[str]:
        """Request the eviction of each pod in `uids`, and return those that are still there."""
        pods = [pod for pod in self._list_pods(node_name) if pod["metadata"]["uid"] in uids]
        if not force and (errors := _check_unmanaged_pods(pods)):
            raise KubenodesError(errors[0])
        remaining = []
        for pod in filter(_needs_eviction, pods):
            if not _is_terminating(pod):
                obstacle = self._request_eviction(pod["metadata"])
                remaining.append(f"{_get_pod_name(pod)} ({obstacle})" if obstacle else _get_pod_name(pod))
            elif is_node_ready:  # Otherwise no kubelet finishes the deletion.
                remaining.append(_get_pod_name(pod))
        return remaining

    def _request_eviction(self, metadata: Json) -> str:
        """Return why the eviction has to be requested again, or an empty string."""
        self.has_written = True
        response = self._client.call_api(
            "create_namespaced_pod_eviction",
            metadata["name"],
            metadata["namespace"],
            {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": metadata["name"]}},
            accepted_statuses=(*NOT_FOUND, HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.FORBIDDEN),
        )
        if response.status != HTTPStatus.FORBIDDEN:
            return "held by a PodDisruptionBudget" if response.status == HTTPStatus.TOO_MANY_REQUESTS else ""
        if "NamespaceTerminating" not in response.error_body:
            raise KubenodesError(f"Kubernetes failed to evict {metadata['name']}: {response.reason}")
        return "its namespace is being deleted"


def _get_ready_condition(node: Json) -> Json:
    return next((each for each in node["status"].get("conditions", ()) if each["type"] == "Ready"), {})


def _is_ready(node: Json) -> bool:
    return _get_ready_condition(node).get("status") == "True"


def _describe_scheduling_obstacle(node: Json) -> str:
    if not _is_ready(node):
        return "not Ready"
    if node["spec"].get("unschedulable"):
        return "cordoned"
    keys = (taint["key"] for taint in node["spec"].get("taints", ()))
    return next((f"tainted {key}" for key in keys if STARTUP_TAINT.fullmatch(key)), "")


def _get_version(node: Json) -> str:
    match = re.match(r"v(\d+\.\d+\.\d+)", node["status"].get("nodeInfo", {}).get("kubeletVersion", ""))
    return match[1] if match else ""


def _has_cordon_annotation(node: Json) -> bool:
    return CORDONED in node["metadata"].get("annotations", {})


def _get_pod_name(pod: Json) -> str:
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"


def _is_terminating(pod: Json) -> bool:
    return "deletionTimestamp" in pod["metadata"]


def _needs_eviction(pod: Json) -> bool:
    metadata = pod["metadata"]
    return (
        pod["status"].get("phase") not in ("Succeeded", "Failed")
        and "kubernetes.io/config.mirror" not in metadata.get("annotations", {})
        and not any(owner["kind"] == "DaemonSet" for owner in metadata.get("ownerReferences", ()))
    )


def _check_unmanaged_pods(pods: Iterable[Json]) -> list[str]:
    names = [
        f"{_get_pod_name(pod)} on {pod['spec']['nodeName']}"
        for pod in filter(_needs_eviction, pods)
        if not (_is_terminating(pod) or any(o.get("controller") for o in pod["metadata"].get("ownerReferences", ())))
    ]
    if not names:
        return []
    return [
        f"No controller will recreate pod {format_names(names)}. Move it, or set openstack_drain_force to evict it."
    ]
