"""Compares a server's SSH key with the variables by the key itself, whatever its keypair is named. Pure."""

from __future__ import annotations

from ...module_utils._cloud.servers import Server
from ...module_utils._cloud.view import View
from ...module_utils._marks import compute_digest
from .._variables.cluster import KeySpec
from .placement import KEY_DIGEST_LENGTH, get_keypair_name, is_own_keypair


def is_named_as_desired(view: View, key: KeySpec, server: Server) -> bool:
    """Whether the server's keypair has the name that `key` gives, so that no keypair has to be read."""
    return server.key_name == (key.existing.value if key.existing else get_keypair_name(view, key.public_key))


def has_key_drift(view: View, key: KeySpec, server: Server) -> bool:
    """Keypairs belong to a user. A key that this user cannot read is unknown, and so no drift."""
    if not key.is_explicit or is_named_as_desired(view, key, server):
        return False
    desired_key = view.keypairs.get(key.existing.value, "") if key.existing else key.public_key
    if is_own_keypair(view, server.key_name):
        current_digest = server.key_name[-KEY_DIGEST_LENGTH:]
    elif current_key := view.keypairs.get(server.key_name):
        current_digest = compute_digest(current_key, KEY_DIGEST_LENGTH)
    else:
        return False
    return bool(desired_key) and current_digest != compute_digest(desired_key, KEY_DIGEST_LENGTH)
