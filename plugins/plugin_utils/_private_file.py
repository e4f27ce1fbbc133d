"""Writes a file that holds a secret."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from ..module_utils._errors import KubenodesError


def write_private_file(path: Path, text: str) -> None:
    """Replace `path` atomically with a file of mode 600."""
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, prefix=".", delete=False) as file:
            file.write(text)
        Path(file.name).replace(path)
    except OSError as error:
        raise KubenodesError(f"Cannot write {path}: {error.strerror}.") from None


def can_create_file(path: Path) -> bool:
    existing_parent = next(parent for parent in path.absolute().parents if parent.exists())
    return existing_parent.is_dir() and os.access(existing_parent, os.W_OK)
