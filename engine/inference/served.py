"""The seam's back end for an OpenAI-compatible server, such as llama-server, Ollama or vLLM."""

import json
import re
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any

from engine.errors import CancelledError, InputError, LinkError, LunaError, ModelError
from engine.inference.chunks import Chunks
from engine.inference.seam import (
    Abilities,
    ChatMessage,
    Echo,
    ModelEvent,
    Request,
    Said,
    Thought,
    ToolSpec,
    Wrote,
)
from engine.inference.served_request import Dialect, Program
from engine.models.servers import Server

ANSWERS = 3
_LEAST_ROOM = 64  # tokens
_PROBE = Request((ChatMessage("user", "Say hello."),), max_tokens=4, thinking_budget=0)
_PROBE_TOOL = ToolSpec("wait", "Does nothing.", {"type": "object", "properties": {}})


class ServedModel:
    def __init__(self, server: Server, key: str, context: int, stop: threading.Event) -> None:
        """`context` is used if the server does not give its own."""
        self._server, self._client = server, server.client(key)
        self._root = server.base.removesuffix("/v1")
        try:
            listed = server.listed(self._client)
            self._model, owner = listed["id"], listed.get("owned_by")
            props = self._own("props", None) if owner == "llamacpp" else {}
            shown = {} if owner in ("llamacpp", "vllm") else self._own("api/show", {"model": self._model})
            program: Program = (
                owner if owner in ("llamacpp", "vllm") else "ollama" if "details" in shown else ""
            )
            thinks = "think" in props.get("chat_template", "") or "thinking" in shown.get("capabilities", ())
            tokenize = self._tokens if program == "llamacpp" else None
            self._dialect = Dialect(program, self._model, tokenize, thinks)
            settings = props.get("default_generation_settings") or {}
            self._context = int(settings.get("n_ctx") or listed.get("max_model_len") or context)
            calls, odds = (
                self._calls_tools(props.get("chat_template_caps") or {}, stop),
                self._gives_odds(stop),
            )
            for loaded in self._own("api/ps", None).get("models", ()) if program == "ollama" else ():
                if loaded["name"] == self._model:  # past that, Ollama drops the start without a word
                    self._context = int(loaded.get("context_length") or context)
            size = (listed.get("meta") or {}).get("n_params")
            size = size or (shown.get("model_info") or {}).get("general.parameter_count")
            self.abilities = Abilities(self._context, thinks, calls, odds, ANSWERS, size)
            if stop.is_set():
                raise CancelledError("She was stopped.")
        except BaseException:
            self.close()
            raise

    def count(self, request: Request) -> int:
        """Exact for llama-server and vLLM. For others it is an estimate, on the high side for English."""
        body, program = self._dialect.prompt(request), self._dialect.program
        if program == "llamacpp" and (prompt := self._own("apply-template", body).get("prompt")):
            return (
                len(self._own("tokenize", {"content": prompt, "add_special": True}).get("tokens", ()))
                or len(prompt) // 3
            )
        if program == "vllm" and (count := self._own("tokenize", body).get("count")):
            return int(count)
        return len(json.dumps(body, ensure_ascii=False).encode(errors="replace")) // 3

    def generate(self, request: Request, stop: threading.Event) -> Iterator[ModelEvent]:
        """Several answers are asked for one after another, since few servers take `n`."""
        if not 1 <= request.answers <= ANSWERS:
            raise InputError(f"Ask for 1 to {ANSWERS} answers at once, not {request.answers}.")
        dialect = self._dialect
        if request.aside and not dialect.takes_a_start:
            request = replace(request, start="", max_tokens=request.max_tokens + len(request.start))
        if (request.grammar and dialect.program != "llamacpp") or (
            request.start and not dialect.takes_a_start
        ):
            raise ModelError(f"{self._server.host} cannot be given a grammar, or the start of an answer.")
        if request.max_tokens > _LEAST_ROOM:  # vLLM refuses to be asked for more than its window holds
            room = max(self._context - self.count(request), _LEAST_ROOM)
            request = replace(request, max_tokens=min(request.max_tokens, room))
        if request.echo:
            yield Echo(json.dumps(dialect.body(request, 0), ensure_ascii=False, indent=1))
        for answer in range(request.answers):
            yield from self._answer(request, answer, stop)

    def _answer(self, request: Request, answer: int, stop: threading.Event) -> Iterator[ModelEvent]:
        """Only llama-server keeps to a thinking budget. If another runs on, it is asked again."""
        chunks, thought = Chunks(request, answer), 0
        bounded = request.thinking_budget and self._dialect.program in ("ollama", "vllm")
        with (
            self._server.errors(),
            closing(self._stream(self._dialect.body(request, answer), stop)) as stream,
        ):
            for chunk in stream:
                if "error" in chunk:
                    raise self._server.refusal(chunk["error"])
                yield from (events := list(chunks.feed(chunk)))
                if request.only_calls and any(isinstance(event, Said | Wrote) for event in events):
                    chunks.reason = "stop"
                    break
                thought += any(isinstance(event, Thought) for event in events)
                if bounded and thought > max(request.thinking_budget, request.max_tokens * 3 // 4):
                    stream.close()
                    yield from self._answer(replace(request, thinking_budget=0), answer, stop)
                    return
            if not chunks.reason and not stop.is_set():
                raise LinkError(f"{self._server.host} broke off its answer.")
            yield from chunks.finish(stopped=not chunks.reason)

    def warm(self, request: Request, stop: threading.Event) -> None:
        """The prompt cache is the server's own affair, as are the next two."""

    def persist(self) -> None:
        pass

    def forget(self) -> None:
        pass

    def close(self) -> None:
        self._client.close()

    def _calls_tools(self, caps: dict[str, Any], stop: threading.Event) -> bool:
        if "supports_tools" in caps:
            return bool(caps["supports_tools"])
        self._dialect = replace(self._dialect, asks_odds=False)
        with suppress(ModelError):
            return bool(list(self.generate(replace(_PROBE, tools=(_PROBE_TOOL,), max_tokens=1), stop)))
        return False

    def _gives_odds(self, stop: threading.Event) -> bool:
        self._dialect = replace(self._dialect, asks_odds=True)
        try:
            return not any(isinstance(event, Wrote) for event in self.generate(_PROBE, stop))
        except ModelError:  # it refuses to be asked, unless it refuses everything
            self._dialect = replace(self._dialect, asks_odds=False)
            return any(isinstance(event, Said) for event in list(self.generate(_PROBE, stop)))

    def _own(self, path: str, body: dict[str, Any] | None) -> dict[str, Any]:
        """A route beyond OpenAI's. A proxy in front may not pass it on."""
        with self._server.errors():
            response = self._client.request(
                "POST" if body else "GET",
                f"{self._root}/{path}",
                content=json.dumps(body) if body else None,
                params={} if body else {"model": self._model},
                headers={"Content-Type": "application/json"},
                timeout=30,
            )
            answered = response.status_code == 200 and response.content.lstrip().startswith(b"{")
            return dict(response.json()) if answered else {}

    def _tokens(self, text: str, control: bool) -> list[Any] | None:
        asked = {"content": text, "model": self._model, "parse_special": control, "with_pieces": True}
        tokens = self._own("tokenize", asked).get("tokens")
        return list(tokens) if tokens and isinstance(tokens[0], dict) else None

    def _stream(self, body: dict[str, Any], stop: threading.Event) -> Generator[dict[str, Any], None, None]:
        """Read on a thread of its own, because a server is silent while it reads a prompt, and a stop cannot
        wait.
        """
        arrived: SimpleQueue[dict[str, Any] | LunaError | None] = SimpleQueue()
        left = threading.Event()

        def read() -> None:
            sent: dict[str, Any] = {
                "content": json.dumps(body),
                # llama-server hangs up after a stream without saying so, which would lose the next request.
                "headers": {"Content-Type": "application/json", "Connection": "close"},
            }
            try:
                with (
                    self._server.errors(),
                    self._client.stream("POST", "chat/completions", **sent) as response,
                ):
                    for line in _lines(self._server.checked(response).iter_bytes()):
                        if left.is_set():
                            return
                        if line.startswith(b"data:") and line[5:].strip() not in (b"", b"[DONE]"):
                            arrived.put(dict(json.loads(line[5:].decode(errors="replace"), strict=False)))
            except LunaError as error:
                arrived.put(error)
            finally:
                arrived.put(None)

        if not stop.is_set():
            threading.Thread(target=read, name="luna-server", daemon=True).start()
        try:
            while not stop.is_set():
                with suppress(Empty):
                    if (item := arrived.get(timeout=0.1)) is None:
                        return
                    if isinstance(item, LunaError):
                        raise item
                    yield item
        finally:
            left.set()


def _lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """httpx's own would also break a line at U+2028, in the middle of its JSON."""
    rest = b""
    for piece in pieces:
        *whole, rest = re.split(b"[\r\n]", rest + piece)
        yield from whole
    yield rest
