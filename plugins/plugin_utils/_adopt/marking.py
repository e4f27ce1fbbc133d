"""Plan the writes that mark existing resources, and compute the view that results from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

from ...module_utils._cloud import neutron
from ...module_utils._cloud.view import View
from ...module_utils._engine.plan import Call, Change, create_call
from ...module_utils._errors import format_names
from ...module_utils._kinds import Kind, Operation
from ...module_utils._marks import MAX_DESCRIPTION_LENGTH, Mark


class Resource(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def mark(self) -> Mark | None: ...


R = TypeVar("R", bound=Resource)


@dataclass
class Marking:
    view: View
    validation_errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    writes: list[tuple[Change, Call]] = field(default_factory=list)
    _updated_fields_by_id: dict[str, Mapping[str, Any]] = field(default_factory=dict)

    def require_single_match(self, description: str, matches: Sequence[R], required: bool = True) -> R | None:
        """Return the only item of `matches`. Record an error if there are several, or none and `required` is true."""
        if len(matches) > 1:
            self.validation_errors.append(
                f"Cannot adopt {description}: {len(matches)} resources match"
                f" ({format_names(match.id for match in matches)}). Rename or delete the duplicates."
            )
        elif not matches and required:
            self.validation_errors.append(
                f"Cannot find {description}. Check that the variables describe what Terraform built."
            )
        return matches[0] if len(matches) == 1 else None

    def adopt_resource(self, kind: Kind, name: str, resource: Resource, mark: Mark, write: Call, **fields: Any) -> None:
        """Plan `write` unless `resource` is already adopted. `fields` are its other attributes after `write`."""
        if self.view.mark.is_same_cluster(resource.mark):
            return
        if resource.mark:
            self.validation_errors.append(
                f"Cannot adopt {kind} {name} ({resource.id}): it belongs to the cluster {resource.mark.cluster}."
                " Check openstack_cluster_name."
            )
        self.writes.append((Change(Operation.ADOPT, kind, name, note=resource.id, machine=mark.machine), write))
        self._updated_fields_by_id[resource.id] = {"mark": mark, **fields}

    def adopt_neutron_resource(self, neutron_kind: str, name: str, resource: Resource, mark: Mark) -> None:
        if len(mark.to_description()) > MAX_DESCRIPTION_LENGTH:
            self.validation_errors.append(
                f"Cannot adopt {name} ({resource.id}): its mark exceeds {MAX_DESCRIPTION_LENGTH} characters."
                " Reduce its managed rules to about 45."
            )
        resource_kind = Kind.from_neutron_name(neutron_kind)
        self.adopt_resource(
            resource_kind, name, resource, mark, create_call(neutron.set_mark, neutron_kind, resource.id, mark)
        )

    def build_marked_view(self) -> View:
        """Return `view` as it will be after all `writes`."""
        return self.view.map_resources(
            lambda resources: (
                replace(resource, **self._updated_fields_by_id.get(resource.id, {})) for resource in resources
            )
        )
