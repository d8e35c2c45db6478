"""Loading llama.cpp, with the code that suits this processor and this graphics card."""

import ctypes
import logging
import os
import sys
from functools import cache
from importlib import import_module
from typing import Any

from engine.errors import ModelError

# The fastest first. Those that need SVE are left out: it is no faster at a phone's 128 bits.
_ANDROID_VARIANTS = ("armv8.6_1", "armv8.2_2", "armv8.2_1", "armv8.0_1")
_CPU = 0  # ggml_backend_dev_type


@cache
def llama_cpp() -> Any:
    module = _imported()
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)  # it would print all that it loads
    if not _has_cpu():  # a package has a library for each kind of processor, and none is linked in
        _function("backend_load_all_from_path", None)(os.fsencode(module.llama_cpp._base_path))
    for variant in _ANDROID_VARIANTS:  # an APK's libraries are in no folder that can be listed
        if not _has_cpu():
            _function("backend_load", ctypes.c_void_p)(f"libggml-cpu-android_{variant}.so".encode())
    if not _has_cpu():
        raise ModelError(
            "This processor lacks instructions that this build of llama.cpp needs, so no model can run "
            "here. Luna can still use the model of a paired desktop."
        )
    return module


def ggml(name: str, returns: Any) -> Any:
    """One of ggml's own functions, which llama-cpp-python does not bind."""
    llama_cpp()
    return _function(name, returns)


def _imported() -> Any:
    """Its loader knows Linux, but not the name that Python has given Android since 3.13, as in Termux."""
    if "llama_cpp" in sys.modules or sys.platform != "android":
        return import_module("llama_cpp")
    import ctypes.util  # noqa: F401 - these must see the real name

    import numpy  # noqa: F401

    sys.platform = "linux"
    try:
        return import_module("llama_cpp")
    finally:
        sys.platform = "android"


def _has_cpu() -> bool:
    return bool(_function("backend_dev_by_type", ctypes.c_void_p)(_CPU))


def _function(name: str, returns: Any) -> Any:
    function = next(each for library in _libraries() if (each := getattr(library, f"ggml_{name}", None)))
    function.restype = returns
    return function


@cache
def _libraries() -> list[Any]:
    """A wheel holds several copies of ggml, so libllama's own is asked for. Windows has one."""
    from llama_cpp._ctypes_extensions import load_shared_library
    from llama_cpp.llama_cpp import _base_path

    names = ("ggml", "ggml-base") if sys.platform == "win32" else ("llama",)
    return [load_shared_library(name, _base_path) for name in names]  # once: each load lengthens PATH
