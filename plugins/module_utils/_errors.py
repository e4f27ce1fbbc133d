"""Errors that are reported as a message rather than a traceback."""

from __future__ import annotations

from collections.abc import Iterable

MAX_LISTED_ITEMS = 15


class KubenodesError(Exception):
    """Base class of all expected failures."""


class NonFatalError(str):
    """A validation error after which the remaining input can still be validated against the cloud."""


class ValidationError(KubenodesError):
    """The input is invalid. Raised before any write."""

    def __init__(self, validation_errors: Iterable[str]) -> None:
        self.validation_errors = list(dict.fromkeys(validation_errors))
        super().__init__(format_bullet_list("Nothing was changed, because:", self.validation_errors))


class CloudError(KubenodesError):
    """A request failed. `status` is the HTTP status code, or None if there was no response."""

    def __init__(self, message: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


def raise_if_errors(validation_errors: list[str]) -> None:
    if validation_errors:
        raise ValidationError(validation_errors)


def format_bullet_list(heading: str, lines: list[str]) -> str:
    bullets = [f"  - {line}" for line in lines[:MAX_LISTED_ITEMS]]
    if len(lines) > MAX_LISTED_ITEMS:
        bullets.append(f"  ... and {len(lines) - MAX_LISTED_ITEMS} more")
    return "\n".join([heading, *bullets])


def format_names(names: Iterable[str]) -> str:
    unique_names = sorted(set(names))
    suffix = f" and {len(unique_names) - MAX_LISTED_ITEMS} more" if len(unique_names) > MAX_LISTED_ITEMS else ""
    return ", ".join(unique_names[:MAX_LISTED_ITEMS]) + suffix or "none"
