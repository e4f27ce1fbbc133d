"""The connection and run options that the modules and os_cluster share."""

from __future__ import annotations

from typing import Any

Options = dict[str, dict[str, Any]]

DEFAULT_SERVER_TIMEOUT = 1800
DEFAULT_VOLUME_TIMEOUT = 3600
DEFAULT_LOCK_TIMEOUT = 600
DEFAULT_CONCURRENCY = 8
CONNECTION: Options = {
    "cloud": {"type": "raw"},
    "auth": {"type": "dict", "no_log": True},
    "auth_type": {"type": "str"},
    "region_name": {"type": "str"},
    "interface": {"type": "str", "choices": ["admin", "internal", "public"]},
    "validate_certs": {"type": "bool"},
    "ca_cert": {"type": "path"},
    "client_cert": {"type": "path"},
    "client_key": {"type": "path", "no_log": False},
    "api_timeout": {"type": "int"},
    "wait": {"type": "bool", "default": True},
    "timeout": {"type": "int", "default": DEFAULT_SERVER_TIMEOUT},
    "volume_timeout": {"type": "int", "default": DEFAULT_VOLUME_TIMEOUT},
    "lock_timeout": {"type": "int", "default": DEFAULT_LOCK_TIMEOUT},
    "require_lock": {"type": "bool", "default": True},
    "concurrency": {"type": "int", "default": DEFAULT_CONCURRENCY},
}
