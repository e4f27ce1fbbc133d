"""Applies `no_log` to the credentials in `auth` and `cloud`, and not to their other values.

For a mapping Ansible masks every value in all later output, such as the project's name, which is often the cluster's.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ._options import Options

SECRET_KEY = re.compile(r"(password|passcode|secret|token)$")


def defer_auth_masking(options: Options) -> Options:
    """Return `options` for Ansible's validation, with `auth` left to `mask_credentials`."""
    return options | {"auth": options["auth"] | {"no_log": False}}


def mask_credentials(connection: Mapping[str, Any]) -> None:
    """From ansible-core 2.22, validating a `no_log` value makes Ansible mask it in all output."""
    validator = ArgumentSpecValidator({"credentials": {"type": "list", "elements": "str", "no_log": True}})
    validator.validate({"credentials": list(_find_credentials(connection))})


def _find_credentials(values: Mapping[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _find_credentials(value)
        elif value and SECRET_KEY.search(str(key)):
            yield str(value)
