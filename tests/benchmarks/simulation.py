"""Plan and report a cluster without a cloud: python -m tests.benchmarks.simulation MACHINES.

Prints the duration of each phase in seconds. Writes the result of os_cluster to result.json and the data of the
inventory plugin to inventory.json, both in the working directory.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud import (
    catalog,
    networks,
    ports,
    servers,
    volumes,
)
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.view import View
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine.converge import Outcome
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine.plan import Plan
from ansible_collections.kubenodes.openstack.plugins.module_utils._fields import Fields
from ansible_collections.kubenodes.openstack.plugins.module_utils._ports.request import build_create_settings
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._cluster.provision import ProvisionJob
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._commands.invocation import (
    Invocation,
    build_result,
    describe_machines,
)
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._inventory_update import select_hosts_to_add
from ansible_collections.kubenodes.openstack.plugins.plugin_utils._report import text as report

from . import workload
from .contenders import VARIABLES
from .measure import require_condition

EMPTY_VIEW = View(
    workload.CLUSTER,
    networks=(networks.Network("n", workload.NETWORK, None, False, True, True, ""),),
    subnets=(networks.Subnet("s", "subnet", None, "n", "10.0.0.0/16", ()),),
    keypairs={workload.KEY: ""},
    security_groups=(),
    server_groups=(),
    flavors=(catalog.Flavor("f", workload.FLAVOR, 2, 4096, 0, 0),),
    images=(catalog.Image("i", workload.IMAGE, "active", "", 4, 0),),
    volume_types=(catalog.VolumeType("t", workload.VOLUME_TYPE),),
    can_change_delete_flag=True,
    **dict.fromkeys(("servers", "deleted_servers", "ports", "volumes", "floating_ips", "routers", "balancers"), ()),
)


def simulate_plan(plan: Plan) -> View:
    """Return the view after `plan` has been applied. The ID of a resource is the key of the step that creates it."""
    builders: dict[str, Callable[..., Any]] = {"server": _build_server, "port": _build_port, "volume": _build_volume}
    resources: dict[str, list[Any]] = {"server": [], "port": [], "volume": []}
    server_ids = {step.change.machine: str(step.key) for step in plan.steps if step.change.kind == "server"}
    for step_index, step in enumerate(plan.steps):
        if step.change.action == "create":
            build_resource = builders[step.change.kind]
            resources[step.change.kind].append(
                build_resource(step.call.arguments[0], str(step.key), server_ids[step.change.machine], step_index)
            )
    return replace(
        EMPTY_VIEW,
        servers=tuple(resources["server"]),
        ports=tuple(resources["port"]),
        volumes=tuple(resources["volume"]),
    )


def _build_server(request: Any, server_id: str, *_: object) -> Any:
    raw = {
        "id": server_id,
        "name": request.name,
        "status": "ACTIVE",
        "flavor": {"original_name": workload.FLAVOR},
        "metadata": request.metadata,
        "tags": request.tags,
        "OS-SRV-USG:launched_at": "2026-01-01T00:00:00.000000",
        "os-extended-volumes:volumes_attached": [
            {"id": device.uuid, "delete_on_termination": True} for device in request.devices
        ],
    }
    return servers._parse_server(raw)


def _build_port(request: Any, port_id: str, server_id: str, step_index: int) -> Any:
    return ports.Port(
        id=port_id,
        name=request.name,
        mark=build_create_settings(request, request.mark).mark,
        network_id="n",
        fixed_ips=(ports.FixedIp("s", f"10.0.{step_index // 256}.{step_index % 256}"),),
        mac_address="",
        security_group_ids=(),
        pairs=(),
        port_security=True,
        vnic_type="normal",
        tags=frozenset(request.cluster_tags),
        device_id=server_id,
        device_owner="compute:az1",
        revision=1,
        created="",
    )


def _build_volume(request: Any, volume_id: str, server_id: str, _: int) -> Any:
    raw = {
        "id": volume_id,
        "name": request.name,
        "status": "in-use",
        "size": request.size,
        "metadata": {**request.metadata, volumes.USED: volume_id},
        "volume_type": workload.VOLUME_TYPE,
        "availability_zone": "nova",
        "encrypted": False,
        "bootable": bool(request.image_id),
        "snapshot_id": None,
        "attachments": [{"server_id": server_id}],
    }
    return volumes._parse_volume(raw)


def main(machine_count: int) -> None:
    seconds = {}

    @contextmanager
    def record_duration(phase: str) -> Iterator[None]:
        started_at = time.perf_counter()
        yield
        seconds[phase] = time.perf_counter() - started_at

    def plan_and_report(view: View) -> tuple[Plan, dict[str, Any]]:
        variables = Fields.from_mapping(VARIABLES | {"number_of_k8s_nodes_no_floating_ip": machine_count}, [])
        invocation = Invocation(variables, Fields.from_mapping({}, []), True, None, print, print)
        spec = invocation.parse_cluster_spec()
        plan = ProvisionJob(spec).create_plan(view)
        report.format_plan(spec.name, "no cloud", plan, [])
        outcome = Outcome(plan, view, [], plan.writes)
        return plan, build_result(outcome) | describe_machines(invocation, spec, outcome, plan.findings)

    with record_duration("plan_new"):
        initial_plan = plan_and_report(EMPTY_VIEW)[0]
    require_condition(
        len(initial_plan.server_requests) == machine_count and not initial_plan.validation_errors,
        f"Expected {machine_count} server requests and no errors, got {len(initial_plan.server_requests)}"
        f" and {initial_plan.validation_errors}.",
    )
    view = simulate_plan(initial_plan)
    del initial_plan
    with record_duration("plan_existing"):
        converged_plan, result = plan_and_report(view)
    require_condition(
        not (converged_plan.steps or converged_plan.findings),
        f"Expected an empty plan, got: {[*converged_plan.changes, *converged_plan.findings][:3]}",
    )
    inventory = {"hosts": result["hosts"], "shared": result.pop("shared")}
    Path("inventory.json").write_text(json.dumps(inventory))
    result["hosts"] = select_hosts_to_add(inventory["hosts"], inventory["shared"], True, {})
    Path("result.json").write_text(json.dumps(result))
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(int(sys.argv[1]))
