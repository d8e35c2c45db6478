#!/usr/bin/env python3
"""Package Luna with Flet. It runs in a copy of the app, because Flet deletes build/ wherever it runs.

    python3 build/package.py apk|windows|macos|linux [--stage-only DIR] [--wheels DIR]

The result is in dist/. Flet fetches Flutter, and for Android a JDK and the SDK, if they are missing.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from typing import Any

from dev import CONSTRAINTS, ROOT, SetupError, cache_folder, install_flet_cli, output_of, plainly, say, step

TARGETS = ("apk", "windows", "macos", "linux")
KEY_STORE = "FLET_ANDROID_SIGNING_KEY_STORE"
_MAIN = "from app.ui.packaged import main\n\nmain()\n"
_LOADED = 1  # the kind of ELF segment
_MARK = ".luna-stage"
_NOT_PACKAGED = ("flet-desktop", "flet-web")  # a package has Flet's client built in
_NOT_ON_A_PHONE = (
    *("cli", "bench", "lab", "__main__.py", "launch.py", "guard.py", "quiet_server.py"),
    *("NotoColorEmoji*", "wqy-microhei*"),
)
_OF_THE_SERVER = ("__init__.py", "listening.py", "sharing.py")  # all that a phone's screens import


def settings() -> dict[str, Any]:
    return tomllib.loads((ROOT / "flet.toml").read_text(encoding="utf-8"))


def name_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement, maxsplit=1)[0].lower().replace("_", "-")


def dependencies(target: str) -> list[str]:
    if target == "apk":
        allowed = settings()["luna"]["android"]
        return sorted([*allowed["recipes"], *allowed["pure"]])
    pins = {
        name_of(line): line for line in CONSTRAINTS.read_text(encoding="utf-8").splitlines() if "==" in line
    }
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [pins[name] for name in map(name_of, project["dependencies"]) if name not in _NOT_PACKAGED]


def cmake_flags(target: str) -> list[str]:
    flags = settings()["luna"]["cmake"]
    return f"{flags['all']} {flags['modules'] * (target != 'macos')} {flags[target]}".split()


def version_code() -> int:
    """The number of commits, which only rises. Android refuses an update whose code is lower."""
    if chosen := os.environ.get("LUNA_VERSION_CODE"):
        if not chosen.isdecimal():
            raise SetupError(f"LUNA_VERSION_CODE is {chosen!r}. Give a whole number.")
        return int(chosen)
    count = output_of("git", "-C", ROOT, "rev-list", "--count", "HEAD").strip()
    if not count or output_of("git", "-C", ROOT, "rev-parse", "--is-shallow-repository").strip() == "true":
        say("This is not a whole clone, so the version code is 1. For an update, set LUNA_VERSION_CODE.")
        return 1
    return int(count)


def toml(table: dict[str, Any], path: tuple[str, ...] = ()) -> str:
    """JSON's strings, numbers, booleans and lists are all TOML's too.

    This script has only the standard library.
    """

    def key(name: str) -> str:
        return name if re.fullmatch(r"[\w-]+", name) else json.dumps(name)

    values = [
        f"{key(name)} = {json.dumps(each, ensure_ascii=False)}\n"
        for name, each in table.items()
        if not isinstance(each, dict)
    ]
    tables = [toml(each, (*path, key(name))) for name, each in table.items() if isinstance(each, dict)]
    return "".join([f"\n[{'.'.join(path)}]\n" * bool(values), *values, *tables])


def stage(target: str, folder: Path, wheels: Path | None = None) -> None:
    flet = settings()
    own = flet.pop("luna")
    chosen = _wheels(wheels or (ROOT / own["wheels"] if own["wheels"] else None)) if target == "apk" else []
    _empty(folder)
    left_out = shutil.ignore_patterns("__pycache__", "*.pyc", *(_NOT_ON_A_PHONE if target == "apk" else ()))
    for part in ("app", "engine", "assets"):
        shutil.copytree(ROOT / part, folder / part, ignore=left_out)
    for picture in ("icon", "icon_android", "splash"):
        shutil.copyfile(ROOT / own[picture], folder / "assets" / f"{picture}.png")
    (folder / "main.py").write_text(_MAIN, encoding="utf-8")
    flet["build_number"] = version_code()
    flet["macos"]["info"]["LSMinimumSystemVersion"] = own["macos_version"]
    if target == "apk":
        for each in (folder / "app" / "server").iterdir():
            if each.name not in _OF_THE_SERVER:
                each.unlink()
        shutil.copytree(ROOT / "build" / "plugin", folder / "plugin")
        flet["flutter"] = {
            "pubspec": {"dependencies": {"luna_bridge": {"path": "../../plugin"}}}
        }  # from build/flutter
        for wheel in chosen:
            (folder / "wheels").mkdir(exist_ok=True)
            shutil.copy(wheel, folder / "wheels")
            flet["android"].setdefault("dev_packages", {})[name_of(wheel.name.split("-")[0])] = (
                f"wheels/{wheel.name}"
            )
    about = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["description"]
    project = {
        "name": "luna",
        "version": (ROOT / "engine" / "version.py").read_text(encoding="utf-8").split('"')[1],
        "description": about,
        "requires-python": f"=={own['python']}.*",
        "dependencies": dependencies(target),
    }
    (folder / "pyproject.toml").write_text(
        toml({"project": project, "tool": {"flet": flet}}).lstrip(), encoding="utf-8"
    )


def _wheels(folder: Path | None) -> list[Path]:
    if folder is None:
        return []
    pinned = dependencies("apk")
    if not (found := sorted(folder.glob("*android*arm64*.whl"))):
        raise SetupError(f"{folder} holds no wheel for Android on arm64.")
    for wheel in found:
        name, version = wheel.name.split("-")[:2]
        if f"{name_of(name)}=={version}" not in pinned:
            raise SetupError(f"{wheel.name} is not a package and version that flet.toml lists.")
    return found


def _empty(folder: Path) -> None:
    """Only a folder that this script made. Flet's own build/ stays, which makes the next build quicker."""
    if folder.is_file() or (folder.exists() and any(folder.iterdir()) and not (folder / _MARK).exists()):
        raise SetupError(f"{folder} is in use. Give an empty folder, or a new one.")
    if any(folder.resolve().is_relative_to(ROOT / part) for part in ("app", "engine", "assets", "build")):
        raise SetupError(f"{folder} is among the sources. Give a folder outside them.")
    folder.mkdir(parents=True, exist_ok=True)
    for each in folder.iterdir():
        if each.is_file():
            each.unlink()
        elif each.name != "build":
            shutil.rmtree(each)
    (folder / _MARK).touch()


def flet_command() -> Path:
    """In an environment of its own, so that packaging need not compile llama.cpp for this machine."""
    wanted = next(each for each in dependencies("apk") if name_of(each) == "flet")
    folder = cache_folder() / wanted.replace("==", "-")
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    if not (folder / "ready").exists():
        say("Installing Flet's build command")
        step("Could not make an environment for Flet.", sys.executable, "-m", "venv", "--clear", folder)
        install_flet_cli(
            scripts / "python", "Could not install Flet. Check the connection and run this again."
        )
        (folder / "ready").touch()
    return scripts / "flet"


def on_small_pages(apk: Path) -> list[str]:
    """Its 64-bit libraries that have a segment aligned to less than 16 KB."""

    def misfit(elf: bytes) -> bool:
        table, size, count = struct.unpack_from("<Q14xHH", elf, 32)
        segments = (struct.unpack_from("<I44xQ", elf, table + at * size) for at in range(count))
        return any(kind == _LOADED and alignment < 16384 for kind, alignment in segments)

    with zipfile.ZipFile(apk) as packed:
        files = ((name, packed.read(name)) for name in packed.namelist() if name.endswith(".so"))
        return [Path(name).name for name, data in files if data[:5] == b"\x7fELF\2" and misfit(data)]


def compiling(target: str) -> dict[str, str]:
    """The variables under which a desktop's dependencies are installed."""
    env = {
        "CMAKE_ARGS": " ".join([*cmake_flags(target), os.environ.get("CMAKE_ARGS", "")]).strip(),
        "CMAKE_GENERATOR": "Ninja",  # with MSBuild, the paths of Vulkan's shaders pass Windows' limit
        "PIP_NO_CACHE_DIR": "1",  # or pip reuses a llama.cpp that it compiled with other flags
        "PIP_CONSTRAINT": CONSTRAINTS.as_uri(),
    }
    if target == "macos":
        env["MACOSX_DEPLOYMENT_TARGET"] = settings()["luna"]["macos_version"]
    if target == "windows" and not shutil.which("cl"):
        raise SetupError("Run this in Visual Studio's x64 Native Tools prompt, where Ninja can find cl.")
    return env


def build(target: str, wheels: Path | None) -> int:
    folder, own = ROOT / "dist" / "stage" / target, settings()["luna"]
    stage(target, folder, wheels)
    env = {**os.environ, "PYTHONUTF8": "1"}
    if target != "apk":
        env |= compiling(target)
    elif not env.get(KEY_STORE):
        say(f"{KEY_STORE} is not set, so this APK gets a debug key, and cannot update one signed with yours.")
    out = ROOT / "dist" / target
    command = [
        str(flet_command()),
        "build",
        target,
        str(folder),
        "--python-version",
        own["python"],
        "--output",
        str(out),
        "--yes",
    ]
    if subprocess.call(command, env=env):
        raise SetupError("Flet could not build it. Its reasons are above.")
    for apk in out.glob("*.apk"):
        if misfits := on_small_pages(apk):
            raise SetupError(f"A phone with 16 KB pages cannot load {', '.join(misfits)}. Pin later builds.")
    say(f"The package is in {out}")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--stage-only", metavar="DIR", type=Path, help="write the project there, and stop")
    parser.add_argument(
        "--wheels", metavar="DIR", type=Path, help="Android wheels to use in place of the stock ones"
    )
    chosen = parser.parse_args()
    if chosen.wheels and chosen.target != "apk":
        parser.error("--wheels is for apk")

    def only_stage() -> int:
        stage(chosen.target, chosen.stage_only, chosen.wheels)
        say(f"Staged in {chosen.stage_only}")
        return 0

    return plainly(only_stage if chosen.stage_only else lambda: build(chosen.target, chosen.wheels))


if __name__ == "__main__":
    sys.exit(main())
