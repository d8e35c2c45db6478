"""Who writes a completion: a bare model, or Luna taking a turn as she does anywhere else."""

import hashlib
import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

from app.server import client_tools
from app.server.chat_request import ChatRequest
from app.server.gate import Caller
from engine import (
    Companion,
    Finished,
    InputError,
    MessageTooLongError,
    Options,
    Reply,
    Step,
    Text,
    Thinking,
    Turn,
    Unmeasured,
)
from engine.inference.seam import Called, End, ModelEvent, Said, Thought, ToolCall, Wrote
from engine.inference.token_text import cut
from engine.memory.quotations import repeats
from engine.models.profile import Profile
from engine.runtime.generation import Generation
from engine.runtime.policy import needs_brief_prompt, policy_for
from engine.store.change import new_id
from engine.types import Role

LUNA, PLAIN = "luna", "plain"
Emit = Callable[[ModelEvent], None]
Spoken = tuple[Role, str]
_REMEMBERED = 500
_QUOTED = 40  # characters


class Writers:
    def __init__(self, luna: Companion) -> None:
        self._luna = luna
        self._replies: dict[str, str] = {}
        """The reply that ended a list of messages, by their hash, so that the next request carries it on."""
        self._last: dict[str, list[str]] = {}
        """How each caller's last message and her reply began."""

    def write(self, caller: Caller, asked: ChatRequest, stop: threading.Event, emit: Emit) -> None:
        if asked.model != LUNA or self._is_chore(caller, asked):
            self._bare(caller, asked, stop, emit, in_persona=False)
        elif asked.schema_wanted or (asked.n or 1) > 1 or asked.messages[-1].role not in ("user", "tool"):
            self._bare(caller, asked, stop, emit)
        elif asked.must_call or asked.messages[-1].role == "tool":
            self._keep(caller, asked, self._bare(caller, asked, stop, emit))
        elif not self._calls_a_tool(caller, asked, stop, emit):
            with self._luna.guest() if caller.role == "guest" else nullcontext(self._luna) as luna:
                self._turn(luna, caller, asked, stop, emit)

    def _is_chore(self, caller: Caller, asked: ChatRequest) -> bool:
        """A client's own prompt about a chat, as for its title. It quotes the chat, or is Open WebUI's."""
        spoken = _spoken(asked)
        if len(spoken) != 1 or asked.tools:
            return False
        text, last = " ".join(spoken[0][1].split()), self._last.get(caller.id)
        quotes = bool(last) and not asked.stream and all(each in text for each in last or ())
        return quotes or (text.startswith("### Task:") and (not asked.stream or "<chat_history>" in text))

    def _calls_a_tool(self, caller: Caller, asked: ChatRequest, stop: threading.Event, emit: Emit) -> bool:
        """One of the client's. If she turns to words instead, nothing is sent, and she takes a turn."""
        text, events = asked.messages[-1].text, list[ModelEvent]()
        if not asked.tools or asked.tool_choice == "none" or self._luna.route(text).caution:
            return False
        if tools := client_tools.needed(self._luna, caller.id, text, asked.tools, stop):
            with suppress(MessageTooLongError):
                self._bare(
                    caller, asked.model_copy(update={"tools": tools}), stop, events.append, only_calls=True
                )
        if not any(isinstance(each, Called) and not each.call.error for each in events):
            return False
        for each in events:
            if not isinstance(each, Said | Wrote):
                emit(each)
        return True

    def _bare(
        self,
        caller: Caller,
        asked: ChatRequest,
        stop: threading.Event,
        emit: Emit,
        *,
        in_persona: bool = True,
        only_calls: bool = False,
    ) -> Generation:
        """In persona, it is told who she is and what she remembers. Nothing is saved."""
        luna, model_host, events = self._luna, self._luna.links.model_host, list[ModelEvent]()
        model = model_host.model("" if asked.model in (LUNA, PLAIN) else asked.model)
        abilities, profile, opening = model_host.abilities(model.name, stop), luna.models.profile(model), ""
        if in_persona:
            last = next((each.text for each in reversed(asked.messages) if each.role == "user"), "")
            known = luna.recalled(last) if caller.role == "full" else ""
            opening = (
                f"{luna.personas.get().system(needs_brief_prompt(abilities.parameters))}\n\n{known}".strip()
            )
            asked = client_tools.narrowed(asked, policy := policy_for(abilities, profile))
            profile = replace(profile, thinking_budget=0) if policy.tools == "needed" else profile

        def pass_on(event: ModelEvent) -> None:
            events.append(event)
            emit(event)

        request = asked.for_seam(profile, abilities, opening)
        request = replace(request, only_calls=only_calls)
        as_json = asked.must_call and not abilities.calls_tools
        model_host.generate(
            caller.id, model.name, request, stop, _reading_calls(pass_on) if as_json else pass_on
        )
        return Generation.of(events)

    def _keep(self, caller: Caller, asked: ChatRequest, written: Generation) -> None:
        """The answer that ends the client's own tool loop."""
        luna, spoken = self._luna, _spoken(asked)
        at = max((at for at, (role, _) in enumerate(spoken) if role == "user"), default=-1)
        if caller.role != "full" or written.calls or not written.text.strip() or at < 0 or not spoken[at][1]:
            return
        chat = self._conversation(luna, caller, spoken[:at])
        parent = luna.conversations.leaf(chat) if chat else None
        said = luna.conversations.add("user", spoken[at][1], conversation=chat, parent=parent)
        turn = Turn(new_id(), said.conversation, said.time, said.text, written.text, written.end.reason)
        turn = replace(
            turn, model=luna.models.for_chat().name, device=luna.device_name, tokens=written.tokens
        )
        recalled = luna.recalled(said.text)
        facts = [each.id for each in luna.facts.all() if each.text.rstrip(".") in recalled]
        luna.history.record(
            said, turn, {"unsaved_context": True}, facts, written.unmeasured, background=recalled
        )
        luna.facts.mention([each.id for each in luna.facts.among(facts) if repeats(turn, each)], said.id)
        self._note(caller, [*spoken[: at + 1], ("assistant", written.text.strip())], turn.id)
        luna.prepare(said.conversation)

    def _note(self, caller: Caller, spoken: Sequence[Spoken], reply: str) -> None:
        self._replies[_hash(caller, spoken)] = reply
        self._last[caller.id] = [" ".join(text.split())[:_QUOTED] for _, text in spoken[-2:]]
        if len(self._replies) > _REMEMBERED:
            self._replies.pop(next(iter(self._replies)), None)

    def _turn(
        self, luna: Companion, caller: Caller, asked: ChatRequest, stop: threading.Event, emit: Emit
    ) -> None:
        spoken = _spoken(asked)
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
            self._note(caller, [*spoken, ("assistant", shown.strip())], reply.wait().id)

    def _conversation(self, luna: Companion, caller: Caller, earlier: Sequence[Spoken]) -> str | None:
        with suppress(InputError, KeyError):  # it is new to her, or has been erased
            last = luna.conversations.message(self._replies[_hash(caller, earlier)])
            if not last.erased and not luna.conversations.get(last.conversation).binned:
                if luna.conversations.leaf(last.conversation) != last.id:
                    luna.conversations.show(last.id, alone=True)
                return last.conversation
        return luna.conversations.begin_with(earlier)


def _spoken(asked: ChatRequest) -> list[Spoken]:
    return [
        ("user" if each.role == "user" else "assistant", each.text)
        for each in asked.messages
        if each.role in ("user", "assistant") and (each.text or each is asked.messages[-1])
    ]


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
