"""Routes by way of a machine, such as those of Kubernetes' cloud controller, go with it."""

import pytest

from tests.integration.harness import create_network


@pytest.mark.parametrize("max_surge", [1, 0])
def test_routes_leave_an_unmanaged_router_with_their_machines(cloud, cluster, max_surge):
    create_network(cloud, routed=True)
    # Another network with the same addresses.
    create_network(cloud, "other", routed=True)
    router, other_router = (cloud.network.find_router(f"{name}-router", False) for name in ("internal", "other"))
    cluster.set_variables(network_name="internal", use_existing_network=True, openstack_create_security_groups=False)
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=3, flavor_k8s_node="m1.medium", openstack_kubernetes=False)
    cluster.run_provision()
    names = [f"prod-k8s-node-nf-{slot}" for slot in (1, 2, 3)]
    addresses = [*(cloud.network.find_port(name, False).fixed_ips[0]["ip_address"] for name in names), "10.1.3.254"]
    routes = [{"destination": f"10.233.{64 + index}.0/24", "nexthop": hop} for index, hop in enumerate(addresses)]
    for each in (router, other_router):
        cloud.network.update_router(each, routes=routes)

    def list_routes(router):
        return sorted(cloud.network.get_router(router.id).routes, key=lambda route: route["destination"])

    for index, playbook, variables in (
        (0, "roll", {"openstack_replace": names[0], "openstack_max_surge": max_surge, "openstack_max_unavailable": 1}),
        (1, "scale_down", {"openstack_remove": names[1], "number_of_k8s_nodes_no_floating_ip": 2}),
        (2, "destroy", {}),
    ):
        run = cluster.run_playbook(playbook, openstack_confirm="prod", **variables)
        assert run.text.count(f"remove {routes[index]['destination']} via {addresses[index]}") == 1, run.output
        assert list_routes(router) == routes[index + 1 :]
    assert list_routes(other_router) == routes
