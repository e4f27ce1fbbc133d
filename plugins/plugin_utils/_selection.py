"""Selects machines with a JMESPath expression."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..module_utils._errors import KubenodesError


def compile_selector(
    origin: str, expression: str | None, validation_errors: list[str]
) -> Callable[[Mapping[str, Any]], bool] | None:
    """Return a predicate for `expression`: a condition such as `pool == 'gpu'`, or a filter, `[?pool == 'gpu']`."""
    if not expression:
        return None
    try:
        import jmespath
    except ImportError:
        validation_errors.append(f"{origin}: the Python package jmespath is missing. Run: pip install jmespath")
        return None
    try:
        compiled = jmespath.compile(expression)
    except jmespath.exceptions.JMESPathError as error:
        validation_errors.append(f"{origin}: {error}")
        return None

    def is_selected(machine: Mapping[str, Any]) -> bool:
        try:
            return bool(compiled.search([machine] if expression.lstrip().startswith("[") else machine))
        except jmespath.exceptions.JMESPathError as error:
            raise KubenodesError(f"{origin}: {error}") from None

    return is_selected
