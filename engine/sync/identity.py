"""What this device is called, and the certificate by which others know it."""

import hashlib
import secrets
import socket
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from engine.errors import InputError, NotFoundError, StoreError
from engine.files import disk_errors, replacing
from engine.settings import Settings

MAX_NAME = 40


def plain_name(typed: object) -> str:
    """A name that is safe to show, whoever sent it."""
    return " ".join("".join(each if each.isprintable() else " " for each in str(typed)[:200]).split())[
        :MAX_NAME
    ]


def checked_name(typed: str) -> str:
    if not plain_name(typed) or len(typed.strip()) > MAX_NAME:
        raise InputError(f"A name needs 1 to {MAX_NAME} characters.")
    return plain_name(typed)


def fingerprint(certificate: str) -> str:
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate)).hexdigest()


class Identity:
    def __init__(self, keys: Settings, certificate: Path) -> None:
        self._keys = keys
        self._path = certificate

    @property
    def id(self) -> str:
        if not self._keys.get("id", ""):
            with self._keys.editing() as values:
                values["id"] = values.get("id") or secrets.token_hex(12)
        return str(self._keys.get("id", ""))

    @property
    def name(self) -> str:
        return self._keys.get("name", "") or plain_name(socket.gethostname().split(".")[0]) or "Luna"

    def suggest(self, name: str) -> None:
        """Unless it has been given one."""
        if plain_name(name) and not self._keys.get("name", ""):
            self.rename(plain_name(name))

    def rename(self, name: str) -> None:
        self._keys.set("name", checked_name(name))

    @property
    def certificate(self) -> str:
        """As PEM. It is made when it is first wanted."""
        with disk_errors("make this device's certificate"):
            if not self._path.exists():
                self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                with FileLock(f"{self._path}.lock"):
                    if not self._path.exists():
                        with replacing(self._path) as scratch:
                            scratch.touch(mode=0o600)
                            scratch.write_bytes(_made())
            text = self._path.read_text(encoding="ascii", errors="replace")
        return text[text.find(ssl.PEM_HEADER) :]

    def server_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        try:
            fingerprint(self.certificate)
            context.load_cert_chain(self._path)
        except (ssl.SSLError, ValueError) as error:
            raise StoreError(f"{self._path} is damaged. Delete it, and pair your devices again.") from error
        return context


def _made() -> bytes:
    """It can sign no other, says nothing of its owner, and holds whatever a clock says."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, secrets.token_hex(12))])
    here = x509.SubjectAlternativeName([x509.DNSName("localhost"), x509.IPAddress(ip_address("127.0.0.1"))])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(datetime(2000, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 12, 31, tzinfo=UTC))
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(here, critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem)


@dataclass(frozen=True)
class Named:
    id: str
    name: str


N = TypeVar("N", bound=Named)


def picked(things: Sequence[N], wanted: str, kind: str) -> N:
    """By its name, its id or the start of its id."""
    text = wanted.strip().casefold()
    found = [each for each in things if each.id == wanted] or [
        each for each in things if each.name.casefold() == text
    ]
    if not (found := found or [each for each in things if text and each.id.startswith(text)]):
        raise NotFoundError(f"There is no {kind} {wanted!r}.")
    if len(found) > 1:
        raise InputError(f"{wanted!r} names more than one {kind}. Give its id.")
    return found[0]
