"""Images are replaced and machines are modified outside the collection. Converging deletes nothing."""

import pytest

from tests.integration.harness import index_by_name, list_resource_ids, wait_until
from tests.integration.resources import detach_volume

pytestmark = pytest.mark.campaign


def upload_image(cloud, name):
    image = cloud.image.post("/images", json={"name": name, "disk_format": "raw", "container_format": "bare"}).json()
    headers = {"Content-Type": "application/octet-stream"}
    cloud.image.put(f"/images/{image['id']}/file", data=bytes(1024), headers=headers).raise_for_status()
    return image["id"]


@pytest.mark.usefixtures("unmanaged_network")
def test_deleted_replaced_or_duplicated_image_does_not_affect_existing_servers(cloud, cluster):
    first_image_id = upload_image(cloud, "golden")
    cluster.set_variables(
        image="golden", number_of_k8s_nodes_no_floating_ip=1, node_user_data="#!/bin/sh\ntrue\n"
    ).run_provision()
    cloud.image.delete_image(first_image_id)
    run_without_image = cluster.run_provision()
    assert (
        run_without_image.writes,
        "0 drifted" in run_without_image.text,
        "do not need it" in run_without_image.text,
    ) == ([], True, True)

    second_image_id = upload_image(cloud, "golden")
    preview, run = cluster.run_provision("--check", "--diff"), cluster.run_provision("--diff")
    drift = (
        f"! drift server prod-k8s-node-nf-1: image {first_image_id} -> golden ({second_image_id}) (needs replacement)"
    )
    assert (drift in preview.text, drift in run.text, run.writes) == (True, True, [])

    upload_image(cloud, "golden")
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=2, node_user_data="#!/bin/sh\r\ntrue  \n\n")
    refused = cluster.run_provision(fails=True)
    newest_image_id = max(cloud.image.images(name="golden"), key=lambda image: (image.created_at, image.id)).id
    assert (refused.writes, second_image_id in refused.text, newest_image_id in refused.text) == ([], True, True)

    initial_server_ids = list_resource_ids(cloud)["servers"]
    assert "user_data" not in cluster.set_variables(image_newest=True).run_provision("--diff").text
    assert set(initial_server_ids) < set(list_resource_ids(cloud)["servers"])
    assert (
        index_by_name(cloud.block_storage.volumes())["prod-k8s-node-nf-2-root"].volume_image_metadata["image_id"]
        == newest_image_id
    )


def test_externally_modified_machine_has_no_drift_and_is_recreated_after_deletion(cloud, cluster):
    unmanaged_ip = cloud.network.create_ip(
        floating_network_id=cloud.network.find_network("public", ignore_missing=False).id
    )
    group = cloud.network.create_security_group(name="lb-sg")
    initial_ids = list_resource_ids(cloud)
    pool = {"count": 1, "floating_ips": [unmanaged_ip.floating_ip_address], "root_volume": {"size": 20}}
    cluster.set_variables(openstack_pools={"a": pool}, openstack_allowed_address_pairs=True).run_provision()
    port, (root,), (server,) = (
        cloud.network.find_port("prod-a-1", ignore_missing=False),
        *(list_resource_ids(cloud)[k] for k in ("volumes", "servers")),
    )
    pairs = [*port.allowed_address_pairs, {"ip_address": "10.7.0.0/24"}]
    cloud.network.update_port(
        port, security_group_ids=[*port.security_group_ids, group.id], allowed_address_pairs=pairs
    )
    cloud.network.set_tags(port, [*port.tags, "theirs"])
    extend_action = {"os-extend": {"new_size": 40}}
    cloud.block_storage.post(f"/volumes/{root}/action", json=extend_action, microversion="3.42").raise_for_status()
    wait_until(lambda: cloud.block_storage.get_volume(root).size == 40)
    run = cluster.run_provision()
    assert (run.writes, "0 drifted" in run.text) == ([], True)

    cloud.compute.delete_server(server)
    wait_until(lambda: not {"servers", "volumes"} & set(list_resource_ids(cloud)))
    cluster.run_provision()
    (recreated_id,) = list_resource_ids(cloud)["servers"]
    assert cloud.network.get_port(cloud.network.get_ip(unmanaged_ip.id).port_id).device_id == recreated_id

    cluster.set_variables(image="rocky-9").run_playbook("roll", openstack_confirm="prod", openstack_kubernetes=False)
    (replacement_id,) = set(list_resource_ids(cloud)["servers"]) - {recreated_id}
    assert cloud.network.get_port(cloud.network.get_ip(unmanaged_ip.id).port_id).device_id == replacement_id
    cluster.run_destroy()
    assert (list_resource_ids(cloud), cloud.network.get_ip(unmanaged_ip.id).port_id) == (initial_ids, None)


# Up to two volumes are read individually, and more with a list.
@pytest.mark.parametrize("volume_count", [1, 3])
@pytest.mark.usefixtures("unmanaged_network")
def test_volume_that_loses_its_mark_during_destroy_is_preserved_and_named(project, cloud, cluster, volume_count):
    volumes = [{"name": f"data{index}", "size": 1} for index in range(volume_count)]
    cluster.set_variables(number_of_k8s_nodes_no_floating_ip=1, flavor_k8s_node="m1.medium", node_volumes=volumes)
    cluster.run_provision()
    (server_id,), (volume_id, *_) = (list_resource_ids(cloud)[kind] for kind in ("servers", "volumes"))
    detach_volume(cloud, server_id, volume_id)
    project.knobs(faults=[{"match": "DELETE .*/servers/", "status": "hang"}])
    process = cluster.start_playbook("destroy", openstack_confirm="prod")
    project.wait_held()
    cloud.block_storage.delete_volume_metadata(volume_id, ["kubenodes.cluster"])
    project.knobs()
    output = " ".join(process.communicate()[0].split())
    assert process.returncode, output
    assert f"Volume {volume_id} lost this cluster's mark during the run, so it was not deleted." in output
    assert list_resource_ids(cloud)["volumes"] == [volume_id]
