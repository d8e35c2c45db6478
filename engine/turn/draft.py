"""A reply as far as it has got. Each stage of a turn takes one, and returns another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from engine.errors import LunaError
from engine.intents.intent import Intent, Outcome
from engine.memory.fact_records import Fact
from engine.prompt.context import Briefing
from engine.prompt.inputs import TurnInput
from engine.prompt.needs import Need
from engine.prompt.recall import Context
from engine.prompt.steps import TurnStep
from engine.review.flags import Seen
from engine.runtime.generation import Generation
from engine.types import Attempt, RejectedAnswer, Token, ToolUse

Source = dict[str, Any]


@dataclass(frozen=True)
class Annotations:
    """What code adds to her answer. In order, with the answer after two. A hedge hides `closing`."""

    lost: str = ""
    """What she had written when the desktop dropped out."""
    opening: str = ""
    caution: str = ""
    admission: str = ""
    hedge: str = ""
    closing: str = ""
    shaky: bool = False
    open_ended: bool = False
    """Many answers would do, so low odds show a choice and not a guess."""
    backed: bool = False
    """The notes bear her answer out, so it needs no second look."""
    worked_out: bool = False
    """Its figures are sums of theirs."""
    second_look: str | None = None
    second_look_s: float | None = None
    attempts: tuple[Attempt, ...] = ()
    rejected: tuple[RejectedAnswer, ...] = ()
    for_next: Mapping[str, Any] = field(default_factory=dict)
    """What the reply leaves open for the next message."""


@dataclass(frozen=True)
class Draft:
    turn: TurnInput
    intent: Intent
    context: Context = field(default_factory=Context)
    need: Need = field(default_factory=Need)
    briefing: Briefing | None = None
    steps: tuple[TurnStep, ...] = ()
    spent: frozenset[str] = frozenset()
    """Tools that ran before the desktop was lost, and so may not run again."""
    facts: tuple[Fact, ...] = ()
    sources: tuple[Source, ...] = ()
    quoted: tuple[str, ...] = ()
    """The facts, passages and rows that its tools drew on."""
    acted: bool = False
    """A tool has made a change that can be undone."""
    answer: Generation | None = None
    outcome: Outcome | None = None
    """Code's words, which stand in place of an answer."""
    annotations: Annotations = field(default_factory=Annotations)
    error: LunaError | None = None

    @property
    def text(self) -> str:
        return self.answer.text if self.answer and not self.outcome else ""

    @property
    def tokens(self) -> tuple[Token, ...]:
        return self.answer.tokens if self.answer and not self.outcome else ()

    @property
    def finish(self) -> str:
        return self.answer.end.reason if self.answer and not self.outcome else "complete"

    @property
    def uses(self) -> list[ToolUse]:
        return [step.use for step in self.steps if step.use]

    @property
    def all_facts(self) -> list[Fact]:
        told = [*self.briefing.facts, *self.briefing.pinned] if self.briefing else self.context.facts
        return list(dict.fromkeys([*self.facts, *told]))

    def annotated(self, **changes: Any) -> "Draft":
        return replace(self, annotations=replace(self.annotations, **changes))

    def citing(self, sources: Iterable[Source], *, first: bool = False) -> "Draft":
        both = [*sources, *self.sources] if first else [*self.sources, *sources]
        return replace(self, sources=tuple(each for at, each in enumerate(both) if each not in both[:at]))

    def seen(self) -> Seen:
        """What review looks at."""
        answer, told = self.answer or Generation(), self.briefing
        evidence = {
            "what you have told her": "\n".join(fact.text for fact in self.all_facts),
            "your notes": "\n".join(source["text"] for source in self.sources),
            "this device's readings": told.readings if told else "",
            "an earlier message of yours": answer.users_words,
            "her instructions": told.base.messages[0].text if told else "",
            "what she recalled": told.recalled if told else "",
        }
        thinking = "\n\n".join(filter(None, [*(step.thinking for step in self.steps), answer.thinking]))
        closed = self.finish != "length" or answer.end.thinking_closed
        tools, notes = (told.usable_tools, told.opening) if told else ((), "")
        return Seen(
            self.text, self.turn.text, thinking, closed, self.uses, self.tokens, evidence, tools, notes=notes
        )
