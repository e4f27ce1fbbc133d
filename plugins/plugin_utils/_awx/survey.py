"""Checks the variable names of an AWX survey, and rewrites errors for someone who has no command line. Pure."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils._errors import NonFatalError
from .._variables.access import ACCESS_NAMES
from .._variables.cluster_variables import SURVEY_PREFIX, is_answered
from .._variables.names import KNOWN_VARIABLES, KUBESPRAY_VARIABLES

SURVEY_VARIABLES = sorted(KNOWN_VARIABLES.union(KUBESPRAY_VARIABLES, ACCESS_NAMES))
# AWX passes one or both to every job.
JOB_VARIABLES = ("awx_job_id", "tower_job_id")
# The question names of extensions/awx/cluster.yml, because a survey does not show its variables.
QUESTION_BY_VARIABLE = {
    "openstack_concurrency": "Writes at a time",
    "openstack_confirm": "The cluster's name",
    "openstack_dead": "Dead machines",
    "openstack_delete_kept_volumes": "Also delete kept volumes",
    "openstack_drain": "Evict pods first",
    "openstack_fail_on_drift": "Fail if anything needs attention",
    "openstack_max_surge": "New machines at a time",
    "openstack_max_unavailable": "Machines deleted first at a time",
    "openstack_remove": "Machines or pools to remove",
    "openstack_replace": "Machines or pools to replace",
    "openstack_resize_in_place": "Resize in place for a new flavor",
    "openstack_roll_control_plane": "Also roll masters and etcd hosts",
    "openstack_timeout": "Seconds to wait for a server",
}
KUBECONFIG_ADVICE = 'Add a credential of the type "Kubeconfig for kubenodes" to the job template.'


def check_survey_names(names: Iterable[str]) -> list[str]:
    """Return an error for each survey variable in `names` that is meant for this collection, and is unknown."""
    errors: list[str] = []
    for name in sorted(name.removeprefix(SURVEY_PREFIX) for name in names if name.startswith(SURVEY_PREFIX)):
        has_own_prefix = name.lower().startswith("openstack_")
        matches = difflib.get_close_matches(name.lower(), SURVEY_VARIABLES, 1, 0.8 if has_own_prefix else 0.9)
        if name not in SURVEY_VARIABLES and (has_own_prefix or matches):
            hint = f" Did you mean {SURVEY_PREFIX}{matches[0]}?" if matches else ""
            message = f"{name} is not a variable of kubenodes.openstack.{hint} Rename it in the template's survey."
            errors.append(NonFatalError(f"{SURVEY_PREFIX}{name}: {message}"))
    return errors


def rewrite_error_for_awx(message: str, task_vars: Mapping[str, Any]) -> str:
    """In an AWX job, name the survey's questions in `message` instead of variables and `-e`."""
    if not any(name in task_vars for name in JOB_VARIABLES):
        return message

    def rewrite_advice(match: re.Match[str]) -> str:
        values = ", ".join(match[2].split(","))
        return f"launch the job again with {values} in {_describe_question(match[1])}"

    def rewrite_origin(match: re.Match[str]) -> str:
        return _describe_question(match[0]) if is_answered(task_vars.get(SURVEY_PREFIX + match[0])) else match[0]

    message = re.sub(r"(?m)(?<=^  - )\w+(?=: )", rewrite_origin, message)
    message = re.sub(r"pass -e (\w+)=(\S*[^\s.])", rewrite_advice, message)
    return re.sub(r"(?<=  - )openstack_kubeconfig: is needed[^.]*\.", rf"\g<0> {KUBECONFIG_ADVICE}", message)


def _describe_question(variable: str) -> str:
    question = QUESTION_BY_VARIABLE.get(variable)
    return f'the survey field "{question}" ({SURVEY_PREFIX}{variable})' if question else SURVEY_PREFIX + variable
