"""Starting the app: in a native window if Flet's client can be had, otherwise in a browser."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import closing, redirect_stdout, suppress

import flet as ft

from app.device.instance import Instance
from app.services import Services, running
from app.ui.shell import open_page
from engine import LunaError
from engine.paths import ASSETS, Paths

Main = Callable[[ft.Page], Awaitable[None]]
Note = Callable[[str], None]
_CLIENT_TIMEOUT = 15
_WORKLET = "/assets/packages/record_web/assets/js/record.worklet.js"
_LARGEST_PICKED = 1 << 30  # bytes. A file that is too big must arrive, to be refused with its reason


def launch(*, web: bool, port: int, on_address: Note, on_note: Note) -> None:
    """Returns when the window is closed, or on Ctrl-C."""
    for name in ("FLET_FORCE_WEB_SERVER", "FLET_SERVER_IP", "FLET_ASSETS_DIR", "FLET_WEB_NO_CDN"):
        os.environ.pop(name, None)  # each would let Flet serve something other than what is asked for here
    os.environ.setdefault("FLET_DESKTOP_FLAVOR", "full")  # the one for Linux otherwise has no sound
    paths = Paths.find()
    with closing(Instance(paths)) as instance:
        if not instance.claim():
            return _bring_up(instance, on_address, on_note, open_browser=not web and _has_screen())
        instance.publish("")
        with running(paths) as services:
            _open(services, instance, web, port, on_address, on_note)


def _bring_up(instance: Instance, on_address: Note, on_note: Note, *, open_browser: bool) -> None:
    on_note("Luna is already open for this data folder.")
    instance.knock()
    if url := instance.url:
        on_address(url)
        if open_browser:
            _browse(url)


def _browse(url: str) -> None:
    if opener := shutil.which("termux-open-url"):
        subprocess.run([opener, url], check=False)
    else:
        webbrowser.open(url)


def _open(
    services: Services, instance: Instance, web: bool, port: int, on_address: Note, on_note: Note
) -> None:
    opened = threading.Event()

    async def main(page: ft.Page) -> None:
        opened.set()
        await open_page(page, services, instance)

    def announce(url: str) -> None:
        instance.publish(url)
        on_address(url)

    show = not web and _has_screen()
    if show and not _in_termux() and _has_client(on_note):
        with suppress(OSError):
            ft.run(main, assets_dir=str(ASSETS), host="127.0.0.1")
        if opened.is_set():
            return
        on_note("The window did not open, so Luna will use your browser.")
    _serve(main, port, announce, open_browser=show)


def _in_termux() -> bool:
    return "com.termux" in os.environ.get("PREFIX", "")


def _has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY")) or _in_termux()


def _has_client(on_note: Note) -> bool:
    """Flet downloads its window program the first time."""
    socket.setdefaulttimeout(_CLIENT_TIMEOUT)
    try:
        import flet_desktop

        with redirect_stdout(sys.stderr):
            flet_desktop.ensure_client_cached()
    except Exception as error:  # the network, the archive and the disk each fail in their own way
        on_note(f"Flet's window could not be fetched ({error}), so Luna will use your browser.")
        return False
    finally:
        socket.setdefaulttimeout(None)
    return True


def _serve(main: Main, port: int, on_address: Note, *, open_browser: bool) -> None:
    import uvicorn
    from flet_web.fastapi import FastAPI
    from flet_web.fastapi import app as flet_app
    from starlette.responses import FileResponse

    from app.quiet_server import QuietServer
    from app.ui.guard import Guard

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise LunaError(
            f"Luna cannot listen on port {port}: {reason}. Choose another with --port."
        ) from error
    with listener:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        site = FastAPI(openapi_url=None)
        worklet = ASSETS / "voice" / "microphone.js"
        site.add_route(_WORKLET, lambda _: FileResponse(worklet, media_type="text/javascript"))
        site.mount(
            "/",
            flet_app(
                main,
                assets_dir=str(ASSETS),
                app_name="Luna",
                web_renderer=ft.WebRenderer.CANVAS_KIT,
                no_cdn=True,
            ),
        )
        config = uvicorn.Config(
            Guard(site, port, token),
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=2,
            ws_max_size=_LARGEST_PICKED,
        )
        url = f"http://127.0.0.1:{port}/?token={token}"
        with suppress(KeyboardInterrupt):
            on_address(url)
            if open_browser:
                threading.Thread(target=_browse, args=(url,), daemon=True).start()
            QuietServer(config).run([listener])
