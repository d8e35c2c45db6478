"""One turn's record as it is made, and what its tools may ask of it."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from engine.errors import LunaError
from engine.inference.seam import Abilities
from engine.memory.actions import Actions
from engine.memory.conversations import plain_text
from engine.memory.fact_book import Fact
from engine.models.profile import Profile
from engine.notes.notes import Passage
from engine.persona.capsule import Capsule
from engine.persona.personality import mood_for
from engine.review.flags import Review, Seen, review
from engine.review.risk import risk
from engine.store.change import new_id
from engine.tools.approvals import Approval
from engine.tools.tool import PLUGIN, RefusedError
from engine.tools.toolbox import OWN, Toolbox
from engine.turn.needs import Need, ToolMode
from engine.turn.places import Seat
from engine.turn.reply import Event, Reply
from engine.types import (
    Attempt,
    Draft,
    Finish,
    Kind,
    Message,
    Round,
    Step,
    Text,
    Timing,
    Token,
    ToolUse,
    Turn,
    Unmeasured,
    Usage,
)

log = logging.getLogger(__name__)
MAX_RESULT = 4000
"""Characters kept of one tool's result."""


@dataclass(frozen=True)
class Options:
    """What to do differently from the model's profile, for one turn."""

    model: str | Path | None = None
    seed: int | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    can_ask: bool = False
    """Somebody is reading the events, and will answer an Approval. Otherwise the answer is no."""
    second_look: bool = True
    instructions: str = ""
    """More for her to follow, after her own."""
    persona: str | None = None
    on_prompt: Callable[[str], None] | None = None
    """Called with exactly what the model is given, for each pass."""

    def applied_to(self, profile: Profile) -> Profile:
        changes = {"temperature": self.temperature, "max_tokens": self.max_tokens}
        return profile.changed({name: value for name, value in changes.items() if value is not None})


class Work:
    def __init__(
        self, reply: Reply, options: Options, sent: float, capsule: Capsule, tools: Toolbox, actions: Actions
    ) -> None:
        self.id = new_id()
        """Her reply's, once it is saved."""
        self.question = reply.message
        self.options = options
        self.on_words: Callable[[str | None], None] = lambda _: None
        """Called with each piece that goes on show, and with None when the show starts afresh."""
        self.hurry = reply._hurry
        """Set when a second look should be dropped."""
        self.kind: Kind = "open"
        self.capsule = capsule
        self.mood = Turn.mood
        self.factual = True
        self.previous: Message | None = None
        """Her reply just before."""
        self.evidence: dict[str, str] = {}
        """What she was told that can vouch for a detail, by a name to show."""
        self.standing: tuple[list[Fact], str] | None = None
        self.facts: list[Fact] = []
        self.sources: list[dict[str, Any]] = []
        self.passages: list[Passage] = []
        """Those that joined the message unasked."""
        self.relevant: list[Fact] = []
        """Every fact that bears on the message, pinned ones too."""
        self.bearing: list[Fact] = []
        self.project = ""
        """The facts and the project that the message calls for."""
        self.tail: tuple[Seat, str] | None = None
        """What opens her last message, as it was fitted to that model."""
        self.told: list[dict[str, str]] = []
        self.coaching = ""
        """The part of it that she should follow, and not recite."""
        self.uncoached = False
        """Her draft recited her notes, so she tries again without that part."""
        self.drafts: list[Draft] = []
        self.copied: list[str] = []
        """The turns whose replies her draft copied. She does not see them as she tries again."""
        self.clean_slate = False
        """She tries again with no history at all."""
        self.recalled = ""
        """The facts and passages, as her prompt has them."""
        self.follows = False
        """The message follows up the last, and has kept its passages."""
        self.backed = False
        """The notes bear her answer out, so it needs no second look."""
        self.seat: Seat | None = None
        self.model: str | None = None
        self.device: str | None = None
        self.spent: set[str] = set()
        """Tools that ran before the desktop was lost, and so may not run again."""
        self.abilities: Abilities | None = None
        self.thinking_budget = 0
        self.need = Need()
        self.tool_mode: ToolMode = "off"
        self.shown_tools: tuple[str, ...] = ()
        """Those in the chat's own prompt."""
        self.first_word: float | None = None
        """When the pass that she wrote last came to its first."""
        self.opening = self.hedge = self.closing = self.caution = self.owning_up = ""
        """Code's words, before and after her answer."""
        self.lost = ""
        """What she had written when the desktop dropped out. It opens the reply."""
        self.quoted: set[str] = set()
        self.verdict: str | None = None
        self.backers: int | None = None
        self.second_look_s: float | None = None
        self.attempts: list[Attempt] = []
        self.tokens: list[Token] = []
        self.unmeasured = ""
        """Her answer, if it came without probabilities. There are then no tokens."""
        self.rounds: list[Round] = []
        self.tools: list[ToolUse] = []
        self.finish: Finish = "complete"
        self.usage = Usage()
        self._reviewed: tuple[Seen, Review] | None = None
        self._reply = reply
        self._toolbox = tools
        self._actions = actions
        self._sent = sent
        self._first: float | None = None
        self._writing = 0.0
        self._gaps = 0

    @property
    def stop(self) -> threading.Event:
        return self._reply.stopping

    @property
    def on_show(self) -> str:
        return self._reply.text

    def emit(self, event: Event) -> None:
        self._reply._emit(event)
        if isinstance(event, Text | Unmeasured):
            self.on_words(event.token.text if isinstance(event, Text) else event.text)
        elif isinstance(event, Step):
            self.on_words(None)
            self.on_words(self._reply._kept)

    def keep_on_show(self, words: str) -> None:
        """They stay while she takes further steps."""
        self._reply._kept = words

    def cut_short(self) -> bool:
        """After a failure, make what is on show her answer. False if nothing is."""
        tokens: list[Token] = []
        for event in self._reply.events:
            tokens += [event.token] if isinstance(event, Text) else []
            tokens = [] if isinstance(event, Step) else tokens
        words, written = self.on_show, "".join(token.text for token in tokens)
        if not words.strip():
            return False
        measured = bool(tokens) and words.endswith(written)
        self.lost, self.opening, self.finish = words.removesuffix(written) * measured, "", "interrupted"
        self.tokens, self.unmeasured = (tokens, "") if measured else ([], words)
        return True

    @cached_property
    def tone(self) -> str:
        """The mood that the message calls for, whether or not she takes it on."""
        return mood_for(self.question.text)

    @property
    def for_guest(self) -> bool:
        return self._toolbox.guest

    @property
    def usable_tools(self) -> tuple[str, ...]:
        """Those that she is shown, or could be."""
        needed = self.tool_mode == "needed"
        return tuple(self._toolbox.offered(self.capsule.memory)) if needed else self.shown_tools

    def will_see(self, names: Collection[str]) -> bool:
        """Whether she will be shown any of these tools."""
        shown = self._toolbox.offered(self.capsule.memory) if self.tool_mode == "all" else self.need.tools
        return any((name if name in OWN else PLUGIN) in names for name in shown)

    def asked_for(self, tool: str) -> bool:
        return tool in self.need.tools

    @property
    def answer(self) -> str:
        return "".join(token.text for token in self.tokens) or self.unmeasured

    def seen(self) -> Seen:
        """What review looks at."""
        return Seen(
            self.answer,
            self.question.text,
            "\n\n".join(filter(None, (each.thinking for each in self.rounds))),
            self.finish != "length" or not self.rounds or self.rounds[-1].thinking_closed,
            self.tools,
            self.tokens,
            {
                "what you have told her": "\n".join(fact.text for fact in self.facts),
                "your notes": "\n".join(source["text"] for source in self.sources),
                **self.evidence,
            },
            self.usable_tools,
            notes=self.tail[1] if self.tail else "",
        )

    def reviewed(self) -> Review:
        seen = replace(self.seen(), tools=tuple(self.tools), tokens=tuple(self.tokens))
        if not self._reviewed or self._reviewed[0] != seen:
            self._reviewed = seen, review(seen)
        return self._reviewed[1]

    def turn(self, words: str | None) -> Turn:
        """With `words`, code wrote the reply, and there is nothing to review."""
        found = Review((), ()) if words is not None else self.reviewed()
        after = "\n\n".join(filter(None, (self.caution, self.owning_up, self.hedge or self.closing)))
        said = f"{self.opening}{self.answer.rstrip()}\n\n{after}" if after else self.opening + self.answer
        if words is not None:
            said = "\n\n".join(filter(None, (words, self.caution)))
        question = self.question
        return Turn(
            *(
                self.id,
                question.conversation,
                question.time,
                question.text,
                self.lost + said,
                self.finish,
            ),
            model=self.model if words is None else None,
            kind=self.kind,
            tokens=tuple(self.tokens),
            risk=risk(self.tokens, question.text, self.backers),
            hedged=bool(self.hedge),
            rounds=tuple(self.rounds),
            tools=tuple(self.tools),
            flags=found.flags,
            specifics=found.specifics,
            second_look=self.verdict,
            attempts=tuple(self.attempts),
            sources=tuple(self.sources),
            usage=self.usage,
            timing=self.timing(by_code=words is not None),
            device=self.device if words is None else None,
            mood=self.mood,
            persona=self.capsule.name,
            drafts=tuple(self.drafts),
            told=tuple(self.told) if words is None else (),
        )

    def use(self, name: str, arguments: Mapping[str, Any], run: Callable[[], str]) -> str:
        def keep(result: str, status: Literal["done", "failed", "refused"]) -> None:
            cut = result if len(result) <= MAX_RESULT else f"{result[:MAX_RESULT]}\n[The rest is left out.]"
            self.tools.append(ToolUse(name, _storable(dict(arguments)), plain_text(cut), status))

        self.emit(Step(name))
        try:
            result = run()
        except RefusedError as error:
            keep(str(error), "refused")
            raise
        except LunaError as error:
            keep(f"Error: {error}", "failed")
            raise
        except Exception as error:  # a fault in one tool should not cost the turn
            log.exception("A tool failed")
            keep(f"Error: the tool met a fault ({type(error).__name__}).", "failed")
            raise LunaError(
                f"That step met a fault ({type(error).__name__}). The details are in Luna's log."
            ) from error
        keep(result, "done")
        return result

    def allow(self, scope: str, title: str, detail: str, always: str) -> None:
        if scope in self._toolbox.always_allowed():
            return
        if not self.options.can_ask:
            raise RefusedError("That needs approval, and nobody was there to ask, so it was not done.")
        approval = Approval(title, detail, always)
        self.emit(approval)
        choice = approval._wait(self.stop)
        if choice == "no":
            raise RefusedError("That was not allowed, so it was not done.")
        if choice == "always":
            self._toolbox.allow_always(scope, always)

    def did(self, text: str, how: str, undo: Any, about: Iterable[str] = ()) -> None:
        self._actions.add(self.question, self.id, text, how, undo, about)

    def quote(self, rows: Iterable[str]) -> None:
        self.quoted.update(rows)

    def rely_on(self, facts: Iterable[Fact]) -> None:
        self.facts = list(dict.fromkeys([*self.facts, *facts]))

    def cite(self, sources: Iterable[dict[str, Any]], *, first: bool = False) -> None:
        both = [*sources, *self.sources] if first else [*self.sources, *sources]
        self.sources = [source for at, source in enumerate(both) if source not in both[:at]]

    def wrote(self, first: float, last: float, usage: Usage) -> None:
        """Add one pass of the model. The prompt's figures are those of the first."""
        before = self.usage if self._first else usage
        self.usage = Usage(
            before.prompt_tokens, before.prompt_tokens_read, self.usage.reply_tokens + usage.reply_tokens
        )
        self._first = self._first or first
        self._writing += last - first
        self._gaps += max(usage.reply_tokens - 1, 0)

    def timing(self, *, by_code: bool) -> Timing:
        now = time.perf_counter()
        first, word = (
            round(at - self._sent, 4) if at else None
            for at in (self._first, now if by_code else self.first_word)
        )
        rate = round(self._gaps / self._writing, 2) if self._writing else None
        return Timing(first, rate, round(now - self._sent, 4), self.second_look_s, word)


def _storable(value: Any) -> Any:
    """A model's JSON can hold what the store and strict JSON cannot: huge numbers, lone surrogates."""
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return str(value) if isinstance(value, int | float) and not abs(value) < 2**63 else value
