"""Read the tfvars file and write the group variables file."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

import yaml

from ...module_utils._errors import KubenodesError, ValidationError
from .convert import convert_tfvars
from .hcl import read_tfvars
from .kubespray import DEFAULTS
from .render import render_variables


def import_file(source: Path, dest: Path, overwrite: bool, check_mode: bool) -> dict[str, Any]:
    """Convert the tfvars file `source`, write the variables to `dest`, and return the task result."""
    tfvars = read_tfvars(_read_file(source, "tfvars_file"))
    if DEFAULTS.keys().isdisjoint(tfvars.values):
        raise KubenodesError(f"tfvars_file: {source} sets none of the variables of kubespray's OpenStack Terraform.")
    conversion = convert_tfvars(tfvars)
    result = {"changed": False, "dest": str(dest), "notes": conversion.notes + _list_shadowing_notes(dest)}
    if conversion.validation_errors:
        return result | {"failed": True, "msg": str(ValidationError(conversion.validation_errors))}
    before, after = _read_existing_dest(source, dest), render_variables(conversion)
    if before is not None and _has_same_data(before, after):
        return result
    if before is not None and not overwrite:
        message = f"tfvars_dest: {dest} exists and differs. To replace it, pass -e tfvars_overwrite=true"
        return result | {"failed": True, "msg": message}
    if not check_mode:
        _write_atomically(dest.resolve(), after)
    diff = {"before": before or "", "after": after, "before_header": str(dest), "after_header": str(dest)}
    return result | {"changed": True, "diff": diff}


def _has_same_data(before: str, after: str) -> bool:
    """Compare YAML without its comments, whose wording differs between releases."""
    try:
        return list(map(repr, yaml.parse(before))) == list(map(repr, yaml.parse(after)))
    except yaml.YAMLError:
        return False


def _read_file(path: Path, variable: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise KubenodesError(f"{variable}: cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise KubenodesError(f"{variable}: {path} is not UTF-8 text. Save it as UTF-8.") from None


def _read_existing_dest(source: Path, dest: Path) -> str | None:
    if dest.is_dir():
        raise KubenodesError(
            f"tfvars_dest: {dest} is a directory. Set it to a file, such as {dest / 'openstack-cluster.yml'}."
        )
    if not dest.exists():
        return None
    if dest.samefile(source):
        raise KubenodesError(f"tfvars_dest: {dest} is tfvars_file itself. Set it to a file in group_vars/all.")
    return _read_file(dest, "tfvars_dest")


def _list_shadowing_notes(dest: Path) -> list[str]:
    directory = dest.parent / dest.stem
    if dest.parent.name == "group_vars" and directory != dest and directory.is_dir():
        return [
            f"tfvars_dest: Ansible does not read {dest} while the directory {directory} exists. Move the file into it."
        ]
    return []


def _write_atomically(dest: Path, text: str) -> None:
    # Ansible skips hidden files, so it never loads the temporary file of a killed run.
    temp_path = dest.with_name(f".{dest.name}.{os.getpid()}")
    try:
        dest.parent.mkdir(parents=True, exist_ok=True)
        try:
            temp_path.write_text(text, encoding="utf-8")
            if dest.exists():
                shutil.copymode(dest, temp_path)
            temp_path.replace(dest)
        finally:
            temp_path.unlink(missing_ok=True)
    except OSError as error:
        raise KubenodesError(f"tfvars_dest: cannot write {dest}: {error.strerror}.") from None
