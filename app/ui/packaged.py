"""The start of an app that `flet build` has made. Its window is already there, and it takes no arguments."""

import os
from contextlib import closing
from pathlib import Path

import flet as ft

from app.device.current import this_system
from app.device.instance import Instance
from app.logs import log_to
from app.services import running
from app.ui.shell import open_page
from engine.paths import ASSETS, Paths


def main() -> None:
    if this_system().phone:  # the folder that only this app can read, and that an update keeps
        private = Path(os.environ["FLET_APP_STORAGE_DATA"])
        paths = Paths(private / "luna", private / "models")
    else:
        paths = Paths.find()
    log_to(paths.log)
    with closing(Instance(paths)) as instance:
        if not instance.claim():
            instance.knock()
            return
        instance.publish("")
        with running(paths) as services:

            async def open_(page: ft.Page) -> None:
                await open_page(page, services, instance)

            ft.run(open_, assets_dir=str(ASSETS))
