"""A model hub on loopback, which can misbehave as real ones do."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from engine.models.catalogue import RemoteFile


@dataclass
class Hub:
    files: dict = field(default_factory=dict)
    url: str = ""
    drops: list = field(default_factory=list)
    """For each request in turn, how many bytes to send before hanging up."""
    ignores_range: bool = False
    content_type: str = "application/octet-stream"
    starts: list = field(default_factory=list)
    token: str = ""
    """With one, its repository is gated."""
    only_main: bool = False
    held_back: list = field(default_factory=list)
    """For each request in turn, the seconds of a 429."""

    def listing(self, allowed):
        """As GET /api/models/{repository}?blobs=true. A gated one's hashes are starred out for strangers."""
        siblings = [
            {"rfilename": name, "size": len(data)}
            | {
                "lfs": {
                    "size": len(data),
                    "sha256": hashlib.sha256(data).hexdigest() if allowed else "*" * 64,
                }
            }
            for name, data in self.files.items()
        ]
        about = {"sha": "ab" * 20, "gated": self.token and "manual", "cardData": {"license": "mit"}}
        return json.dumps(about | {"siblings": [{"rfilename": "README.md", "size": 9}, *siblings]}).encode()

    def offer(self, name, data):
        self.files[name] = data
        return RemoteFile(name, len(data), hashlib.sha256(data).hexdigest())


@contextmanager
def serving():
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            allowed = not hub.token or self.headers["Authorization"] == f"Bearer {hub.token}"
            if hub.held_back:
                return self.answer(429, RateLimit=f'"resolvers";r=0;t={hub.held_back.pop(0)}')
            if self.path.startswith("/api/models/maker/"):
                return self.answer(200, hub.listing(allowed), Content_Type="application/json")
            if not allowed:
                return self.answer(401, X_Error_Code="GatedRepo")
            if hub.only_main and "/resolve/main/" not in self.path:
                return self.answer(404, X_Error_Code="RevisionNotFound")
            path = unquote(self.path)
            data = next((data for name, data in hub.files.items() if path.endswith(f"/{name}")), None)
            if data is None:
                self.send_error(403)
                return
            asked = re.match(r"bytes=(\d+)-", self.headers.get("Range", ""))
            start = int(asked[1]) if asked and not hub.ignores_range else 0
            hub.starts.append(start)
            self.send_response(206 if start else 200)
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
            self.send_header("Content-Length", str(len(data) - start))
            self.send_header("Content-Type", hub.content_type)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(data[start:][: hub.drops.pop(0) if hub.drops else None])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hub.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
