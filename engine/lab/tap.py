"""Copying each block's output out of llama.cpp as it is computed."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from engine.inference.native import lib
from engine.models.llama_libraries import ggml

_OUTPUT = b"l_out-"
Heard = dict[int, list[NDArray[np.float32]]]
"""By block: its output for each batch, flat."""


class Tap:
    def __init__(self) -> None:
        self._name, self._size = ggml("get_name", ctypes.c_char_p), ggml("nbytes", ctypes.c_size_t)
        self._copy = ggml("backend_tensor_get", None)
        self._name.argtypes = self._size.argtypes = [ctypes.c_void_p]
        self._copy.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t]
        self._heard: Heard | None = None
        self.callback = lib.ggml_backend_sched_eval_callback(self._on_tensor)

    @contextmanager
    def listening(self) -> Iterator[Heard]:
        heard: Heard = defaultdict(list)
        self._heard = heard
        try:
            yield heard
        finally:
            self._heard = None

    def _on_tensor(self, tensor: int, asking: bool, _: object) -> bool:
        """llama.cpp first asks whether a tensor is wanted, and calls again once it has its values."""
        if self._heard is None:
            return not asking
        name = self._name(tensor)
        if asking:
            return bool(name.startswith(_OUTPUT) and name[len(_OUTPUT) :].isdigit())
        values = np.empty(self._size(tensor) // 4, np.float32)
        self._copy(tensor, values.ctypes.data, 0, values.nbytes)
        self._heard[int(name[len(_OUTPUT) :])].append(values)
        return True
