"""The real app in a real browser, found by role and name as a screen reader would find it."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.conftest import ROOT

PHONE, DESKTOP = (390, 844), (1280, 800)
LOOKS = [(PHONE, "light"), *[(DESKTOP, "dark")] * ("LUNA_TEST_SHOTS" in os.environ)]
"""Both sizes share their components, so a flow that is not about layout runs twice only for its pictures."""
PATIENCE = int(os.environ.get("LUNA_TEST_PATIENCE", 60)) * 1000
expect.set_options(timeout=PATIENCE)


def faults_in(log):
    """Its tracebacks and errors, whoever logged them."""
    return re.findall(r"(?ms)^(?:[^\n]* (?:ERROR|CRITICAL) |Traceback).*", log)


class App:
    """`luna ui --web`, and one tab on it."""

    def __init__(
        self, browser, size, scheme="light", *, touch=False, text_scale=1.0, permissions=(), **environment
    ):
        self.touch = touch
        self.environment = {name: str(value) for name, value in environment.items()}
        self.size, self.scheme = size, scheme
        self._context = browser.new_context(
            viewport={"width": size[0], "height": size[1]},
            color_scheme=scheme,
            has_touch=touch,
            locale="en-US",
            permissions=["clipboard-read", "clipboard-write", *permissions],
        )
        if text_scale != 1:  # Flutter takes the page's font size as the system's text size
            self._context.add_init_script(
                "addEventListener('DOMContentLoaded', () => document.documentElement.style.fontSize = "
                f"'{16 * text_scale}px')"
            )
        self._context.set_default_timeout(PATIENCE)
        self.strays = []
        """Requests for anything but the app. None is let through."""
        self._context.route(lambda url: not url.startswith((self.origin, "blob:", "data:")), self._stray)
        self.process = self.page = None
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.origin = "http://127.0.0.1"

    def start(self):
        command = [sys.executable, "-m", "app", "ui", "--web", "--json"]
        self.process = subprocess.Popen(
            command,
            cwd=ROOT,
            env=os.environ | self.environment,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.url = json.loads(self.process.stdout.readline())["url"]
        self.origin = self.url.split("/?")[0]
        self.page = self._context.new_page()
        self.open()
        return self

    def open(self):
        self.page.goto(self.url)
        self.page.locator("flt-semantics-placeholder").dispatch_event("click")

    def kill(self):
        self.page.close()
        with self.process:
            self.process.kill()

    def stop(self):
        """Returns the exit code."""
        self.page.close()
        with self.process:
            self.process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))
            try:
                return self.process.wait(30)
            finally:
                self.process.kill()

    def close(self):
        if self.process and self.process.poll() is None:
            self.stop()
        self._context.close()

    def button(self, name, exact=True):
        return self.page.get_by_role("button", name=name, exact=exact)

    def press(self, name, exact=True):
        self.settle()
        self._hit(self.button(name, exact).last)

    def reach(self, name, exact=True):
        """Swipe up until a button is on the screen, and press it."""
        button, (width, height) = self.button(name, exact).last, self.size
        for _ in range(20):
            self.settle()
            box = button.bounding_box() if button.count() else None
            if box and box["height"] > 40 and box["y"] + box["height"] <= height:
                break
            swipe = {
                "x": width / 2,
                "y": height * 0.7,
                "yDistance": -height / 3,
                "gestureSourceType": "touch",
            }
            self._context.new_cdp_session(self.page).send("Input.synthesizeScrollGesture", swipe)
        self._hit(button)

    def choose(self, menu, item):
        self.press(menu, exact=False)
        self.settle()
        self._hit(self.page.get_by_role("menuitem", name=item))

    def go(self, screen):
        name = f"{screen} Tab"
        self._hit(self.page.get_by_role("tab", name=screen).or_(self.button(name, exact=False)))

    def words(self, text):
        """Flutter exposes some text as content, and some as a label."""
        return self.page.get_by_text(text).or_(self.page.get_by_label(text))

    def sees(self, text):
        expect(self.words(text).first).to_be_attached()

    def does_not_see(self, text):
        expect(self.words(text)).to_have_count(0)

    def type(self, box, text):
        self._fill(self.page.get_by_role("textbox", name=box), text)
        self.settle()

    def say(self, text):
        self._fill(self.page.get_by_role("textbox").last, text)
        self.press("Send")

    def tap(self, text):
        self.settle()
        self._hit(self.words(text).last)

    def scroll_to(self, locator, step):
        """Only rows near the viewport exist. A positive step goes down."""
        self.settle()
        self.page.mouse.move(self.size[0] - 300, self.size[1] / 3)
        for _ in range(30):
            if locator.count():
                break
            self.page.mouse.wheel(0, step)
            self.settle()
        self.page.mouse.wheel(0, step)
        expect(locator.first).to_be_attached()

    def settle(self):
        """Flutter attaches a text field, and ends an animation, some frames after the event."""
        self.page.wait_for_timeout(400)

    def picture(self, name):
        """Kept only if LUNA_TEST_SHOTS names a folder."""
        if folder := os.environ.get("LUNA_TEST_SHOTS"):
            self.page.wait_for_timeout(900)
            self.page.screenshot(path=Path(folder) / f"{name}-{self.size[0]}-{self.scheme}.png")

    def _hit(self, locator):
        locator.tap() if self.touch else locator.click()

    def _fill(self, box, text):
        for _ in range(3):  # with semantics on, the first click after a pane opens or closes can be lost
            self._hit(box)
            self.settle()
            if box.evaluate("box => box === document.activeElement"):
                break
        self.page.keyboard.press("Control+A")
        self.page.keyboard.insert_text(text)

    def _stray(self, route):
        self.strays.append(route.request.url)
        route.abort()
