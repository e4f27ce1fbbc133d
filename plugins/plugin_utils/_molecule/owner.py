"""The CI job or checkout that a scenario's instances belong to."""

from __future__ import annotations

import hashlib
import os
import socket
from dataclasses import dataclass
from pathlib import Path

from ...module_utils._marks import compute_digest

JOB_ID_ENV = "KUBENODES_MOLECULE_ID"
CHECKOUT_ENV = "MOLECULE_PROJECT_DIRECTORY"
ISOLATION_HINT = "Give each checkout or job its own MOLECULE_EPHEMERAL_DIRECTORY."


@dataclass(frozen=True)
class Owner:
    job_id: str
    checkout: str
    scenario: str

    @classmethod
    def from_environment(cls, scenario: str, ephemeral_directory: Path) -> Owner:
        """Outside Molecule there is no checkout, so `ephemeral_directory` is used."""
        return cls(os.environ.get(JOB_ID_ENV, ""), os.environ.get(CHECKOUT_ENV) or str(ephemeral_directory), scenario)

    @property
    def description(self) -> str:
        name = f"{JOB_ID_ENV}={self.job_id}" if self.job_id else f"the checkout {self.checkout}"
        return f"scenario {self.scenario} of {name}"

    @property
    def digest(self) -> str:
        """Unique on one machine only: CI runners have equal paths, and often equal host names."""
        return compute_digest(repr((self.job_id or self.checkout, self.scenario)), 12)

    @property
    def label(self) -> str:
        return self.job_id or f"{socket.gethostname()}:{self.checkout}"

    def guard_address(self, address: str) -> str:
        """Return a template that is `address` for this owner and outside Molecule, and undefined for other owners.

        Checkouts with one directory name share Molecule's state, so the second skips `create` and reads this address.
        """
        digests = [hashlib.sha256(text.encode()).hexdigest() for text in (self.job_id or self.checkout, "")]
        current = " or ".join(f"lookup('ansible.builtin.env', '{name}')" for name in (JOB_ID_ENV, CHECKOUT_ENV))
        hint = f"This instance belongs to another checkout or {JOB_ID_ENV}. {ISOLATION_HINT}"
        return f"{{{{ '{address}' if ({current}) | hash('sha256') in {digests} else undef(hint='{hint}') }}}}"
