"""Join the operator's user data and the generated parts into one MIME message for cloud-init."""

from __future__ import annotations

import base64
import email
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

# cloud-init detects a format by its prefix. "#include" and "#cloud-config" also cover their longer forms.
_FORMAT_PREFIXES = ("#!", "#cloud-boothook", "#cloud-config", "#include", "#part-handler", "## template: jinja")


@dataclass(frozen=True)
class Part:
    content_type: str
    filename: str
    text: str
    merge_type: str = ""


def encode_text(text: str) -> bytes:
    # Ansible carries bytes that are not UTF-8 as surrogates.
    return text.encode("utf-8", "surrogateescape")


def is_for_cloud_init(user_data: str) -> bool:
    return _has_format_prefix(user_data) or _is_mime(user_data)


def combine_parts(user_data: str, parts: Sequence[Part]) -> bytes:
    """Return a multipart message with `user_data` first: only a later cloud-config can request a merge."""
    entities = [_render_entity(part) for part in parts]
    if user_data.strip():
        entities.insert(0, _render_operator_entity(user_data))
    # No text can contain its own digest.
    boundary = "kubenodes-" + hashlib.sha256(encode_text(user_data)).hexdigest()[:32]
    header = f'Content-Type: multipart/mixed; boundary="{boundary}"\nMIME-Version: 1.0\n\n'
    return encode_text(header + "".join(f"--{boundary}\n{entity}\n" for entity in entities) + f"--{boundary}--\n")


def _has_format_prefix(user_data: str) -> bool:
    return user_data.lstrip().lower().startswith(_FORMAT_PREFIXES)


def _is_mime(user_data: str) -> bool:
    return "MIME-Version" in email.message_from_string(user_data)


def _render_operator_entity(user_data: str) -> str:
    if _is_mime(user_data):
        return user_data  # cloud-init walks nested messages.
    # With text/plain cloud-init detects the format, as it does for non-MIME user data.
    return _render_entity(Part("text/plain", "part-001", user_data))


def _render_entity(part: Part) -> str:
    headers = [
        f'Content-Type: {part.content_type}; charset="utf-8"',
        f'Content-Disposition: attachment; filename="{part.filename}"',
    ]
    if part.merge_type:
        headers.append(f"Merge-Type: {part.merge_type}")
    body = part.text
    # cloud-init's parser corrupts non-ASCII and CR in an unencoded body. Base64 for every part would compress badly.
    if not body.isascii() or "\r" in body:
        headers.append("Content-Transfer-Encoding: base64")
        body = base64.encodebytes(encode_text(body)).decode("ascii")
    return "\n".join([*headers, "", body])
