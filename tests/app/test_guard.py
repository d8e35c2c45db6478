import json
import os
import signal

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from app.ui.markdown import may_open, without_images
from tests.app.test_cli import started
from tests.conftest import posix_only


@posix_only
def test_only_a_browser_with_the_token_gets_in(run):
    with started("ui", "--web", "--json") as process, httpx.Client(trust_env=False, timeout=60) as client:
        url = json.loads(process.stdout.readline())["url"]
        origin, _, token = url.partition("/?token=")
        assert origin.startswith("http://127.0.0.1:")
        assert client.get(origin).status_code == 403
        assert client.get(origin, params={"token": f"{token}é"}).status_code == 403
        assert client.get(url, headers={"Host": "luna.invalid"}).status_code == 403
        page = client.get(url, follow_redirects=True)
        assert page.status_code == 200 and token not in str(page.url)
        assert page.headers["content-security-policy"].startswith("default-src 'self'")
        assert "access-control-allow-origin" not in page.headers
        assert client.get(origin, headers={"Origin": "http://luna.invalid"}).status_code == 403

        socket = f"{origin.replace('http', 'ws')}/ws"
        cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in client.cookies.items())}
        for sender, headers in [(origin, {}), ("http://luna.invalid", cookie), (None, cookie)]:
            with pytest.raises(InvalidStatus, match="403"):
                connect(socket, origin=sender, additional_headers=headers, proxy=None)
        with connect(socket, origin=origin, additional_headers=cookie, proxy=None) as accepted:
            assert accepted.response.status_code == 101

        assert (
            "Choose another"
            in run(
                "ui",
                "--port",
                origin.rsplit(":", 1)[1],
                code=1,
                env=os.environ | {"LUNA_HOME": os.environ["LUNA_HOME"] + "2"},
            ).stderr
        )
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0


@pytest.mark.parametrize("text", ["![a](http://x.invalid/a)", "![a][1]\n\n[1]: //x.invalid", "!![[a]](x)"])
def test_no_image_is_left_in_markdown(text):
    assert "![" not in without_images(text)


def test_text_that_cannot_be_an_image_is_untouched():
    assert without_images("vec![1, 2]") == "vec![1, 2]"


def test_only_web_and_mail_links_open():
    good = ["https://a.invalid/x?y", "HTTP://a.invalid", "mailto:a@b.invalid"]
    bad = [
        "javascript:alert(1)",
        "file:///etc/hosts",
        "luna://pair",
        "//a.invalid",
        "http://",
        " http://a",
        "http://[",
    ]
    assert [url for url in [*good, *bad] if may_open(url)] == good
