"""Record the minimum and maximum values observed in a cluster during a test."""

import math
from dataclasses import dataclass


@dataclass
class Watcher:
    min_ready_workers: float = math.inf
    max_servers: int = 0
    max_members: int = 0
    quorum_preserved: bool = True

    def record_sample(self, ready_worker_count, server_count, etcd):
        self.min_ready_workers = min(self.min_ready_workers, ready_worker_count)
        self.max_servers = max(self.max_servers, server_count)
        self.record_etcd_sample(etcd)

    def record_etcd_sample(self, etcd, pending_member_count=0):
        """Sample `etcd`. `pending_member_count` members are added but not started, and count towards the quorum."""
        member_count = len(etcd.members) + pending_member_count
        self.max_members = max(self.max_members, member_count)
        self.quorum_preserved &= len(etcd.list_running_ports()) > member_count // 2
