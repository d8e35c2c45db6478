"""Who writes a completion: a bare model, or Luna taking a turn as she does anywhere else."""

import hashlib
import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress

from app.server.chat_request import ChatRequest
from app.server.gate import Caller
from engine import Companion, Finished, InputError, Options, Reply, Step, Text, Thinking, Turn, Unmeasured
from engine.inference.seam import Called, End, ModelEvent, Said, Thought, ToolCall, Wrote
from engine.inference.splitter import cut
from engine.models.profile import Profile
from engine.runtime.policy import needs_brief_prompt
from engine.types import Role

LUNA, PLAIN = "luna", "plain"
Emit = Callable[[ModelEvent], None]
Spoken = tuple[Role, str]
_REMEMBERED = 500


class Writers:
    def __init__(self, luna: Companion) -> None:
        self._luna = luna
        self._replies: dict[str, str] = {}
        """The reply that ended a list of messages, by their hash, so that the next request carries it on."""

    def write(self, caller: Caller, asked: ChatRequest, stop: threading.Event, emit: Emit) -> None:
        own_loop = (
            asked.tools or asked.schema_wanted or (asked.n or 1) > 1 or asked.messages[-1].role != "user"
        )
        if asked.model != LUNA or own_loop:
            return self._bare(caller, asked, stop, emit)
        with self._luna.guest() if caller.role == "guest" else nullcontext(self._luna) as luna:
            return self._turn(luna, caller, asked, stop, emit)

    def _bare(self, caller: Caller, asked: ChatRequest, stop: threading.Event, emit: Emit) -> None:
        """In persona, it is told who she is and what she remembers. Nothing is saved."""
        luna, model_host = self._luna, self._luna.links.model_host
        model = model_host.model("" if asked.model in (LUNA, PLAIN) else asked.model)
        abilities, opening = model_host.abilities(model.name, stop), ""
        if asked.model == LUNA:
            last = next((each.text for each in reversed(asked.messages) if each.role == "user"), "")
            known = luna.recalled(last) if caller.role == "full" else ""
            opening = (
                f"{luna.personas.get().system(needs_brief_prompt(abilities.parameters))}\n\n{known}".strip()
            )
        request = asked.for_seam(luna.models.profile(model), abilities, opening)
        as_json = asked.must_call and not abilities.calls_tools
        model_host.generate(caller.id, model.name, request, stop, _reading_calls(emit) if as_json else emit)

    def _turn(
        self, luna: Companion, caller: Caller, asked: ChatRequest, stop: threading.Event, emit: Emit
    ) -> None:
        spoken: list[Spoken] = [
            ("user" if each.role == "user" else "assistant", each.text)
            for each in asked.messages
            if each.role in ("user", "assistant") and (each.text or each is asked.messages[-1])
        ]
        told = "\n\n".join(each.text for each in asked.messages if each.role in ("system", "developer"))
        options = Options(None, asked.seed, asked.temperature, asked.longest, instructions=told)
        options.applied_to(Profile())
        luna.route(spoken[-1][1])  # these two refuse a bad request before its history is saved
        reply = luna.send(spoken[-1][1], self._conversation(luna, caller, spoken[:-1]), options)
        threading.Thread(target=_stop_with, args=(stop, reply), daemon=True).start()
        shown = written = ""
        for event in reply if asked.stream else [Finished(reply.wait())]:
            for each in _as_seam(event, written):
                shown += (
                    each.token.text
                    if isinstance(each, Said)
                    else each.text
                    if isinstance(each, Wrote)
                    else ""
                )
                emit(each)
            written = "" if isinstance(event, Step) else written + _text(event)
        if not luna.is_guest:
            self._replies[_hash(caller, [*spoken, ("assistant", shown.strip())])] = reply.wait().id
            if len(self._replies) > _REMEMBERED:
                self._replies.pop(next(iter(self._replies)), None)

    def _conversation(self, luna: Companion, caller: Caller, earlier: Sequence[Spoken]) -> str | None:
        with suppress(InputError, KeyError):  # it is new to her, or has been erased
            last = luna.conversations.message(self._replies[_hash(caller, earlier)])
            if not last.erased and not luna.conversations.get(last.conversation).binned:
                if luna.conversations.leaf(last.conversation) != last.id:
                    luna.conversations.show(last.id, alone=True)
                return last.conversation
        return luna.conversations.begin_with(earlier)


def _stop_with(stop: threading.Event, reply: Reply) -> None:
    stop.wait()  # the relay sets it in the end, however the request went
    reply.stop()


def _hash(caller: Caller, spoken: Sequence[Spoken]) -> str:
    return hashlib.sha256(json.dumps([caller.id, *spoken]).encode()).hexdigest()


def _text(event: object) -> str:
    return (
        event.token.text if isinstance(event, Text) else event.text if isinstance(event, Unmeasured) else ""
    )


def _as_seam(event: object, written: str) -> Iterator[ModelEvent]:
    """`written` has been sent since her last step.

    A stream cannot take it back, so what replaces it follows it.
    """
    match event:
        case Thinking():
            yield Thought(event.text)
        case Text():
            yield Said(event.token)
        case Unmeasured():
            yield Wrote(event.text)
        case Step() if written:
            yield Wrote("\n\n")
        case Finished(turn):
            yield from (
                each for each in _rest(turn, written.rstrip()) if not isinstance(each, Wrote) or each.text
            )
            yield End("length" if turn.finish == "length" else "complete", turn.usage)


def _rest(turn: Turn, written: str) -> Iterator[ModelEvent]:
    if written:
        _, found, after = turn.reply.partition(written)
        yield Wrote(after if found else f"\n\n{turn.reply}")
        return
    answer = "".join(token.text for token in turn.tokens)
    before, found, after = (
        turn.reply.rpartition(answer if answer in turn.reply else answer.rstrip())
        if answer.strip()
        else ("", "", turn.reply)
    )
    yield Wrote(before)
    yield from map(Said, cut(list(turn.tokens), len(found)))
    yield Wrote(after)


def _reading_calls(emit: Emit) -> Emit:
    texts: dict[int, str] = defaultdict(str)

    def read(event: ModelEvent) -> None:
        if isinstance(event, Said | Wrote):
            texts[event.answer] += event.token.text if isinstance(event, Said) else event.text
            return
        if isinstance(event, End):
            with suppress(ValueError, KeyError):  # it ran out of tokens, which the End says
                call = json.loads(texts[event.answer])
                emit(Called(ToolCall(call["name"], call["arguments"]), event.answer))
        emit(event)

    return read
