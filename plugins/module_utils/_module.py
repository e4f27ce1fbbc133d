"""Run a module, from its options to its result. The only file that uses AnsibleModule."""

from __future__ import annotations

import gc
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule

from ._cloud.client import Cloud
from ._engine.converge import Run
from ._engine.runner import RunnerLimits
from ._errors import KubenodesError, raise_if_errors
from ._fields import SECONDS_PER_DAY, Fields, parse_mapping, parse_text
from ._options import CONNECTION, Options
from ._secrets import defer_auth_masking, mask_credentials

Result = dict[str, Any]


class NoLogModule(AnsibleModule):  # type: ignore[misc]
    """An AnsibleModule that never logs or returns its arguments.

    `no_log` cannot hide only the credentials in `auth` and `cloud` from the log and from `invocation`.
    """

    def log(self, *_: Any, **__: Any) -> None:
        pass

    def exit_json(self, **result: Any) -> NoReturn:  # type: ignore[misc]
        super().exit_json(**result, invocation={})

    def fail_json(self, msg: str, **result: Any) -> NoReturn:  # type: ignore[misc]
        super().fail_json(msg=msg, **result, invocation={})


def run_module(options: Options, execute: Callable[[Fields, bool], Result]) -> NoReturn:
    module = NoLogModule(defer_auth_masking(options), supports_check_mode=True)
    gc.freeze()  # Garbage collection passes over the SDK's objects would take 0.1 s.
    result = build_module_result(execute, module.params, module.check_mode)
    for warning in result.pop("warnings", ()):
        module.warn(warning)
    if result.get("failed"):
        module.fail_json(**result)
    module.exit_json(**result)


def build_module_result(
    execute: Callable[[Fields, bool], Result], params: Mapping[str, Any], check_mode: bool
) -> Result:
    try:
        result = execute(Fields.from_mapping(params, []), check_mode)
    except KubenodesError as error:
        return {"failed": True, "changed": False, "msg": str(error)}
    if warnings := result.pop("warnings", ()):
        result["warnings"] = list(dict.fromkeys(warnings))
    if failure := result.pop("failure", ""):
        result |= {"failed": True, "msg": failure}
    return result


def start_run(params: Fields, cluster: str, check_mode: bool, cloud: Cloud | None = None) -> Run:
    """Raise ValidationError if `params` has validation errors, otherwise connect, unless `cloud` is given."""
    limits = RunnerLimits(
        params.get_int("concurrency", RunnerLimits.concurrency, 1, 100),
        params.get_int("timeout", int(RunnerLimits.server_timeout), 1, SECONDS_PER_DAY),
        params.get_int("volume_timeout", int(RunnerLimits.volume_timeout), 1, SECONDS_PER_DAY),
    )
    lock_timeout = params.get_int("lock_timeout", int(Run.lock_timeout), 0, SECONDS_PER_DAY)
    connection = {key: params.get_raw_value(key) for key in CONNECTION} | {
        "cloud": params.read_value("cloud", _parse_cloud, None),
        "api_timeout": params.get_int("api_timeout", 0, 0, SECONDS_PER_DAY) or None,
    }
    mask_credentials(connection)
    require_lock = params.get_bool("require_lock", Run.require_lock)
    raise_if_errors(params.validation_errors)
    return Run(cloud or Cloud(connection, cluster), check_mode, limits, lock_timeout, require_lock)


def _parse_cloud(value: Any) -> str | Mapping[str, Any]:
    """Parse a cloud name or a clouds.yaml entry. The SDK's error for any other value would include the password."""
    if not isinstance(value, Mapping) and "{" not in str(value):
        return parse_text(value)
    entry = parse_mapping(value)
    if not isinstance(entry.get("auth", {}), Mapping):
        raise ValueError("the value of `auth` is not a mapping of keys to values.")
    return entry
