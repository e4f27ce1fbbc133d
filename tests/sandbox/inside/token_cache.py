"""Validated tokens, shared between the services through files, in place of memcached."""

import threading
import time

from keystonemiddleware.auth_token import _cache

from ..layout import RUN

CACHE_DIRECTORY = RUN / "tokens"
LIFETIME_S = 300  # keystonemiddleware's default


class FileCache:
    def get(self, key):
        path = self._get_path(key)
        try:
            return path.read_bytes() if time.time() - path.stat().st_mtime < LIFETIME_S else None
        except FileNotFoundError:
            return None

    def set(self, key, value, **_expiry):
        temp_file = CACHE_DIRECTORY / f"{threading.get_native_id()}.new"
        temp_file.write_bytes(value.encode() if isinstance(value, str) else value)
        temp_file.replace(self._get_path(key))

    def _get_path(self, key):
        return CACHE_DIRECTORY / key.replace("/", "-")


def install_cache():
    CACHE_DIRECTORY.mkdir(exist_ok=True)
    _cache._FakeClient = FileCache  # The middleware's fallback without memcached.
