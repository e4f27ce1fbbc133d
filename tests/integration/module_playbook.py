"""Run many module calls in one ansible-playbook process."""

import itertools
import json

PORT, SERVER = "kubenodes.openstack.os_port_tagged", "kubenodes.openstack.os_boot_volume_server"


def run_calls(cluster, calls, *arguments):
    """Run each (module, arguments) pair of the mapping `calls`, and return its result under the same key.

    Consecutive calls of one module are the items of a loop, which saves the start of a worker process for each.
    """
    tasks, path = [], cluster.work_directory / "results.json"
    for module, group in itertools.groupby(calls.values(), key=lambda call: call[0]):
        items = [module_arguments for _, module_arguments in group]
        templates = {name: f"{{{{ item['{name}'] | default(omit) }}}}" for item in items for name in item}
        tasks.append({module: templates, "loop": items, "register": f"task_{len(tasks)}", "ignore_errors": True})
    results = " + ".join(f"{task['register']}.results" for task in tasks)
    save_task = {"copy": {"dest": str(path), "content": f"{{{{ ({results}) | to_json }}}}"}, "check_mode": False}
    cluster.run_plays({"tasks": [*tasks, save_task]}, arguments=arguments)
    return dict(zip(calls, json.loads(path.read_text()), strict=True))


def list_drifted_fields(result):
    (entry,) = result.get("servers") or result["ports"]
    return [difference["field"] for difference in entry["drift"]]
