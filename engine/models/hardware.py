"""What this device has: memory, cores and graphics cards."""

import ctypes
import logging
import math
import os
import platform
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from engine.errors import ModelError
from engine.models.llama_libraries import ggml

log = logging.getLogger(__name__)
_CGROUP, _CPUS = Path("/sys/fs/cgroup"), Path("/sys/devices/system/cpu")
_LITTLE = 0.92  # of the fastest. By frequency alone, a frugal core can come that close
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
    try:
        total, available = psutil.virtual_memory()[:2]
    except (OSError, psutil.Error):  # a phone may keep /proc/meminfo to itself
        total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        available = total // 2
    limit = next(iter(_cgroup("memory.max")), total)
    return Hardware(min(total, limit), min(available, limit), _cores(), _gpus())


def performance_cores(ratings: Sequence[int]) -> int:
    """All but the slowest cluster, if that is much slower.

    Each thread waits for the slowest at every step.
    """
    slowest = min(ratings)
    fast = sum(rating > slowest for rating in ratings)
    return max(fast, 2) if slowest < _LITTLE * max(ratings) else len(ratings)


def _cgroup(name: str) -> list[int]:
    """A container's limit, which the system's own figures ignore. Empty if there is none."""
    try:
        return [int(word) for word in (_CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []


def _cores() -> int:
    """Physical cores that this process may use: llama.cpp slows down badly with more threads than that."""
    counts = [os.cpu_count() or 1, *_fast_cores()]
    with suppress(OSError, psutil.Error):
        counts.append(psutil.cpu_count(logical=False) or counts[0])
    # Android narrows an app's cores only while it is in the background, and a model outlasts that.
    if hasattr(os, "sched_getaffinity") and not hasattr(sys, "getandroidapilevel"):
        counts.append(len(os.sched_getaffinity(0)))
    if len(quota := _cgroup("cpu.max")) == 2:
        counts.append(math.ceil(quota[0] / quota[1]))
    return max(1, min(counts))


@cache
def _fast_cores() -> list[int]:
    """On ARM, which mixes fast cores with frugal ones. Empty if that cannot be told."""
    if platform.machine().lower() not in ("aarch64", "arm64"):
        return []
    if sys.platform == "darwin":
        count, size = ctypes.c_int(), ctypes.c_size_t(ctypes.sizeof(ctypes.c_int))
        ctypes.CDLL(None).sysctlbyname(
            b"hw.perflevel0.physicalcpu", ctypes.byref(count), ctypes.byref(size), None, 0
        )
        return [count.value] * bool(count.value)
    for measure in ("cpu_capacity", "cpufreq/cpuinfo_max_freq"):
        with suppress(OSError, ValueError):
            return [
                performance_cores([int(each.read_bytes()) for each in _CPUS.glob(f"cpu[0-9]*/{measure}")])
            ]
    return []


def _gpus() -> tuple[Gpu, ...]:
    try:
        return tuple(gpu for kind, gpu in compute_devices() if kind in (_DEDICATED, _INTEGRATED))
    except ModelError:  # which loading a model will tell
        return ()
    except (ImportError, OSError, RuntimeError, AttributeError):
        log.exception("Could not ask llama.cpp for its devices")
        return ()


def compute_devices() -> list[tuple[int, Gpu]]:
    """Each device that this build of llama.cpp can use, the CPU included, with ggml's code for its kind."""

    def call(name: str, returns: Any, *arguments: Any) -> Any:
        return ggml(f"backend_dev_{name}", returns)(*arguments)

    devices = []
    for index in range(call("count", ctypes.c_size_t)):
        device = ctypes.c_void_p(call("get", ctypes.c_void_p, ctypes.c_size_t(index)))
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        call("memory", None, device, ctypes.byref(free), ctypes.byref(total))
        kind = call("type", ctypes.c_int, device)
        name = call("description", ctypes.c_char_p, device).decode(errors="replace")
        devices.append((kind, Gpu(name, free.value, total.value, kind == _INTEGRATED or "Apple" in name)))
    return devices
