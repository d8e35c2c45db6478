import os

import pytest
from playwright.sync_api import sync_playwright

from engine import Companion
from tests.e2e.browser import App


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        # Without a GPU, Flutter's software renderer is several times quicker than software WebGL.
        # A page does not live long enough to repay optimising it.
        yield playwright.chromium.launch(
            executable_path=os.environ.get("LUNA_TEST_BROWSER") or None,
            args=[
                "--disable-gpu",
                "--disable-webgl",
                "--js-flags=--no-wasm-tier-up --no-wasm-dynamic-tiering",
            ],
        )


@pytest.fixture
def open_app(browser, tmp_path):
    """open_app(size, scheme): the running app. It must ask nothing of the network, and log no fault."""
    apps = []

    def opened(*arguments, **environment):
        apps.append(App(browser, *arguments, **environment))
        return apps[-1].start()

    yield opened
    for app in apps:
        app.close()
        assert app.strays == []
    for log in tmp_path.glob("*/logs/luna.log"):
        assert "Traceback" not in log.read_text(encoding="utf-8")


@pytest.fixture
def welcomed(installed):
    with Companion() as luna:
        luna.settings.set("welcomed", True)
