"""Resolve the names and IDs in the input to cloud resources."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Protocol, TypeVar

from .._errors import format_names
from .._fields import Ref
from .catalog import Image


class NamedResource(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...


N = TypeVar("N", bound=NamedResource)


def find_matches(ref: Ref, choices: Collection[N]) -> list[N]:
    """Return the `choices` whose ID is `ref.value`, or else those with that name."""
    id_matches = [choice for choice in choices if choice.id == ref.value]
    return id_matches or [choice for choice in choices if choice.name == ref.value]


def resolve_ref(
    validation_errors: list[str], kind: str, ref: Ref | None, choices: Collection[N], hint: str = ""
) -> N | None:
    if ref is None:
        return None
    matches = find_matches(ref, choices)
    if len(matches) == 1:
        return matches[0]
    if matches:
        validation_errors.append(
            f"{ref} matches {len(matches)} {kind}s. Use an ID{hint}: {format_names(choice.id for choice in matches)}."
        )
    else:
        validation_errors.append(format_unknown_ref(kind, ref, (choice.name or choice.id for choice in choices)))
    return None


def resolve_name(validation_errors: list[str], kind: str, ref: Ref | None, choices: Collection[str]) -> str:
    if ref and ref.value not in choices:
        validation_errors.append(format_unknown_ref(kind, ref, choices))
    return ref.value if ref else ""


def _filter_eligible_images(ref: Ref, images: Collection[Image]) -> list[Image]:
    return [image for image in images if not image.unlisted_kind or image.id == ref.value]


def list_usable_images(ref: Ref, images: Collection[Image], newest_only: bool) -> list[Image]:
    matches = find_matches(ref, [image for image in _filter_eligible_images(ref, images) if image.status == "active"])
    return sorted(matches, key=lambda image: (image.created, image.id))[-1:] if newest_only else matches


def resolve_image(validation_errors: list[str], ref: Ref, images: Collection[Image], newest_only: bool) -> Image | None:
    usable_images = list_usable_images(ref, images, newest_only)
    eligible_images = _filter_eligible_images(ref, images)
    if not find_matches(ref, eligible_images) and (unlisted := find_matches(ref, images)):
        choices = "; ".join(f"{image.id} is {image.unlisted_kind}" for image in unlisted)
        validation_errors.append(f"{ref} matches only images that are never used by name: {choices}. Set an ID.")
        return None
    if not usable_images and (inactive := find_matches(ref, eligible_images)):
        validation_errors.append(f"{ref} is {inactive[0].status}, and only an active image can boot.")
        return None
    return resolve_ref(validation_errors, "image", ref, usable_images or eligible_images, hint=", or set image_newest")


def format_unknown_ref(kind: str, ref: Ref, names: Iterable[str]) -> str:
    return f"{ref} matches no {kind} in this cloud. Choices: {format_names(names)}."
