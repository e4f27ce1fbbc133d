"""kubespray's variables for the OpenStack cloud controller and Cinder CSI, in a cluster that `install` created.

They have an effect only if the operator switches those on. Without them, kubespray reads the operator's OS_PASSWORD.
"""

from __future__ import annotations

from typing import Any

from ...module_utils._cloud.client import Cloud
from ...module_utils._cloud.credentials import get_credential_name
from ...module_utils._cloud.view import View
from ...module_utils._install_tags import is_installed, list_credential_users

# The prefixes of the variables of the cloud controller and of Cinder CSI.
CONTROLLER, CSI = PREFIXES = ("external_openstack", "cinder")
CREDENTIAL_SUFFIXES = ("username", "password", *(f"application_credential_{part}" for part in ("id", "name", "secret")))
# Under the inventory directory. Ansible does not read a hidden file as inventory.
CREDENTIAL_FILE = "credentials/.openstack-credential.json"
# playbooks/hooks/prepare_machines.yml writes it.
CA_PATH_ON_MASTERS = "/etc/kubenodes/openstack-ca.pem"


def build_cloud_variables(view: View, cloud: Cloud) -> dict[str, Any]:
    if not is_installed(view):
        return {}
    endpoint = cloud.endpoint
    values = {"auth_url": endpoint.auth_url, "region": endpoint.region} | dict.fromkeys(CREDENTIAL_SUFFIXES, "")
    variables: dict[str, Any] = {f"{prefix}_{suffix}": value for prefix in PREFIXES for suffix, value in values.items()}
    for prefix in list_credential_users(view):
        variables[f"{prefix}_application_credential_name"] = get_credential_name(view.cluster, view.project_id)
        # An application credential has its own scope, and Keystone rejects a second one.
        variables |= {f"{prefix}_{suffix}": "" for suffix in ("tenant_id", "tenant_name", "domain_id", "domain_name")}
    return variables | {
        "openstack_ca_file": endpoint.ca_file,
        f"{CONTROLLER}_cacert": endpoint.ca_file and CA_PATH_ON_MASTERS,
        f"{CSI}_cacert": endpoint.ca_file,
        # kubespray calls every cluster cluster.local, so the Service balancers of one project would collide.
        f"{CONTROLLER}_cloud_controller_extra_args": {"cluster-name": view.cluster},
    }


def build_credential_templates(view: View) -> dict[str, str]:
    """Return templates, so that no inventory, cache or AWX database holds the secret."""
    text = f"lookup('ansible.builtin.file', inventory_dir ~ '/{CREDENTIAL_FILE}', errors='ignore') or '{{}}'"
    return {
        f"{prefix}_application_credential_{key}": f"{{{{ (({text}) | from_json).{key} | default('') }}}}"
        for prefix in list_credential_users(view)
        if prefix in PREFIXES
        for key in ("id", "secret")
    }
