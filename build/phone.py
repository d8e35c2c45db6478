#!/usr/bin/env python3
"""Run the staged, compiled app with only the APK's dependencies, at Android's versions, in a browser.

    python3 build/phone.py [pytest arguments]

It needs Linux or macOS, and Python 3.12, which it finds or fetches with micromamba. The first run compiles
that version of llama.cpp.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import dev
from dev import SetupError, cache_folder, digest, output_of, say, step
from package import dependencies, name_of, settings

# As the Android recipe, but for this processor.
_CMAKE = "-DLLAVA_BUILD=OFF -DGGML_OPENMP=OFF -DGGML_LLAMAFILE=OFF -DGGML_METAL=OFF -DGGML_BLAS=OFF"
_NATIVE = ("*.so", "*.so.*", "*.dylib")


def python(version: str) -> str:
    name, fetched = f"python{version}", cache_folder() / f"python-{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv").glob(
        f"versions/{version}.*/bin/{name}"
    )
    for candidate in (name, *map(str, pyenv), str(fetched / "bin" / name)):
        if found := output_of(candidate, "-c", "import sys, ssl, ensurepip; print(sys.executable)").strip():
            return found
    if not (conda := dev.conda()):
        raise SetupError(f"The phone runs Python {version}. Install it, or micromamba to fetch it.")
    step(f"Could not fetch Python {version}.", *conda, "--prefix", fetched, f"python={version}", "pip")
    return str(fetched / "bin" / name)


def environment() -> Path:
    """A folder with `python`, `packages.zip` and `packages/`, much as serious_python lays them out."""
    own, extracted = settings()["luna"], settings()["android"]["extract_packages"]
    # pyjnius would start a desktop's Java. The test stands in for Luna's own Java instead.
    wanted = [each for each in dependencies("apk") if name_of(each) != "pyjnius"]
    folder = cache_folder() / f"phone-{digest(*wanted, *extracted, own['python'], dev.processor())}"
    if (folder / "python").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    dev.require_compiler()
    base, packages = python(own["python"]), folder / "packages"
    with tempfile.TemporaryDirectory() as scratch:
        step("Could not make an environment.", base, "-m", "venv", scratch)
        pip = (Path(scratch, "bin", "python"), "-m", "pip")
        install = (*pip, "install", "--no-compile", "--target", packages)
        say("Installing the pure packages, as for Android")
        pure = ("--no-deps", "--only-binary=:all:", "--platform", "android_24_arm64_v8a")
        step("One of flet.toml's pure packages has no pure wheel.", *install, *pure, *own["android"]["pure"])
        llama = next(each for each in wanted if name_of(each) == "llama-cpp-python")
        wheels = cache_folder() / f"llama-{llama.split('==')[1]}" / f"phone-{digest(dev.processor(), _CMAKE)}"
        if not any(wheels.glob("*.whl")):
            say("Compiling the phone's llama.cpp. This takes several minutes, once.")
            env = {"CMAKE_ARGS": _CMAKE, "CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 2)}
            step(
                "llama.cpp did not compile.",
                *pip,
                "wheel",
                "--no-deps",
                "--no-cache-dir",
                "--wheel-dir",
                wheels,
                llama,
                env=env,
            )
        say("Installing the packages that have a recipe")
        native = [each for each in wanted if each in own["android"]["recipes"]]
        step("Could not install them.", *install, "--no-deps", "--find-links", wheels, *native)
        step(
            "flet.toml's list lacks something that its packages need.",
            *pip,
            "check",
            env={"PYTHONPATH": str(packages)},
        )
    say("Compiling and zipping them")
    compile_only(base, packages)
    with zipfile.ZipFile(folder / "packages.zip", "w") as zipped:
        for top in sorted(packages.iterdir()):
            if top.name not in extracted and not any(
                any(top.rglob(each)) or top.match(each) for each in _NATIVE
            ):
                for path in [top, *top.rglob("*")]:
                    zipped.write(path, path.relative_to(packages))
                shutil.rmtree(top) if top.is_dir() else top.unlink()
    (folder / "python").symlink_to(base)
    return folder


def compile_only(interpreter: str | Path, folder: Path) -> None:
    """As Flet leaves a folder: bytecode beside where each source was, and no source."""
    step(f"{folder} does not compile.", interpreter, "-m", "compileall", "-b", "-q", folder)
    for source in list(folder.rglob("*.py")):
        source.unlink()


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0

    def test() -> int:
        os.environ["LUNA_TEST_PHONE"] = str(environment())
        return dev.test(["tests/e2e/test_phone.py", *arguments])

    return dev.plainly(test)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
