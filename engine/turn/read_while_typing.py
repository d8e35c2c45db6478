"""Reading a message while it is typed, so that sending it leaves little to read.

The draft takes the first stages of a turn, which change nothing, and goes only into the cache in memory.
Sending takes them afresh, so a draft cannot alter a reply.
"""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from engine.clock import Clock, iso
from engine.intents.router import Router
from engine.memory.conversations import Conversations, plain_text
from engine.persona.personas import Personas
from engine.prompt.inputs import Options, TurnInput
from engine.prompt.needs import Need
from engine.runtime.scheduler import Scheduler
from engine.turn.draft import Draft
from engine.turn.find_need import worth_asking
from engine.turn.generator import Generator
from engine.turn.pipeline import Pipeline
from engine.turn.reply_in_progress import Reply
from engine.turn.stream import Stream
from engine.turn.turn_inputs import TurnInputs
from engine.types import Message

LONGEST = 20_000
"""Characters. A longer draft waits until it is sent."""
_SETTLED, _ABANDONED = 0.7, 30.0  # seconds without a key
_FIRST_ASKED = 3  # words. The model is asked what the draft needs then, and each time that it has doubled
_LAST_WORD = re.compile(r"[\w'’]{1,24}$")
_SENTENCE_END = tuple(".!?。！？")


@dataclass(frozen=True)
class _Typed:
    conversation: str | None
    text: str
    options: Options

    @property
    def words(self) -> str:
        """Without the one that may yet grow."""
        return _LAST_WORD.sub("", self.text)


class ReadWhileTyping:
    def __init__(
        self,
        scheduler: Scheduler,
        clock: Clock,
        conversations: Conversations,
        personas: Personas,
        inputs: TurnInputs,
        router: Router,
        pipeline: Pipeline,
        generator: Callable[[TurnInput, Stream], Generator],
    ) -> None:
        """`generator` is for the scheduler's own thread."""
        self._scheduler, self._clock = scheduler, clock
        self._conversations, self._personas, self._inputs = conversations, personas, inputs
        self._router, self._pipeline, self._generator = router, pipeline, generator
        self._typed: _Typed | None = None
        self._typed_at = 0.0
        self._need, self._asked_at = Need(), 0

    @property
    def going_on(self) -> bool:
        return self._typed is not None and time.monotonic() < self._typed_at + _ABANDONED

    def typed(self, conversation: str | None, text: str, options: Options) -> None:
        if not text.strip() or len(text) > LONGEST:
            return self.drop()
        before, now = self._typed, _Typed(conversation, text, options)
        self._typed, self._typed_at = now, time.monotonic()
        if text.rstrip().endswith(_SENTENCE_END) or not before or before.words != now.words:
            self._scheduler.interrupt_idle(unless="warm")
            self.again()
        else:
            self._scheduler.when_idle("settled", partial(self._read, whole=True), after=_SETTLED)

    def again(self) -> None:
        """Also for when other work has taken the draft's place in the cache."""
        if (typed := self._typed) and self.going_on:
            ended = typed.text.rstrip().endswith(_SENTENCE_END)
            self._scheduler.when_idle("draft", partial(self._read, whole=ended))
            self._scheduler.when_idle("settled", partial(self._read, whole=True), after=_SETTLED)

    def drop(self) -> None:
        self._typed, self._need, self._asked_at = None, Need(), 0
        for job in ("draft", "settled"):
            self._scheduler.cancel_idle(job)

    def _read(self, stop: threading.Event, *, whole: bool) -> None:
        if not (typed := self._typed) or not (text := plain_text(typed.text if whole else typed.words)):
            return
        chat, now = typed.conversation, self._clock()
        said = Message(
            "", chat or "", self._conversations.leaf(chat) if chat else None, "user", text, iso(now)
        )
        turn = self._inputs(
            said, self._personas.get(typed.options.persona), replace(typed.options, on_prompt=None)
        )
        stream = Stream(Reply(said), 0, lambda _: None)
        stream.stop = stop
        model = self._generator(turn, stream)
        if not model.policy.abilities.reads_drafts or turn.persona.task:
            return
        intent = self._router.route(text, now, turn.previous, turn.persona)
        if intent.act or stop.is_set():
            return
        words = typed.words.strip()
        draft = self._with_need(self._pipeline.recalled(Draft(turn, intent)), model, words, whole=whole)
        if stop.is_set() or (draft.need.tools and model.policy.tools == "needed"):
            return
        if request := model.next_prompt(model.briefed(draft)):
            begun = _up_to(words, request.messages[-1].text, text)
            model.warm(replace(request, preface=begun, unsent="whole" if whole else "begun", idle=True))

    def _with_need(self, draft: Draft, model: Generator, words: str, *, whole: bool) -> Draft:
        """Between askings, the last answer stands."""
        find, count = self._pipeline.find_need, len(words.split())
        if not (model.policy.asked_needs and worth_asking(draft)):
            return find.suited(draft, model, Need())
        about = find.asked_about(draft)
        begun = _up_to(words, about, draft.turn.text)
        asks = whole or count >= max(2 * self._asked_at, _FIRST_ASKED)
        model.warm(
            replace(find.question().request(about), preface=begun, unsent="whole" if asks else "begun")
        )
        if asks and not model.stream.stop.is_set() and (need := find.first_thought(draft, model)).word:
            self._need, self._asked_at = need, count
        return find.suited(draft, model, self._need)


def _up_to(words: str, message: str, text: str) -> str:
    """`message` holds `text`, which starts with `words`. This is the message as far as those."""
    before, found, _ = message.rpartition(text)
    return f"{before}{words} " if found and words else before
