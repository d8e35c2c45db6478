"""How fast a model will write on this device, estimated before it is downloaded.

Each token reads all of the weights once, so the speed of memory sets the pace.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from engine.models.hardware import Hardware

_PROBE = 128_000_000  # bytes: more than a processor's cache holds
_OF_THE_PROBE = 0.5  # llama.cpp's rate against the probe's, as measured with SmolLM3 3B on x86
_WORDS_A_TOKEN = 0.75


def words_a_second(model_bytes: int, hardware: Hardware) -> float | None:
    """None if a graphics card will hold it, which the probe says nothing of."""
    if sum(gpu.total for gpu in hardware.gpus) > model_bytes:
        return None
    return _bytes_a_second(min(hardware.cores, 8)) * _OF_THE_PROBE / model_bytes * _WORDS_A_TOKEN


@cache
def _bytes_a_second(threads: int) -> float:
    parts = np.array_split(np.ones(_PROBE // 8, np.int64), threads)

    def timed(pool: ThreadPoolExecutor) -> float:
        began = time.perf_counter()
        list(pool.map(np.max, parts))
        return time.perf_counter() - began

    with ThreadPoolExecutor(threads) as pool:
        return _PROBE / min(timed(pool) for _ in range(4))
