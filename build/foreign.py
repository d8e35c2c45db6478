"""Luna's dependencies for systems that this machine can only emulate: ARM, Windows and a graphics card."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import dev
from dev import CONSTRAINTS, PYTHON, SetupError, cache_folder, digest, output_of, say, step
from package import cmake_flags, dependencies, name_of

_MINGW = "x86_64-w64-mingw32"
_MINGW_LIBRARIES = ("libstdc++-6.dll", "libgcc_s_seh-1.dll", "libwinpthread-1.dll")
# Libraries written in Rust need this function of Windows 10, which Wine 8 lacks.
_PROCESS_PRNG = """
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *into, unsigned long long size)
{ return SystemFunction036(into, size); }
"""
_ARM_CORE = (
    "processor\t: {}\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
    "CPU variant\t: 0x0\nCPU part\t: 0xd03\nCPU revision\t: 4\n\n"
)
_FOR_TESTS = ("pytest", "pytest-xdist", "hypothesis", "openai", "python-docx")
_QUICK_TO_COMPILE = [f"-DCMAKE_{each}_FLAGS_RELEASE='-O1 -DNDEBUG'" for each in ("C", "CXX")]


def arm() -> Path:
    """A Python for 64-bit ARM, as a script that runs it under QEMU. QEMU_CPU chooses the processor."""
    _need({"qemu-aarch64": "qemu-user", "aarch64-linux-gnu-g++": "g++-aarch64-linux-gnu"})
    prefix = _from_conda("arm", "linux-aarch64", "python=3.12", "libstdcxx")
    packages = _packages("manylinux_2_28_aarch64", "manylinux_2_17_aarch64", "manylinux2014_aarch64")
    cross = _cross("Linux", "aarch64", "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-g++")
    llama = _llama("arm", r"armv8\.0_1|armv8\.2_[12]", [*cmake_flags("apk"), *cross])
    # As in an APK, the variants have Android's names, and only the linker knows where they are.
    (llama / "jniLibs").mkdir(exist_ok=True)
    for variant in llama.glob("llama_cpp/lib/libggml-cpu-*"):
        variant.rename(llama / "jniLibs" / variant.name.replace("cpu-", "cpu-android_"))
    (prefix / "lib/python3.12/site-packages/luna.pth").write_text(f"{packages}\n{llama}\n")
    libraries = f"LD_LIBRARY_PATH=${{LUNA_TEST_JNI_LIBS:-{llama}/jniLibs}}:{prefix}/lib"
    # QEMU would show this machine's /proc/cpuinfo, on which ONNX Runtime crashes.
    (root := prefix / "root" / "proc").mkdir(parents=True, exist_ok=True)
    (root / "cpuinfo").write_text("".join(_ARM_CORE.format(at) for at in range(os.cpu_count() or 1)))
    if not (root.parent / "lib").exists():
        (root.parent / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")
    run = f'qemu-aarch64 -L "{root.parent}" -E "{libraries}" -0 "$0" "{prefix}/bin/python3.12"'
    return _script(prefix / "bin" / "python-emulated", run)


def windows() -> Path:
    """A Python for Windows, as a script that runs it under Wine."""
    compiler = f"{_MINGW}-g++-posix"
    _need({"wine": "wine wine64", compiler: "g++-mingw-w64-x86-64-posix"})
    prefix = _from_conda("windows", "win-64", "python=3.12")
    packages = _packages("win_amd64", more=("pywin32", "colorama"))
    cross = _cross("Windows", "AMD64", f"{_MINGW}-gcc-posix", compiler)
    llama = _llama("windows", "x64|haswell", [*cmake_flags("windows"), "-DGGML_VULKAN=OFF", *cross])
    for name in _MINGW_LIBRARIES:
        shutil.copy(output_of(compiler, f"-print-file-name={name}").strip(), llama / "llama_cpp" / "lib")
    (source := prefix / "random.c").write_text(_PROCESS_PRNG)
    shim = ("-shared", "-o", str(prefix / "bcryptprimitives.dll"), str(source), "-ladvapi32")
    step("The stand-in for bcryptprimitives.dll did not compile.", f"{_MINGW}-gcc-posix", *shim)
    (prefix / "DLLs" / "_wmi.pyd").unlink(missing_ok=True)  # it aborts under Wine, and Python does without
    added = "".join(f"import site; site.addsitedir({f'Z:{each}'!r})\n" for each in (packages, llama))
    lacking = "import _winapi; vars(_winapi).pop('CopyFile2', None)\n"  # from Wine 8. shutil does without
    (prefix / "Lib/site-packages/luna.pth").write_text(added + lacking)
    # Wine's own C library lacks functions that numpy needs, so Microsoft's is used. Its helper
    # programs are turned off, because they would keep a child process's pipes open.
    overrides = "ucrtbase=n,b;mscoree,mshtml,winedbg.exe,explorer.exe,rpcss.exe="
    settings = f'WINEPREFIX="{prefix}/wine" WINEDEBUG=-all WINEDLLOVERRIDES="{overrides}"'
    python = _script(prefix / "python-emulated", f'env {settings} wine "{prefix}/python.exe"')
    if not (prefix / "wine").exists():
        step("Wine did not start.", "sh", "-c", f"{settings} wine winecfg -v win10")
    return python


def gpu() -> dict[str, str]:
    """The variables under which Luna runs the Linux package's llama.cpp on Mesa's software graphics card."""
    _need({"glslc": "glslc"})
    wanted = ("mesa-lavapipe", "libvulkan-loader", "libvulkan-headers", "spirv-headers")
    prefix = _from_conda("vulkan", "linux-64", *wanted)
    found = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_FLAGS=-I{prefix}/include"]
    llama = _llama("vulkan", "x64|haswell", [*cmake_flags("linux"), *found])
    return {
        "PYTHONPATH": str(llama),
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "VK_DRIVER_FILES": str(next(prefix.glob("share/vulkan/icd.d/lvp*.json"))),
        "GGML_VK_VISIBLE_DEVICES": "0",
    }


def _need(programs: dict[str, str]) -> None:
    """Each with Debian's packages for it."""
    for program, packages in programs.items():
        if not shutil.which(program):
            dev.from_apt(program, "--no-install-recommends", *packages.split())
        if not shutil.which(program):
            raise SetupError(f"There is no {program}. On Debian or Ubuntu: sudo apt install {packages}")


def _from_conda(name: str, platform: str, *packages: str) -> Path:
    prefix = cache_folder() / f"{name}-{digest(*packages)}"
    if not (prefix / "ready").exists():
        if not (create := dev.conda()):
            raise SetupError("This needs micromamba or conda, to fetch from conda-forge.")
        say(f"Installing {', '.join(packages)} for {platform}")
        shutil.rmtree(prefix, ignore_errors=True)
        env = {"CONDA_SUBDIR": platform, "CONDA_OVERRIDE_GLIBC": "2.36", "CONDA_OVERRIDE_WIN": "10"}
        step("Could not install them.", *create, "--prefix", prefix, *packages, env=env)
        (prefix / "ready").touch()
    return prefix


def _packages(*platforms: str, more: tuple[str, ...] = ()) -> Path:
    wanted = [each for each in dependencies("linux") if name_of(each) != "llama-cpp-python"]
    wanted += ["diskcache", *_FOR_TESTS, *more]
    folder = cache_folder() / f"packages-{digest(*platforms, *wanted, CONSTRAINTS.read_text())}"
    if not (folder / "ready").exists():
        say(f"Installing the dependencies for {platforms[0]}")
        shutil.rmtree(folder, ignore_errors=True)
        step(
            "Could not install them.",
            PYTHON,
            *("-m", "pip", "install", "--no-compile", "--only-binary=:all:", "--python-version=3.12"),
            *(f"--platform={each}" for each in platforms),
            *(f"--constraint={CONSTRAINTS}", f"--target={folder}", *wanted),
        )
        (folder / "ready").touch()
    return folder


def _cross(system: str, processor: str, c: str, cxx: str) -> list[str]:
    values = {"SYSTEM_NAME": system, "SYSTEM_PROCESSOR": processor, "C_COMPILER": c, "CXX_COMPILER": cxx}
    return [f"-DCMAKE_{name}={value}" for name, value in values.items()]


def _llama(name: str, variants: str, flags: list[str]) -> Path:
    """llama-cpp-python, unpacked. Only the CPU `variants` that match are compiled, to save time."""
    folder = cache_folder() / f"llama-{dev.llama_version()}" / f"{name}-{digest(variants, *flags)}"
    if (folder / "llama_cpp").exists():
        return folder
    say(f"Compiling llama.cpp ({name}). This takes several minutes, once.")
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["tar", "-xf", dev.llama_source(), "-C", scratch], check=True)
        source = next(Path(scratch).iterdir())
        _replace(source / "CMakeLists.txt", "LLAMA_BUILD_COMMON ON", "LLAMA_BUILD_COMMON OFF")
        others = rf"(?m)^ +ggml_add_cpu_backend_variant\((?!(?:{variants})\b).*"
        _replace(source / "vendor/llama.cpp/ggml/src/CMakeLists.txt", others, "")
        # Debian's MinGW lacks the header for a hint to Windows' scheduler.
        _replace(source / "vendor/llama.cpp/ggml/src/ggml-cpu/ggml-cpu.c", "_WIN32_WINNT >= 0x0602", "0")
        env = {
            "CMAKE_ARGS": " ".join([*flags, *_QUICK_TO_COMPILE]),
            "CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 2),
        }
        wheel = ("-m", "pip", "wheel", "--no-deps", "--no-cache-dir", "--wheel-dir", scratch)
        failure = "llama.cpp did not compile. The compiler's last words are above."
        step(failure, PYTHON, *wheel, source, env=env)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as built:
            built.extractall(folder)
    return folder


def _replace(path: Path, pattern: str, text: str) -> None:
    path.write_text(re.sub(pattern, text, path.read_text()))


def _script(path: Path, command: str) -> Path:
    path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    path.chmod(0o755)
    return path
