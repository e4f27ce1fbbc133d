"""A private CA. It signs the gateway's certificate, and Octavia signs its amphorae's with it."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from .layout import CA_FILE, CA_KEY_FILE, GATEWAY_PEM

CA_NAME = "Sandbox CA"


def create_certificates() -> None:
    ca_key, gateway_key = (rsa.generate_private_key(65537, 2048) for _ in range(2))
    ca_key_usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    CA_FILE.write_bytes(_build_certificate(CA_NAME, ca_key, ca_key, x509.BasicConstraints(True, None), ca_key_usage))
    CA_KEY_FILE.write_bytes(_serialize_key(ca_key))
    GATEWAY_PEM.write_bytes(_build_certificate("gateway", gateway_key, ca_key, loopback) + _serialize_key(gateway_key))


def _build_certificate(name, key, ca_key, *critical_extensions) -> bytes:
    now = datetime.datetime.now(datetime.UTC)
    builder = (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
        .issuer_name(x509.Name.from_rfc4514_string(f"CN={CA_NAME}"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=1))
        .not_valid_after(now + datetime.timedelta(days=3650))
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()), critical=False)
    )
    for extension in critical_extensions:
        builder = builder.add_extension(extension, critical=True)
    return builder.sign(ca_key, hashes.SHA256()).public_bytes(Encoding.PEM)


def _serialize_key(key) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
