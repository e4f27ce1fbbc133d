"""Ownership marks of cloud resources. They are stored data: see docs/marks.md before changing them."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from urllib.parse import quote

from ._errors import KubenodesError

FORMAT = "1"
PREFIX = "kubenodes."
CLUSTER_KEY = "KubernetesCluster"
NO_CLUSTER = "-"
MAX_DESCRIPTION_LENGTH = 255
CLAIM_LENGTH = 4


def compute_digest(text: str, length: int) -> str:
    return base64.b32encode(hashlib.sha256(text.encode()).digest()).decode().lower()[:length]


def shorten_text(text: str, max_bytes: int) -> str:
    if len(text.encode()) <= max_bytes:
        return text
    return f"{text.encode()[: max_bytes - 11].decode(errors='ignore')}-{compute_digest(text, 10)}"


def encode_mark_value(text: str, max_bytes: int = 40) -> str:
    """Percent-encode whitespace in `text` and limit it to `max_bytes`, so that several values fit one description."""
    return shorten_text(re.sub(r"[\s%]", lambda match: quote(match[0]), text), max_bytes)


def encode_claim(kind: str, entry: str) -> str:
    """Return `kind` and a digest of `entry`, to record that the collection added `entry`.

    `kind` is t (tag), g (security group), p (address pair), f (floating IP) or r (rule).
    """
    return kind + base64.urlsafe_b64encode(hashlib.sha256(entry.encode()).digest()).decode()[:CLAIM_LENGTH]


@dataclass(frozen=True)
class Mark:
    cluster: str
    group: str = ""
    slot: str = ""
    machine: str = ""
    purpose: str = ""
    stage: str = ""
    claims: frozenset[str] = frozenset()
    format: str = FORMAT

    @classmethod
    def from_names(cls, cluster: str, group: str = "", slot: str = "", machine: str = "", purpose: str = "") -> Mark:
        return cls(
            encode_mark_value(cluster) or NO_CLUSTER,
            encode_mark_value(group),
            encode_mark_value(slot),
            encode_mark_value(machine, 63),
            encode_mark_value(purpose),
        )

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Mark | None:
        if not metadata.get(PREFIX + "format"):
            return None
        values = {key.removeprefix(PREFIX): value for key, value in metadata.items() if key.startswith(PREFIX)}
        return cls._deserialize_fields(values, frozenset(), values["format"])

    @classmethod
    def from_description(cls, description: str | None) -> Mark | None:
        match = re.match(r"kubenodes/(\d+) (cluster=.*)", description or "")
        if not match:
            return None
        values = dict(word.partition("=")[::2] for word in match[2].split())
        claims = frozenset(
            claim_group[0] + claim_group[start : start + CLAIM_LENGTH]
            for claim_group in values.get("own", "").split(".")
            for start in range(1, len(claim_group), CLAIM_LENGTH)
        )
        return cls._deserialize_fields(values, claims, match[1])

    @classmethod
    def _deserialize_fields(cls, values: Mapping[str, str], claims: frozenset[str], format_version: str) -> Mark:
        return cls(
            cluster=values.get("cluster", ""),
            group=values.get("group", ""),
            slot=values.get("slot", ""),
            machine=values.get("machine", ""),
            purpose=values.get("purpose", ""),
            stage=values.get("stage", ""),
            claims=claims,
            format=format_version,
        )

    def _serialize_fields(self) -> dict[str, str]:
        values = {
            "cluster": self.cluster,
            "group": self.group,
            "slot": self.slot,
            "machine": self.machine,
            "purpose": self.purpose,
            "stage": self.stage,
        }
        return {key: value for key, value in values.items() if value}

    def to_metadata(self) -> dict[str, str]:
        return {PREFIX + key: value for key, value in {"format": self.format, **self._serialize_fields()}.items()}

    def to_description(self) -> str:
        words = [f"kubenodes/{self.format}", *(f"{key}={value}" for key, value in self._serialize_fields().items())]
        claim_groups: dict[str, str] = {}
        for entry in sorted(self.claims):
            claim_groups[entry[0]] = claim_groups.get(entry[0], entry[0]) + entry[1:]
        return " ".join([*words, "own=" + ".".join(claim_groups.values())] if claim_groups else words)

    def replace_claims(self, kind: str, entries: Iterable[str]) -> Mark:
        """Return a copy whose claims of `kind` are exactly `entries`."""
        other_claims = {entry for entry in self.claims if entry[0] != kind}
        return replace(self, claims=frozenset(other_claims | {encode_claim(kind, entry) for entry in entries}))

    def has_claim(self, kind: str, entry: str) -> bool:
        return encode_claim(kind, entry) in self.claims

    def is_same_cluster(self, other: Mark | None) -> bool:
        """Whether `other` belongs to this mark's cluster."""
        if other is None or other.cluster != self.cluster:
            return False
        if other.format != FORMAT:
            raise KubenodesError(
                f"Cluster {self.cluster} has marks of format {other.format}, and this release reads format {FORMAT}."
                " Upgrade kubenodes.openstack."
            )
        return True

    def get_server_tag(self) -> str:
        """Return the tag that filters server lists, as Nova cannot filter by metadata. It does not prove ownership."""
        return PREFIX + "cluster=" + re.sub(r"[^A-Za-z0-9._-]", "_", self.cluster)
