"""Compatibility with ansible-core 2.18, the release that kubespray requires."""

from __future__ import annotations

import json
from typing import Any

from ansible.release import __version__ as ansible_version
from ansible.utils.display import Display

IS_ANSIBLE_2_18 = ansible_version.startswith("2.18.")


def mark_unsafe(value: Any) -> Any:
    """Keep Ansible from rendering `value` as a template. Later releases render only strings marked as trusted."""
    if not IS_ANSIBLE_2_18:
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)


def mark_template(text: str) -> str:
    """Let Ansible render `text`, as 2.18 does with every string that is not unsafe."""
    if IS_ANSIBLE_2_18:
        return text
    from ansible.template import trust_as_template

    return trust_as_template(text)  # type: ignore[no-any-return]


def dump_variables(variables: Any) -> str:
    """Return JSON that every release loads. Templates stay unrendered, and unsafe and encrypted strings stay so."""
    if IS_ANSIBLE_2_18:
        from ansible.module_utils.common.json import AnsibleJSONEncoder

        return json.dumps(variables, cls=AnsibleJSONEncoder, preprocess_unsafe=True)
    from ansible._internal._json._profiles._legacy import Encoder

    return json.dumps(variables, cls=Encoder)


def display_error(message: str) -> None:
    """Print `message` as an error, with its line breaks unchanged."""
    if IS_ANSIBLE_2_18:
        Display().error(message, wrap_text=False)
    else:
        Display().error(message)
