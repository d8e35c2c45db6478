"""Matching each of a query's tokens with its nearest in a text, which one vector for the whole text blurs."""

from collections.abc import Sequence

import numpy as np

from engine.search.vectors import Floats

_OF_A_TEXT, _OF_A_QUERY = 48, 24  # rows. In a longer one, neighbouring tokens share a row
_SIGNS_KEEP = 0.8  # of a cosine


def packed_signs(tokens: Floats) -> bytes:
    return np.packbits(_at_most(tokens, _OF_A_TEXT) > 0, axis=1).tobytes()


def matches(tokens: Floats, texts: Sequence[bytes]) -> Floats:
    """For each text, a row of each token's best cosine times its share of the query.

    An embedder gives the tokens that matter the longer vectors, so the share goes by length.
    """
    rows = _at_most(tokens, _OF_A_QUERY)
    width, lengths = rows.shape[1], np.linalg.norm(rows, axis=1, keepdims=True)
    row_bytes = -(-width // 8)
    bits = np.frombuffer(b"".join(texts), np.uint8).reshape(-1, row_bytes)
    signs = np.unpackbits(bits, axis=1, count=width).astype(np.float32) * 2 - 1
    weighted = rows * lengths / max((lengths**2).sum() * width**0.5 * _SIGNS_KEEP, 1e-9)
    starts = np.cumsum([0, *(len(text) // row_bytes for text in texts[:-1])])
    return np.maximum.reduceat(np.einsum("ij,kj->ik", signs, weighted), starts)


def _at_most(tokens: Floats, count: int) -> Floats:
    """Without the start and end marks."""
    rows = tokens[1:-1] if len(tokens) > 2 else tokens
    return np.array([part.mean(axis=0) for part in np.array_split(rows, min(len(rows), count))])
