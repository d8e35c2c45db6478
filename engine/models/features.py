"""What llama.cpp was built to use, against what this device offers."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.errors import ModelError
from engine.models.hardware import detect
from engine.models.llama_libraries import llama_cpp

# llama.cpp's name, then numpy's or Linux's, and words. Only those that change its speed much.
_CPU = {
    "AVX2": ("AVX2", "AVX2"),
    "AVX512": ("AVX512F", "AVX-512"),
    "NEON": ("ASIMD", "NEON"),
    "DOTPROD": ("ASIMDDP", "dot product"),
    "FP16_VA": ("ASIMDHP", "half precision"),
    "MATMUL_INT8": ("I8MM", "int8 matrices"),
}
_WORTH_A_BUILD = ("AVX2", "DOTPROD")
_BACK_ENDS = {"CUDA": "CUDA", "ROCm": "ROCm", "MTL": "Metal", "Metal": "Metal", "Vulkan": "Vulkan"}
_DRIVERS = {"nvidia-smi": "an NVIDIA driver", "rocminfo": "an AMD driver"}


@dataclass(frozen=True)
class Match:
    built: tuple[str, ...]
    offered: tuple[str, ...]
    """Both by llama.cpp's names."""
    back_ends: tuple[str, ...] = ()
    cards: tuple[str, ...] = ()
    """Those that it can use."""
    drivers: tuple[str, ...] = ()
    phone: bool = False

    @property
    def built_words(self) -> str:
        return _words(self.built, self.back_ends)

    @property
    def offered_words(self) -> str:
        return _words(self.offered, self.cards or self.drivers)

    @property
    def missing(self) -> list[str]:
        """Built in, and not offered, so that running a model would crash. Unknown is not missing."""
        return [
            each for each in self.built if self.offered and each not in self.offered and each != "MATMUL_INT8"
        ]

    @property
    def advice(self) -> str:
        if self.missing:
            other = (
                "The APK of a release runs on it."
                if self.phone
                else "Run `python3 build/dev.py run` to compile it here."
            )
            return f"This build needs {_words(self.missing)}, which the processor lacks. {other}"
        if unused := [each for each in _WORTH_A_BUILD if each in self.offered and each not in self.built]:
            other = (
                "The APK of a release uses it."
                if self.phone
                else "`python3 build/dev.py run` compiles one that does."
            )
            return f"The processor offers {_words(unused)}, which this build does not use. {other}"
        if self.drivers and not self.cards:
            return (
                "A graphics driver is installed, but this llama.cpp finds no card. docs/platforms.md says "
                "what to install."
            )
        return ""


def _words(features: Sequence[str], more: Sequence[str] = ()) -> str:
    return ", ".join([*(_CPU[each][1] for each in features), *more]) or "nothing beyond the basics"


def built_with(report: str) -> tuple[str, ...]:
    return tuple(name for name in _CPU if re.search(rf"\b{name}\b", report))


def processor_offers() -> tuple[str, ...]:
    flags: set[str] = set()
    with suppress(ImportError):  # numpy asks the processor itself, on every system
        from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

        flags |= {name for name, there in __cpu_features__.items() if there}
    with suppress(OSError):
        flags |= set(Path("/proc/cpuinfo").read_text(encoding="ascii", errors="replace").upper().split())
    return tuple(name for name, (flag, _) in _CPU.items() if flag in flags)


def compare() -> Match:
    report = llama_report()
    cards = tuple(gpu.name for gpu in detect().gpus)
    named = dict.fromkeys(words for name, words in _BACK_ENDS.items() if re.search(rf"\b{name}\b", report))
    # Vulkan lists no features, so it shows only by its cards.
    back_ends = tuple(named) or ("a graphics back end",) * bool(cards)
    drivers = tuple(words for program, words in _DRIVERS.items() if shutil.which(program))
    return Match(
        built_with(report),
        processor_offers(),
        back_ends,
        cards,
        drivers,
        os.environ.get("FLET_PLATFORM") == "android",
    )


def llama_report() -> str:
    try:
        return str(llama_cpp().llama_print_system_info().decode())
    except (ImportError, OSError, RuntimeError) as error:
        raise ModelError(f"llama.cpp does not start here ({error}). Install Luna again.") from error
