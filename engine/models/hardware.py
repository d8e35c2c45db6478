"""What this device has: memory, cores and graphics cards."""

import ctypes
import logging
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

log = logging.getLogger(__name__)
_CGROUP = Path("/sys/fs/cgroup")
_DEDICATED, _INTEGRATED = 1, 2  # ggml_backend_dev_type


@dataclass(frozen=True)
class Gpu:
    name: str
    free: int
    total: int
    shared: bool = False
    """Its memory is the system's own, so the two must not be added together."""


@dataclass(frozen=True)
class Hardware:
    memory: int
    available: int
    cores: int
    gpus: tuple[Gpu, ...] = ()


def detect() -> Hardware:
    memory = psutil.virtual_memory()
    limit = next(iter(_cgroup("memory.max")), memory.total)
    return Hardware(min(memory.total, limit), min(memory.available, limit), _cores(), _gpus())


def _cgroup(name: str) -> list[int]:
    """A container's limit, which the system's own figures ignore. Empty if there is none."""
    try:
        return [int(word) for word in (_CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []


def _cores() -> int:
    """Physical cores that this process may use: llama.cpp slows down badly with more threads than that."""
    counts = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        counts.append(len(os.sched_getaffinity(0)))
    if len(quota := _cgroup("cpu.max")) == 2:
        counts.append(math.ceil(quota[0] / quota[1]))
    return max(1, min(counts))


def _gpus() -> tuple[Gpu, ...]:
    try:
        return tuple(gpu for kind, gpu in compute_devices() if kind in (_DEDICATED, _INTEGRATED))
    except (ImportError, OSError, RuntimeError, AttributeError):
        log.exception("Could not ask llama.cpp for its devices")
        return ()


def compute_devices() -> list[tuple[int, Gpu]]:
    """Each device that this build of llama.cpp can use, the CPU included, with ggml's code for its kind."""
    from llama_cpp._ctypes_extensions import load_shared_library
    from llama_cpp.llama_cpp import _base_path

    # llama-cpp-python does not bind ggml's device list.
    libraries = [load_shared_library(name, _base_path) for name in ("ggml", "ggml-base")]

    def call(name: str, returns: Any, *arguments: Any) -> Any:
        name = f"ggml_backend_dev_{name}"
        function = getattr(libraries[0], name, None) or getattr(libraries[1], name)
        function.restype = returns
        return function(*arguments)

    devices = []
    for index in range(call("count", ctypes.c_size_t)):
        device = ctypes.c_void_p(call("get", ctypes.c_void_p, ctypes.c_size_t(index)))
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        call("memory", None, device, ctypes.byref(free), ctypes.byref(total))
        kind = call("type", ctypes.c_int, device)
        name = call("description", ctypes.c_char_p, device).decode(errors="replace")
        devices.append((kind, Gpu(name, free.value, total.value, kind == _INTEGRATED or "Apple" in name)))
    return devices
