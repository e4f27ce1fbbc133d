"""Modify a project through openstacksdk, to simulate an operator's manual changes."""

from tests.integration.harness import wait_until
from tests.sandbox import admin


def wait_for_volume_status(cloud, volume_id, status="available"):
    wait_until(lambda: cloud.block_storage.get_volume(volume_id).status == status)
    return cloud.block_storage.get_volume(volume_id)


def create_volume(cloud, **attributes):
    return wait_for_volume_status(cloud, cloud.block_storage.create_volume(**attributes).id)


def create_snapshot(cloud, volume_id, name):
    snapshot = cloud.block_storage.create_snapshot(name=name, volume_id=volume_id, is_forced=True)
    wait_until(lambda: cloud.block_storage.get_snapshot(snapshot.id).status == "available")
    return snapshot


def detach_volume(cloud, server_id, volume_id):
    cloud.compute.delete(f"/servers/{server_id}/os-volume_attachments/{volume_id}").raise_for_status()
    wait_until(lambda: volume_id not in {each.id for each in cloud.compute.get_server(server_id).attached_volumes})


def preserve_volume_in_nova(cloud, server_id, volume_id):
    body = {"volumeAttachment": {"volumeId": volume_id, "delete_on_termination": False}}
    path = f"/servers/{server_id}/os-volume_attachments/{volume_id}"
    cloud.compute.put(path, json=body, microversion="2.85").raise_for_status()


def delete_server(cloud, server_id):
    cloud.compute.delete_server(server_id)
    wait_until(lambda: server_id not in {server.id for server in cloud.compute.servers(details=False)})


def get_attached_server_name(cloud, volume_id):
    (attachment,) = cloud.block_storage.get_volume(volume_id).attachments
    return cloud.compute.get_server(attachment["server_id"]).name


def wait_for_balancer(cloud, balancer_id):
    wait_until(lambda: cloud.load_balancer.get_load_balancer(balancer_id).provisioning_status == "ACTIVE")


def create_qos_policy(project, name):
    """Only an administrator can create one."""
    return admin().network.create_qos_policy(name=name, project_id=project.id)
