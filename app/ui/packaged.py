"""The start of an app that `flet build` has made. Its window is already there, and it takes no arguments."""

import asyncio
import json
import os
import site
import sys
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import flet as ft

from app.device.current import this_system
from app.device.instance import Instance
from app.logs import log_to
from app.services import Services, running
from app.ui.shell import open_page
from engine.paths import ASSETS, Paths

SELF_TEST = "LUNA_SELF_TEST"
"""Names the file for a self-test's result. Flet takes any argument for the address of another app."""


def main() -> None:
    if sys.platform == "win32":  # pywin32, which plugins need, is set up by a .pth file
        site.addsitedir(str(Path(ft.__file__).parent.parent))
    if os.environ.get(SELF_TEST) or this_system().self_test_wanted():
        _test()
    elif this_system().phone:  # the folder that only this app can read, and that an update keeps
        private = Path(os.environ["FLET_APP_STORAGE_DATA"])
        _run(Paths(private / "luna", private / "models"))
    else:
        _run(Paths.find())


def _run(paths: Paths, once_open: Callable[[Services], Awaitable[None]] | None = None) -> None:
    log_to(paths.log)
    with closing(Instance(paths)) as instance:
        if not instance.claim():
            instance.knock()
            return
        instance.publish("")
        with running(paths) as services:

            async def open_(page: ft.Page) -> None:
                await open_page(page, services, instance)
                if once_open:
                    await once_open(services)

            ft.run(open_, assets_dir=str(ASSETS))


def _test() -> None:
    from app.self_test import scratch_paths, self_test

    scratch = ExitStack()
    paths = scratch.enter_context(scratch_paths())

    async def once_open(services: Services) -> None:
        result = await asyncio.to_thread(self_test, services.luna)
        faults = paths.log.read_text(encoding="utf-8") if paths.log.exists() else ""
        opened = {"ok": " ERROR " not in faults, "detail": faults[-1500:] or "The first screen opened."}
        result["checks"]["app"], result["ok"] = opened, result["ok"] and opened["ok"]
        services.system.report(json.dumps(result))
        if file := os.environ.get(SELF_TEST):
            with suppress(OSError):
                Path(file).write_text(json.dumps(result), encoding="utf-8")
        scratch.close()
        os._exit(not result["ok"])  # the window belongs to Flutter, which would keep the process

    _run(paths, once_open)
