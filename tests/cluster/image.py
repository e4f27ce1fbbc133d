"""The guests' root disk: Debian with cloud-init and the packages that kubespray would download."""

import shutil
import subprocess
from pathlib import Path

from tests.guest.debian_image import CACHE, compute_digest, run_debootstrap

SUITE = "trixie"
KUBESPRAY_PACKAGES = (
    "apparmor apt-transport-https bash-completion conntrack curl e2fsprogs ebtables iproute2 ipset iptables"
    " iputils-ping ipvsadm libseccomp2 openssl python3-apt rsync socat tar unzip xfsprogs"
)
IMAGE_PACKAGES = (
    "ca-certificates cloud-guest-utils cloud-init dbus dhcpcd-base kmod openssh-server python3-cffi-backend sudo"
    " systemd-sysv udev user-mode-linux"
)
# The sources of the downloads and container images. They are purged from the disk, for kubespray to install.
PROGRAM_PACKAGES = (
    "busybox-static containerd containernetworking-plugins etcd-client etcd-server libnginx-mod-stream nginx runc"
)
SSH_USER = "ubuntu"
POD_SUBNET = "10.244.0.0/16"

CLOUD_INIT_SETTINGS = f"""\
datasource_list: [ConfigDrive]
manage_etc_hosts: localhost
ssh_genkeytypes: [ed25519]
locale: false
apt: {{preserve_sources_list: true}}
system_info:
  default_user: {{name: {SSH_USER}, sudo: "ALL=(ALL) NOPASSWD:ALL", shell: /bin/bash}}
  network: {{renderers: [networkd]}}
"""

# The stand-in for a network plugin: the node with the address X.Y.Z.N has the pods of 10.244.N.0/24.
NODE_SCRIPT = """\
#!/bin/sh
set -eu
# The kubelet exits unless /proc/cpuinfo has a clock speed.
{ cat /proc/cpuinfo; printf 'cpu MHz\\t\\t: 2000.000\\n'; } >/run/cpuinfo
mount --bind /run/cpuinfo /proc/cpuinfo
until address=$(ip -4 -o address show scope global | grep -oE '([0-9]+\\.){3}[0-9]+' | head -n 1); [ -n "$address" ]; do
    sleep 1
done
mkdir -p /etc/cni/net.d
cat >/etc/cni/net.d/10-bridge.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
 "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "10.244.${address##*.}.0/24"}}]}
END
for index in $(seq 2 254); do
    [ "$index" = "${address##*.}" ] || echo "route add 10.244.$index.0/24 via ${address%.*}.$index"
done | ip -batch -
"""

NODE_UNIT = """\
[Unit]
After=cloud-init-network.service
Before=kubelet.service ssh.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh /opt/prepare-node.sh
[Install]
WantedBy=multi-user.target
"""

FILES = {
    "etc/apt/sources.list": "",
    "etc/cloud/cloud.cfg.d/99-test.cfg": CLOUD_INIT_SETTINGS,
    "etc/fstab": "/dev/ubda / ext4 defaults,noatime 0 0\n",
    "etc/hosts": "127.0.0.1 localhost\n",
    "etc/machine-id": "",
    # Nothing listens there, so a lookup fails at once.
    "etc/resolv.conf": "nameserver 127.0.0.1\n",
    "etc/systemd/system/prepare-node.service": NODE_UNIT,
    # The link that a virtio disk has.
    "etc/udev/rules.d/60-ubd.rules": 'KERNEL=="ubd?", ATTR{serial}=="?*", SYMLINK+="disk/by-id/virtio-$attr{serial}"\n',
    "opt/prepare-node.sh": NODE_SCRIPT,
}

SETUP_SCRIPT = f"""\
set -eu
cp -a /usr/lib/uml/modules /usr/lib/
for directory in /usr/lib/modules/*; do depmod "${{directory##*/}}"; done
# Keeps the packages' scripts from stopping any service.
echo 'exit 101' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d
dpkg --purge {PROGRAM_PACKAGES} user-mode-linux
rm /usr/sbin/policy-rc.d
rm -rf /var/cache/apt/archives/*.deb /var/lib/apt/lists/*_* /etc/ssh/ssh_host_* /var/lib/etcd /etc/containerd /etc/cni
# Debian's containerd looks there.
ln -sT /opt/cni/bin /usr/lib/cni
update-alternatives --set iptables /usr/sbin/iptables-legacy
update-alternatives --set ip6tables /usr/sbin/ip6tables-legacy
systemctl --quiet enable systemd-networkd prepare-node
systemctl --quiet mask getty.target apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer dpkg-db-backup.timer
"""


def build_rootfs():
    """Return the unchanged Debian root, in which User-Mode Linux runs and from which programs are copied."""
    return run_debootstrap(SUITE, ",".join(f"{KUBESPRAY_PACKAGES} {IMAGE_PACKAGES} {PROGRAM_PACKAGES}".split()))


def build_root_disk():
    disk = CACHE / f"cluster-{compute_digest(Path(__file__).read_text())}.raw"
    if not disk.exists():
        copy, partial = disk.with_suffix(".root"), disk.with_suffix(".partial")
        shutil.rmtree(copy, ignore_errors=True)
        subprocess.run(["cp", "--archive", build_rootfs(), copy], check=True)
        for name, text in FILES.items():
            (copy / name).unlink(missing_ok=True)
            (copy / name).write_text(text)
        subprocess.run(["chroot", copy, "sh", "-c", SETUP_SCRIPT], check=True, stdout=subprocess.DEVNULL)
        subprocess.run(["mkfs.ext4", "-qF", "-d", copy, partial, "8G"], check=True)
        partial.rename(disk)
        shutil.rmtree(copy)
    return disk
