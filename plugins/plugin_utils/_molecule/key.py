"""The SSH key of one scenario run."""

from __future__ import annotations

from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


def generate_private_key() -> bytes:
    return Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )


def derive_public_key(private_key: bytes) -> str:
    key = serialization.load_ssh_private_key(private_key, password=None).public_key()
    return key.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()


def store_key(path: Path, private_key: bytes) -> None:
    """Write `private_key` to `path` atomically, because the run can be killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temp_path = path.with_suffix(".new")
    temp_path.touch(mode=0o600)
    temp_path.write_bytes(private_key)
    temp_path.replace(path)
