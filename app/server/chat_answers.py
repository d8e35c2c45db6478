"""The seam's events, as OpenAI's chunks or as one whole completion."""

import json
import math
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from app.server.chat_request import ChatRequest
from engine import Alternative, Token
from engine.inference.seam import Called, End, ModelEvent, Said, Thought, Wrote
from engine.inference.token_text import cut

Choice = dict[str, Any]


@dataclass
class _Answer:
    held: list[Token] = field(default_factory=list)
    """What may be the start of a stop sequence. Text without a probability has NaN."""
    calls: int = 0
    tokens: int = 0
    ended: bool = False


class Answers:
    def __init__(self, asked: ChatRequest) -> None:
        self.heading = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "created": int(time.time()),
            "model": asked.model,
        }
        self._asked = asked
        self._answers = [_Answer() for _ in range(asked.n or 1)]
        self._stops, self._prompt = asked.stops, 0

    @property
    def ended(self) -> bool:
        return all(each.ended for each in self._answers)

    @property
    def usage(self) -> dict[str, int]:
        written = sum(each.tokens for each in self._answers)
        return {
            "prompt_tokens": self._prompt,
            "completion_tokens": written,
            "total_tokens": self._prompt + written,
        }

    def opening(self) -> list[Choice]:
        return [_choice(index, {"role": "assistant", "content": ""}) for index in range(len(self._answers))]

    def feed(self, event: ModelEvent) -> Iterator[Choice]:
        """Each is the choice of one chunk."""
        index, answer = event.answer, self._answers[event.answer]
        if isinstance(event, End):
            self._prompt, answer.tokens = event.usage.prompt_tokens or self._prompt, event.usage.reply_tokens
        if answer.ended:
            return
        match event:
            case Thought() if event.takes_back:
                answer.held.clear()
                yield _choice(index, {"content": "\n\n", "reasoning_content": event.text})
            case Thought():
                yield _choice(index, {"reasoning_content": event.text})
            case Said() | Wrote():
                answer.held.append(event.token if isinstance(event, Said) else Token(event.text, math.nan))
                yield from self._until_stop(index, answer)
            case Called() if not event.call.error:
                function = {"name": event.call.name, "arguments": json.dumps(event.call.arguments)}
                call = {
                    "index": answer.calls,
                    "id": f"call_{secrets.token_hex(12)}",
                    "type": "function",
                    "function": function,
                }
                answer.calls += 1
                yield _choice(index, {"tool_calls": [call]})
            case End():
                yield from (self._said(index, token) for token in answer.held)
                answer.ended = True
                yield _choice(
                    index,
                    {},
                    "length" if event.reason == "length" else "tool_calls" if answer.calls else "stop",
                )

    def _until_stop(self, index: int, answer: _Answer) -> Iterator[Choice]:
        text, stops = "".join(token.text for token in answer.held), self._stops
        if found := [text.find(stop) for stop in stops if stop in text]:
            yield from (self._said(index, token) for token in cut(answer.held, min(found)))
            answer.ended = True
            yield _choice(index, {}, "stop")
            return
        starts = range(max(len(text) - max(map(len, stops), default=0), 0), len(text))
        safe = next((at for at in starts if any(stop.startswith(text[at:]) for stop in stops)), len(text))
        while answer.held and len(answer.held[0].text) <= safe:
            safe -= len(answer.held[0].text)
            yield self._said(index, answer.held.pop(0))

    def _said(self, index: int, token: Token) -> Choice:
        choice = _choice(index, {"content": token.text})
        if self._asked.logprobs and not math.isnan(token.p):
            ranked = sorted([Alternative(token.text, token.p), *token.alternatives], key=lambda each: -each.p)
            top = [_odds(each.text, each.p) for each in ranked[: self._asked.top_logprobs or 0]]
            choice["logprobs"] = {"content": [_odds(token.text, token.p) | {"top_logprobs": top}]}
        return choice


def joined(choices: list[Choice], count: int) -> list[Choice]:
    """The choices of a whole completion, from those of its chunks."""
    whole = []
    for index in range(count):
        own = [each for each in choices if each["index"] == index]
        taken_back = [at for at, each in enumerate(own) if len(each["delta"]) > 1]  # no other has both
        own = own[max(taken_back, default=0) :]
        text, thinking = (
            "".join(each["delta"].get(part, "") for each in own) for part in ("content", "reasoning_content")
        )
        text = text.lstrip() if taken_back else text
        calls = [call for each in own for call in each["delta"].get("tool_calls", ())]
        odds = [entry for each in own if each["logprobs"] for entry in each["logprobs"]["content"]]
        message: Choice = {"role": "assistant", "content": text or (None if calls else "")}
        message |= {
            name: value for name, value in (("tool_calls", calls), ("reasoning_content", thinking)) if value
        }
        finish = own[-1]["finish_reason"] if own else "stop"
        whole.append(
            {
                "index": index,
                "message": message,
                "logprobs": {"content": odds} if odds else None,
                "finish_reason": finish,
            }
        )
    return whole


def _choice(index: int, delta: dict[str, Any], finish: str | None = None) -> Choice:
    return {"index": index, "delta": delta, "logprobs": None, "finish_reason": finish}


def _odds(text: str, p: float) -> dict[str, Any]:
    return {
        "token": text,
        "logprob": math.log(p) if p > 0 else -9999.0,
        "bytes": list(text.encode(errors="replace")),
    }
