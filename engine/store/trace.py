"""A reply's tokens, packed small. docs/storage.md gives the format."""

import math
import struct
import zlib
from collections.abc import Sequence
from itertools import islice
from typing import Any

import msgpack

from engine.types import Alternative, Token

# Probabilities are kept as 16 bits of -ln(p), which is within 0.05% of p down to 1e-14.
_STEPS = 2048


def _level(p: float) -> int:
    # Rounding p up keeps a token that had no runners-up at or above the 90% line.
    return min(int(-math.log(max(p, 1e-30)) * _STEPS), 0xFFFF)


def pack(tokens: Sequence[Token]) -> bytes:
    entries: list[Token | Alternative] = []
    for token in tokens:
        entries += [token, *token.alternatives]
    columns = {
        "alternatives": bytes(len(token.alternatives) for token in tokens),
        "texts": [entry.text for entry in entries],
        "levels": struct.pack(f"<{len(entries)}H", *(_level(entry.p) for entry in entries)),
        "picked": [index for index, token in enumerate(tokens) if token.picked],
    }
    return zlib.compress(msgpack.packb(columns), 9)


def unpack(packed: bytes) -> tuple[Token, ...]:
    """Nothing, if it is not a trace. Checking each one as it arrived would slow a sync."""
    try:
        return _unpacked(msgpack.unpackb(zlib.decompress(packed)))
    except (zlib.error, struct.error, StopIteration, KeyError, TypeError, ValueError):
        return ()


def _unpacked(columns: dict[str, Any]) -> tuple[Token, ...]:
    entries = (
        Alternative(text, _probability(level))
        for text, (level,) in zip(columns["texts"], struct.iter_unpack("<H", columns["levels"]), strict=True)
    )
    tokens = []
    for index, count in enumerate(columns["alternatives"]):
        said = next(entries)
        others = tuple(islice(entries, count))
        tokens.append(Token(said.text, said.p, others, picked=index in columns["picked"]))
    return tuple(tokens)


def _probability(level: int) -> float:
    # Rounded down in the last digit or two, so that packing it again gives the same level.
    return float(f"{math.exp(-level / _STEPS) * (1 - 1e-5):.6g}") if level else 1.0
