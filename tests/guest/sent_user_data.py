"""Create a server on the sandbox with the real module, and read back what Nova received."""

from tests.integration.harness import ModuleRunner, create_network
from tests.sandbox import Project, admin, up


def create_server(**options):
    """Return the user data that Nova stored, and the volumes' IDs by name."""
    up()
    project = Project.create()
    create_network(project.connect(), "internal")
    result = ModuleRunner(project).run_server_module(
        name="node", flavor="d1.large", image="ubuntu-24.04", network="internal", **options
    )
    server = result["server"]
    # Nova shows user data only to an administrator.
    server_details = admin().compute.get(f"/servers/{server['id']}", microversion="2.3").json()["server"]
    return server_details["OS-EXT-SRV-ATTR:user_data"], {volume["name"]: volume["id"] for volume in server["volumes"]}
