"""A model hub on loopback, which can misbehave as real ones do."""

import hashlib
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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

    def offer(self, name, data):
        self.files[name] = data
        return RemoteFile(name, len(data), hashlib.sha256(data).hexdigest())


@contextmanager
def serving():
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            data = next((data for name, data in hub.files.items() if self.path.endswith(f"/{name}")), None)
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
