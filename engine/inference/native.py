"""llama.cpp's C interface, as the few calls that Luna needs."""

import ctypes
import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import CancelledError, ModelError
from engine.models.features import compare
from engine.models.fit import Plan
from engine.models.llama_libraries import llama_cpp

lib = llama_cpp()  # its ctypes signatures differ between the versions that Luna supports
VERSION: str = lib.__version__
SEQUENCES = 3
"""The chat, and two more for answers that are decoded beside it."""
# A stop is noticed between batches. On a CPU small ones cost little speed, and save memory.
_CPU_BATCH, _GPU_BATCH = 64, 512
_LOG_ERROR = 4
_PARTIAL_ONLY = 1

_ABORTED = 2
_errors: deque[str] = deque(maxlen=8)


def _on_log(level: int, text: bytes, _: object) -> None:
    if level == _LOG_ERROR:
        _errors.append(text.decode(errors="replace").strip())


_log_callback = lib.llama_log_callback(_on_log)  # kept, because C holds only its address
lib.llama_log_set(_log_callback, None)
lib.llama_backend_init()


def failure(what: str) -> ModelError:
    reason = _errors[0].split(": ", 1)[-1][:300] if _errors else "it gave no reason"
    return ModelError(f"llama.cpp could not {what}: {reason}.")


def open_model(path: Path, *, gpu_layers: int = 0, mapped: bool = True) -> Any:
    if (match := compare()).missing:
        raise ModelError(match.advice)
    _errors.clear()
    params = lib.llama_model_default_params()
    params.n_gpu_layers = gpu_layers
    if not mapped:
        params.load_mode, params.use_mmap = 0, False  # its name differs between versions
    no_devices = (ctypes.c_void_p * 1)()
    if not gpu_layers:  # otherwise a GPU build still opens the card, and fails if the card does
        params.devices = ctypes.addressof(no_devices)
    model = lib.llama_model_load_from_file(os.fsencode(path), params)
    if not model:
        raise failure(f"load {path.name}")
    return model


class Runtime:
    """A loaded model and its context. Sequence 0 holds the chat."""

    def __init__(self, path: Path, plan: Plan, watcher: Any = None, *, model: Any = None) -> None:
        """`watcher` is a C callback that llama.cpp shows each tensor as it is computed.

        `model` is another Runtime's, which must outlive this one.
        """
        self.plan = plan
        self.batch_size = _GPU_BATCH if plan.gpu_layers else _CPU_BATCH
        self._owns_model = model is None
        self.batches = 0
        """How many it has evaluated."""
        # For a CPU, llama.cpp copies the weights into another order. A mapped file would stay beside them.
        self.model = model or open_model(path, gpu_layers=plan.gpu_layers, mapped=plan.gpu_layers > 0)
        params = lib.llama_context_default_params()
        params.n_ctx = plan.context
        params.n_batch = params.n_ubatch = self.batch_size
        params.n_seq_max = SEQUENCES
        params.kv_unified = True
        if watcher:
            params.cb_eval = watcher
        if not plan.gpu_layers:
            # Its CPU kernel is slow below 64 tokens at a time, which is what most messages are.
            params.flash_attn_type = lib.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.n_threads = params.n_threads_batch = plan.threads
        self._context = lib.llama_init_from_model(self.model, params)
        if not self._context:
            self._free_model()
            raise failure(f"make room for {plan.context:,} tokens of {path.name}")
        self._memory = lib.llama_get_memory(self._context)
        self._batch = lib.llama_batch_init(self.batch_size, 0, 1)
        self._vocabulary_size = lib.llama_vocab_n_tokens(lib.llama_model_get_vocab(self.model))
        self._window = lib.llama_model_n_swa(self.model)
        self.parameters: int = lib.llama_model_n_params(self.model)
        self.can_rewind = not (
            lib.llama_model_is_recurrent(self.model) or lib.llama_model_is_hybrid(self.model)
        )

    def close(self) -> None:
        if self._context:
            lib.llama_batch_free(self._batch)
            lib.llama_free(self._context)
            self._free_model()
            self._context = None

    def _free_model(self) -> None:
        if self._owns_model:
            lib.llama_model_free(self.model)

    def decode(self, rows: Sequence[tuple[int, int, int, bool]]) -> None:
        """Evaluate up to `batch_size` rows of (token, position, sequence, logits wanted)."""
        batch = self._batch
        batch.n_tokens = len(rows)
        for index, (token, position, sequence, wanted) in enumerate(rows):
            batch.token[index] = token
            batch.pos[index] = position
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = sequence
            batch.logits[index] = wanted
        _errors.clear()
        self.batches += 1
        if failed := lib.llama_decode(self._context, batch):
            raise CancelledError("It was stopped.") if failed == _ABORTED else failure("run the model")

    @contextmanager
    def abandoned_at(self, stop: threading.Event) -> Iterator[None]:
        """`decode` then gives up in the middle of a batch, and leaves the context fit only to be cleared."""
        asks = lib.ggml_abort_callback(lambda _: stop.is_set())
        lib.llama_set_abort_callback(self._context, asks, None)
        try:
            yield
        finally:
            lib.llama_set_abort_callback(self._context, lib.ggml_abort_callback(), None)

    def logits(self, row: int = -1) -> NDArray[np.float32]:
        """A view of llama.cpp's buffer, good until the next decode."""
        return np.ctypeslib.as_array(lib.llama_get_logits_ith(self._context, row), (self._vocabulary_size,))

    def steer(self, rows: NDArray[np.float32] | None) -> None:
        """From now on, add row N to the output of block N. llama.cpp cannot steer block 0."""
        if rows is None:
            lib.llama_set_adapter_cvec(self._context, None, 0, 0, 0, 0)
            return
        data = np.ascontiguousarray(rows[1:], np.float32)
        pointer = data.ctypes.data_as(ctypes.POINTER(ctypes.c_float))
        if lib.llama_set_adapter_cvec(self._context, pointer, data.size, data.shape[1], 1, len(data)):
            raise failure("apply a control vector")

    def clear(self) -> None:
        lib.llama_memory_clear(self._memory, False)

    def truncate(self, length: int) -> bool:
        """Keep the chat's first `length` tokens. False if this model cannot go back that far."""
        # A restored sliding-window model has lost what slid out of its window.
        if self._window and lib.llama_memory_seq_pos_min(self._memory, 0) > max(length - self._window, 0):
            return False
        return bool(lib.llama_memory_seq_rm(self._memory, 0, length, -1))

    def fork(self, sequence: int) -> None:
        lib.llama_memory_seq_cp(self._memory, 0, sequence, -1, -1)

    def drop(self, sequence: int, start: int = -1) -> None:
        lib.llama_memory_seq_rm(self._memory, sequence, start, -1)

    def checkpoint(self) -> bytearray:
        """The part of the chat's state that cannot be rewound."""
        state = bytearray(lib.llama_state_seq_get_size_ext(self._context, 0, _PARTIAL_ONLY))
        lib.llama_state_seq_get_data_ext(self._context, _pointer(state), len(state), 0, _PARTIAL_ONLY)
        return state

    def roll_back(self, state: bytearray) -> bool:
        return bool(
            lib.llama_state_seq_set_data_ext(self._context, _pointer(state), len(state), 0, _PARTIAL_ONLY)
        )

    @property
    def value_shape(self) -> tuple[int, int]:
        """The layers, and the usual width of each one's attention values."""
        heads = lib.llama_model_n_head_kv(self.model) / max(lib.llama_model_n_head(self.model), 1)
        return lib.llama_model_n_layer(self.model), round(lib.llama_model_n_embd(self.model) * heads)

    def state_of(self, start: int, end: int) -> bytearray:
        """The saved state of just those tokens of the chat. It borrows sequence 1."""
        lib.llama_memory_seq_cp(self._memory, 0, 1, start, end)
        state = bytearray(lib.llama_state_seq_get_size(self._context, 1))
        lib.llama_state_seq_get_data(self._context, _pointer(state), len(state), 1)
        self.drop(1)
        return state

    def state_size(self) -> int:
        return int(lib.llama_state_seq_get_size(self._context, 0))

    def save(self, path: Path, tokens: Sequence[int]) -> int:
        """Stream the chat's state to a file. Returns the bytes that it meant to write, or 0."""
        array = (ctypes.c_int32 * len(tokens))(*tokens)
        return int(lib.llama_state_seq_save_file(self._context, os.fsencode(path), 0, array, len(tokens)))

    def restore(self, path: Path) -> list[int]:
        """The tokens of the state now loaded; none if it failed. Check the file first: this can abort."""
        self.clear()
        array, count = (ctypes.c_int32 * self.plan.context)(), ctypes.c_size_t()
        if lib.llama_state_seq_load_file(
            self._context, os.fsencode(path), 0, array, len(array), ctypes.byref(count)
        ):
            return list(array[: count.value])
        self.clear()
        return []


def _pointer(buffer: bytearray) -> Any:
    return (ctypes.c_uint8 * len(buffer)).from_buffer(buffer)
