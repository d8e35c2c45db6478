"""From an OpenAI-compatible server's stream to the seam's events."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from engine.inference.formats import JSON, THINK
from engine.inference.markers import BREAK
from engine.inference.sampler import RUNNERS_UP, SURE
from engine.inference.seam import Called, End, ModelEvent, Request, Said, Thought, ToolCall, Wrote
from engine.inference.splitter import Characters, Piece, Splitter, State
from engine.inference.token_text import cut
from engine.types import Alternative, Token, Usage

_CONTROL = re.compile(r"<[|｜].*[|｜]>|</s>|<(?:eos|end_of_turn)>")


def _bytes(entry: dict[str, Any]) -> bytes:
    return bytes(entry["bytes"]) if entry.get("bytes") else entry["token"].encode(errors="replace")


def _p(entry: dict[str, Any]) -> float:
    return math.exp(min(entry["logprob"], 0))


def _text_in(content: Any, kind: str) -> str:
    """Content is text, or a list of parts of several kinds."""
    if isinstance(content, list):
        return "".join(_text_in(part.get(kind), "text") for part in content)
    return (content or "") if kind == "text" else ""


class Chunks:
    """One answer. A server's text and its probabilities need not arrive in step, so they are matched up."""

    def __init__(self, request: Request, answer: int) -> None:
        self.reason: str | None = None
        self._answer = answer
        self._runners_up = request.runners_up
        state = State.ANSWER if request.start else State.START
        # A server passes on, as text, a call that it did not recognise.
        self._splitter = Splitter(THINK, state, JSON, request.tools, answer, request.unseen_tools)
        self._splitter.stray_closing = not any("think>" in each.text for each in request.messages)
        self._characters = Characters()
        self._measured: list[Token] = []
        self._calls: dict[int, list[str]] = {}
        self._usage: dict[str, Any] = {}
        self._pieces = 0
        self._thinking = False

    def feed(self, chunk: dict[str, Any]) -> Iterator[ModelEvent]:
        self._usage = chunk.get("usage") or self._usage
        for choice in (chunk.get("choices") or ())[:1]:
            delta = choice.get("delta") or {}
            self.reason = choice.get("finish_reason") or self.reason
            for entry in (choice.get("logprobs") or {}).get("content") or ():
                self._measure(entry)
            content = _text_in(delta.get("content"), "text")
            thought = delta.get("reasoning_content") or delta.get("reasoning")
            if thought := thought or _text_in(delta.get("content"), "thinking"):
                self._matched(thought)
                self._thinking, self._splitter.stray_closing = True, False
                yield Thought(thought, self._answer)
            for token in self._matched(content) if content else ():
                self._thinking = False
                yield from map(self._event, self._splitter.feed(token))
            for part in delta.get("tool_calls") or ():
                call = self._calls.setdefault(part.get("index", len(self._calls)), ["", ""])
                call[0] += (part.get("function") or {}).get("name") or ""
                call[1] += (part.get("function") or {}).get("arguments") or ""
                self._thinking, self._measured = False, []
            self._pieces += bool(thought or delta.get("content") or delta.get("tool_calls"))

    def finish(self, *, stopped: bool) -> Iterator[ModelEvent]:
        yield from map(self._event, self._splitter.finish())
        yield from (Called(_call(*each), self._answer) for each in self._calls.values() if not stopped)
        prompt = self._usage.get("prompt_tokens") or 0
        cached = (self._usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        yield End(
            "stopped" if stopped else "length" if self.reason == "length" else "complete",
            Usage(prompt, prompt - cached, self._usage.get("completion_tokens") or self._pieces),
            not self._thinking and self._splitter.state is not State.THINKING,
            self._answer,
        )

    def _event(self, piece: Piece) -> ModelEvent:
        if isinstance(piece, Said) and BREAK in piece.token.text:  # she has copied it from her prompt
            piece = replace(piece, token=replace(piece.token, text=piece.token.text.replace(BREAK, "")))
        if isinstance(piece, Said) and math.isnan(piece.token.p):
            return Wrote(piece.token.text, self._answer)
        return piece

    def _measure(self, entry: dict[str, Any]) -> None:
        if entry.get("logprob") is None:
            return
        p, others = _p(entry), []
        for other in entry.get("top_logprobs") or ():
            same = (
                other["id"] == entry["id"]
                if "id" in other and "id" in entry
                else _bytes(other) == _bytes(entry)
            )
            if not same and other.get("logprob") is not None:
                text = _bytes(other).decode(errors="replace")
                others.append(Alternative("" if _CONTROL.fullmatch(text) else text, _p(other)))
        most = (RUNNERS_UP if p < SURE else 0) if self._runners_up is None else self._runners_up
        if token := self._characters.feed(
            _bytes(entry), p, tuple(sorted(others, key=lambda each: -each.p)[:most])
        ):
            self._measured.append(token)

    def _matched(self, text: str) -> list[Token]:
        """Its tokens. Text that the server gave no probability for comes as one, with NaN."""
        text = text.encode(errors="replace").decode().replace("\0", "\ufffd")
        held = "".join(token.text for token in self._measured)
        if (start := len(held) - len(text) if held.endswith(text) else held.find(text)) >= 0:
            cut(self._measured, start)
            return cut(self._measured, len(text))
        tokens, self._measured = self._measured, []
        # llama-server holds back space or a bracket that may open a tag, and sends it with the next token.
        if held and text.endswith(held) and not re.search(r"\w", before := text[: -len(held)]):
            return [replace(tokens[0], text=before + tokens[0].text), *tokens[1:]]
        return [Token(text, math.nan)]


def _call(name: str, arguments: str) -> ToolCall:
    try:
        if isinstance(given := json.loads(arguments or "{}", strict=False), dict):
            return ToolCall(name, given)
    except (ValueError, RecursionError):
        pass
    return ToolCall(name, {}, "The call could not be read: its arguments are not a JSON object.")
