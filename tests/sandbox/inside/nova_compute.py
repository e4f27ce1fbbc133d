"""nova-compute on a hypervisor that runs no guests."""

from nova.cmd import compute  # isort: skip  # First, because it chooses the threading model.

import sys
import time

from nova import exception
from nova.virt import fake, node
from oslo_context import context as request_context

from . import knobs, other_clouds


class Hypervisor(fake.FakeDriver):
    vcpus, memory_mb, local_gb = 100_000, 800_000_000, 6_000_000

    def get_nodenames_by_uuid(self, refresh=False):
        return {node.get_local_node_uuid(): self._host}

    def get_available_resource(self, nodename):
        # The stock fake generates a new ID at each start, which would not match the saved database.
        return {**super().get_available_resource(nodename), "uuid": node.get_local_node_uuid()}

    def spawn(self, context, instance, *args, **kwargs):
        project_knobs = knobs.read_knobs(instance.project_id)
        time.sleep(project_knobs["spawn_s"])
        if knobs.is_match(project_knobs["fail_spawn"], instance.display_name):
            raise exception.BuildAbortException(instance_uuid=instance.uuid, reason="the hypervisor refused")
        super().spawn(context, instance, *args, **kwargs)


def get_job_knobs():
    return knobs.read_knobs(getattr(request_context.get_current(), "project_id", None))


if __name__ == "__main__":
    sys.modules["nova.virt.sandbox"] = sys.modules[__name__]  # Nova loads drivers only from nova.virt.
    other_clouds.override_options(other_clouds.COMPUTE_HOST_OPTIONS, get_job_knobs)
    compute.main()
