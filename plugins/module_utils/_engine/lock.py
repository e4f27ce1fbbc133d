"""Mutual exclusion between runs that write to the same cluster.

The lock is a Neutron subnet pool: the member role can create one, it has no quota by default, it has server-side
timestamps, and it has no side effects. A run creates its own pool, lists the others, and proceeds if none conflicts.
"""

from __future__ import annotations

import getpass
import operator
import os
import random
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from .._cloud import neutron
from .._cloud.client import NEUTRON, Cloud, Json
from .._cloud.quotas import read_quotas
from .._errors import CloudError, KubenodesError, ValidationError
from .._marks import encode_mark_value
from .._wait import wait_until

KIND = "subnetpool"
# In seconds.
LIFETIME = 25
RENEWAL_INTERVAL = 9
CLOCK_SKEW_MARGIN = 4


class Lock:
    """Locks the whole cluster or, with `part`, only the port or server of that name."""

    def __init__(
        self,
        cloud: Cloud,
        part: str,
        timeout: float,
        report_progress: Callable[[str], None],
        is_required: bool,
        timeout_variable: str = "openstack_lock_timeout",
    ) -> None:
        self.cloud, self.timeout, self.report_progress = cloud, timeout, report_progress
        self.is_required, self.timeout_variable = is_required, timeout_variable
        self.name = f"kubenodes-lock-{cloud.mark.cluster}"
        holder = encode_mark_value(f"{_get_user_name()}@{socket.gethostname()}")
        self.mark = replace(
            cloud.mark, group=holder, slot=uuid.uuid4().hex, machine=encode_mark_value(part, 63), purpose="lock"
        )
        self.id = ""
        self.renewed_at = 0.0
        self.release_event = threading.Event()
        self.warnings: list[str] = []

    def __enter__(self) -> Lock:
        deadline = time.monotonic() + self.timeout
        while other_holders := self._try_acquire():
            # After a collision every run has deleted its pool. The jitter prevents simultaneous retries.
            time.sleep(random.uniform(0.5, 2))
            self._wait_for_holders(other_holders, deadline)
        if self.id:
            threading.Thread(target=self._renew_until_released, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.release_event.set()
        if self.id:
            with suppress(KubenodesError):  # The lock expires after LIFETIME seconds.
                neutron.delete_resource(self.cloud, KIND, self.id)

    def wait_until_released(self) -> bool:
        """Wait until no other run holds the lock, without acquiring it. Return whether one held it."""
        other_holders = self._list_other_holders()
        self._wait_for_holders(other_holders, time.monotonic() + self.timeout)
        return bool(other_holders)

    def list_predicted_errors(self) -> list[str]:
        """Return why acquiring the lock would fail, as far as reads can tell. For check mode."""
        if not self.is_required:
            return []
        try:
            if neutron.list_resources(self.cloud, KIND, name=self.name):
                return []
        except CloudError as error:
            if error.status not in neutron.UNSUPPORTED_STATUS_CODES:
                raise
            return [self._format_unavailable_error(str(error))]
        with suppress(CloudError):  # Some clouds do not let members read quotas.
            quota = read_quotas(self.cloud, NEUTRON.title).get(KIND)
            if quota and 0 <= quota.limit <= quota.used:
                return [self._format_unavailable_error(f"the quota {KIND} is {quota.limit}, with {quota.used} in use.")]
        return []

    def _format_unavailable_error(self, reason: str) -> str:
        return (
            f"Cannot create the lock, subnet pool {self.name}: {reason} To run without a lock, set"
            " openstack_require_lock (require_lock for modules) to false, and never start two runs at once."
        )

    def verify_ownership(self) -> None:
        """Raise if another run has taken over the lock. Sends a request only if the last renewal is too old."""
        if self.id and time.monotonic() - self.renewed_at > LIFETIME - CLOCK_SKEW_MARGIN:
            # A successful renewal proves ownership, because a takeover deletes the pool first.
            try:
                self._renew_lease()
            except CloudError as error:
                raise KubenodesError(
                    f"This run lost its lock on cluster {self.mark.cluster} and stopped: cannot renew subnet pool"
                    f" {self.name} ({self.id}). Rerun to resume. {error}"
                ) from None

    def _try_acquire(self) -> list[str]:
        """Try once to acquire the lock. Return the holders of conflicting locks, or an empty list to proceed."""
        self.renewed_at = time.monotonic()
        try:
            self.id = neutron.create_resource(
                self.cloud, KIND, self.mark, {"name": self.name, "prefixes": ["192.0.2.0/24"]}
            )
        except CloudError as error:
            if error.status not in neutron.UNAVAILABLE_STATUS_CODES:
                raise
            if other_holders := self._list_other_holders():
                return other_holders
            if self.is_required:
                raise ValidationError([self._format_unavailable_error(str(error))]) from None
            self.warnings.append(
                f"Running without a lock: cannot create subnet pool {self.name}: {error}"
                " Concurrent runs can create duplicates."
            )
            return []
        self.cloud.deletion_guard.allow_ids([self.id])
        if other_holders := self._list_other_holders():
            neutron.delete_resource(self.cloud, KIND, self.id)
            self.id = ""
        return other_holders

    def _wait_for_holders(self, other_holders: list[str], deadline: float) -> None:
        if not other_holders:
            return
        if holders := wait_until(
            self._list_other_holders,
            operator.not_,
            deadline - time.monotonic(),
            lambda holders: self.report_progress(f"waiting for another run, by {holders[0]}"),
            min_interval=1,
            max_interval=2,
        ):
            raise KubenodesError(
                f"Another run, by {holders[0]}, holds the lock of cluster {self.mark.cluster}. Timed out after"
                f" {self.timeout:g} s ({self.timeout_variable}) and changed nothing. Rerun when that run has ended."
            )

    def _list_other_holders(self) -> list[str]:
        """Return the holders of conflicting locks. Deletes locks not renewed within `LIFETIME` seconds."""
        holders = []
        list_pools = neutron.list_resources if self.id else neutron.list_resources_if_supported
        for pool in list_pools(self.cloud, KIND, name=self.name):
            mark = neutron.parse_project_mark(self.cloud, pool)
            if mark is None or pool["id"] == self.id or not self.mark.is_same_cluster(mark):
                continue
            # The delete is conditional, so a lock that was renewed after the list request stays valid.
            if mark.slot == self.mark.slot or self._is_expired(pool):
                self.cloud.deletion_guard.allow_ids([pool["id"]])
                if neutron.delete_resource_if_unchanged(self.cloud, KIND, pool):
                    continue
            if not mark.machine or self.mark.machine in ("", mark.machine):
                holders.append(mark.group)
        return holders

    def _is_expired(self, pool: Json) -> bool:
        cloud_time = time.time() + self.cloud.clock_offset
        return cloud_time - datetime.fromisoformat(pool["updated_at"]).timestamp() > LIFETIME

    def _renew_lease(self) -> None:
        start_time = time.monotonic()
        neutron.set_mark(self.cloud, KIND, self.id, replace(self.mark, stage=f"{time.time():.0f}"))
        self.renewed_at = start_time

    def _renew_until_released(self) -> None:
        while not self.release_event.wait(RENEWAL_INTERVAL):
            try:
                self._renew_lease()
            except KubenodesError:
                # Makes the next `verify_ownership` retry, and abort the run if the pool was deleted.
                self.renewed_at -= LIFETIME


def _get_user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # In a container the user ID often has no name.
        return f"uid{os.getuid()}"
