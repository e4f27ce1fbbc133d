"""kubespray's Python environment, and the variables with which it runs on the guests."""

import subprocess
import sys
from pathlib import Path

from tests.guest.debian_image import CACHE, compute_digest
from tests.sandbox.conda import install_python

from .downloads import build_download_variables
from .image import POD_SUBNET
from .mirror import MIRROR_URL, build_mirror
from .registry import TAG

# kubespray's template for containerd 1.7 needs `engine` and `root`, which its default lacks.
RUNC_RUNTIME = {
    "name": "runc",
    "type": "io.containerd.runc.v2",
    "engine": "",
    "root": "",
    "options": {"SystemdCgroup": "true", "BinaryName": "/usr/local/bin/runc"},
}
# The inventory plugin needs openstacksdk where a test runs kubespray with it.
EXTRA_PACKAGES = ("mitogen", "openstacksdk")
# A guest has a fraction of a CPU.
LEADER_ELECTION = {"leader_elect_lease_duration": "120s", "leader_elect_renew_deadline": "100s"}


def install_requirements(kubespray_path):
    """Return a virtual environment with kubespray's requirements and `EXTRA_PACKAGES`."""
    requirements = kubespray_path / "requirements.txt"
    environment = CACHE / f"kubespray-{compute_digest(requirements.read_text() + repr(EXTRA_PACKAGES))}"
    if not (environment / "installed").exists():
        uv = Path(sys.executable).with_name("uv")
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", install_python("3.13"), environment], check=True)
        install = [uv, "pip", "install", "--quiet", "--python", environment]
        subprocess.run([*install, "--requirement", requirements, *EXTRA_PACKAGES], check=True)
        (environment / "installed").touch()
    return environment


def build_command(kubespray_path, uses_mitogen):
    """Return openstack_kubespray_command. Mitogen is three times as fast here, but has its own SSH handling."""
    environment = install_requirements(kubespray_path)
    plugins = next(environment.glob("lib/*/site-packages/ansible_mitogen/plugins/strategy"))
    strategy = ["env", "ANSIBLE_STRATEGY=mitogen_linear", f"ANSIBLE_STRATEGY_PLUGINS={plugins}"]
    # That role looks for other container engines, which takes a guest 17 s of CPU time.
    options = ["--become", "--skip-tags=validate-container-engine"]
    return [*(strategy if uses_mitogen else ()), str(environment / "bin/ansible-playbook"), *options]


def build_variables():
    mirrors = [{"host": MIRROR_URL, "capabilities": ["pull", "resolve"]}]
    return build_download_variables(build_mirror(), MIRROR_URL) | {
        "download_container": False,
        "kube_image_repo": "images.test",
        "docker_image_repo": "images.test",
        "containerd_registries_mirrors": [{"prefix": "images.test", "server": MIRROR_URL, "mirrors": mirrors}],
        "pod_infra_version": TAG,
        "nginx_image_tag": TAG,
        "kube_network_plugin": "cni",
        "kube_pods_subnet": POD_SUBNET,
        "dns_mode": "none",
        "resolvconf_mode": "none",
        "enable_nodelocaldns": False,
        "containerd_disable_apparmor": True,
        "containerd_runc_runtime": RUNC_RUNTIME,
        # Debian's etcd is older than kubeadm asks for, and the mirror has no CoreDNS image.
        "kubeadm_ignore_preflight_errors": ["NumCPU", "SystemVerification", "ExternalEtcdVersion", "ImagePull"],
        "system_cpu_reserved": "0m",
        "kube_cpu_reserved": "0m",
        "kubeadm_init_timeout": "900s",
        "kubeadm_join_timeout": "600s",
        **{f"kube_controller_manager_{name}": value for name, value in LEADER_ELECTION.items()},
        **{f"kube_scheduler_{name}": value for name, value in LEADER_ELECTION.items()},
    }
