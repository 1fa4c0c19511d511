"""The run's certificate authority. Its key exists only in memory."""

import secrets
import ssl
import tempfile
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from ipaddress import ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from tfmedic.hosts import address_of
from tfmedic.proxy.channel import note_server_name

_LIFETIME = timedelta(days=7)
_CLOCK_SKEW = timedelta(hours=1)
_MOST_HOSTS = 256
_SIGNS_ONLY = x509.KeyUsage(
    digital_signature=True,
    key_cert_sign=True,
    crl_sign=True,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    encipher_only=False,
    decipher_only=False,
)


class Authority:
    def __init__(self, domains: Iterable[str] | None, folder: Path) -> None:
        """With no domains it can vouch for any host, which suits only a proxy that reaches none."""
        self._domains = None if domains is None else sorted(set(domains))
        self._folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        # A name of its own keeps it apart from that of a tfmedic which wraps this one.
        self._name = _name(f"tfmedic run {secrets.token_hex(4)}")
        builder = (
            self._builder(self._name, self._key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(_SIGNS_ONLY, critical=True)
        )
        if self._domains is not None:
            builder = builder.add_extension(_constraints(self._domains), critical=True)
        self.pem = builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
        self.context_for = lru_cache(_MOST_HOSTS)(self._context_for)

    def can_vouch_for(self, host: str) -> bool:
        host = f".{host.removesuffix('.')}"
        return self._domains is None or any(host.endswith(f".{domain}") for domain in self._domains)

    def _context_for(self, host: str) -> ssl.SSLContext:
        """For a server that stands in for this host alone: another name could break the constraints."""
        host, key = host.removesuffix("."), ec.generate_private_key(ec.SECP256R1())
        name = x509.IPAddress(address) if (address := address_of(host)) else x509.DNSName(host)
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        certificate = (
            self._builder(_name("tfmedic proxy"), key)
            .add_extension(x509.SubjectAlternativeName([name]), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .add_extension(issuer, critical=False)
            .sign(self._key, hashes.SHA256())
        )
        # The ssl module takes a key only from a file, so it is there for a moment, encrypted.
        password, pem = secrets.token_hex(32).encode(), serialization.Encoding.PEM
        encryption = serialization.BestAvailableEncryption(password)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile(dir=self._folder, buffering=0) as file:
            file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, encryption))
            file.write(certificate.public_bytes(pem))
            context.load_cert_chain(file.name, password=password)
        context.num_tickets = 0
        # h2 is chosen only where the client offers nothing else, which is how gRPC shows.
        context.set_alpn_protocols(["http/1.1", "h2"])
        context.sni_callback = note_server_name
        return context

    def _builder(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        now, public = datetime.now(UTC), key.public_key()
        return x509.CertificateBuilder(
            self._name, subject, public, x509.random_serial_number(), now - _CLOCK_SKEW, now + _LIFETIME
        ).add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])


def _constraints(hosts: list[str]) -> x509.NameConstraints:
    names: list[x509.GeneralName] = [x509.DNSName(host) for host in hosts if not address_of(host)]
    addresses = [x509.IPAddress(ip_network(host)) for host in hosts if address_of(host)]
    # A kind of name that has no constraint is allowed whole.
    every_address = [x509.IPAddress(ip_network(network)) for network in ("0.0.0.0/0", "::/0")]
    return x509.NameConstraints([*names, *addresses], None if addresses else every_address)
