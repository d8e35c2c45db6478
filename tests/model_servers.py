"""A real llama-server on loopback, and a front for it that behaves as other servers do."""

import json
import os
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from app.bench.llama_server import running


@contextmanager
def running_llama_server(model, *options):
    if not (program := os.environ.get("LUNA_TEST_SERVER")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "Install llama-server, or micromamba to fetch it."
        )
    with running(program, model, "-c", 1024, "-t", 2, *options) as (url, _):
        yield url


@contextmanager
def slow_to_hang_up(upstream):
    """As llama-server on a busy machine: it hangs up after a stream, but only once it is asked again."""

    class Front(BaseHTTPRequestHandler):
        protocol_version, streamed = "HTTP/1.1", False

        def do_POST(self):
            asked = self.rfile.read(int(self.headers["Content-Length"] or 0))
            if self.streamed:
                self.close_connection = True
                return
            got = httpx.request(
                self.command, upstream + self.path, content=asked, trust_env=False, timeout=120
            )
            self.streamed = "event-stream" in got.headers["Content-Type"]
            self.send_response(got.status_code)
            self.send_header("Content-Length", str(len(got.content)))
            self.end_headers()
            self.wfile.write(got.content)

        def do_GET(self):
            self.do_POST()

    with _serving(Front) as url:
        yield url


@contextmanager
def without_probabilities(upstream, key=None):
    """It has only OpenAI's two routes, passes over a request for logprobs, and may want a key."""

    class Front(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(
                "/v1/models",
                lambda: [json.dumps({"data": [{"id": "embed"}, {"id": "tiny:latest"}]}).encode()],
            )

        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked = {name: value for name, value in asked.items() if "logprobs" not in name}

            def relayed():
                with httpx.stream(
                    "POST", upstream + self.path, json=asked, trust_env=False, timeout=120
                ) as response:
                    yield from response.iter_bytes()

            self.answer("/v1/chat/completions", relayed)

        def answer(self, path, pieces):
            allowed = not key or self.headers["Authorization"] == f"Bearer {key}"
            self.send_response(401 if not allowed else 200 if self.path == path else 404)
            self.end_headers()
            with suppress(OSError):
                self.wfile.writelines(pieces() if allowed and self.path == path else [])

    with _serving(Front) as url:
        yield url


@contextmanager
def streaming(contents, **listed):
    """It answers every chat with those pieces, in raw UTF-8. Yields its URL, and what it is sent."""
    bodies = []

    class Fixed(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(200, json.dumps({"data": [{"id": "tiny", **listed}]}))

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path != "/v1/chat/completions":
                return self.answer(404, "")
            bodies.append(body)
            choices = [*({"delta": {"content": each}} for each in contents), {"finish_reason": "stop"}]
            lines = (json.dumps({"choices": [each]}, ensure_ascii=False) for each in choices)
            self.answer(200, "".join(f"data: {each}\r\n\r\n" for each in lines))

        def answer(self, status, text):
            self.send_response(status)
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(text.encode())

    with _serving(Fixed) as url:
        yield url, bodies


@contextmanager
def _serving(handler):
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
