"""A real sshd on a loopback address, which authorizes one key for the user `ubuntu`."""

import ipaddress
import os
import socket
import subprocess

from tests.integration.harness import wait_until
from tests.sandbox import conda_prefix

# As root, sshd needs a system account and a chroot. In a user namespace it runs unprivileged.
UID = os.getuid() or 1000
UNSHARE_COMMAND = [] if os.getuid() else ["unshare", "--user", f"--map-user={UID}", f"--map-group={UID}"]


def get_openssh_prefix():
    return conda_prefix("openssh", ["openssh", "nss_wrapper"])


def derive_public_key(private_key):
    return subprocess.check_output([get_openssh_prefix() / "bin/ssh-keygen", "-y", "-f", private_key], text=True)


def append_ssh_client_to_path(path):
    return f"{path}{os.pathsep}{get_openssh_prefix() / 'bin'}"


def generate_key(path):
    subprocess.run([get_openssh_prefix() / "bin/ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Sshd:
    """An sshd process. Each instance generates a new host key."""

    def __init__(self, work_directory, address, port, user_key):
        assert ipaddress.ip_address(address).is_loopback
        work_directory.mkdir()
        self.log, host_key = work_directory / "log", generate_key(work_directory / "host_key")
        self.public_key = host_key.with_suffix(".pub").read_text().split()[1]
        (work_directory / "passwd").write_text(f"ubuntu:x:{UID}:{UID}::{work_directory}:/bin/sh\n")
        (work_directory / "group").write_text(f"ubuntu:x:{UID}:\n")
        (work_directory / "config").write_text(
            f"ListenAddress {address}:{port}\nHostKey {host_key}\nAuthorizedKeysFile {user_key}.pub\n"
            "PasswordAuthentication no\nStrictModes no\nPidFile none\nPerSourcePenalties no\nLogLevel DEBUG\n"
        )
        nss_environment = {
            "LD_PRELOAD": str(get_openssh_prefix() / "lib/libnss_wrapper.so"),
            "NSS_WRAPPER_PASSWD": str(work_directory / "passwd"),
            "NSS_WRAPPER_GROUP": str(work_directory / "group"),
        }
        self.log.touch()
        command = [
            *UNSHARE_COMMAND,
            get_openssh_prefix() / "bin/sshd",
            "-D",
            "-f",
            work_directory / "config",
            "-E",
            self.log,
        ]
        self.process = subprocess.Popen(command, env=os.environ | nss_environment)
        wait_until(lambda: "Server listening" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def stop_process(self):
        self.process.terminate()
        self.process.wait()
