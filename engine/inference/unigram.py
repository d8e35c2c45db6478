"""SentencePiece's unigram tokenizer. llama.cpp's own takes over 100 MB for a vocabulary of 250,000."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

_START, _END, _UNKNOWN = 0, 2, 3
_LONGEST, _UNKNOWN_SCORE = 16, -30.0


def _hashes(pieces: Iterable[str]) -> NDArray[np.int64]:
    """Of their UTF-8, since Python's own hashes of "-N" and "中" are the same."""
    return np.fromiter((hash(piece.encode(errors="replace")) for piece in pieces), np.int64)


class Unigram:
    def __init__(self, pieces: Sequence[str], scores: Sequence[float]) -> None:
        hashes = _hashes(pieces)
        self._ids = np.argsort(hashes[_UNKNOWN + 1 :]) + _UNKNOWN + 1  # no text can spell a mark
        self._hashes, self._scores = hashes[self._ids], np.array(scores, np.float32)

    def tokens(self, text: str, most: int) -> list[int]:
        """Between the start and end marks, and cut to `most`."""
        spaced = "".join(f"\u2581{word}" for word in unicodedata.normalize("NFKC", text[: most * 8]).split())
        spans = [(a, b) for b in range(1, len(spaced) + 1) for a in range(max(b - _LONGEST, 0), b)]
        hashes = _hashes(spaced[a:b] for a, b in spans)
        places = np.searchsorted(self._hashes, hashes) % len(self._hashes)
        ids = np.where(self._hashes[places] == hashes, self._ids[places], _UNKNOWN)
        scores = np.where(ids == _UNKNOWN, _UNKNOWN_SCORE, self._scores[ids])
        best = {0: (0.0, 0, _START)}  # for each end: the score, and its last piece's start and id
        for (a, b), token, score in zip(spans, ids.tolist(), scores.tolist(), strict=True):
            if (token != _UNKNOWN or b - a == 1) and (b not in best or best[a][0] + score > best[b][0]):
                best[b] = best[a][0] + score, a, token
        found, at = [], len(spaced)
        while at:
            _, at, token = best[at]
            found.append(token)
        return [_START, *found[::-1][: most - 2], _END]
