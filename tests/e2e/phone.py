"""The staged, compiled APK project, run as a phone would run it, with a browser as its screen.

The app speaks to Flet's web client through a relay, which tells it that the client is Android's, and plays
the file picker and the back button. LUNA_TEST_PHONE names the environment that build/phone.py makes.
Without it, the desktop's packages are used, with those that the APK lacks hidden.
"""

import asyncio
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
from contextlib import suppress
from importlib.metadata import packages_distributions
from pathlib import Path

import flet as ft
import msgpack
import package
import uvicorn
from flet_web.fastapi import FastAPI
from flet_web.fastapi import app as flet_app
from phone import compile_only
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocketDisconnect

from tests.conftest import ROOT
from tests.devices import eventually
from tests.e2e.browser import App

SMALL = (360, 640)
REGISTER, EVENT, UPDATE, INVOKE, PAGE = 1, 3, 4, 5, 1
BRIDGE = ROOT / "build/plugin/android/src/main/java/app/luna/bridge/Bridge.java"


NOT_MODULES = ("__pycache__", "bin", "lib", "include")


def bridge_methods():
    """Each public method's parameter types, after the activity."""
    found = re.findall(r"public static [\w ]*?(\w+)\(Activity host([^)]*)\)", BRIDGE.read_text())
    return {name: re.findall(r", (\w+) \w+", rest) for name, rest in found}


def _view(value):
    if isinstance(value, dict) and value.get("_c") == "View":
        return value["_i"]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(filter(None, map(_view, inner)), None)


class Phone(App):
    def __init__(self, browser, folder, text_scale=1.0):
        super().__init__(browser, SMALL, touch=True, text_scale=text_scale)
        self.folder, self.private, self.cache = folder, folder / "data", folder / "cache"
        self.keyboard_up, self._picks, self._view, self._socket = False, [], None, None
        self._short = tempfile.TemporaryDirectory()  # a socket's path is limited to 100 bytes
        for each in (self.private, self.cache):
            each.mkdir(parents=True)
        self.answer(
            working=True,
            mayNotify=False,
            battery=80,
            charging=False,
            savingPower=False,
            metered=False,
            deviceName="Pixel 9",
            speaking=True,
            shortOfMemory=False,
            selfTestWanted=False,
        )
        self._stage()
        self._serve()

    def run(self, *arguments):
        self._socket = Path(self._short.name, "flet")
        self._socket.unlink(missing_ok=True)
        environment = {
            "ANDROID_DATA": "/data",
            "ANDROID_ROOT": "/system",
            "FLET_PLATFORM": "android",
            "FLET_SERVER_UDS_PATH": str(self._socket),
            "FLET_APP_STORAGE_DATA": str(self.private),
            "FLET_APP_STORAGE_CACHE": str(self.cache),
            "FLET_JNI_READY": "1",
            "MAIN_ACTIVITY_HOST_CLASS_NAME": "Host",
            "PYTHONTZPATH": "",
            "PYTHONNOUSERSITE": "1",
            "PYTHONUNBUFFERED": "1",
            "TMPDIR": str(self.cache),
            "HF_ENDPOINT": "none:",
            "HOME": str(self.folder / "no home"),
            "OMP_WAIT_POLICY": "passive",
        }
        command = [self._python, "-S", "-P", Path(__file__).with_name("phone_runtime.py"), self.folder]
        self.process = subprocess.Popen([*command, *arguments], cwd=self.private, env=environment)
        return self.process

    def start(self):
        self.run()
        eventually(lambda: self._socket.exists() or self.process.poll() is not None)
        assert self.process.poll() is None, "the app ended as it started"
        self.page = self._context.new_page()
        self.open()
        return self

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self._context.close()
        self._server.should_exit = self._server.force_exit = True
        self._short.cleanup()

    def answer(self, **answers):
        file = self.folder / "answers.json"
        (new := file.with_suffix(".new")).write_text(
            json.dumps((json.loads(file.read_text()) if file.exists() else {}) | answers)
        )
        new.replace(file)

    def noted(self, name):
        file = self.folder / name
        return (
            [json.loads(line) for line in file.read_text().splitlines(True) if line.endswith("\n")]
            if file.exists()
            else []
        )

    def calls(self, method):
        return [call[1:] for call in self.noted("calls") if call[0] == method]

    def will_pick(self, *files):
        self._picks = [Path(shutil.copy(each, self.cache)) for each in files]

    def back(self):
        self._tell([EVENT, {"target": self._view, "name": "confirm_pop", "data": None}])
        self.settle()

    def becomes(self, state):
        self._tell([EVENT, {"target": PAGE, "name": "app_lifecycle_state_change", "data": {"state": state}}])

    def _stage(self):
        app, real = self.folder / "app", os.environ.get("LUNA_TEST_PHONE")
        package.stage("apk", app)
        self._python = Path(real, "python") if real else sys.executable
        compile_only(self._python, app)
        allowed = set(map(package.name_of, package.dependencies("apk")))
        setup = {
            "app": str(app),
            "packages": [f"{real}/packages.zip", f"{real}/packages"]
            if real
            else [sysconfig.get_path("purelib")],
            "hidden": []
            if real
            else [
                name
                for name, own in packages_distributions().items()
                if name not in ("app", "engine") and not allowed & set(map(package.name_of, own))
            ],
            "bridge": bridge_methods(),
            "shipped": [
                name
                for name, own in packages_distributions().items()
                if allowed & set(map(package.name_of, own))
                and name.isidentifier()
                and name not in NOT_MODULES
            ],
        }
        (self.folder / "setup.json").write_text(json.dumps(setup))

    def _serve(self):
        site, listener = FastAPI(openapi_url=None), socket.create_server(("127.0.0.1", 0))
        site.routes.append(WebSocketRoute("/ws", self._relay))
        site.mount(
            "/",
            flet_app(
                None, assets_dir=str(ROOT / "assets"), web_renderer=ft.WebRenderer.CANVAS_KIT, no_cdn=True
            ),
        )
        self.url = self.origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._server = uvicorn.Server(uvicorn.Config(site, log_config=None, lifespan="off"))
        threading.Thread(target=self._server.run, args=([listener],), daemon=True).start()

    def _tell(self, message):
        packet = b"\0" + msgpack.packb(message)
        self._loop.call_soon_threadsafe(self._app.write, len(packet).to_bytes(4, "little") + packet)

    async def _relay(self, screen):
        await screen.accept()
        self._loop, (reader, self._app) = (
            asyncio.get_running_loop(),
            await asyncio.open_unix_connection(self._socket),
        )
        showing = asyncio.create_task(self._show(reader, screen))
        with suppress(WebSocketDisconnect):
            while True:
                action, body = msgpack.unpackb((await screen.receive_bytes())[1:], strict_map_key=False)
                if action == REGISTER:
                    body["session_id"] = ""
                    body["page"] |= {"platform": "android", "web": False}
                # Android's keyboard shrinks the frame and not the page.
                if not (self.keyboard_up and PAGE in (body.get("target"), body.get("id"))):
                    self._tell([action, body])
        showing.cancel()

    async def _show(self, reader, screen):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                packet = await reader.readexactly(int.from_bytes(await reader.readexactly(4), "little"))
                action, body = msgpack.unpackb(packet[1:], strict_map_key=False)
                self._view = _view(body) or self._view
                if action == INVOKE and body["name"] == "pick_files":
                    files = [
                        {"id": at, "name": each.name, "path": str(each), "size": each.stat().st_size}
                        for at, each in enumerate(self._picks)
                    ]
                    self._tell(
                        [
                            INVOKE,
                            {
                                "control_id": body["control_id"],
                                "call_id": body["call_id"],
                                "result": files,
                                "error": None,
                            },
                        ]
                    )
                else:
                    await screen.send_bytes(packet)
