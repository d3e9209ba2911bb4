"""A certificate authority that issues SPIFFE certificates for 127.0.0.1."""

import ipaddress
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_PEM = serialization.Encoding.PEM


def spiffe(name: str) -> str:
    return f"spiffe://growler.test/{name}"


@dataclass(frozen=True)
class Identity:
    certificate: Path
    key: Path

    def flags(self, authorities: Path) -> list[str]:
        return [
            f"--tls-cert={self.certificate}",
            f"--tls-key={self.key}",
            f"--tls-ca={authorities}",
        ]

    def become(self, other: "Identity") -> None:
        """Renames the other's files over its own, as an agent that renews certificates does."""
        other.key.replace(self.key)
        other.certificate.replace(self.certificate)


def _begin(name: x509.Name, key: ec.EllipticCurvePrivateKey, days: int) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return x509.CertificateBuilder(
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=2),
        not_valid_after=now + timedelta(days=days),
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


class Authority:
    """Every one has the same name, so only its signature tells it from another."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.file = folder / "ca.pem"
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name("Growler test authority")
        signs_certificates = x509.KeyUsage(*[False] * 5, True, True, False, False)  # type: ignore[call-arg]
        root = (
            _begin(self._name, self._key, 1)
            .issuer_name(self._name)
            .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
            .add_extension(signs_certificates, critical=True)
        )
        self.file.write_bytes(root.sign(self._key, hashes.SHA256()).public_bytes(_PEM))

    def issue(self, *uris: str, days: int = 1, for_clients: bool = True) -> Identity:
        key = ec.generate_private_key(ec.SECP256R1())
        names: list[x509.GeneralName] = [x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
        names += map(x509.UniformResourceIdentifier, uris)
        purposes = [ExtendedKeyUsageOID.SERVER_AUTH]
        purposes += [ExtendedKeyUsageOID.CLIENT_AUTH] if for_clients else []
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        leaf = (
            _begin(_name("workload"), key, days)
            .issuer_name(self._name)
            .add_extension(x509.SubjectAlternativeName(names), critical=False)
            .add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
            .add_extension(signer, critical=False)
        )
        stem = self.file.with_name(uuid.uuid4().hex)
        made = Identity(stem.with_suffix(".pem"), stem.with_suffix(".key"))
        made.certificate.write_bytes(leaf.sign(self._key, hashes.SHA256()).public_bytes(_PEM))
        form = serialization.PrivateFormat.PKCS8
        made.key.write_bytes(key.private_bytes(_PEM, form, serialization.NoEncryption()))
        return made
