"""Fetching one file: resumed after a drop, and checked against its hash."""

import hashlib
import math
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import CancelledError, DownloadError
from engine.files import patiently
from engine.models.catalogue import RemoteFile

if TYPE_CHECKING:  # it is slow to import, and she is mostly offline
    import httpx

RETRY_WAITS = (0.5, 1.0, 3.0)
"""Seconds between attempts. The count starts again whenever an attempt gets further than any before."""
LONGEST_WAIT = 310
"""Seconds, when the server asks for one. The hub counts requests five minutes at a time."""
_PASSING = {408, 429, 500, 502, 503, 504}


class RefusedError(DownloadError):
    """The server does not have the file, or would not hand it over."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code
        """The hub's name for the cause."""


class _DroppedError(Exception):
    """A failure that another attempt may get past, after `wait` seconds if the server names a time."""

    def __init__(self, message: str, wait: int = 0) -> None:
        super().__init__(message)
        self.wait = wait


def asked_wait(response: "httpx.Response") -> int:
    """In seconds, or 0 if the server does not say."""
    headers = response.headers
    said = re.search(r"r=0; ?t=(\d{1,9})", headers.get("ratelimit", "")) or re.fullmatch(
        r"(\d{1,9})", headers.get("retry-after", "")
    )
    return int(said[1]) + 1 if said else 0


def too_many_requests(host: str, wait: int) -> DownloadError:
    when = f"in {math.ceil(wait / 60)} minutes" if wait > 60 else "in a minute"
    return DownloadError(f"{host} has had too many requests from this network. Try again {when}.")


def partial(target: Path) -> Path:
    return target.with_name(target.name + ".part")


def bytes_held(target: Path) -> int:
    return next((path.stat().st_size for path in (target, partial(target)) if path.exists()), 0)


def download(
    url: str,
    file: RemoteFile,
    target: Path,
    on_bytes: Callable[[int], None],
    stop: threading.Event,
    client: "httpx.Client | None" = None,
    on_wait: Callable[[], None] = lambda: None,
) -> None:
    """Make `target`, which appears only whole and checked. `on_bytes` hears how much is held so far."""
    if target.exists():
        return
    part = partial(target)
    part.touch()
    resumed = part.stat().st_size > 0
    _fill(url, file, part, on_bytes, stop, client, on_wait)
    with part.open("rb") as held:
        intact = hashlib.file_digest(held, "sha256").hexdigest() == file.sha256
    if intact:
        patiently(lambda: part.replace(target))
        return
    part.unlink()
    if not resumed:
        raise DownloadError(
            f"{file.name} arrived, but its checksum is not the published one, so Luna threw it away. "
            "Try again. If it repeats, something on this network is altering it, or its maker changed it."
        )
    download(url, file, target, on_bytes, stop, client, on_wait)  # the older part may have been damaged


def _fill(
    url: str,
    file: RemoteFile,
    part: Path,
    on_bytes: Callable[[int], None],
    stop: threading.Event,
    client: "httpx.Client | None",
    on_wait: Callable[[], None],
) -> None:
    import httpx

    furthest, failures = part.stat().st_size, 0
    while part.stat().st_size < file.bytes:
        try:
            _attempt(url, file, part, on_bytes, stop, client)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise DownloadError(f"{url} is not a web address. Check HF_ENDPOINT.") from error
        except (httpx.HTTPError, _DroppedError) as error:
            held = part.stat().st_size
            failures = 0 if held > furthest else failures
            furthest = max(furthest, held)
            wait = error.wait if isinstance(error, _DroppedError) else 0
            if wait and (wait > LONGEST_WAIT or failures == len(RETRY_WAITS)):
                raise too_many_requests(httpx.URL(url).host, wait) from error
            if failures == len(RETRY_WAITS):
                raise DownloadError(_gave_up(url, error, held / file.bytes)) from error
            if wait:
                on_wait()
            if stop.wait(wait or RETRY_WAITS[failures]):
                raise CancelledError("The download is paused.") from None
            failures += 1


def _gave_up(url: str, error: Exception, share: float) -> str:
    import httpx

    host = httpx.URL(url).host
    reason = str(error).rstrip(".") or type(error).__name__
    if not share:
        return f"Luna could not reach {host} ({reason}). Check your connection and try again."
    return (
        f"The connection to {host} keeps dropping ({reason}). "
        f"The {share:.0%} that arrived is kept: try again to carry on."
    )


def _attempt(
    url: str,
    file: RemoteFile,
    part: Path,
    on_bytes: Callable[[int], None],
    stop: threading.Event,
    client: "httpx.Client | None",
) -> None:
    import httpx

    held = part.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    timeout = httpx.Timeout(60, connect=10)
    with (client or httpx).stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=timeout
    ) as response:
        start = _start_of(response, file)
        if start is None or start > held:
            part.write_bytes(b"")
            raise _DroppedError("the server could not resume")
        with part.open("r+b") as out:
            # A server that ignores Range sends it all again. Writing over the part, instead of emptying
            # it, keeps what was gained should this attempt drop sooner than the last.
            out.seek(start)
            for chunk in response.iter_bytes():
                if out.tell() + len(chunk) > file.bytes:
                    out.truncate(0)
                    raise DownloadError(f"{response.url.host} sent more than {file.name} should hold.")
                out.write(chunk)
                on_bytes(out.tell())
                if stop.is_set():
                    raise CancelledError("The download is paused.")
            if out.tell() < file.bytes:
                raise _DroppedError("it ended early")


def _start_of(response: "httpx.Response", file: RemoteFile) -> int | None:
    """Where in the file the response's body belongs; None if the server could not resume."""
    status, host = response.status_code, response.url.host
    if status in _PASSING:
        raise _DroppedError(f"the server answered {status}", asked_wait(response))
    if status in (206, 416):
        found = re.match(r"bytes (\d+)-", response.headers.get("content-range", ""))
        return int(found[1]) if found else None
    if status != 200:
        reason = "does not have" if status == 404 else "would not hand over"
        code = response.headers.get("x-error-code", "")
        raise RefusedError(f"{host} {reason} {file.name} (HTTP {status}).", code)
    if "text/html" in response.headers.get("content-type", ""):
        raise DownloadError(f"{host} sent a web page instead of {file.name}. Does this Wi-Fi want a sign-in?")
    return 0
