"""etcd and kube-apiserver. They start slowly, so tests share one instance and call `reset_state` first."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from .api_server import ApiServer
from .etcd import Etcd
from .programs import wait_until
from .relay import Relay

NODES = "/api/v1/nodes"
PODS = "/api/v1/namespaces/default/pods"
BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"


@dataclass(frozen=True)
class ControlPlane:
    etcd: Etcd
    api: ApiServer

    def reset_state(self):
        self.etcd.restore_members()
        wait_until(self.api.is_ready, "kube-apiserver")
        for collection in (BUDGETS, PODS, NODES):
            self.api.call_api("DELETE", collection, {"gracePeriodSeconds": 0})


@contextmanager
def run_control_plane(work_directory):
    etcd, api = Etcd(work_directory), ApiServer(work_directory)
    with ExitStack() as stack:
        stack.callback(etcd.stop_members)
        etcd.start_members()
        relay = stack.enter_context(Relay(etcd.list_running_ports))
        stack.callback(relay.shutdown)
        stack.callback(api.stop_processes)
        api.start_server(relay.url)
        yield ControlPlane(etcd, api)
