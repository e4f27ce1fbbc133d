"""Local records of the cluster, project and owner of each scenario run.

The cloud cannot tell `destroy` that it is the wrong cloud. One copy is in the ephemeral directory, which it claims for
the owner. The other is in the user's state directory, because Molecule prunes the ephemeral one.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...module_utils._cloud.client import Cloud
from ...module_utils._errors import KubenodesError, ValidationError
from ...module_utils._marks import compute_digest
from .._private_file import write_private_file
from .owner import ISOLATION_HINT, Owner

FILE_NAME = "kubenodes_record.json"


@dataclass(frozen=True)
class Record:
    cluster: str
    owner_digest: str
    owner_description: str
    ephemeral_directory: str
    project_id: str
    region: str
    target_description: str

    @classmethod
    def from_cloud(cls, cloud: Cloud, owner: Owner, ephemeral_directory: Path) -> Record:
        target = cloud.project_id, cloud.endpoint.region, cloud.describe_target()
        return cls(cloud.cluster, owner.digest, owner.description, str(ephemeral_directory), *target)

    @property
    def backup_path(self) -> Path:
        digest = compute_digest(f"{self.cluster} {self.project_id} {self.region}", 12)
        return _get_state_directory() / f"{self.owner_digest}-{digest}.json"

    def to_json(self) -> str:
        stored = {
            "cluster": self.cluster,
            "owner_digest": self.owner_digest,
            "owner": self.owner_description,
            "ephemeral_directory": self.ephemeral_directory,
            "project_id": self.project_id,
            "region": self.region,
            "target": self.target_description,
        }
        return json.dumps(stored, indent=2)

    def check_target(self, cloud: Cloud) -> list[str]:
        if (self.project_id, self.region) == (cloud.project_id, cloud.endpoint.region):
            return []
        return [
            f"Cluster {self.cluster} is in {self.target_description}, but this run uses {cloud.describe_target()}."
            " Set OS_CLOUD or openstack_cloud to the former, and run `molecule destroy`. If that project no longer"
            f" exists, run `molecule reset` and delete {self.backup_path}."
        ]


def _get_state_directory() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser() / "kubenodes/molecule"


def _read_record(path: Path) -> Record | None:
    try:
        values = json.loads(path.read_text(encoding="utf-8"))
        return Record(
            cluster=values["cluster"],
            owner_digest=values["owner_digest"],
            owner_description=values["owner"],
            ephemeral_directory=values["ephemeral_directory"],
            project_id=values["project_id"],
            region=values["region"],
            target_description=values["target"],
        )
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise KubenodesError(f"{path} is not a valid record. Delete it, and rerun.") from None


def read_own_record(ephemeral_directory: Path, owner: Owner) -> Record | None:
    """Return the record in `ephemeral_directory`. Raise if it is another owner's.

    Failing also keeps Molecule from resetting the other owner's state and pruning its key.
    """
    record = _read_record(ephemeral_directory / FILE_NAME)
    if record and record.owner_digest != owner.digest:
        error = (
            f"{ephemeral_directory} holds cluster {record.cluster} for {record.owner_description}, and this is"
            f" {owner.description}. {ISOLATION_HINT} If the former is abandoned, run `molecule reset`, and delete its"
            " cluster with kubenodes.openstack.molecule_leftovers."
        )
        raise ValidationError([error])
    return record


def list_orphaned_records(owner: Owner) -> list[Record]:
    """Return the backups of `owner` whose original is lost. A concurrent run of `owner` still has its original."""
    backups = filter(None, map(_read_record, sorted(_get_state_directory().glob(f"{owner.digest}-*.json"))))
    return [record for record in backups if _read_record(Path(record.ephemeral_directory, FILE_NAME)) != record]


def claim_directory(ephemeral_directory: Path, record: Record) -> None:
    """Store `record` atomically, unless a concurrent run has stored its own."""
    temp_path = ephemeral_directory / f".{FILE_NAME}.{record.cluster}"
    write_private_file(temp_path, record.to_json())
    try:
        (ephemeral_directory / FILE_NAME).hardlink_to(temp_path)
    except FileExistsError:
        raise ValidationError([f"Another run has just started in {ephemeral_directory}. {ISOLATION_HINT}"]) from None
    except OSError:  # The file system has no hard links.
        temp_path.replace(ephemeral_directory / FILE_NAME)
    finally:
        temp_path.unlink(missing_ok=True)


def store_backup(record: Record) -> None:
    write_private_file(record.backup_path, record.to_json())


def delete_backup(record: Record) -> None:
    with suppress(OSError):  # It is missing if the state directory is not writable.
        record.backup_path.unlink()
