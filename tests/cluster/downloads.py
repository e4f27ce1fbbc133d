"""The files that kubespray downloads, packed from Debian's and conda-forge's builds."""

import hashlib
import shutil
import tarfile
from pathlib import Path

from tests.sandbox.conda import conda_prefix

KUBE_VERSION = "1.34.3"
# Those of Debian trixie.
VERSIONS = {
    "kube_version": KUBE_VERSION,
    "containerd_version": "1.7.24",
    "etcd_version": "3.5.16",
    "runc_version": "1.1.15",
    "cni_version": "1.1.1",
}
CRICTL = Path(__file__).with_name("crictl.sh")
CHECKSUM_VARIABLES = {
    **{name: f"{name}_binary_checksum" for name in "kubelet kubectl kubeadm runc etcd cni crictl".split()},
    **{name: f"{name}_archive_checksum" for name in ("containerd", "nerdctl")},
}


def install_kubernetes():
    """Return the directory of Kubernetes' programs."""
    specs = [f"kubernetes-{part}={KUBE_VERSION}" for part in ("server", "node", "client")]
    return conda_prefix("cluster", specs) / "bin"


def write_downloads(rootfs, output_directory):
    for name in ("kubelet", "kubectl", "kubeadm"):
        shutil.copyfile(install_kubernetes() / name, output_directory / name)
    shutil.copyfile(rootfs / "usr/sbin/runc", output_directory / "runc")
    etcd_directory = f"etcd-v{VERSIONS['etcd_version']}-linux-amd64"
    archives = {
        "containerd": {f"bin/{n}": rootfs / "usr/bin" / n for n in ("containerd", "containerd-shim-runc-v2", "ctr")},
        "etcd": {f"{etcd_directory}/{name}": rootfs / "usr/bin" / name for name in ("etcd", "etcdctl", "etcdutl")},
        "cni": {name: rootfs / "usr/lib/cni" / name for name in ("bridge", "host-local", "loopback")},
        "crictl": {"crictl": CRICTL},
        "nerdctl": {"nerdctl": CRICTL},
    }
    for name, members in archives.items():
        # Level 0 saves the guests the CPU time of decompression.
        with tarfile.open(output_directory / name, "w:gz", compresslevel=0, dereference=True) as archive:
            for member_name, source in members.items():
                archive.add(source, member_name)


def build_download_variables(directory, base_url):
    variables = dict(VERSIONS)
    for name, checksum_variable in CHECKSUM_VARIABLES.items():
        with (directory / name).open("rb") as file:
            variables[checksum_variable] = f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
        variables[f"{name}_download_url"] = f"{base_url}/{name}"
    return variables
