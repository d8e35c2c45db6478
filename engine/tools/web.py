"""Web search: off until the user names one engine, and approved each time that a query would leave."""

import html
import json
import re
import time
from collections import deque
from typing import Annotated
from urllib.parse import urlsplit

from engine.errors import InputError, LunaError
from engine.settings import Settings
from engine.tools.tool import Caller

ENGINES = {"duckduckgo": "DuckDuckGo", "brave": "Brave", "mojeek": "Mojeek", "wikipedia": "Wikipedia"}
"""Those reached through ddgs. Anything else in the setting is the address of a SearXNG."""
MAX_QUERY = 300
PER_MINUTE = 10
_RESULTS = 5
_SNIPPET = 300
_SECONDS = 12
_MAX_BYTES = 2_000_000
Hit = tuple[object, object, object]


class Web:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._recent: deque[float] = deque(maxlen=PER_MINUTE)

    @property
    def engine(self) -> str:
        """Empty while search is off."""
        return str(self._settings.get("web_search", ""))

    def use(self, engine: str) -> None:
        """An engine's name, the address of a SearXNG, or "off"."""
        engine = engine.strip()
        if engine.lower() in ("", "off", *ENGINES):
            engine = "" if engine.lower() == "off" else engine.lower()
        else:
            try:
                parts = urlsplit(engine)
                sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            except ValueError:
                sound = False
            if not sound:
                raise InputError(
                    f"Choose off, {', '.join(ENGINES)}, or the address of a SearXNG, such as http://localhost:8888."
                )
            engine = parts._replace(
                path=parts.path.rstrip("/").removesuffix("/search"), query="", fragment=""
            ).geturl()
        self._settings.set("web_search", engine)

    def web_search(self, caller: Caller, query: Annotated[str, "a few keywords"]) -> str:
        """Search the web, for what is recent or what you do not know."""
        engine, query = self.engine, " ".join(query.split())
        if not engine:
            raise InputError("Web search is off. You can switch it on in Settings.")
        if not 0 < len(query) <= MAX_QUERY:
            raise InputError(f"A search needs 1 to {MAX_QUERY} characters.")
        if len(self._recent) == PER_MINUTE and time.monotonic() - self._recent[0] < 60:
            raise InputError(f"That would be more than {PER_MINUTE} searches in a minute. Try again shortly.")
        name = ENGINES.get(engine) or urlsplit(engine).hostname or engine
        caller.allow(f"web_search:{engine}", f"Send this search to {name}?", query, f"Searches on {name}")
        self._recent.append(time.monotonic())
        hits = _through_ddgs(engine, query) if engine in ENGINES else _from_searxng(engine, name, query)
        shown = [
            f"{_line(title, 120)}\n{_line(text, _SNIPPET)}\n{url}".replace("\n\n", "\n")
            for title, text, url in hits
            if isinstance(url, str) and re.fullmatch(r"https?://\S{1,400}", url)
        ]
        return (
            "\n\n".join(f"{number}. {hit}" for number, hit in enumerate(shown[:_RESULTS], 1))
            or "Nothing was found."
        )


def _line(value: object, most: int) -> str:
    text = " ".join(html.unescape(str(value or "")).split())
    return text if len(text) <= most else f"{text[:most].rstrip()}…"


def _through_ddgs(engine: str, query: str) -> list[Hit]:
    try:
        from ddgs import DDGS
        from ddgs.engines import ENGINES as AVAILABLE
        from ddgs.exceptions import DDGSException
    except ImportError:
        raise LunaError(
            "This device can search only through a SearXNG. Give its address in Settings."
        ) from None
    if engine not in AVAILABLE["text"]:  # ddgs would quietly send the query to all of its engines instead
        raise LunaError(
            f"{ENGINES[engine]} cannot be reached from this version. Choose another engine in Settings."
        )
    try:
        found = DDGS(timeout=_SECONDS).text(query, backend=engine, max_results=_RESULTS)
    except DDGSException as error:
        raise LunaError(
            f"{ENGINES[engine]} gave no results. It may be out of reach, or refusing searches."
        ) from error
    return [(hit.get("title"), hit.get("body"), hit.get("href")) for hit in found]


def _from_searxng(address: str, name: str, query: str) -> list[Hit]:
    import httpx

    body, deadline = b"", time.monotonic() + _SECONDS
    asked = {"q": query, "format": "json"}
    try:
        with httpx.stream(
            "GET", f"{address}/search", params=asked, timeout=_SECONDS, trust_env=False
        ) as response:
            if response.status_code == httpx.codes.FORBIDDEN:
                raise LunaError(f"{name} refused. Add json to search.formats in its settings.yml.")
            if response.status_code != httpx.codes.OK:
                raise LunaError(
                    f"{name} answered with HTTP {response.status_code}. Check its address in Settings."
                )
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MAX_BYTES or time.monotonic() > deadline:
                    raise LunaError(f"The answer from {name} was too long or too slow.")
        return [(hit.get("title"), hit.get("content"), hit.get("url")) for hit in json.loads(body)["results"]]
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise LunaError(f"{name} could not be reached ({type(error).__name__}).") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise LunaError(f"{name} did not answer as a SearXNG does. Check its address in Settings.") from error
