"""A stand-in on loopback for a SearXNG, and for DuckDuckGo's HTML page."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

HITS = [
    {"title": "Otters", "content": "Sea otters hold hands.", "url": "https://example.invalid/otters"},
    {"title": "A trap", "content": "", "url": "javascript:alert(1)"},
]
PAGE = (
    '<div class="result__body"><h2>Otters</h2><a href="https://example.invalid/otters">Sea otters hold '
    "hands.</a></div>"
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(urlsplit(self.path).query, self.server.body or json.dumps({"results": self.server.hits}))

    def do_POST(self):
        self._answer(self.rfile.read(int(self.headers["Content-Length"])).decode(), PAGE)

    def _answer(self, form, body):
        self.server.queries += parse_qs(form)["q"]
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def searching():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.queries, server.hits, server.status, server.body = [], HITS, 200, None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
