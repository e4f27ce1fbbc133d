"""Apply a plan to a view instead of a cloud, so that the planners' properties can be tested quickly."""

from dataclasses import replace

from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud import floating_ips, servers, volumes
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.catalog import Flavor, Image, VolumeType
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.networks import Network, Subnet
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.ports import Port
from ansible_collections.kubenodes.openstack.plugins.module_utils._cloud.view import View
from ansible_collections.kubenodes.openstack.plugins.module_utils._engine.plan import resolve_pending_ids
from ansible_collections.kubenodes.openstack.plugins.module_utils._marks import Mark
from ansible_collections.kubenodes.openstack.plugins.module_utils._ports import request, writes

ZONES = ("az1", "az2", "az3")
EMPTY_VIEW = View(
    "prod",
    networks=(
        Network("n1", "internal", None, False, True, True, ""),
        Network("n2", "public", None, True, False, True, ""),
    ),
    subnets=(Subnet("s1", "internal", None, "n1", "10.0.0.0/24", ()),),
    keypairs={"mine": "ssh-ed25519 AAAA"},
    flavors=tuple(Flavor(name, name, 1, 1024, 40, 100) for name in ("small", "large")),
    images=tuple(Image(name, name, "active", "", 4, 0) for name in ("old", "new")),
    volume_types=(VolumeType("hdd", "hdd"), VolumeType("ssd", "ssd")),
    compute_zones=ZONES,
    can_change_delete_flag=True,
    default_volume_type=None,
    **dict.fromkeys(("deleted_servers", "snapshots", "routers", "balancers", "roll_markers"), ()),
    **dict.fromkeys(("security_groups", "server_groups"), ()),
)


class FakeCloud:
    def __init__(self):
        self.servers, self.volumes, self.ports, self.floating_ips = {}, {}, {}, {}
        self.created_count = 0

    def create_view(self):
        kinds = ("servers", "volumes", "ports", "floating_ips")
        return replace(EMPTY_VIEW, **{kind: tuple(getattr(self, kind).values()) for kind in kinds})

    def apply_steps(self, steps):
        """Apply `steps`. A write without a handler, such as any deletion, raises `KeyError`."""
        handlers = {
            writes.create_tagged_ports: self.create_port,
            writes.converge_port: self.update_port,
            floating_ips.allocate_address: self.allocate_address,
            volumes.create_volume: self.create_volume,
            volumes.extend_volume: lambda id_, size: update_resource(self.volumes, id_, size=size),
            volumes.retype_volume: lambda id_, name, _: update_resource(self.volumes, id_, type=name),
            volumes.record_refused_retype: lambda id_, *_: id_,
            volumes.set_metadata: lambda id_, metadata: update_resource(
                self.volumes, id_, metadata=self.volumes[id_].metadata | metadata
            ),
            volumes.mark_volume_used: lambda id_: update_resource(
                self.volumes, id_, metadata=self.volumes[id_].metadata | {volumes.USED: id_}
            ),
            servers.create_server: self.create_server,
            servers.update_labels: self.update_labels,
        }
        ids = {}
        for step in steps:
            if step.call:
                ids[step.key] = handlers[step.call.function](*resolve_pending_ids(step.call.arguments, ids))
            else:
                ids[step.key] = resolve_pending_ids(step.target, ids)

    def add_resource(self, table, kind, *fields):
        self.created_count += 1
        id_ = f"id-{self.created_count}"
        table[id_] = kind(id_, *fields)
        return id_

    def create_port(self, desired):
        settings = request.build_create_settings(desired, desired.mark)
        attributes = ((), "", (), (), True, "normal", frozenset(settings.tags), "", "", 1, "")
        return self.add_resource(self.ports, Port, settings.name, settings.mark, settings.network_id, *attributes)

    def update_port(self, id_, desired):
        port = self.ports[id_]
        settings, tags = request.build_update_settings(desired, port), request.compute_tag_change(desired, port)
        changed_fields = {name: value for name, value in vars(settings).items() if value is not None}
        return update_resource(
            self.ports, id_, **changed_fields, tags=port.tags.union(tags.add).difference(tags.remove)
        )

    def allocate_address(self, mark, network_id, port_id, _):
        return self.add_resource(
            self.floating_ips, floating_ips.FloatingIp, f"192.0.2.{self.created_count}", mark, network_id, port_id
        )

    def create_volume(self, new_volume):
        mark, source = Mark.from_metadata(new_volume.metadata), (new_volume.image_id, new_volume.snapshot_id)
        metadata = new_volume.metadata | {volumes.USED: volumes.UNUSED}
        attributes = (new_volume.size, new_volume.type_id or "hdd", "nova", False, True)
        return self.add_resource(
            self.volumes, volumes.Volume, new_volume.name, "available", mark, *attributes, *source, metadata, ()
        )

    def create_server(self, new_server):
        attached = {
            device.uuid: device.delete_on_termination for device in new_server.devices if device.source_type == "volume"
        }
        attributes = (
            new_server.zone or ZONES[0],
            new_server.flavor_id,
            1,
            1024,
            "",
            new_server.metadata,
            frozenset(new_server.tags),
            attached,
        )
        id_ = self.add_resource(
            self.servers, servers.Server, new_server.name, "ACTIVE", new_server.mark, *attributes, (), True, "", "", ""
        )
        for nic in new_server.nics:
            update_resource(self.ports, nic.id, device_id=id_, device_owner="compute:nova")
        for volume_id in attached:
            update_resource(self.volumes, volume_id, status="in-use", server_ids=(id_,))
        return id_

    def update_labels(self, id_, metadata, drop_keys, *_):
        remaining_metadata = {key: value for key, value in self.servers[id_].metadata.items() if key not in drop_keys}
        return update_resource(self.servers, id_, metadata=remaining_metadata | metadata)


def update_resource(table, id_, **fields):
    table[id_] = replace(table[id_], **fields)
    return id_
