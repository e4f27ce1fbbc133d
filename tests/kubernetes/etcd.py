"""A real etcd cluster whose members can be added, removed and crashed."""

import itertools
import json
import subprocess
from dataclasses import dataclass

from .programs import LOOPBACK, find_free_ports, get_program_path, start_program, terminate_process, wait_until

MEMBER_COUNT = 3


@dataclass(eq=False)
class Member:
    name: str
    client_port: int
    peer_port: int
    process: subprocess.Popen | None = None

    @property
    def url(self):
        return f"http://{LOOPBACK}:{self.client_port}"

    @property
    def peer_url(self):
        return f"http://{LOOPBACK}:{self.peer_port}"

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def stop_process(self):
        if self.process:
            terminate_process(self.process)


class Etcd:
    def __init__(self, work_directory):
        self.work_directory, self.member_numbers = work_directory, itertools.count(1)
        self.members = []

    def start_members(self):
        ports = iter(find_free_ports(2 * MEMBER_COUNT))
        self.members = [self._create_member(next(ports), next(ports)) for _ in range(MEMBER_COUNT)]
        for member in self.members:
            self._start_member(member, "new")
        self._wait_until_healthy()

    def stop_members(self):
        for member in self.members:
            member.stop_process()

    def list_running_ports(self):
        return [member.client_port for member in self.members if member.is_running]

    def is_healthy(self, member):
        """Return whether `member` serves a linearizable read, which requires a quorum."""
        return member.is_running and self._run_etcdctl(member, "endpoint", "health").returncode == 0

    def list_peer_urls(self):
        return set(self._get_ids_by_peer_url())

    def add_member(self):
        member = self._create_member(*find_free_ports(2))

        def try_add_member():
            self._run_on_running_member("member", "add", member.name, f"--peer-urls={member.peer_url}")
            return member.peer_url in self._get_ids_by_peer_url()

        wait_until(try_add_member, "etcd to add a member")
        self._start_member(member, "existing")
        self.members = [*self.members, member]
        wait_until(lambda: self.is_healthy(member), "the new etcd member to be healthy")
        return member

    def remove_member(self, member):
        self.members = [other for other in self.members if other is not member]

        def try_remove_member():
            if (ids := self._get_ids_by_peer_url()) and member.peer_url in ids:
                return self._run_on_running_member("member", "remove", f"{ids[member.peer_url]:x}").returncode == 0
            return bool(ids)

        wait_until(try_remove_member, "etcd to remove a member")
        member.stop_process()
        self._wait_until_healthy()

    def restore_members(self):
        """Restart, add or remove members until exactly `MEMBER_COUNT` are running."""
        for member in self.members:
            if not member.is_running:
                self._start_member(member, "existing")
        self._wait_until_healthy()
        while len(self.members) < MEMBER_COUNT:
            self.add_member()
        while len(self.members) > MEMBER_COUNT:
            self.remove_member(self.members[0])

    def _create_member(self, client_port, peer_port):
        return Member(f"member{next(self.member_numbers)}", client_port, peer_port)

    def _start_member(self, member, cluster_state):
        member.process = start_program(
            "etcd",
            self.work_directory / f"{member.name}.log",
            name=member.name,
            data_dir=self.work_directory / member.name,
            listen_client_urls=member.url,
            advertise_client_urls=member.url,
            listen_peer_urls=member.peer_url,
            initial_advertise_peer_urls=member.peer_url,
            initial_cluster=",".join(f"{other.name}={other.peer_url}" for other in {*self.members, member}),
            initial_cluster_state=cluster_state,
            # The tests verify that roll preserves the quorum, so disable etcd's own check.
            strict_reconfig_check="false",
            unsafe_no_fsync="true",
            heartbeat_interval=200,
            election_timeout=2000,
        )

    def _wait_until_healthy(self):
        wait_until(
            lambda: all(self.is_healthy(member) for member in self.members if member.is_running), "etcd to be healthy"
        )

    def _get_ids_by_peer_url(self):
        result = self._run_on_running_member("member", "list", "--write-out=json")
        members = json.loads(result.stdout)["members"] if result.returncode == 0 else []
        return {member["peerURLs"][0]: member["ID"] for member in members}

    def _run_on_running_member(self, *arguments):
        return self._run_etcdctl(next(member for member in self.members if member.is_running), *arguments)

    def _run_etcdctl(self, member, *arguments):
        endpoints = f"--endpoints={member.url}"
        return subprocess.run(
            [get_program_path("etcdctl"), endpoints, *arguments], capture_output=True, text=True, env={}
        )
