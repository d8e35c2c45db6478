import os

import pytest
from playwright.sync_api import sync_playwright

from engine import Companion
from tests.e2e.browser import App, faults_in


@pytest.fixture(scope="package")
def launch():
    """launch(*flags): a Chromium."""
    # Without a GPU, Flutter's software renderer is several times quicker than software WebGL.
    # A page does not live long enough to repay optimising it.
    usual = ["--disable-gpu", "--disable-webgl", "--js-flags=--no-wasm-tier-up --no-wasm-dynamic-tiering"]
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(
            executable_path=os.environ.get("LUNA_TEST_BROWSER") or None, args=[*usual, *flags]
        )


@pytest.fixture(scope="package")
def browser(launch):
    return launch()


@pytest.fixture
def open_app(browser, tmp_path):
    """open_app(size, scheme): the running app. It must ask nothing of the network, and log no fault."""
    apps = []

    def opened(*arguments, browser=browser, **environment):
        apps.append(App(browser, *arguments, **environment))
        return apps[-1].start()

    yield opened
    for app in apps:
        app.close()
        app.errors.seek(0)
        assert app.strays == [] and faults_in(app.errors.read().decode(errors="replace")) == []
    for log in tmp_path.glob("*/logs/luna.log"):
        assert faults_in(log.read_text(encoding="utf-8")) == []


@pytest.fixture
def welcomed(installed):
    with Companion() as luna:
        luna.settings.set("welcomed", True)
