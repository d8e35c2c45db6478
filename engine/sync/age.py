"""age v1 (https://c2sp.org/age), with a passphrase only. No age package installs on Android."""

import base64
import binascii
import hmac
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from engine.errors import SnapshotError

WORK, MOST_WORK = 18, 20
"""Powers of two, for scrypt. The first takes 256 MB of memory for about a second."""
_VERSION = b"age-encryption.org/v1"
_CHUNK, _TAG = 64 * 1024, 16
_HEADER = re.compile(
    rb"(age-encryption\.org/v1\n-> scrypt ([A-Za-z0-9+/]{22}) ([1-9]\d?)\n([A-Za-z0-9+/]{43})\n---) "
    rb"([A-Za-z0-9+/]{43})\n"
)
_ARMOUR = b"-----BEGIN AGE ENCRYPTED FILE-----"
DAMAGED = (
    "It is damaged or incomplete. If it is still being copied, wait for that; otherwise use another copy."
)


class WrongPassphraseError(SnapshotError):
    pass


def _text(data: bytes) -> bytes:
    return base64.b64encode(data).rstrip(b"=")


def _data(text: bytes) -> bytes:
    return base64.b64decode(text + b"=" * (-len(text) % 4))


def _derived(file_key: bytes, salt: bytes, purpose: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, purpose).derive(file_key)


def _wrapper(passphrase: str, salt: bytes, work: int) -> ChaCha20Poly1305:
    secret = passphrase.encode(errors="surrogateescape")
    try:
        return ChaCha20Poly1305(Scrypt(_VERSION + b"/scrypt" + salt, 32, 2**work, 8, 1).derive(secret))
    except MemoryError as error:
        raise SnapshotError(f"Its passphrase needs {2**work // 1024:,} MB of free memory.") from error


def _seal(file_key: bytes, header: bytes) -> bytes:
    return _text(hmac.digest(_derived(file_key, b"", b"header"), header, "sha256"))


def _nonce(number: int, last: bool) -> bytes:
    return number.to_bytes(11) + bytes([last])


def may_replace(path: Path) -> bool:
    """It is an age file, or is empty."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _VERSION.startswith(file.read(len(_VERSION)))


def encrypt(pieces: Iterable[bytes], passphrase: str) -> Iterator[bytes]:
    file_key, salt, nonce = os.urandom(16), os.urandom(16), os.urandom(16)
    wrapped = _wrapper(passphrase, salt, WORK).encrypt(bytes(12), file_key, None)
    header = b"%s\n-> scrypt %s %d\n%s\n---" % (_VERSION, _text(salt), WORK, _text(wrapped))
    yield b"%s %s\n%s" % (header, _seal(file_key, header), nonce)
    cipher, held, number = ChaCha20Poly1305(_derived(file_key, nonce, b"payload")), bytearray(), 0
    for piece in pieces:
        held += piece
        while len(held) > _CHUNK:
            yield cipher.encrypt(_nonce(number, False), bytes(held[:_CHUNK]), None)
            del held[:_CHUNK]
            number += 1
    yield cipher.encrypt(_nonce(number, True), bytes(held), None)


class Opened:
    """A file whose passphrase has been checked. It can be read more than once."""

    def __init__(self, file: IO[bytes], passphrase: str) -> None:
        self._file = file
        opening = _from_start(file).read(256)
        if not (found := _HEADER.match(opening)):
            if not opening.startswith(_VERSION):
                raise SnapshotError("It is not a Luna backup.")
            by_key = re.search(rb"\n-> (?!scrypt)[\w-]+ ", opening)
            raise SnapshotError(
                "It is encrypted to a key, and Luna takes a passphrase." if by_key else DAMAGED
            )
        if (work := int(found[3])) > MOST_WORK:
            raise SnapshotError(f"It asks for 2^{work} rounds of scrypt, and the limit is 2^{MOST_WORK}.")
        try:
            self._key = _wrapper(passphrase, _data(found[2]), work).decrypt(bytes(12), _data(found[4]), None)
        except InvalidTag:
            raise WrongPassphraseError("That passphrase does not open it.") from None
        if not hmac.compare_digest(_seal(self._key, found[1]), found[5]):
            raise SnapshotError(DAMAGED)
        self._start = found.end()

    def __iter__(self) -> Iterator[bytes]:
        """The plain text. Only at its end is it known to be whole."""
        source = _from_start(self._file)
        source.read(self._start)
        cipher = ChaCha20Poly1305(_derived(self._key, source.read(16), b"payload"))
        number, chunk = 0, source.read(_CHUNK + _TAG)
        while True:
            following = source.read(_CHUNK + _TAG)
            try:
                yield cipher.decrypt(_nonce(number, not following), chunk, None)
            except InvalidTag:
                raise SnapshotError(DAMAGED) from None
            if not following:
                return
            number, chunk = number + 1, following


def _from_start(file: IO[bytes]) -> "IO[bytes] | _Unarmoured":
    file.seek(0)
    if file.readline(80).strip(b"\xef\xbb\xbf \r\n") == _ARMOUR:
        return _Unarmoured(file)
    file.seek(0)
    return file


class _Unarmoured:
    """What `age --armor` wrote, as bytes."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._held = file, bytearray()

    def read(self, size: int) -> bytes:
        while len(self._held) < size and (line := self._file.readline(80)):
            try:
                self._held += (
                    b"" if line.startswith(b"-----") else base64.b64decode(line.strip(), validate=True)
                )
            except binascii.Error:
                raise SnapshotError(DAMAGED) from None
        piece = bytes(self._held[:size])
        del self._held[:size]
        return piece
