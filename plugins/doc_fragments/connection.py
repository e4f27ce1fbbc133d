# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  cloud:
    description:
      - The name of an entry in C(clouds.yaml), or a mapping in the form of such an entry.
      - Without it, E(OS_CLOUD), the other C(OS_*) variables or the only entry of C(clouds.yaml) apply.
    type: raw
  auth:
    description: Credentials, as under C(auth) in C(clouds.yaml). They are never logged or returned.
    type: dict
  auth_type:
    description: The authentication plugin, such as V(v3applicationcredential).
    type: str
  region_name:
    description: The region.
    type: str
  interface:
    description: Which of the catalog's endpoints to use. Without it, C(clouds.yaml) decides, or else V(public).
    type: str
    choices: [admin, internal, public]
  validate_certs:
    description: Whether to verify the cloud's TLS certificates. They are verified unless C(clouds.yaml) says otherwise.
    type: bool
  ca_cert:
    description: A file of CA certificates to verify them with.
    type: path
  client_cert:
    description: A TLS client certificate.
    type: path
  client_key:
    description: The file that holds the key of O(client_cert).
    type: path
  api_timeout:
    description: Seconds to wait for one reply. Without it, C(clouds.yaml) decides, or else 120.
    type: int
requirements:
  - Python >= 3.11
  - openstacksdk >= 4.27
"""

    WRITES = r"""
options:
  wait:
    description: Whether to wait for new servers to become active. Volumes and deletions are always waited for.
    type: bool
    default: true
  timeout:
    description: Seconds to wait for one server or load balancer.
    type: int
    default: 1800
  volume_timeout:
    description: Seconds to wait for one volume.
    type: int
    default: 3600
  lock_timeout:
    description: Seconds to wait for another run that is changing the same cluster.
    type: int
    default: 600
  require_lock:
    description:
      - The lock is a Neutron subnet pool. Where a member cannot create one, a run that would write is refused.
      - V(false) lets it write without a lock. Two runs at once can then create duplicates.
    type: bool
    default: true
  concurrency:
    description: The maximum number of concurrent write requests.
    type: int
    default: 8
attributes:
  action_group:
    description: In C(module_defaults), C(group/kubenodes.openstack.openstack) sets options for all cloud modules.
    support: full
    membership:
      - kubenodes.openstack.openstack
  check_mode:
    description: Plans as the real run would, and writes nothing.
    support: full
  diff_mode:
    description: Lists each change, and says whether it is made in place or needs a replacement.
    support: full
"""
