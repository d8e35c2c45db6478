"""Reading a model's middle layers out of its attention cache, once an answer is written.

That costs the decoding nothing. A callback on each tensor, as the lab uses, would wait for Python's lock a
thousand times a token.
"""

import base64
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from engine.inference.native import Runtime
from engine.types import Probe

_AT_ONCE = 128  # tokens
_CELL, _HEADING = 12, 12  # bytes: of a token's position and sequence, and before each layer's keys or values


def readings(runtime: Runtime, probe: Probe, positions: Sequence[int]) -> tuple[float, ...]:
    """For each position, one by each set of weights. Nothing, if the probe is not for this model."""
    if not (probe.layers and positions and runtime.can_rewind):
        return ()
    with suppress(ValueError, IndexError, TypeError):
        weights = np.frombuffer(base64.b64decode(probe.weights), "<f2").astype(np.float32)
        weights = weights.reshape(-1, len(probe.layers) * runtime.value_shape[1]).T
        first, end = min(positions), max(positions) + 1
        parts = (values(runtime, at, min(at + _AT_ONCE, end)) for at in range(first, end, _AT_ONCE))
        read = np.concatenate(
            [each[:, list(probe.layers)].reshape(len(each), -1) @ weights for each in parts]
        )
        if np.isfinite(read).all():
            return tuple(round(float(each) + probe.bias, 4) for at in positions for each in read[at - first])
    return ()


def values(runtime: Runtime, start: int, end: int) -> NDArray[np.float16]:
    """By token, layer and width. llama.cpp gives them only in a saved state. ValueError if that is odd."""
    count, (layers, width) = end - start, runtime.value_shape
    state, block = np.frombuffer(runtime.state_of(start, end), np.uint8), _HEADING + 2 * count * width
    # It ends with the cells, whether values are transposed, the number of layers, the keys, and the values.
    *cells, transposed, listed = state[: -2 * layers * block][-count * _CELL - 8 :].copy().view("<i4")
    if sorted(cells[::3]) != list(range(start, end)) or listed != layers:
        raise ValueError("The cache is not laid out as expected.")
    rows = state[-layers * block :].reshape(layers, block)[:, _HEADING:].copy().view("<f2")
    rows = (
        rows.reshape(layers, width, count).swapaxes(1, 2)
        if transposed
        else rows.reshape(layers, count, width)
    )
    return rows.swapaxes(0, 1)[np.argsort(cells[::3])]
