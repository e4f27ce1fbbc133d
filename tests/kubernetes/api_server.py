"""A real kube-apiserver, and the real disruption controller, which computes PodDisruptionBudget status."""

import base64
import json
import secrets
from datetime import UTC, datetime, timedelta

import requests
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from .programs import LOOPBACK, find_free_ports, start_program, terminate_process, wait_until


def encode_file(path):
    return base64.b64encode(path.read_bytes()).decode()


def create_admin_certificate(private_key):
    """Return a self-signed client certificate, which is also the API server's client CA."""
    name, now = x509.Name.from_rfc4514_string("CN=admin,O=system:masters"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, private_key.public_key(), x509.random_serial_number())
    builder = builder.not_valid_before(now - timedelta(days=1)).not_valid_after(now + timedelta(days=1))
    return builder.sign(private_key, SHA256()).public_bytes(Encoding.PEM)


class ApiServer:
    def __init__(self, work_directory):
        self.work_directory, self.processes = work_directory, {}
        self.token = secrets.token_hex(16)
        self.kubeconfig, self.certificate = work_directory / "kubeconfig", work_directory / "apiserver.crt"
        # Authenticates as kubespray's admin.conf does, with an embedded client key.
        self.certificate_kubeconfig = work_directory / "kubeconfig-with-key"
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {self.token}"

    def start_server(self, etcd_url):
        (port,) = find_free_ports(1)
        self.url = f"https://{LOOPBACK}:{port}"
        key_file, token_file = self.work_directory / "accounts.key", self.work_directory / "tokens.csv"
        signing_key = ec.generate_private_key(ec.SECP256R1())
        key_file.write_bytes(signing_key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()))
        token_file.write_text(f"{self.token},admin,admin,system:masters\n")
        client_ca = self.work_directory / "client-ca.crt"
        client_ca.write_bytes(create_admin_certificate(signing_key))
        self._start_process(
            "kube-apiserver",
            client_ca_file=client_ca,
            etcd_servers=etcd_url,
            bind_address=LOOPBACK,
            advertise_address=LOOPBACK,
            secure_port=port,
            cert_dir=self.work_directory,
            token_auth_file=token_file,
            service_account_key_file=key_file,
            service_account_signing_key_file=key_file,
            service_account_issuer=self.url,
            service_cluster_ip_range="10.233.0.0/24",
            endpoint_reconciler_type="none",
            # Both plugins depend on controllers that do not run here.
            disable_admission_plugins="ServiceAccount,TaintNodesByCondition",
            enable_priority_and_fairness="false",
            watch_cache="false",
        )
        wait_until(self.is_ready, "kube-apiserver")
        self._write_kubeconfig(self.kubeconfig, {"token": self.token})
        user = {"client-certificate-data": encode_file(client_ca), "client-key-data": encode_file(key_file)}
        self._write_kubeconfig(self.certificate_kubeconfig, user)

    def start_disruption_controller(self):
        if "kube-controller-manager" not in self.processes:
            options = {"controllers": "disruption", "leader_elect": "false", "secure_port": 0}
            self._start_process("kube-controller-manager", kubeconfig=self.kubeconfig, **options)

    def stop_processes(self):
        for process in self.processes.values():
            terminate_process(process)

    def is_ready(self):
        if self.processes["kube-apiserver"].poll() is not None:
            raise RuntimeError(f"kube-apiserver has exited. Its log is in {self.work_directory}")
        try:
            return (
                self._send_request("GET", "/readyz").ok and self._send_request("GET", "/api/v1/namespaces/default").ok
            )
        except OSError:
            return False

    def call_api(self, method, path, body=None):
        """Return the JSON response, or None for HTTP 404 and 409. Raise HTTPError for any other error status."""
        response = self._send_request(method, path, body)
        if response.status_code in (404, 409):
            return None
        if not response.ok:
            raise requests.HTTPError(f"{method} {path}: {response.text}")
        return response.json()

    def list_items(self, path):
        return {item["metadata"]["name"]: item for item in self.call_api("GET", path)["items"]}

    def _send_request(self, method, path, body=None):
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        verify = str(self.certificate)
        return self.session.request(method, self.url + path, json=body, headers=headers, verify=verify, timeout=60)

    def _start_process(self, name, **options):
        self.processes[name] = start_program(name, self.work_directory / f"{name}.log", **options)

    def _write_kubeconfig(self, path, user):
        ca_data = encode_file(self.certificate)
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
            "clusters": [{"name": "test", "cluster": {"server": self.url, "certificate-authority-data": ca_data}}],
            "users": [{"name": "admin", "user": user}],
        }
        path.write_text(json.dumps(config))
