"""Map the servers of a sandbox cluster to Nodes and etcd members, to simulate a Kubernetes installation."""

import shutil
import threading
from contextlib import suppress
from pathlib import Path

from .control_plane import BUDGETS, NODES, PODS
from .hooks import HookFailed, HookServer
from .kubelets import Kubelets, is_ready
from .programs import wait_until
from .watcher import Watcher

POLL_INTERVAL_SECONDS = 0.5
POLLS_PER_SERVER_LIST = 4


class Installation:
    """A machine whose name has `-master-` is a master with an etcd member. Every other one is a worker."""

    def __init__(self, control_plane, cluster, cloud):
        self.etcd, self.api, self.cluster, self.cloud = control_plane.etcd, control_plane.api, cluster, cloud
        # The sandbox's addresses are only rows in a database, so no hook may connect to one.
        cluster.env["ANSIBLE_SSH_EXECUTABLE"] = "false"
        self.kubelets, self.watcher = Kubelets(self.api), Watcher()
        self.members, self.servers, self.calls = {}, {}, []
        # A test may set these callbacks to fail or block a hook before or after its action.
        self.before_hook = self.after_hook = lambda call: None
        self.user_data_joins, self.is_new_cluster = False, True
        self.lock, self.closed = threading.RLock(), threading.Event()
        self.hooks = HookServer(self._handle_hook_call)
        self.poll_thread = threading.Thread(target=self._poll_until_closed)

    def configure_cluster(self, **variables):
        defaults = {
            "openstack_kubeconfig": str(self.api.kubeconfig),
            "openstack_ready_timeout": 90,
            "openstack_log_directory": str(self.cluster.work_directory / "logs"),
        }
        return self.cluster.set_variables(**defaults | variables)

    def build_kubespray_variables(self):
        """Return the variables of a kubespray directory whose ansible-playbook is the hook recorder."""
        directory = self.cluster.work_directory / "kubespray"
        (directory / "playbooks").mkdir(parents=True, exist_ok=True)
        for name in ("cluster.yml", "scale.yml", "ansible.cfg", "playbooks/facts.yml", "playbooks/ansible_version.yml"):
            (directory / name).touch()
        return {
            "openstack_join_hook": None,
            "openstack_leave_hook": None,
            "openstack_kubespray_path": str(directory),
            "openstack_kubespray_command": self.hooks.build_command("kubespray"),
        }

    def list_kubespray_calls(self):
        return [call for call in self.calls if call.kind == "kubespray"]

    def install_cluster(self, **variables):
        """Provision the cluster with `variables`, and join all of its machines."""
        self.configure_cluster(**self.hooks.build_variables() | variables).run_provision()
        self._refresh_servers()
        self.members = dict(zip(filter(is_master, sorted(self.servers)), self.etcd.members, strict=False))
        for name in self.servers:
            self.kubelets.register_node(name)
        self.kubelets.report_status(self.list_nodes())
        self.is_new_cluster = False
        self.poll_thread.start()
        return self

    def stop_services(self):
        self.closed.set()
        if self.poll_thread.ident:
            self.poll_thread.join()
        self.hooks.shutdown()
        self.hooks.server_close()

    def crash_node(self, name):
        """Stop the kubelet and etcd member of machine `name`. Its server stays ACTIVE in Nova."""
        with self.lock:
            self._stop_machine(name)
            self.kubelets.report_status(self.list_nodes())

    def list_nodes(self):
        return self.api.list_items(NODES)

    def list_cordoned_nodes(self):
        return {name for name, node in self.list_nodes().items() if node["spec"].get("unschedulable")}

    def list_pods(self):
        return set(self.api.list_items(PODS))

    def run_pod(self, name, node, **metadata):
        """Create a pod on `node` and wait until it is Ready. `metadata` may override its owner, a ReplicaSet."""
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "uid": "1", "controller": True}
        metadata = {"ownerReferences": [owner]} | metadata
        spec = {"nodeName": node, "containers": [{"name": "app", "image": "app"}]}
        self.api.call_api("POST", PODS, {"metadata": {"name": name, "labels": {"app": name}, **metadata}, "spec": spec})
        wait_until(lambda: is_ready(self.api.call_api("GET", f"{PODS}/{name}")), f"pod {name}")

    def protect_pod(self, pod):
        """Create a PodDisruptionBudget that allows no eviction of `pod`."""
        self.api.start_disruption_controller()
        spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": pod}}}
        self.api.call_api("POST", BUDGETS, {"metadata": {"name": pod}, "spec": spec})
        wait_until(
            lambda: self.api.call_api("GET", f"{BUDGETS}/{pod}")["status"]["currentHealthy"], "the budget's status"
        )

    def unprotect_pod(self, pod):
        self.api.call_api("DELETE", f"{BUDGETS}/{pod}")

    def list_hook_calls(self):
        """Return the hook calls other than etcd_health, such as "join NAME"."""
        return [f"{call.kind} {','.join(call.machines)}" for call in self.calls if call.kind != "etcd_health"]

    def poll_cluster(self, list_servers=True):
        with self.lock:
            if list_servers:
                self._refresh_servers()
            nodes = self.list_nodes()
            schedulable_nodes = [
                name for name, node in nodes.items() if is_ready(node) and not node["spec"].get("unschedulable")
            ]
            workers = [name for name in schedulable_nodes if name in self.servers and not is_master(name)]
            self.watcher.record_sample(len(workers), len(self.servers), self.etcd)
            self.kubelets.report_status(nodes)

    def _poll_until_closed(self):
        poll_count = 0
        while not self.closed.wait(POLL_INTERVAL_SECONDS):
            poll_count += 1
            with suppress(OSError):  # a request fails if the etcd member that serves it stops
                self.poll_cluster(list_servers=poll_count % POLLS_PER_SERVER_LIST == 0)

    def _refresh_servers(self):
        previous_servers = self.servers
        self.servers = {server["name"]: server["id"] for server in self.cloud.compute.get("/servers").json()["servers"]}
        for name, server_id in previous_servers.items():
            if self.servers.get(name) != server_id:
                self._stop_machine(name)
        if self.user_data_joins:
            for name in self.servers.keys() - previous_servers.keys():
                self._join_machine(name)

    def _stop_machine(self, name):
        self.kubelets.stop_kubelet(name)
        if name in self.members:
            self.members[name].stop_process()

    def _handle_hook_call(self, call):
        self.calls.append(call)
        self.before_hook(call)
        if call.kind == "etcd_health":
            (name,) = call.machines
            if name not in self.members or not self.etcd.is_healthy(self.members[name]):
                raise HookFailed("etcdctl got no answer")
        elif call.playbook == "fetch_kubeconfig.yml":
            self._write_admin_conf(call)
        elif action := self._select_hook_action(call):
            with self.lock:
                wait_until(self._try_poll_cluster, "the API server")
                for name in call.machines:
                    action(name)
        self.after_hook(call)

    def _write_admin_conf(self, call):
        directory = Path(call.extra_vars["kubenodes_output_directory"])
        directory.mkdir(exist_ok=True)
        for name in filter(is_master, self.kubelets.running_nodes):
            shutil.copyfile(self.api.certificate_kubeconfig, directory / name)

    def _select_hook_action(self, call):
        if call.kind != "kubespray":
            return {"join": self._join_machine, "leave": self._remove_machine}.get(call.kind)
        if call.playbook == "remove_etcd_member.yml":
            return self._remove_machine
        is_join = call.playbook in ("cluster.yml", "scale.yml") and "--tags" not in call.summary
        return self._join_machine if is_join else None

    def _try_poll_cluster(self):
        with suppress(OSError):
            self.poll_cluster()
            return True

    def _join_machine(self, name):
        if is_master(name) and name not in self.members:
            self.members[name] = self._add_etcd_member()
        self.kubelets.register_node(name)

    def _add_etcd_member(self):
        """The masters of a new cluster take the members that already run."""
        if self.is_new_cluster:
            return self.etcd.members[len(self.members)]
        self.watcher.record_etcd_sample(self.etcd, pending_member_count=1)
        return self.etcd.add_member()

    def _remove_machine(self, name):
        self.kubelets.stop_kubelet(name)
        if member := self.members.pop(name, None):
            self.etcd.remove_member(member)


def is_master(name):
    return "-master-" in name
