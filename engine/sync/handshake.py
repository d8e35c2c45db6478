"""What both sides of a pairing work out. SPAKE2 gives whoever lacks the code one guess at it."""

import hashlib
import hmac
import json
from typing import Any, Literal

from engine.errors import LinkError
from engine.sync.identity import fingerprint

Side = Literal["phone", "desktop"]
MISMATCH = (
    "The code was wrong, or something on the network got in between. That code is spent: show a new one."
)


def hashed(token: str) -> str:
    """Tokens are random and long, so a plain hash will do."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Handshake:
    def __init__(self, side: Side, secret: str) -> None:
        from spake2 import SPAKE2_A, SPAKE2_B

        kind = SPAKE2_A if side == "phone" else SPAKE2_B
        self._spake = kind(secret.encode(), idA=b"luna phone", idB=b"luna desktop")
        self._key = self._transcript = b""
        self.message: str = self._spake.start().hex()

    def finish(self, theirs: str, opening: dict[str, Any], answer: dict[str, Any], certificate: str) -> None:
        """`opening` and `answer` are all that the two sides sent. `certificate` is as this side sees it."""
        from spake2.ed25519_basic import NotOnCurve
        from spake2.spake2 import SPAKEError

        try:
            self._key = self._spake.finish(bytes.fromhex(theirs))
        except (SPAKEError, NotOnCurve, ValueError, TypeError, AssertionError) as error:
            raise LinkError(MISMATCH) from error
        self._transcript = json.dumps([opening, answer, fingerprint(certificate)], sort_keys=True).encode()

    def proof(self, side: Side) -> str:
        return self._derived(f"{side} proof")

    def proves(self, side: Side, offered: object) -> bool:
        return hmac.compare_digest(self.proof(side).encode(), str(offered).encode(errors="replace"))

    @property
    def token(self) -> str:
        return self._derived("token")

    @property
    def number(self) -> str:
        """For the user to compare on both screens."""
        digits = f"{int(self._derived('number'), 16) % 10**6:06}"
        return f"{digits[:3]} {digits[3:]}"

    def _derived(self, purpose: str) -> str:
        return hmac.new(self._key, f"luna {purpose}\0".encode() + self._transcript, "sha256").hexdigest()
