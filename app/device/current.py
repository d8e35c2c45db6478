"""The operating system that this process runs on."""

import os
from functools import cache

from app.device.system import System


@cache
def this_system() -> System:
    if os.environ.get("FLET_PLATFORM") == "android":
        from app.device.android import Android

        return Android()
    from app.device.desktop import Desktop

    return Desktop()
