#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: os_boot_volume_server
short_description: Manage servers that boot from typed volumes, one or hundreds
description:
  - Creates each server's volumes in Cinder, with a name, marks, type and zone, then boots the server from them.
  - On an existing server it extends and retypes volumes and updates the name, metadata and tags. It reports any other
    difference as drift, and rebuilds only a server in ERROR that never started. A key that is left out changes nothing.
  - Every reference, size, zone and quota of the whole batch is checked before the first write.
notes:
  - Security groups and floating IPs belong to a port. Create it with M(kubenodes.openstack.os_port_tagged).
  - For an option of C(openstack.cloud.server) that does not exist here, the error names what to use.
version_added: 0.1.0
author: The kubenodes.openstack maintainers
extends_documentation_fragment:
  - kubenodes.openstack.connection
  - kubenodes.openstack.connection.writes
options:
  state:
    description:
      - V(absent) deletes the server and its volumes, except those that are kept or were supplied.
      - It never deletes a server that O(cluster) does not own, and names such a server in a warning or an error.
    type: str
    choices: [present, absent]
    default: present
  cluster:
    description: The cluster that owns the servers and their volumes.
    type: str
  force_delete:
    description: With O(state=absent), also force-delete servers that the cloud would only soft-delete.
    type: bool
    default: false
  delete_kept_volumes:
    description: With O(state=absent), also delete volumes that were created with C(delete_on_termination=false).
    type: bool
    default: false
  name: &name
    description: The server's name. With O(state=absent), its ID works too.
    type: str
  instance_group: &instance_group
    description: The group to record in the marks.
    type: str
  flavor: &flavor
    description: A name or ID.
    type: str
  image: &image
    description: A name or ID. Not needed when the root is an existing volume or comes from a snapshot.
    type: str
  image_newest: &image_newest
    description: Use the newest of several images of that name, instead of failing.
    type: bool
  availability_zone: &availability_zone
    description: The compute zone. It is not used as the volume zone by default.
    type: str
  ports: &ports
    description:
      - Names or IDs of existing ports, in the order of the server's interfaces.
      - In check mode, a V(null) ID or an unknown name stands for a port that an earlier task would create.
    type: list
    elements: raw
  network: &network
    description: The network on which Nova creates a port. With O(ports), one of those must be on it.
    type: str
  root_volume: &root_volume
    description: The root disk. It is a Cinder volume by default.
    type: dict
    suboptions:  # generated from volume_spec.py by `make docs`
      storage: &root_volume_storage
        description: V(volume) is a Cinder volume, which any other key implies. V(local) is the flavor's disk.
        type: str
        choices:
        - volume
        - local
      size: &root_volume_size
        description: Whole GiB, such as V(40) or V(40GB). The default is the least that holds the snapshot or
          the root's image, and otherwise 50.
        type: raw
      type: &root_volume_type
        description: The name or ID of a Cinder volume type.
        type: str
      encrypted: &root_volume_encrypted
        description: V(true) is verified on the real volume before the server boots.
        type: bool
      delete_on_termination: &root_volume_delete_on_termination
        description: Delete the volume with the server. True by default, and false for an existing volume.
        type: bool
      volume: &root_volume_volume
        description: The name or ID of an existing volume to use.
        type: str
      snapshot: &root_volume_snapshot
        description: The name or ID of a snapshot to create the volume from.
        type: str
      availability_zone: &root_volume_availability_zone
        description: The Cinder zone. Without it, C(use_machine_az) or C(az_map), no zone is sent.
        type: str
      use_machine_az: &root_volume_use_machine_az
        description: Use the Cinder zone that has the name of the server's compute zone.
        type: bool
      az_map: &root_volume_az_map
        description: The Cinder zone for each compute zone.
        type: dict
  kubelet_volume: &kubelet_volume
    description: A disk for C(/var/lib/kubelet).
    type: dict
    suboptions:  # generated from volume_spec.py by `make docs`
      storage: &kubelet_volume_storage
        description: V(volume), the default, is a Cinder volume. V(local) is the flavor's ephemeral disk, and
          V(none) is no disk.
        type: str
        choices:
        - volume
        - local
        - none
      size: *root_volume_size
      type: *root_volume_type
      encrypted: *root_volume_encrypted
      delete_on_termination: *root_volume_delete_on_termination
      volume: *root_volume_volume
      snapshot: *root_volume_snapshot
      availability_zone: *root_volume_availability_zone
      use_machine_az: *root_volume_use_machine_az
      az_map: *root_volume_az_map
      mount: &kubelet_volume_mount
        description: The mount point. The kubelet's disk defaults to C(/var/lib/kubelet).
        type: str
      filesystem: &kubelet_volume_filesystem
        description: The filesystem of a mounted disk. The default is V(ext4).
        type: str
        choices:
        - ext4
        - xfs
  volumes: &volumes
    description: All additional disks. A disk of an existing server that the list lacks is drift.
    type: list
    elements: dict
    suboptions:  # generated from volume_spec.py by `make docs`
      name: &volumes_name
        description: Up to 30 lower-case letters, digits, C(-) and C(_).
        type: str
        required: true
      storage: *kubelet_volume_storage
      size: *root_volume_size
      type: *root_volume_type
      encrypted: *root_volume_encrypted
      delete_on_termination: *root_volume_delete_on_termination
      volume: *root_volume_volume
      snapshot: *root_volume_snapshot
      availability_zone: *root_volume_availability_zone
      use_machine_az: *root_volume_use_machine_az
      az_map: *root_volume_az_map
      mount: *kubelet_volume_mount
      filesystem: *kubelet_volume_filesystem
  allow_migration: &allow_migration
    description: Let Cinder move a volume's data to another backend when a new type needs that.
    type: bool
  key_name: &key_name
    description: The name of an existing keypair.
    type: str
  user_data: &user_data
    description: Cloud-config or a script. It is merged with what mounts the disks, and is never logged or returned.
    type: str
  metadata: &metadata
    description: Server metadata. Keys that this module did not set are preserved.
    type: dict
  tags: &tags
    description: Server tags. Tags that this module did not set are preserved.
    type: list
    elements: str
  server_group: &server_group
    description: The name or ID of an existing server group.
    type: str
  scheduler_hints: &scheduler_hints
    description:
      - Hints for Nova's scheduler, such as C(different_host) with server IDs. For C(group), use O(server_group).
      - A hint has an effect only on a cloud that runs the filter for it. Other hints than at the boot are drift.
    type: dict
  config_drive: &config_drive
    description: Pass metadata on a config drive. One that the cloud or the image forces is no drift.
    type: bool
  servers:
    description: Up to 5000 servers. The other options are each one's defaults, and mappings are merged key by key.
    type: list
    elements: dict
    suboptions:
      name: *name
      instance_group: *instance_group
      flavor: *flavor
      image: *image
      image_newest: *image_newest
      availability_zone: *availability_zone
      ports: *ports
      network: *network
      root_volume: *root_volume
      kubelet_volume: *kubelet_volume
      volumes: *volumes
      allow_migration: *allow_migration
      key_name: *key_name
      user_data: *user_data
      metadata: *metadata
      tags: *tags
      server_group: *server_group
      scheduler_hints: *scheduler_hints
      config_drive: *config_drive
"""

EXAMPLES = r"""
- name: Boot a node from a typed volume, with a volume for the kubelet
  kubenodes.openstack.os_boot_volume_server:
    cluster: prod
    instance_group: nodes
    name: prod-nodes-1
    flavor: diskless.small
    image: ubuntu-24.04
    availability_zone: az2
    network: internal
    root_volume: {size: 20, type: ceph_hdd}
    kubelet_volume: {size: 50, type: luks, encrypted: true}
    volumes:
      - {name: containerd, size: 100, mount: /var/lib/containerd}

- name: Create a port with a security group and a floating IP
  kubenodes.openstack.os_port_tagged:
    cluster: prod
    name: prod-web-1
    network: internal
    security_groups: [default]
    floating_ip: public
  register: web

- name: Boot a server on that port
  kubenodes.openstack.os_boot_volume_server:
    cluster: prod
    name: prod-web-1
    flavor: diskless.small
    image: ubuntu-24.04
    ports: ["{{ web.port.id }}"]

- name: Boot a batch, for which the other options are defaults
  kubenodes.openstack.os_boot_volume_server:
    cluster: prod
    flavor: diskless.small
    image: ubuntu-24.04
    network: internal
    servers:
      - name: prod-nodes-2
      - name: prod-nodes-3
        root_volume: {type: ceph_ssd}

- name: Delete a server and its volumes. Its port stays
  kubenodes.openstack.os_boot_volume_server:
    cluster: prod
    name: prod-web-1
    state: absent
"""

RETURN = r"""
servers:
  description:
    - The servers after the task, in input order.
    - One that does not exist has only C(name), C(block_device_mapping), C(drift) and an C(id) of V(null).
  returned: unless the request is refused
  type: list
  elements: dict
  contains: &server
    id: {description: The server's ID., type: str}
    name: {description: Its name., type: str}
    status: {description: Nova's status., type: str}
    availability_zone: {description: Its compute zone., type: str}
    flavor: {description: Its flavor's name., type: str}
    image_id: {description: The image that it was built from., type: str}
    addresses: {description: Its IP addresses., type: list, elements: str}
    volumes:
      description: Its disks as they are now. A local or supplied one has only C(name), C(storage), C(mount) and C(id).
      type: list
      elements: dict
      contains:
        name: {description: "V(root), V(kubelet) or the name in O(volumes).", type: str}
        storage: {description: V(volume) or V(local)., type: str}
        mount: {description: Its mount point. Empty for the root and for a disk that is only attached., type: str}
        id: {description: The volume's ID. V(null) for a local disk., type: str}
        size: {description: GiB., type: int}
        type: {description: The name of its Cinder type., type: str}
        encrypted: {description: Whether Cinder encrypts it., type: bool}
        availability_zone: {description: Its Cinder zone., type: str}
        delete_on_termination: {description: Whether Nova deletes it with the server., type: bool}
    block_device_mapping:
      description: The C(block_device_mapping_v2) sent to Nova.
      type: list
      elements: dict
      contains:
        source_type: {description: "V(volume), V(image) or V(blank).", type: str}
        destination_type: {description: V(volume) or V(local)., type: str}
        boot_index: {description: V(0) for the root disk and V(-1) for the others., type: int}
        delete_on_termination: {description: Whether Nova deletes it with the server., type: bool}
        uuid: {description: The ID of the volume or image., returned: if that exists, type: str}
    drift:
      description: The differences from the options that were not applied. A warning gives the reason for each.
      type: list
      elements: dict
      contains:
        field: {description: "Such as V(flavor), V(ports) or V(root.size).", type: str}
        old: {description: What it has., type: raw}
        new: {description: What the option asks for., type: raw}
server:
  description: The one entry of RV(servers).
  returned: for a single server
  type: dict
  contains: *server
"""

from ..module_utils._batch import build_batch_options, remove_suboptions, run_batch
from ..module_utils._deletion import DeletionPolicy
from ..module_utils._fields import Fields
from ..module_utils._module import Result, run_module
from ..module_utils._options import Options
from ..module_utils._servers.item import parse_server_item
from ..module_utils._servers.job import ServersJob
from ..module_utils._servers.volume_spec import VOLUME_KEYS_BY_OPTION, build_volume_suboptions

ITEM_OPTIONS: Options = {
    "name": {"type": "str"},
    "instance_group": {"type": "str"},
    "flavor": {"type": "str"},
    "image": {"type": "str"},
    "image_newest": {"type": "bool"},
    "availability_zone": {"type": "str"},
    # Not str, to which ansible-core 2.18 cannot convert the null ID of a port in check mode.
    "ports": {"type": "list", "elements": "raw"},
    "network": {"type": "str"},
    "root_volume": {"type": "dict", "options": build_volume_suboptions("root_volume")},
    "kubelet_volume": {"type": "dict", "options": build_volume_suboptions("kubelet_volume")},
    "volumes": {"type": "list", "elements": "dict", "options": build_volume_suboptions("volumes")},
    "allow_migration": {"type": "bool"},
    "key_name": {"type": "str", "no_log": False},
    "user_data": {"type": "str", "no_log": True},
    "metadata": {"type": "dict"},
    "tags": {"type": "list", "elements": "str"},
    "server_group": {"type": "str"},
    "scheduler_hints": {"type": "dict"},
    "config_drive": {"type": "bool"},
}
ARGUMENT_SPEC = build_batch_options("servers", ITEM_OPTIONS) | {
    "force_delete": {"type": "bool", "default": False},
    "delete_kept_volumes": {"type": "bool", "default": False},
}
# What Ansible validates. `parse_volume` validates the volumes' keys instead: Ansible reports only its first error, has
# no hint for a misspelled key or a missing space, and rejects a blank boolean, which means unset.
OPTIONS = remove_suboptions(ARGUMENT_SPEC, VOLUME_KEYS_BY_OPTION)


def converge_servers(params: Fields, check_mode: bool) -> Result:
    present, wait = params.get_text("state") == "present", params.get_bool("wait")
    policy = DeletionPolicy(params.get_bool("force_delete"), params.get_bool("delete_kept_volumes"))
    return run_batch(
        params,
        check_mode,
        "server",
        parse_server_item,
        lambda items: ServersJob(items, present, wait, policy, check_mode),
    )


def main() -> None:
    run_module(OPTIONS, converge_servers)


if __name__ == "__main__":
    main()
